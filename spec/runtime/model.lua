-- The specification's own state.
local base = require("base")
local plain = require("plain")

local model = {
  is_declared = false,
  initial = {},
  variables = {}, ---@type string[]
  state = {}, -- the one in hand: overlapping operations and exploration put others here for a while
}

local visible = nil ---@type table<string, boolean>? In a slice, the variables that it has.
local has_left_slice = false

local function check(name)
  if model.initial[name] == nil then base.unknown(name, "a variable of the model", model.variables) end
  if not visible or visible[name] then return end
  has_left_slice = true
  error("the variable has been sliced away")
end

-- What users' functions get as `m`.
model.view = setmetatable({}, {
  __metatable = "model",
  __index = function(_, name)
    check(name)
    return model.state[name]
  end,
  __newindex = function(_, name, value)
    check(name)
    model.state[name] = plain.copy(value)
  end,
  plain = function()
    for _, name in ipairs(visible and model.variables or {}) do
      check(name)
    end
    return model.state
  end,
})

---@param initial table
---@return table
function model.declare(initial)
  base.declare("model", "")
  if model.is_declared then base.mistake("there is a model already; put all its variables into one") end
  model.is_declared, model.initial = true, plain.parse(plain.text(base.demand(initial, "table", "a model")))
  model.variables, model.state = base.keys(model.initial), plain.copy(model.initial)
  for _, name in ipairs(model.variables) do
    base.demand(name, "string", "the name of a model's variable")
  end
  return model.view
end

---@param before table
local function leave(before, ...)
  model.state = before
  return ...
end

---@param state table
---@param work function
---@return any ...
function model.in_state(state, work, ...)
  local before = model.state
  model.state = state
  return leave(before, work(...))
end

-- The verdict of a condition, or true if it asks for a variable that is not kept.
---@param kept table<string, boolean>
---@param condition function
---@return any ...
function model.holds_in_slice(kept, condition, ...)
  visible, has_left_slice = kept, false
  local outcome = table.pack(xpcall(condition, base.locate, ...))
  visible = nil
  if has_left_slice then return true end
  if not outcome[1] then error(outcome[2], 0) end
  return table.unpack(outcome, 2, outcome.n)
end

return model
