-- A model's states and moves, for `explore` and `generate`. States travel as the texts of plain.lua.
local base = require("base")
local expressions = require("expressions")
local invariants = require("invariants")
local machine = require("machine")
local model = require("model")
local plain = require("plain")
local slicing = require("slicing")
local steps = require("steps")

local unfolding = {}

local whole = nil ---@type table The actions and conditions of the model as it is written.
local slice = nil ---@type table? The same, sliced.
local purpose = nil ---@type Expression?
local kept = nil ---@type table<string, boolean>?

---@param conditions Expression[]
---@return Expression[]
local function sliced(conditions)
  local result = {}
  for _, condition in ipairs(conditions) do
    result[#result + 1] = slicing.condition(condition, assert(kept))
  end
  return result
end

---@param options table actions, purpose and slice
---@return table
function unfolding.prepare(options)
  whole = { actions = options.actions[1] and {} or machine.actions, invariants = invariants.list }
  whole.accepting, whole.filter = machine.conditions.accepting, machine.conditions.filter
  for index, name in ipairs(options.actions) do
    whole.actions[index] = steps.move_named(machine.actions, name, "an action")
  end
  purpose = machine.purposes[options.purpose]
  if options.purpose ~= "" and not purpose then
    error("spec: " .. base.native.unknown_name(options.purpose, "a purpose", base.keys(machine.purposes)), 0)
  end
  local answer = { initial = plain.text(model.initial), variables = model.variables, is_grouped = machine.group ~= nil }
  if options.slice == "" then return answer end
  kept = slicing.variables_for(whole.actions, assert(purpose), options.slice == "control")
  slice = { actions = slicing.actions(whole.actions, kept), invariants = {} }
  slice.accepting, slice.filter = sliced(whole.accepting), sliced(whole.filter)
  answer.kept, answer.sliced_initial = base.keys(kept), plain.text(slicing.project(model.initial, kept))
  return answer
end

---@param conditions Expression[]
---@return boolean
local function all_hold(conditions)
  for _, condition in ipairs(conditions) do
    if not expressions.holds(condition) then return false end
  end
  return true
end

---@param text string
---@param is_sliced boolean
---@return table
function unfolding.describe(text, is_sliced)
  local view = is_sliced and assert(slice) or whole
  model.state = plain.parse(text)
  local state = { is_accepting = all_hold(view.accepting), label = plain.label(model.state), broken = "" }
  state.meets_purpose, state.class = purpose ~= nil and expressions.holds(purpose), state.label
  if kept then
    state.class = plain.label(slicing.project(model.state, kept))
  elseif machine.group then
    state.class = plain.label(expressions.value(machine.group))
  end
  for _, invariant in ipairs(view.invariants) do
    if invariants.verdict(function() return expressions.holds(invariant) end) == false then
      state.broken = ("%s (%s:%d)"):format(invariant.origin.title, base.run.file, invariant.origin.line)
    end
  end
  return state
end

-- Those into filtered states are left out.
---@param text string
---@param is_sliced boolean
---@return table[]
function unfolding.moves(text, is_sliced)
  local view, moves = is_sliced and assert(slice) or whole, {}
  model.state = plain.parse(text)
  for _, action in ipairs(view.actions) do
    for _, step in ipairs(steps.all(action)) do
      local after = machine.allows(action, step.parameters) and machine.successor(action, step.parameters)
      if after and model.in_state(after, all_hold, view.filter) then
        local answer = machine.answer(action, step.parameters) or ""
        moves[#moves + 1] = { step.text, plain.text(after), answer, action.cost, action.is_observable }
      end
    end
  end
  return moves
end

-- How many values each parameter along a path of actions has.
---@param path string[]
---@return integer[]
function unfolding.genes(path)
  local sizes = {}
  for _, name in ipairs(path) do
    local action = steps.move_named(machine.actions, name, "an action")
    for _, parameter in ipairs(action.parameters) do
      sizes[#sizes + 1] = action.domains[parameter].size
    end
  end
  return sizes
end

-- The penalty is the number of guards left, plus how far the first of them is from holding, scaled to below 1.
---@param path string[]
---@param genes integer[]
---@return table
function unfolding.walk(path, genes)
  local texts, used = {}, 0
  local function stopped(position, distance)
    return { penalty = #path + 1 - position + distance / (distance + 1), steps = texts, passed = position - 1 }
  end
  model.state = plain.copy(model.initial)
  for position, name in ipairs(path) do
    local action, indices = steps.move_named(machine.actions, name, "an action") --[[@as Action]], {}
    for index = 1, #action.parameters do
      indices[index], used = genes[used + 1] + 1, used + 1
    end
    local step = steps.new(action, indices)
    local distance = action.guard and expressions.distance(action.guard, step.parameters) or 0
    if distance > 0 then return stopped(position, distance) end
    texts[position], model.state = step.text, machine.successor(action, step.parameters)
  end
  return stopped(#path + 1, purpose and expressions.distance(purpose) or 0)
end

return unfolding
