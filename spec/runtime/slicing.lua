-- Cuts a model down to the variables that a test purpose depends on.
local expressions = require("expressions")
local model = require("model")

local slicing = {}

---@param set table<string, boolean>
---@param other table<string, boolean>
---@return boolean
local function meets(set, other)
  for name in next, other do
    if set[name] then return true end
  end
  return false
end

-- A function may read and set any variable.
---@param update Assignment
---@return table<string, boolean>
local function written_by(update)
  return update.variable and { [update.variable] = true } or expressions.variables(update.value)
end

-- By data flow: what goes into their values. By control flow: also what decides whether they are set.
---@param actions Action[]
---@param purpose Expression
---@param follows_control boolean
---@return table<string, boolean>
function slicing.variables_for(actions, purpose, follows_control)
  local kept, has_grown = expressions.variables(purpose), true
  local function keep(expression)
    for name in next, expressions.variables(expression) do
      has_grown, kept[name] = has_grown or not kept[name], true
    end
  end
  while has_grown do
    has_grown = false
    for _, action in ipairs(actions) do
      for _, update in ipairs(action.updates) do
        if meets(kept, written_by(update)) then
          keep(update.value)
          if follows_control and action.guard then keep(action.guard) end
        end
      end
    end
  end
  return kept
end

-- A formula copes with missing variables by itself; a function that needs one counts as true.
---@param condition Expression?
---@param kept table<string, boolean>
---@return Expression?
function slicing.condition(condition, kept)
  if not condition or not condition.work then return condition end
  return { origin = condition.origin, work = function(...) return model.holds_in_slice(kept, condition.work, ...) end }
end

-- Without those that set none of the variables.
---@param actions Action[]
---@param kept table<string, boolean>
---@return Action[]
function slicing.actions(actions, kept)
  local sliced = {}
  for _, action in ipairs(actions) do
    local updates = {}
    for _, update in ipairs(action.updates) do
      if meets(kept, written_by(update)) then updates[#updates + 1] = update end
    end
    local own = { updates = updates, guard = slicing.condition(action.guard, kept) or false, answer = false }
    if updates[1] then sliced[#sliced + 1] = setmetatable(own, { __index = action }) end
  end
  return sliced
end

---@param state table
---@param kept table<string, boolean>
---@return table
function slicing.project(state, kept)
  local projection = {}
  for name in next, kept do
    projection[name] = state[name]
  end
  return projection
end

return slicing
