-- A condition, an effect or an answer: a formula in quotes, or a function of the parameters, if any, and the model.
local base = require("base")
local model = require("model")
local motes = require("motes")
local names = require("names")
local paths = require("paths")

local native = base.native
local expressions = {
  globals = {}, -- the user's
}

---@class Expression
---@field origin Origin
---@field text string?
---@field constants table<string, any>?
---@field names string[]?
---@field paths table<string, Path>? Those of the names that read the firmware.
---@field work function?
---@field fixed any

-- The user's locals at the place of the call, innermost last.
---@return table<string, any>
local function visible_locals()
  local locals = {}
  for level = 20, 2, -1 do
    local frame = debug.getinfo(level, "Sfu")
    if frame and frame.source == "=spec" then
      for index = 1, frame.nups do
        local name, value = debug.getupvalue(frame.func, index)
        locals[name or ""] = value
      end
      for index = 1, 255 do
        local name, value = debug.getlocal(level, index)
        if not name then break end
        locals[name] = value
      end
    end
  end
  return locals
end

-- A formula may use the file's own constants, and the firmware's enumerators.
---@param text string
---@return table<string, any>
function expressions.constants_in(text)
  local constants, locals = {}, visible_locals()
  for _, name in ipairs(native.formula_names(text)) do
    local value = locals[name]
    if value == nil then value = rawget(expressions.globals, name) end
    if value == nil then value = names.enumerator(name) end
    if type(value) == "number" then value = math.tointeger(value) or value end
    if type(value) ~= "table" and type(value) ~= "function" then constants[name] = value end
  end
  return constants
end

local unchecked = {} ---@type table[]

---@param origin Origin
---@param given any
---@param parameters table? by name
---@return Expression
function expressions.new(origin, given, parameters)
  if type(given) == "function" then return { origin = origin, work = given } end
  if type(given) ~= "string" then return { origin = origin, fixed = given } end
  if native.formula_looks_back(given) then
    base.mistake("previous belongs to environments; a model keeps its past in variables")
  end
  local expression = { origin = origin, text = given, constants = expressions.constants_in(given), paths = {} }
  expression.names = native.formula_names(given)
  for _, name in ipairs(expression.names) do
    expression.paths[name] = paths.parse(name)
    if expression.paths[name] then paths.check(expression.paths[name]) end
  end
  unchecked[#unchecked + 1] = { expression, parameters or {} }
  return expression
end

-- Once the model is known.
function expressions.check_names()
  for _, each in ipairs(unchecked) do
    local expression, parameters = each[1], each[2]
    for _, name in ipairs(expression.names) do
      if model.initial[name] ~= nil or parameters[name] then
        expression.constants[name] = nil
      elseif expression.constants[name] == nil and not expression.paths[name] then
        local known = base.keys(parameters)
        table.move(model.variables, 1, #model.variables, #known + 1, known)
        base.mistake_in(expression.origin, "%s", native.unknown_name(name, "a variable, parameter or constant", known))
      end
    end
  end
end

---@param expression Expression
---@param path Path
---@return any
local function read_firmware(expression, path)
  if base.run.is_loading and not motes.is_forgiving then
    local problem = "%s reads %s, but no firmware runs while a model is unfolded"
    base.mistake_in(expression.origin, problem, expression.origin.title, path.text)
  end
  return paths.read(path)
end

---@param expression Expression
---@param parameters table?
---@return table<string, any>
---@return Path? null One that leads through a null pointer, and so has no value.
local function valuation(expression, parameters)
  local known, null = {}, nil
  for _, name in ipairs(expression.names) do
    local value, path = parameters and parameters[name], expression.paths[name]
    if path then value = read_firmware(expression, path) end
    if path and value == nil then null = null or path end
    if value == nil then value = model.state[name] end
    if value == nil then value = expression.constants[name] end
    known[name] = type(value) == "number" and math.tointeger(value) or value
  end
  return known, null
end

---@param work function
---@param parameters table?
---@return any ...
local function apply(work, parameters)
  if parameters then return work(parameters, model.view) end
  return work(model.view)
end

-- In the state in hand. A formula gives nil if it needs a variable that has been sliced away.
---@param expression Expression
---@param parameters table?
---@return any
function expressions.value(expression, parameters)
  base.run.origin = expression.origin
  if expression.work then return apply(expression.work, parameters) end
  if not expression.text then return expression.fixed end
  local known, null = valuation(expression, parameters)
  local value = native.formula_value(expression.text, known)
  if value == nil and null then paths.refuse_null(null, expression.origin) end
  return value
end

---@param expression Expression
---@param parameters table?
---@return boolean
function expressions.holds(expression, parameters)
  if expression.work then return base.holds(expression.origin, apply, expression.work, parameters) end
  return base.holds(expression.origin, function()
    local value = expressions.value(expression, parameters)
    return value == nil or value
  end)
end

-- 0 if it holds. Only a formula can say how near it is to holding.
---@param expression Expression
---@param parameters table?
---@return number
function expressions.distance(expression, parameters)
  if expressions.holds(expression, parameters) then return 0 end
  return expression.text and native.formula_distance(expression.text, (valuation(expression, parameters))) or 1
end

-- The model's variables that it may touch. There is no looking into a function, so that may touch all.
---@param expression Expression
---@return table<string, boolean>
function expressions.variables(expression)
  local found = {}
  for _, name in ipairs(expression.work and model.variables or expression.names or {}) do
    found[name] = model.initial[name] ~= nil or nil
  end
  return found
end

return expressions
