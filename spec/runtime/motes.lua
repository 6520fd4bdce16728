-- `var`, `reg`, `pin`, `led`, `enum` and `part`.
local base = require("base")
local names = require("names")
local tasks = require("tasks")
local values = require("values")
local watchers = require("watchers")

local native, run = base.native, base.run
local motes = {
  is_forgiving = false, -- what this mote lacks raises names.Absent, if that is no mistake
}

local kLongestText = 256

---@param is_input boolean?
local function demand_a_run(is_input)
  if motes.is_forgiving and (run.is_loading or run.mote_count == 0) then error(setmetatable({}, names.Absent)) end
  if run.is_loading then base.mistake("the firmware does not run yet; read it inside a function") end
  if not is_input then tasks.catch_up() end
end

---@param node integer
---@param name any
---@return Place
local function variable(node, name)
  demand_a_run()
  if motes.is_forgiving and not names.find(node, "variable", base.demand(name, "string", "a name")) then
    names.holders("variable", name)
    error(setmetatable({}, names.Absent))
  end
  return values.variable(values.live(node), name)
end

---@param path string
---@param value any
---@return any
local function traced(path, value)
  if values.trace then values.trace[#values.trace + 1] = ("%s = %s"):format(path, value) end
  return value
end

---@param node integer
---@param name string
---@return integer
local function register(node, name)
  demand_a_run()
  local is_byte, found = pcall(native.register, base.demand(name, "string", "a register"), node)
  if not is_byte then
    local halves = native.halves(name, node) or error(found, 0)
    return register(node, halves[1]) | register(node, halves[2]) << 8
  end
  if found.changes_unseen then watchers.read_unseen(found.name) end
  if not found.is_cpu then watchers.depend_on(node, (found.is_pins and "pins " or "register ") .. found.name) end
  if found.is_pins then return traced(found.name, native.pin_levels(node, found.address)) end
  return traced(found.name, native.read(node, found.address, 1):byte())
end

---@param node integer
---@param colour string
---@return boolean?
local function led(node, colour)
  demand_a_run()
  watchers.depend_on(node, "led")
  local leds = names.hardware(node).leds
  if not leds[colour] then return base.unknown(colour, "an LED", base.keys(leds)) end
  return traced("led." .. colour, native.leds(node) >> leds[colour] & 1 == 1)
end

---@param node integer
---@param name any
---@return boolean
local function pin(node, name)
  demand_a_run()
  local found = native.pin(node, tostring(base.demand(name, "string number", "a pin")))
  watchers.depend_on(node, "port " .. found.port)
  return traced(found.name, native.port_levels(node, found.port) >> found.number & 1 == 1)
end

-- Its keys, to read and to assign.
---@param name string
---@return table
function motes.part(name)
  local node = run.node
  if run.mote_count > 0 then name = native.part_name(node, base.demand(name, "string", "a part's name")) end
  return base.by_name(function(key)
    demand_a_run()
    watchers.depend_on(node, "part")
    local value = native.read_part(node, name, key)
    return type(value) == "number" and math.tointeger(value) or value
  end, function(key, value)
    demand_a_run(true)
    local text = tostring(math.type(value) and math.tointeger(value) or value)
    native.set_part(node, name, key, text)
    native.deed(("the specification sets %s %s=%s"):format(name, key, text))
  end)
end

-- Of one mote, or else of the mote in hand.
---@param node integer?
---@return table<string, table>
function motes.readers(node)
  return {
    var = base.by_name(
      function(name) return values.at(variable(node or run.node, name)) end,
      function(name, value) values.store(variable(node or run.node, name), value) end
    ),
    reg = base.by_name(function(name) return register(node or run.node, name) end),
    pin = base.by_name(function(name) return pin(node or run.node, name) end),
    led = base.by_name(function(colour) return led(node or run.node, colour) end),
    enum = base.by_name(function(name)
      return not node and names.enumerator(name) or names.need(node or run.node, "enumerator", name)
    end),
  }
end

---@param subject any a view, or the name of a variable
---@return Place
local function place_of(subject)
  return values.place_of(subject) or variable(run.node, base.demand(subject, "string", "a view or a variable's name"))
end

---@param subject any also the name of a function
---@return integer
function motes.address_of(subject)
  if subject == nil then return 0 end
  local found = type(subject) == "string" and names.find(run.node, "function", subject)
  if not found or not found.pc then return place_of(subject).address end
  return found.pointer or base.mistake("no pointer reaches %s, since the firmware never takes its address", subject)
end

---@param subject any
---@param count integer?
---@return string
function motes.bytes_of(subject, count)
  return values.bytes(place_of(subject), count and math.max(base.integer(count, "the count"), 0))
end

---@param subject any
---@param bytes string
function motes.write_bytes(subject, bytes)
  local place = place_of(subject)
  if not place.is_pointer and #base.demand(bytes, "string", "the bytes") > place.type.size then
    base.mistake("%s has %d bytes, not %d", place.path, place.type.size, #bytes)
  end
  native.write(run.node, place.address, bytes)
  values.on_write(run.node, place.address, #bytes)
end

---@param subject any
---@return string
function motes.string_of(subject)
  local place, text = place_of(subject), ""
  for length = 1, place.is_pointer and kLongestText or place.type.size do
    local bytes = values.bytes(place, length)
    if bytes:byte(-1) == 0 then break end
    text = bytes
  end
  return text
end

return motes
