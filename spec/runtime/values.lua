-- The firmware's data as Lua values. Numbers are read at once; structs, arrays and pointers are views that read later.
local base = require("base")
local names = require("names")
local plain = require("plain")

local native = base.native
local values = {
  watcher = nil, ---@type (fun(node: integer, address: integer, size: integer): string)? Takes over the reading.
  trace = nil, ---@type string[]? Gathers what is read, for a message.
  past = {}, ---@type table<integer, string> By node: SRAM to read in place of the present.
  on_variable = nil, ---@type fun(place: Place)|nil
  on_write = nil, ---@type fun(node: integer, address: integer, size: integer)|nil
}

---@class Memory
---@field node integer
---@field bytes string? A copy, which begins at `start`. Without one it is the mote's memory as it is now.
---@field start integer? Else where SRAM does.
---@field pointee Memory? Where its pointers lead, if not into itself.

---@class Place
---@field memory Memory
---@field type Type
---@field address integer
---@field path string
---@field field table? A bit field.
---@field is_pointer boolean?

local live = {} ---@type table<integer, Memory>

---@param node integer
---@return Memory
function values.live(node)
  live[node] = live[node] or { node = node }
  return live[node]
end

---@param node integer
---@return string
function values.sram(node)
  local hardware = names.hardware(node)
  return native.read(node, hardware.sram_start, hardware.sram_bytes)
end

---@param node integer
---@return Memory
function values.frozen(node) return { node = node, bytes = values.sram(node) } end

---@param memory Memory
---@param address integer
---@param size integer
---@return string
local function read(memory, address, size)
  if address < 0 or address + size > 0x10000 then base.mistake("the address %d is outside memory", address) end
  local bytes = memory.bytes or values.past[memory.node]
  local start = bytes and (memory.start or names.hardware(memory.node).sram_start)
  if bytes and address >= start and address + size <= start + #bytes then
    return bytes:sub(address - start + 1, address - start + size)
  end
  return (values.watcher or native.read)(memory.node, address, size)
end

local kPlace = {} -- the key under which a view keeps its place
local View = { __metatable = "view" }

---@param value any
---@return Place?
function values.place_of(value) return getmetatable(value) == "view" and rawget(value, kPlace) or nil end

---@param place Place
---@return integer
local function bit_field(place)
  local first, bits = place.field.first_bit % 8, place.field.bits
  local size = math.min((first + bits + 7) // 8, 8)
  local value = ("<I" .. size):unpack(read(place.memory, place.address, size)) >> first & (1 << bits) - 1
  return place.type.kind == "signed" and value >> bits - 1 == 1 and value - (1 << bits) or value
end

---@param place Place
---@return any
local function scalar(place)
  local kind, size = place.type.kind, place.type.size
  if kind == "void" or size == 0 or size > 8 then base.mistake("the type of %s is not known", place.path) end
  local format = kind == "float" and (size == 4 and "<f" or "<d") or (kind == "signed" and "<i" or "<I") .. size
  local value = place.field and bit_field(place) or format:unpack(read(place.memory, place.address, size))
  if kind == "boolean" then return value ~= 0 end
  return value
end

---@param place Place of a pointer
---@param address integer which it holds
---@return Place
function values.pointee(place, address)
  local memory = place.memory.pointee or place.memory
  local target = names.type(memory.node, place.type.target)
  if target.kind == "void" then target = names.byte end
  return { memory = memory, type = target, address = address, path = place.path, is_pointer = true }
end

---@param place Place
---@return any
function values.at(place)
  local kind = place.type.kind
  if kind == "array" or kind == "record" then return setmetatable({ [kPlace] = place }, View) end
  local value = scalar(place)
  if values.trace then values.trace[#values.trace + 1] = ("%s = %s"):format(place.path, value) end
  if kind ~= "pointer" then return value end
  if value == 0 then return nil end
  return setmetatable({ [kPlace] = values.pointee(place, value) }, View)
end

-- The members of a struct or union, with those of its nameless members among them.
---@param place Place
---@return Place[]
local function members_of(place)
  local members = {}
  for _, member in ipairs(place.type.members or {}) do
    local inner = {
      memory = place.memory,
      type = names.type(place.memory.node, member.type),
      address = place.address + member.first_bit // 8,
      path = member.name == "" and place.path or place.path .. "." .. member.name,
      field = member.bits > 0 and member or nil,
      name = member.name,
    }
    local own = member.name == "" and members_of(inner) or { inner }
    table.move(own, 1, #own, #members + 1, members)
  end
  return members
end

---@param place Place of an array
---@return integer count
---@return Type element
local function elements_of(place)
  local element = names.type(place.memory.node, place.type.target)
  return element.size > 0 and place.type.size // element.size or 0, element
end

---@param place Place
---@param key any
---@return Place
local function part_of(place, key)
  if type(key) ~= "number" then
    local known, wanted = {}, tostring(key):gsub("%$", "__")
    for index, member in ipairs(members_of(place)) do
      known[index] = member --[[@as table]].name
      if known[index]:gsub("%$", "__") == wanted then return member end
    end
    if #known == 0 then
      base.mistake("'%s' is not a member of %s, which has none; build with -gdwarf-4", tostring(key), place.path)
    end
    base.unknown(key, "a member of " .. place.path, known)
  end
  local index, element = base.integer(key, "an index"), place.type
  if not place.is_pointer then
    if element.kind ~= "array" then base.mistake("%s is not an array", place.path) end
    local count
    count, element = elements_of(place)
    if count > 0 and (index < 0 or index >= count) then
      base.mistake("%s has no element %d; they go from 0 to %d, as in C", place.path, index, count - 1)
    end
  end
  local path = ("%s[%d]"):format(place.path, index)
  return { memory = place.memory, type = element, address = place.address + index * element.size, path = path }
end
values.part_of = part_of

-- The keys and places of an array's elements or a struct's members.
---@param place Place
---@return any[] keys
---@return Place[] parts
function values.parts_of(place)
  local keys, parts = {}, members_of(place)
  for index, member in ipairs(parts) do
    keys[index] = member --[[@as table]].name
  end
  if place.type.kind ~= "array" or place.is_pointer then return keys, parts end
  for index = 1, (elements_of(place)) do
    keys[index], parts[index] = index - 1, part_of(place, index - 1)
  end
  return keys, parts
end

---@param bytes string
---@param place Place within them
---@param value any
---@return string
local function with_value(bytes, place, value)
  local kind, size, view = place.type.kind, place.type.size, values.place_of(value)
  local new
  if kind == "array" or kind == "record" then
    if view then value = read(view.memory, view.address, size) end
    if type(base.demand(value, "table string", place.path)) == "table" then
      local first = value[0] == nil and 1 or 0
      for _, key in ipairs(base.keys(value)) do
        bytes = with_value(bytes, part_of(place, type(key) == "number" and key - first or key), value[key])
      end
      return bytes
    end
    new = value:sub(1, size) .. ("\0"):rep(size - #value)
  elseif kind == "float" then
    new = (size == 4 and "<f" or "<d"):pack(base.demand(value, "number", place.path))
  else
    if value == nil and kind ~= "pointer" then base.mistake("%s needs a value", place.path) end
    local number = base.integer(view and view.address or value == true and 1 or value or 0, place.path)
    local bits = place.field and place.field.bits or 8 * size
    if bits < 64 and (number >= 1 << bits or number < -(1 << bits - 1)) then
      base.mistake("%d does not fit into the %d bits of %s", number, bits, place.path)
    end
    if place.field then
      local first = place.field.first_bit % 8
      local mask = (1 << bits) - 1 << first
      size = math.min((first + bits + 7) // 8, 8)
      number = ("<I" .. size):unpack(bytes, place.address + 1) & ~mask | number << first & mask
    end
    new = ("<i8"):pack(number):sub(1, size)
  end
  return bytes:sub(1, place.address) .. new .. bytes:sub(place.address + #new + 1)
end

-- Members that `value` leaves out keep what they have in `before`, or are 0.
---@param place Place
---@param value any
---@param before string?
---@return string
function values.encode(place, value, before)
  local start = { memory = place.memory, type = place.type, address = 0, path = place.path, field = place.field }
  return with_value(before or ("\0"):rep(place.type.size), start, value)
end

---@param place Place
---@param value any
function values.store(place, value)
  if place.memory.bytes or values.watcher then base.mistake("%s can only be read here", place.path) end
  local node = place.memory.node
  local size = place.field and (place.field.first_bit % 8 + place.field.bits + 7) // 8 or place.type.size
  native.write(node, place.address, values.encode(place, value, native.read(node, place.address, size)))
  values.on_write(node, place.address, size)
end

-- A value that was in registers.
---@param node integer
---@param type Type
---@param bytes string
---@param path string
---@return any
function values.decode(node, type, bytes, path)
  local memory = { node = node, bytes = bytes, start = 0, pointee = values.live(node) }
  return values.at({ memory = memory, type = type, address = 0, path = path })
end

---@param memory Memory
---@param name string
---@return Place
function values.variable(memory, name)
  local variable = names.need(memory.node, "variable", name)
  local place = { memory = memory, type = names.type_of(memory.node, variable), address = variable.address }
  place.path = name
  if values.watcher and not memory.bytes then values.on_variable(place) end
  return place
end

-- The same view, into another memory.
---@param view any
---@param memory Memory
---@return table
function values.moved(view, memory)
  local place = values.place_of(view) or base.mistake("give a struct, an array or a pointer of the firmware")
  local moved = { memory = memory, type = place.type, address = place.address, path = "old " .. place.path }
  moved.is_pointer = place.is_pointer
  return setmetatable({ [kPlace] = moved }, View)
end

---@param place Place
---@param count integer?
---@return string
function values.bytes(place, count) return read(place.memory, place.address, count or place.type.size) end

function View:__index(key) return values.at(part_of(rawget(self, kPlace), key)) end
function View:__newindex(key, value) values.store(part_of(rawget(self, kPlace), key), value) end

function View:__len()
  local place = rawget(self, kPlace)
  if place.is_pointer or place.type.kind ~= "array" then base.mistake("%s is not an array", place.path) end
  return (elements_of(place))
end

function View.__eq(one, other)
  local ours, theirs = values.place_of(one), values.place_of(other)
  return ours ~= nil and theirs ~= nil and ours.address == theirs.address
end

-- Pointers become addresses.
function View:plain()
  local place = rawget(self, kPlace)
  if place.is_pointer then return place.address end
  local copy, keys, parts = {}, values.parts_of(place)
  for index, key in ipairs(keys) do
    copy[key] = values.at(parts[index])
  end
  return copy
end

function View:__tostring() return plain.text(self) end

return values
