-- Stimuli and actions with parameters, and the text by which a case names one: "write key=2 value=7".
local base = require("base")
local plain = require("plain")

local steps = {}

local kMostCombinations = 10000

---@class Domain
---@field size integer
---@field at fun(index: integer): any from 1
---@field index_of fun(text: string): integer?
---@field stride integer? Of a range.

---@class Move A stimulus or an action.
---@field name string
---@field origin Origin
---@field parameters string[]
---@field domains table<string, Domain>

---@class Step
---@field move Move
---@field parameters table
---@field text string

local ranges = setmetatable({}, { __mode = "k" }) ---@type table<table, Domain>

-- It is never written out, so it may be large.
---@param from integer
---@param to integer
---@param stride integer?
---@return table
function steps.range(from, to, stride)
  from, to = base.integer(from, "the start"), base.integer(to, "the end")
  stride = base.integer(stride or 1, "the stride")
  if stride < 1 or to < from or to - from < 0 or to - from >= 1 << 40 then
    base.mistake("a range goes upwards, and over less than 2^40")
  end
  local domain = { size = (to - from) // stride + 1, stride = stride }
  function domain.at(index) return from + (index - 1) * stride end
  function domain.index_of(text)
    local value = math.tointeger(tonumber(text))
    if not value or value < from or value > to or (value - from) % stride ~= 0 then return nil end
    return (value - from) // stride + 1
  end
  local list = setmetatable({}, {
    __metatable = false,
    __len = function() return domain.size end,
    __index = function(_, index)
      return math.type(index) and index >= 1 and index <= domain.size and domain.at(index) or nil
    end,
  })
  ranges[list] = domain
  return list
end

-- The ends of a range that leaves out no number.
---@param list table
---@return integer? from
---@return integer? to
function steps.ends_of(list)
  local domain = ranges[list]
  if not domain or domain.stride ~= 1 then return nil, nil end
  return domain.at(1), domain.at(domain.size)
end

-- What would not survive as one word goes by its place in the list.
---@param value any
---@param index integer
---@return string
local function word_for(value, index)
  local is_word = type(value) == "string" and value:find("^%a[%w_]*$") and value ~= "true" and value ~= "false"
  return (is_word or type(value) == "boolean" or math.type(value) == "integer") and tostring(value) or "@" .. index
end

---@param list any
---@param name string
---@return Domain
local function domain_of(list, name)
  if ranges[list] then return ranges[list] end
  if type(list) ~= "table" or #list == 0 then base.mistake("give `%s` a list of values, or range(from, to)", name) end
  local domain = { size = #list }
  function domain.at(index) return plain.copy(list[index]) end
  function domain.index_of(text)
    local alike
    for index, value in ipairs(list) do
      local word = word_for(value, index)
      if word == text or math.type(value) and value == tonumber(text) then return index end
      if word:lower() == text:lower() then alike = index end
    end
    return alike
  end
  return domain
end

---@param moves Move[]
---@param kind string
---@param name string
---@param with table?
---@return Move
function steps.add_move(moves, kind, name, with)
  local move = { origin = base.declare(kind, name), parameters = base.keys(with or {}), domains = {} }
  move.name = name:gsub("%s+", "_")
  if not move.name:find("^[%a_][%w_.-]*$") then base.mistake("name the %s with letters, digits and spaces", kind) end
  for _, other in ipairs({ { name = "answer" }, { name = "begin" }, table.unpack(moves) }) do
    if other.name:lower() == move.name:lower() then base.mistake("the name '%s' is taken", name) end
  end
  for _, parameter in ipairs(move.parameters) do
    if not tostring(parameter):find("^[%a_][%w_]*$") then base.mistake("`with` is like {key = {1, 2}, on = {true}}") end
    move.domains[parameter] = domain_of(assert(with)[parameter], parameter)
  end
  moves[#moves + 1] = move
  return move
end

---@param move Move
---@param indices integer[] one for each parameter
---@return Step
function steps.new(move, indices)
  local step = { move = move, parameters = {}, text = move.name }
  for position, name in ipairs(move.parameters) do
    local value = move.domains[name].at(indices[position])
    step.parameters[name], step.text = value, ("%s %s=%s"):format(step.text, name, word_for(value, indices[position]))
  end
  return step
end

---@param move Move
---@return boolean
function steps.is_large(move)
  local combinations = 1.0
  for _, domain in next, move.domains do
    combinations = combinations * domain.size
  end
  return combinations > kMostCombinations
end

---@param move Move
---@return Step[]
function steps.all(move)
  if move --[[@as table]].steps then return move --[[@as table]].steps end
  if steps.is_large(move) then
    local problem = "%s has more than the limit of %d combinations; narrow `with`"
    base.mistake_in(move.origin, problem, move.origin.title, kMostCombinations)
  end
  local all, indices = {}, {}
  local function fill(position)
    if position > #move.parameters then
      all[#all + 1] = steps.new(move, indices)
      return
    end
    for index = 1, move.domains[move.parameters[position]].size do
      indices[position] = index
      fill(position + 1)
    end
  end
  fill(1)
  move --[[@as table]].steps = all
  return all
end

---@param moves Move[]
---@param name string
---@param what string
---@return Move
function steps.move_named(moves, name, what)
  local known, wanted = {}, name:gsub("%s+", "_"):lower()
  for index, move in ipairs(moves) do
    if move.name:lower() == wanted then return move end
    known[index] = move.name
  end
  error("spec: " .. base.native.unknown_name(name, what, known), 0)
end

-- The values of a step, by their names in lower case.
---@param text string
---@return string name
---@return table<string, string>
function steps.words_of(text)
  local name, words = text:gsub("%s*=%s*", "="):match("^(%S*)(.*)$")
  local given = {}
  for word in words:gmatch("%S+") do
    local key, value = word:match("^(.-)=(.*)$")
    if not key then error(("spec: in the step '%s', write '%s' as NAME=VALUE"):format(text, word), 0) end
    given[key:lower()] = value
  end
  return name, given
end

---@param moves Move[]
---@param text string
---@return Step
function steps.parse(moves, text)
  local name, given = steps.words_of(text)
  local move, indices = steps.move_named(moves, name, "a step of this specification"), {}
  for position, parameter in ipairs(move.parameters) do
    indices[position], given[parameter:lower()] = move.domains[parameter].index_of(given[parameter:lower()] or ""), nil
    if not indices[position] then
      base.mistake_in(move.origin, "the step '%s' must give `%s` one of its values", text, parameter)
    end
  end
  if next(given) then base.mistake_in(move.origin, "the step '%s' has a parameter too many", text) end
  return steps.new(move, indices)
end

return steps
