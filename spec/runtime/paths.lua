-- What formulas read of the firmware: "var.slots[0].key", "reg.PORTA" or "led.red", as formula_parser.cpp spells them.
local base = require("base")
local motes = require("motes")
local names = require("names")
local values = require("values")

local paths = {}

local readers = motes.readers()

---@class Path
---@field text string
---@field root string "var", "reg" or "led"
---@field keys (string|integer)[]

---@param name string in a formula
---@return Path? path Nil if it is a plain name.
function paths.parse(name)
  local root, position = name:match("^(%a+)()[.[]")
  if not root then return nil end
  local keys = {}
  while position <= #name do
    local key, after = name:match("^%.([%w_]+)()", position)
    if not key then
      key, after = name:match('^%["(.-)"%]()', position)
    end
    if not key then
      key, after = name:match("^%[(%d+)%]()", position)
      key = tonumber(key)
    end
    if not key then base.mistake("%s is not a name of the firmware", name) end
    keys[#keys + 1], position = key, after
  end
  if type(keys[1]) ~= "string" or root ~= "var" and keys[2] then base.mistake("write %s.NAME, not %s", root, name) end
  return { text = name, root = root, keys = keys }
end

---@param path Path
---@param node integer
---@return Place
local function place_without_reading(path, node)
  local place = values.variable(values.live(node), path.keys[1] --[[@as string]])
  for index = 2, #path.keys do
    if place.type.kind == "pointer" then place = values.pointee(place, 0) end
    place = values.part_of(place, path.keys[index])
  end
  return place
end

-- Refuses a path that gives no whole number or Boolean on that mote.
---@param path Path
---@param node integer
---@return table signal `start`, and `from` and `to` for a number whose type has bounds within 32 bits
function paths.signal(path, node)
  if path.root == "led" then
    local leds = names.hardware(node).leds
    if not leds[path.keys[1]] then base.unknown(path.keys[1] --[[@as string]], "an LED", base.keys(leds)) end
    return { start = false }
  elseif path.root == "reg" then
    local is_byte, problem = pcall(base.native.register, path.keys[1], node)
    if not is_byte and not base.native.halves(path.keys[1], node) then error(problem, 0) end
    return { start = 0, from = 0, to = is_byte and 0xFF or 0xFFFF }
  end
  local place = place_without_reading(path, node)
  local kind, bits = place.type.kind, place.field and place.field.bits or 8 * place.type.size
  if kind == "boolean" then return { start = false } end
  if kind ~= "unsigned" and kind ~= "signed" then
    base.mistake("a formula can read only whole numbers and Booleans, and %s is neither; write a function", path.text)
  end
  if bits > 32 then return { start = 0 } end
  local least = kind == "signed" and -(1 << bits - 1) or 0
  return { start = 0, from = least, to = least + (1 << bits) - 1 }
end

-- Refuses a path that no mote has.
---@param path Path
function paths.check(path)
  local nodes = path.root == "var" and names.holders("variable", path.keys[1] --[[@as string]]) or names.nodes()
  for index, node in ipairs(nodes) do
    local is_known, problem = pcall(paths.signal, path, node)
    if is_known then return end
    if index == #nodes then error(problem, 0) end
  end
end

-- On the mote in hand.
---@param path Path
---@return any value Nil if a pointer on the way is null.
function paths.read(path)
  local value = readers[path.root]
  for _, key in ipairs(path.keys) do
    if value == nil then return nil end
    value = value[key]
  end
  return value
end

---@param path Path
---@param origin Origin
function paths.refuse_null(path, origin)
  base.mistake_in(origin, "%s reads %s through a null pointer", origin.title, path.text)
end

return paths
