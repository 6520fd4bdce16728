-- A model as a state machine: actions, and what is said of its states.
local base = require("base")
local expressions = require("expressions")
local model = require("model")
local plain = require("plain")
local requirements = require("requirements")
local spellings = require("spellings")
local steps = require("steps")

local machine = {
  actions = {}, ---@type Action[]
  purposes = {}, ---@type table<string, Expression>
  conditions = { accepting = {}, filter = {} }, ---@type table<string, Expression[]>
  group = nil, ---@type Expression?
}

---@class Assignment
---@field variable string? Nil for a function, which may set any.
---@field value Expression

---@class Action: Move
---@field is_observable boolean
---@field guard Expression?
---@field updates Assignment[]
---@field answer Expression?
---@field perform function?
---@field cost integer
---@field obligation integer

local kExpression = "string function nil"
local kObservable = { with = "table nil", when = kExpression, effect = "table function nil", cost = "number nil" }
local kControllable = { answer = "string function number boolean nil", perform = "function nil" }
for key, kinds in next, kObservable do
  kControllable[key] = kinds
end
local kOlder = {
  guard = { name = "when", adapt = spellings.model_first },
  update = { name = "effect", adapt = spellings.model_first },
  output = { name = "answer", adapt = spellings.model_first },
}

---@param kind string
---@param name string
---@param given table
---@return Action
function machine.add_action(kind, name, given)
  local fields = spellings.options(given, kind == "action" and kControllable or kObservable, kOlder, "an " .. kind)
  local action = steps.add_move(machine.actions, kind, name, fields.with) --[[@as Action]]
  local function expression(source)
    return source ~= nil and expressions.new(action.origin, source, action.domains) or nil
  end
  action.is_observable, action.perform, action.updates = kind ~= "action", fields.perform, {}
  action.guard, action.answer = expression(fields.when), expression(fields.answer)
  action.cost = base.integer(fields.cost or 1, "the cost")
  action.obligation = requirements.add("action " .. action.name)
  action.origin.obligation = action.obligation
  if action.cost < 1 or action.cost > 1000000 then base.mistake("a cost goes from 1 to 1000000") end
  if type(fields.effect) == "function" then action.updates[1] = { value = assert(expression(fields.effect)) } end
  for index, variable in ipairs(type(fields.effect) == "table" and base.keys(fields.effect) or {}) do
    action.updates[index] = { variable = variable, value = assert(expression(fields.effect[variable])) }
  end
  return action
end

---@param kind string
---@param name string
---@param source any
---@return Expression
function machine.statement(kind, name, source)
  local origin = base.declare(kind, name)
  if name == "" then origin.title = kind end
  return expressions.new(origin, base.demand(source, "string function", kind))
end

-- Once the model is known.
function machine.check()
  for _, action in ipairs(machine.actions) do
    for _, parameter in ipairs(action.parameters) do
      if model.initial[parameter] ~= nil then
        base.mistake_in(action.origin, "`%s` is both a parameter and a variable of the model; rename one", parameter)
      end
    end
    for _, update in ipairs(action.updates) do
      if update.variable and model.initial[update.variable] == nil then
        local unknown = base.native.unknown_name(tostring(update.variable), "a variable of the model", model.variables)
        base.mistake_in(action.origin, "%s", unknown)
      end
    end
  end
end

---@param kind string "accepting" or "filter"
---@return boolean
function machine.state_is(kind)
  for _, condition in ipairs(machine.conditions[kind]) do
    if not expressions.holds(condition) then return false end
  end
  return true
end

---@param action Action
---@param parameters table
---@return boolean
function machine.allows(action, parameters) return not action.guard or expressions.holds(action.guard, parameters) end

-- All assignments see the state before.
---@param action Action
---@param parameters table
---@return table
function machine.successor(action, parameters)
  local after = plain.copy(model.state)
  for _, update in ipairs(action.updates) do
    if update.variable then
      after[update.variable] = plain.copy(expressions.value(update.value, parameters))
    else
      model.in_state(after, expressions.value, update.value, parameters)
    end
  end
  return after
end

---@param action Action
---@param parameters table
---@return string?
function machine.answer(action, parameters)
  if not action.answer then return nil end
  local answer = expressions.value(action.answer, parameters)
  return answer == nil and "" or plain.label(answer)
end

return machine
