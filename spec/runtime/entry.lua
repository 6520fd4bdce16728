-- What the emulator calls.
local base = require("base")
local calls = require("calls")
local choices = require("choices")
local driver = require("driver")
local environment = require("environment")
local events = require("events")
local expressions = require("expressions")
local fingerprint = require("fingerprint")
local invariants = require("invariants")
local machine = require("machine")
local names = require("names")
local reactions = require("reactions")
local requirements = require("requirements")
local rest = require("rest")
local scenario = require("scenario")
local tasks = require("tasks")
local tests = require("tests")
local unfolding = require("unfolding")
local vocabulary = require("vocabulary")
local watchers = require("watchers")

local native, run = base.native, base.run
local entry = { locate = base.locate }

local kOfDevices = { led = true, pins = true, port = true, part = true, register = true }

-- A violation ends the run; where there is none, it is a mistake.
---@param work function
---@return function
local function judged(work)
  return function(...)
    local ended, outcome = xpcall(work, base.locate, ...)
    if ended then return outcome end
    if type(outcome) == "string" then error(outcome, 0) end
    if outcome.obligation then pcall(native.count, outcome.obligation) end
    if not pcall(native.violate, outcome.id, outcome.text) then error("spec: " .. outcome.text, 0) end
  end
end

entry.load = judged(function(text, file, mote_count, hz, latency)
  run.file, run.mote_count, run.hz, run.latency = file, mote_count, hz, latency
  tasks.timing = { boot = hz // 100, step = hz // 100, patience = hz }
  tasks.at(0, driver.start)
  expressions.globals = vocabulary
  fingerprint.roots[1] = expressions.globals
  if not text:find("%S") then error("spec: the file is empty", 0) end
  base.load_file(text, 0, vocabulary)()
  expressions.check_names()
  machine.check()
  return {
    drives = driver.kind ~= nil or driver.is_isolated,
    tests = tests.list,
    has_model = machine.actions[1] ~= nil,
    has_scenario = scenario.stimuli[1] ~= nil,
    obligations = requirements.list,
    warnings = run.warnings,
    world = environment.world,
  }
end)

-- After a reset, or a jump to its vector.
local function start_afresh()
  watchers.await_main(run.node)
  calls.lose_frames(run.node)
  reactions.forget()
end

-- The same for all cases, so nothing here may look at the steps or run the user's code.
entry.attach = judged(function()
  for node = 0, run.mote_count - 1 do
    native.listen(node, "reset")
    watchers.await_main(node)
    if names.find(node, "function", "main") then calls.at(node, 0, start_afresh) end
  end
  base.attach()
  tasks.at(0, environment.start)
  tasks.set_alarm()
end)

entry.drop_invariants_from = judged(function(time)
  tasks.at(time, watchers.drop_invariants)
  tasks.set_alarm()
end)

function entry.choices() return choices.made end

function entry.doubts()
  local texts = {}
  for _, text in next, run.doubts do
    texts[text] = true
  end
  return base.keys(texts)
end

for name, work in next, unfolding do
  entry[name] = judged(work)
end

---@param work function
---@return function
local function event(work)
  return judged(function(node, now, ...)
    run.node, run.now = node, now
    work(...)
    watchers.catch_up()
    tasks.set_alarm()
  end)
end

entry.reached = event(calls.reached)
entry.unlocked = event(invariants.unlocked)
entry.rested = event(rest.rested)
entry.woke = event(rest.woke)
entry.stored = event(function(start, size, pc) watchers.stored(run.node, start, size, pc) end)

entry.alarmed = event(tasks.ring)

entry.ended = event(function()
  rest.ended()
  reactions.foreclose()
  tests.mote_ended()
end)

entry.happened = event(function(name, fields, is_by_instruction)
  if name == "reset" then start_afresh() end
  run.is_by_instruction = is_by_instruction
  events.happened(name, fields)
  run.is_by_instruction = nil
  if kOfDevices[name:match("%a+")] then watchers.devices_changed() end
end)

return entry
