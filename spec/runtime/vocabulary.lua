-- The globals of a specification. docs/specifications.md explains them.
local abi = require("abi")
local base = require("base")
local choices = require("choices")
local conformance = require("conformance")
local contracts = require("contracts")
local driver = require("driver")
local environment = require("environment")
local expectations = require("expectations")
local fingerprint = require("fingerprint")
local globals_for = require("globals")
local handlers = require("handlers")
local invariants = require("invariants")
local library = require("safe_library")
local machine = require("machine")
local mediators = require("mediators")
local model = require("model")
local motes = require("motes")
local names = require("names")
local reactions = require("reactions")
local requirements = require("requirements")
local rest = require("rest")
local scenario = require("scenario")
local steps = require("steps")
local tests = require("tests")
local watchers = require("watchers")

local run = base.run

---@type table<string, any>
local words = {
  invariant = invariants.declare,
  type_invariant = invariants.declare_for_type,
  contract = contracts.declare,
  reaction = reactions.declare,
  requirement = requirements.declare,
  signature = abi.declare,
  model = model.declare,

  on = handlers.on,
  at = handlers.at,
  after = handlers.after,
  every = handlers.every,
  wait = handlers.wait,
  await = handlers.await,
  settle = driver.settle,
  timing = handlers.timing,
  duration = base.cycles,
  now = function()
    watchers.read_unseen("now()")
    return run.now
  end,

  address_of = motes.address_of,
  bytes_of = motes.bytes_of,
  string_of = motes.string_of,

  call = mediators.call,
  stub = mediators.stub,
  choose = choices.choose,
  rest_at = rest.declare,

  stimulus = scenario.add_stimulus,
  scenario = scenario.declare,
  range = steps.range,

  isolate = driver.isolate,
  input = environment.input,
  output = environment.output,
  define = environment.define,
  constraint = environment.constraint,
  property = function(name, text) environment.add_property("property", name, text) end,
  assume = function(name, text) environment.add_property("assumption", name, text) end,
  chance = environment.chance,
  along = environment.along,
  guide = environment.guide,

  action = conformance.add_action,
  observable = function(name, given) machine.add_action("observable", name, given) end,
  observe = conformance.observe,
  accepting = function(condition)
    table.insert(machine.conditions.accepting, machine.statement("accepting", "", condition))
  end,
  filter = function(condition) table.insert(machine.conditions.filter, machine.statement("filter", "", condition)) end,
  group = function(expression) machine.group = machine.statement("group", "", expression) end,
  purpose = function(name, condition) machine.purposes[name] = machine.statement("purpose", name, condition) end,
}

-- At the top level, these wait for the run to start.
for _, name in ipairs({ "set_adc", "set_pin", "interrupt", "send_uart", "send_serial", "send_radio" }) do
  words[name] = function(...)
    if not run.is_loading then return mediators[name](...) end
    local arguments = table.pack(...)
    handlers.at(0, function() mediators[name](table.unpack(arguments, 1, arguments.n)) end)
  end
end

local required = {} ---@type table<string, table>
local globals

-- Runs a file that lies beside the specification, once.
---@param name string
---@return any
local function require_helper(name)
  local file = base.demand(name, "string", "a helper's name"):gsub("%.lua$", "")
  file = (file:find("/") and file or file:gsub("%.", "/")) .. ".lua"
  if not required[file] then
    if not run.is_loading then base.mistake("require belongs at the top level of the file, not in a handler") end
    if file:find("[^ -~]") then base.mistake("a helper's name must be plain ASCII") end
    required[file] = {}
    local text, start = table.unpack(base.native.helper(file))
    required[file].value = base.load_file(text, start, globals, file)()
    table.insert(fingerprint.roots, required[file])
  end
  return required[file].value
end

-- An enumerator of the firmware may have had one of these names first.
local later_words = {
  test = tests.declare,
  require = require_helper,
  part = motes.part,
  write_bytes = motes.write_bytes,
  reset = mediators.reset,
  read_eeprom = mediators.read_eeprom,
  write_eeprom = mediators.write_eeprom,
}
for _, more in ipairs({ later_words, expectations }) do
  for name, word in next, more do
    words[name] = word
  end
end

for name, work in next, words do
  words[name] = function(...)
    if run.is_loading then table.insert(fingerprint.roots, { ... }) end
    return work(...)
  end
end

---@param node integer
---@param only integer?
---@return any ...
local function back_to(node, only, ...)
  run.node, run.only = node, only
  return ...
end

-- Any word, for one mote: mote(1).var.count, mote(2).call("send", 7).
---@param node integer
---@return table
function words.mote(node)
  node = base.integer(node, "a mote's number")
  if node < 0 or node >= run.mote_count and run.mote_count > 0 then
    base.mistake("there is no mote %d; the run has %d, from 0 on", node, run.mote_count)
  end
  local own = motes.readers(node) --[[@as table]]
  own.node = node
  return setmetatable(own, {
    __index = function(_, name)
      local work = type(words[name]) == "function" and words[name] or base.unknown(name, "a word", base.keys(words))
      return function(...)
        local before, only = run.node, run.only
        run.node, run.only = node, run.mote_count > 0 and node or nil
        return back_to(before, only, work(select(... == own and 2 or 1, ...)))
      end
    end,
  })
end

for _, more in ipairs({ motes.readers(), library }) do
  for name, word in next, more do
    words[name] = word
  end
end

words.assert = expectations.assert

globals = globals_for(words, {
  find = function(name)
    if name == "node" then return run.node end
    if name == "motes" then return run.mote_count end
    local gives_way = (later_words[name] or name == "pin") and not tests.list[1]
    return (words[name] == nil or gives_way) and names.enumerator(name) or nil
  end,
  refuse = function(name)
    if run.mote_count == 0 or not names.find(run.node, "variable", name) then return end
    base.mistake("'%s' is not defined; the firmware's variable is var.%s", name, name)
  end,
  all = function() return run.mote_count > 0 and base.native.all_names(0, "enumerator") or {} end,
})

return globals
