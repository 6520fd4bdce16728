-- What the emulator calls in a part that is written in Lua, and that part's globals. docs/parts.md explains them.
local base = require("base")
local globals_for = require("globals")
local library = require("safe_library")
local tasks = require("tasks")

local native, run = base.native, base.run
local entry = { locate = base.locate }

local kHooks = {
  "power_on", "pins_changed", "key_changed", "spi_select", "spi_byte", "twi_start", "twi_write", "twi_read", "twi_stop",
  "serial_byte",
}
local kGivesByte = { spi_select = true, spi_byte = true, twi_read = true }
local kLists = { "inputs", "outputs", "open_drains", "analog", "shown" }
local kMeanings = {
  inputs = "a pin that it listens to",
  outputs = "a pin that it drives",
  open_drains = "a pin that it pulls low, with a pull-up",
  analog = "the ADC's channel",
  shown = "what it shows",
}
local kTaken = "name strict address scl sda cs sck mosi miso mode rx tx baud"
local kNone, kLow, kHigh, kPullUp = 0, 1, 2, 3 -- as Drive
local kWidest, kMostVolts = 1e9, 5.5

local declared = nil ---@type table?
local keys, types, shown = {}, {}, {}

---@param key table
local function add_key(key)
  local name = base.demand(key.name, "string", "the name of a key")
  if not name:find("^%l[%l%d_]*$") then base.mistake("a key's name is one word in lower case, unlike '%s'", name) end
  if types[name] or (" " .. kTaken .. " "):find(" " .. name .. " ") then
    base.mistake("the name '%s' is taken", name)
  end
  keys[#keys + 1], types[name] = key, key.type
end

---@param name string
---@param given any a default, or a table with it and the limits
local function add_value(name, given)
  local kinds = { default = "number boolean", least = "number nil", most = "number nil" }
  local fields = base.options(type(given) == "table" and given or { default = given }, kinds, "a value")
  local is_switch, least, most = type(fields.default) == "boolean", fields.least or -kWidest, fields.most or kWidest
  if not (-kWidest <= least and least <= most and most <= kWidest) then
    base.mistake("`least` must be at most `most`, and both within 1e9 of 0")
  end
  add_key({
    name = name,
    type = is_switch and "switch" or "number",
    meaning = is_switch and "a value" or ("from %g to %g"):format(least, most),
    default = tostring(fields.default),
    least = is_switch and 0 or least,
    most = is_switch and 1 or most,
    is_varied = is_switch or fields.least ~= nil and fields.most ~= nil,
  })
end

---@param name any
---@param allowed string
---@param what string
---@return string
local function type_of(name, allowed, what)
  if types[name] and allowed:find(types[name], 1, true) then return types[name] end
  local known = {}
  for _, key in ipairs(keys) do
    if allowed:find(key.type, 1, true) then known[#known + 1] = key.name end
  end
  return base.unknown(name, what, known)
end

local words = { duration = base.cycles }

---@param given table
function words.part(given)
  base.declare("part", "")
  if declared then base.mistake("a file has one part") end
  local kinds = { meaning = "string nil", values = "table nil", twi = "number nil", spi = "number nil" }
  kinds.serial = "number nil"
  for _, hook in ipairs(kHooks) do
    kinds[hook] = "function nil"
  end
  for _, list in ipairs(kLists) do
    kinds[list] = "table nil"
  end
  declared = base.options(given, kinds, "a part")
  for _, list in ipairs(kLists) do
    for _, name in ipairs(given[list] or {}) do
      add_key({ name = name, type = list, meaning = kMeanings[list] })
    end
  end
  for _, name in ipairs(base.keys(given.values or {})) do
    add_value(name, given.values[name])
  end
  for _, bus in ipairs({ "twi", "spi", "serial" }) do
    declared[bus] = given[bus] and base.integer(given[bus], "`" .. bus .. "`")
  end
end

words.pin = base.by_name(function(name)
  type_of(name, "inputs outputs open_drains", "a pin of this part")
  return native.level(name)
end, function(name, level)
  local high = type_of(name, "outputs open_drains", "a pin that this part drives") == "outputs" and kHigh or kPullUp
  base.demand(level, "boolean number nil", "a level")
  native.drive(name, level == nil and (high == kHigh and kNone or high) or (level and level ~= 0) and high or kLow)
end)

words.value = base.by_name(function(name)
  local kind = type_of(name, "number switch shown", "a value of this part")
  if kind == "shown" then return shown[name] end
  local number = native.number(name)
  if kind == "switch" then return number ~= 0 end
  return math.tointeger(number) or number
end, function(name, value)
  type_of(name, "shown", "among what this part shows")
  shown[name] = base.demand(value, "number string boolean", "what a part shows")
end)

---@param name string
---@param volts number
function words.set_voltage(name, volts)
  type_of(name, "analog", "an analog output of this part")
  volts = math.max(0, math.min(base.demand(volts, "number", "a voltage"), kMostVolts))
  native.set_voltage(name, math.floor(1000 * volts + 0.5))
end

---@param delay string|number
---@param work function
function words.after(delay, work)
  tasks.at(run.now + math.max(base.cycles(delay), 1), base.demand(work, "function", "the last argument of after"))
end

---@param bytes string|integer[]
function words.send(bytes)
  if not assert(declared).serial then base.mistake("send needs `serial`") end
  local is_text = type(base.demand(bytes, "string table", "the bytes")) == "string"
  native.send(is_text and bytes or string.char(table.unpack(bytes --[[@as table]])))
end

---@param text string
function words.complain(text) native.complain(base.demand(text, "string", "a complaint")) end

---@return integer
function words.now() return run.now end

for name, word in next, library do
  words[name] = word
end

---@param text string
---@return table
function entry.load(text)
  base.load_file(text, 0, globals_for(words))()
  if not declared then error("spec: the file must call part { ... }", 0) end
  run.is_loading = false
  local has_pins = declared.pins_changed ~= nil
  local meaning = declared.meaning or "a part in Lua"
  local twi, spi, serial = declared.twi, declared.spi, declared.serial
  return { keys = keys, meaning = meaning, has_pins = has_pins, twi = twi, spi = spi, serial = serial }
end

local function rest_open_drains()
  for _, key in ipairs(keys) do
    if key.type == "open_drains" then native.drive(key.name, kPullUp) end
  end
end

local planned = nil ---@type integer?

---@param hook string
---@param now integer
---@param argument any
---@return any
function entry.call(hook, now, argument)
  run.now = now
  if hook == "power_on" then rest_open_drains() end
  if hook == "due" then
    planned = nil
    tasks.ring()
  end
  local work, result = assert(declared)[hook], nil
  if work then
    run.origin = { title = hook, line = debug.getinfo(work, "S").linedefined }
    result = work(argument)
  end
  if tasks.next_time() ~= planned then
    planned = tasks.next_time()
    native.due_at(planned)
  end
  if kGivesByte[hook] and result ~= nil then return base.integer(result, "what " .. hook .. " returns") & 0xFF end
  if result == false then return false end
end

---@param name string
---@return any
function entry.shown(name) return shown[name] end

return entry
