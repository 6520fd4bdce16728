-- Environments, after Lutess. The formulas are solved and judged in world.cpp; this applies inputs and reads outputs.
local base = require("base")
local choices = require("choices")
local driver = require("driver")
local expressions = require("expressions")
local fingerprint = require("fingerprint")
local following = require("following")
local model = require("model")
local paths = require("paths")
local requirements = require("requirements")
local spellings = require("spellings")
local steps = require("steps")
local tasks = require("tasks")
local values = require("values")
local watchers = require("watchers")

local native, run = base.native, base.run
local world = { lookahead = 0, signals = {}, constraints = {}, properties = {}, chances = {}, stages = {} }
local environment = { world = world }

local kMostLookahead = 64
local kLargestBound = 1 << 40

local inputs, outputs, properties = {}, {}, {}
local is_read = {} ---@type table<string, boolean> The paths that are outputs already.
local kind = { what = "inputs" }
local step_end = 0

-- What a formula reads of the firmware is an output that needs no declaration.
---@param path Path
local function add_implicit_output(path)
  local signal, origin = paths.signal(path, 0), { title = "the formula", line = base.line() }
  signal.name, signal.is_input, is_read[path.text] = path.text, false, true
  local function read()
    local value = paths.read(path)
    if value == nil then paths.refuse_null(path, origin) end
    return value
  end
  world.signals[#world.signals + 1] = signal
  outputs[#outputs + 1] = setmetatable({ origin = origin, work = read }, { __index = signal })
  if path.root ~= "var" then return end
  local name = path.keys[1] --[[@as string]]
  base.when_attached(function() following.follow(values.variable(values.live(0), name), true) end)
end

---@param text any
---@return table
local function formula(text)
  for _, name in ipairs(native.formula_names(base.demand(text, "string", "a formula"))) do
    local path = not is_read[name] and paths.parse(name)
    if path then add_implicit_output(path) end
  end
  return { text = text, line = base.line(), constants = expressions.constants_in(text) }
end

---@param what string
---@param name string
---@param fields table
---@return table
local function add_signal(what, name, fields)
  local origin = base.declare(what, name)
  if not name:find("^[%a_][%w_]*$") then base.mistake("formulas use this name, so it must be one word") end
  for _, other in ipairs(world.signals) do
    if other.name:lower() == name:lower() then base.mistake("the name '%s' is taken", name) end
  end
  local signal = { name = name, is_input = what == "input", start = fields.start }
  if not fields.from and signal.is_input and type(fields.start) == "number" then
    base.mistake("an input that is a number needs `with = range(FROM, TO)`")
  elseif fields.from then
    signal.from, signal.to = fields.from, fields.to
    if signal.from > signal.to or signal.from < -kLargestBound or signal.to > kLargestBound then
      base.mistake("the range must go upwards, with both ends within 2^40 of 0")
    end
    signal.start = fields.start or math.max(signal.from, math.min(signal.to, 0))
  end
  if signal.start == nil then signal.start = false end
  if signal.from or type(signal.start) ~= "boolean" then signal.start = base.integer(signal.start, "`start`") end
  world.signals[#world.signals + 1] = signal
  return setmetatable({ origin = origin, work = fields.work }, { __index = signal })
end

local kOlder = { apply = { name = "perform", adapt = spellings.without_model } }

---@param what string
---@param work_field string
---@param name string
---@param given table|function
---@return table
local function add_port(what, work_field, name, given)
  if type(given) == "function" then
    given = { [work_field] = what == "input" and spellings.without_model(given) or given }
  end
  local rest, from, to = spellings.without_ends(given, "an " .. what)
  local kinds = { with = "table nil", start = "number boolean nil", [work_field] = "function" }
  local fields = spellings.options(rest, kinds, kOlder, "an " .. what)
  if fields.with then
    from, to = steps.ends_of(fields.with)
    if not from then base.mistake("`with` of an %s is range(FROM, TO); a `constraint` leaves values out", what) end
  end
  return add_signal(what, name, { from = from, to = to, start = fields.start, work = fields[work_field] })
end

---@param name string
---@param given table|function
function environment.input(name, given)
  inputs[#inputs + 1] = add_port("input", "perform", name, given)
  driver.claim(kind, inputs[#inputs].origin)
end

---@param name string
---@param given table|function
function environment.output(name, given) outputs[#outputs + 1] = add_port("output", "read", name, given) end

---@param name string
---@param text string
---@param start boolean|integer|nil
function environment.define(name, text, start)
  add_signal("define", name, { start = start })
  local signal = world.signals[#world.signals]
  signal.formula = formula(text)
end

---@param text string
function environment.constraint(text)
  base.declare("constraint", text)
  table.insert(world.constraints, formula(text))
end

---@param what string "property" or "assumption"
---@param name string
---@param text string
function environment.add_property(what, name, text)
  properties[#properties + 1] = base.declare(what, name)
  properties[#properties].obligation = requirements.add(name)
  table.insert(world.properties, { formula = formula(text), name = name, is_assumption = what == "assumption" })
end

---@param text string
---@param probability number
---@param condition string?
function environment.chance(text, probability, condition)
  base.declare("chance", text)
  base.demand(probability, "number", "a probability")
  if not (probability >= 0 and probability <= 1) then base.mistake("a probability goes from 0 to 1") end
  local chance = { wish = formula(text), condition = formula(condition or "true"), probability = probability }
  table.insert(world.chances, chance)
end

---@param stages table[]
function environment.along(stages)
  base.declare("along", "")
  for _, stage in ipairs(base.demand(stages, "table", "the stages")) do
    local goal, keeping = table.unpack(type(stage) == "table" and stage or { stage })
    table.insert(world.stages, { goal = formula(goal), keeping = formula(keeping or "true") })
  end
end

---@param lookahead integer?
function environment.guide(lookahead)
  base.declare("guide", "")
  world.lookahead = base.integer(lookahead or 8, "the number of steps")
  if world.lookahead < 1 or world.lookahead > kMostLookahead then
    base.mistake("guide looks from 1 to %d steps ahead", kMostLookahead)
  end
end

---@param output table
---@return integer
local function read_output(output)
  local value = base.within(output.origin, output.work)
  if type(output.start) == "boolean" then
    if type(value) == "boolean" then return value and 1 or 0 end
    local problem = "%s must give true or false; for a number, give `with = range(FROM, TO)`"
    base.mistake_in(output.origin, problem, output.origin.title)
  end
  value = base.integer(value, output.origin.title)
  if output.from and (value < output.from or value > output.to) then
    base.violate(output.origin, ("is %d, outside %d to %d"):format(value, output.from, output.to))
  end
  return value
end

local function judge_outputs()
  local verdict = native.judge_outputs(watchers.steadily(function()
    local read = {}
    for index, output in ipairs(outputs) do
      read[index] = read_output(output)
    end
    return read
  end))
  if verdict.broken then base.violate(properties[verdict.broken + 1], "does not hold " .. verdict.values) end
  for _, index in ipairs(verdict.exercised) do
    requirements.count(properties[index + 1].obligation)
  end
end

local kTruths = { ["true"] = 1, ["false"] = 0 }

---@param text string
---@return integer[]
local function wanted_by(text)
  local name, given = steps.words_of(text)
  if name:lower() ~= "inputs" then base.mistake("an environment's step is `inputs NAME=VALUE ...`, not '%s'", text) end
  local wanted = {}
  for index, input in ipairs(inputs) do
    local word = (given[input.name:lower()] or ""):lower()
    wanted[index], given[input.name:lower()] = kTruths[word] or math.tointeger(tonumber(word)), nil
    if not wanted[index] then
      base.mistake_in(input.origin, "the step '%s' must give `%s` a value", text, input.name)
    end
  end
  if next(given) then base.mistake("the step '%s' has an input too many", text) end
  return wanted
end

function kind.begin()
  step_end = tasks.wait_until(tasks.timing.boot)
end

-- Steps keep to a grid of time, so that different sequences can end in the same state.
function kind.take(text)
  local wanted = text and wanted_by(text)
  local chosen, step = table.unpack(native.choose_inputs(choices.bits(), wanted))
  if wanted and table.concat(wanted, " ") ~= table.concat(chosen, " ") then
    native.print(("the environment does not allow '%s' here, so it takes '%s'"):format(text, step))
  end
  if inputs[1] then driver.announce(step) end
  for index, input in ipairs(inputs) do
    local value = type(input.start) ~= "boolean" and chosen[index] or chosen[index] == 1
    base.within(input.origin, input.work, value, model.view)
  end
  step_end = tasks.wait_until(step_end + tasks.timing.step * ((run.now - step_end) // tasks.timing.step + 1))
  judge_outputs()
  return true
end

function kind.view() return { state = fingerprint.of_user_state() } end

-- Without inputs it only observes, beside whatever else drives the firmware.
function environment.start()
  if inputs[1] or not properties[1] and not outputs[1] then return end
  tasks.spawn(outputs[1] and outputs[1].origin or properties[1], 0, function()
    kind.begin()
    while true do
      kind.take()
    end
  end)
end

return environment
