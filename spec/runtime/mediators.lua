-- What a specification does to the firmware, beside calling it.
local base = require("base")
local calls = require("calls")
local choices = require("choices")
local events = require("events")
local model = require("model")
local names = require("names")
local plain = require("plain")
local rest = require("rest")
local tasks = require("tasks")
local tests = require("tests")

local native, run = base.native, base.run
local mediators = {}

local kBroadcast, kDefaultGroup = 0xFFFF, 0x7D
local air_free_at = 0

---@param format string
local function tell(format, ...)
  native.deed(("the specification " .. format):format(...) .. (run.mote_count > 1 and " on mote " .. run.node or ""))
end

---@param message any a text, a list of bytes, or the fields of a TinyOS message
---@return string
local function bytes_of(message)
  if type(base.demand(message, "string table", "a message")) == "string" then return message end
  if message[1] or next(message) == nil then return string.char(table.unpack(message)) end
  local number = "number nil"
  local kinds = { destination = number, source = number, type = "number", group = number, payload = "string table nil" }
  local fields = base.options(message, kinds, "a message")
  local payload, group = bytes_of(fields.payload or ""), fields.group or kDefaultGroup
  local destination = fields.destination or kBroadcast
  if not fields.source then return ("<I2BBs1"):pack(destination, fields.type, group, payload) end
  return (">I2I2BBB"):pack(destination, fields.source, #payload, group, fields.type) .. payload
end

---@param bytes string
---@return string
local function hex(bytes)
  return (bytes:sub(1, 40):gsub(".", function(byte) return ("%02x"):format(byte:byte()) end))
end

-- As a scenario would give them.
---@param bytes string
---@return string
local function text_or_hex(bytes)
  if bytes:find("[^ -~\n\r\t]") then return hex(bytes) end
  return base.quoted(bytes:sub(1, 80))
end

-- A task waits for the last byte.
---@param ending integer
local function await_arrival(ending)
  if tasks.may_wait() then tasks.wait_until(ending) end
end

---@param name string
---@return any ...
function mediators.call(name, ...)
  if run.is_loading then base.mistake("call takes time, so it belongs in `perform`, `on`, `at`, `after` or `every`") end
  local shown = table.pack(...)
  for index = 1, shown.n do
    shown[index] = plain.text(shown[index])
  end
  tell("calls %s(%s)", name, table.concat(shown, ", "))
  return rest.call(name, ...)
end

---@param name string
---@param answer any a function of the call, a list of answers to go through, or the one answer
function mediators.stub(name, answer)
  local origin = base.declare("stub", name)
  for _, node in ipairs(calls.holders(name)) do
    base.when_attached(function()
      calls.stub(node, name, function(call)
        local result = answer
        if type(answer) == "function" then result = base.within(origin, answer, call, model.view) end
        if type(answer) == "table" and #answer > 0 then result = base.within(origin, choices.choose, answer) end
        run.origin = origin
        tell("answers %s%s", events.describe(call), result == nil and "" or " with " .. plain.label(result))
        return result
      end)
    end)
  end
end

---@param channel integer|string
---@param value integer|string a reading, or a voltage such as "1.2V"
function mediators.set_adc(channel, value)
  if type(value) == "number" then value = base.integer(value, 'a reading, unlike a voltage such as "1.2V",') end
  native.set_adc(run.node, tostring(channel), tostring(value))
end

---@param pin string|integer
---@param level boolean|integer
function mediators.set_pin(pin, level)
  base.demand(level, "boolean number", "the level")
  native.set_pin(run.node, tostring(base.demand(pin, "string number", "a pin")), level ~= false and level ~= 0)
end

---@param vector string
---@param place string? a line, or an event, to wait for
function mediators.interrupt(vector, place)
  local node = run.node
  vector = native.vector(base.demand(vector, "string", "a vector"))
  local function strike()
    tell("raises %s%s", vector, place and " at " .. place or "")
    native.interrupt(node, vector)
  end
  if not place then return strike() end
  local source = events.parse(base.demand(place, "string", "a line"):find("^%S+:%d+$") and "line " .. place or place)
  local remove
  remove = events.subscribe(source, function()
    if run.node ~= node then return end
    remove()
    strike()
  end)
end

---@param message any
---@param port integer?
function mediators.send_uart(message, port)
  local bytes = bytes_of(message)
  local uarts = names.hardware(run.node).uarts
  if port and not (type(port) == "number" and uarts["uart" .. (math.tointeger(port) or port)]) then
    local ports = table.concat(base.keys(uarts), " or "):gsub("uart", "")
    base.mistake(ports == "" and "the chip has no UART" or "the port is %s", ports)
  end
  tests.await_boot(function() return native.is_receiving(run.node, math.tointeger(port or 0)) end)
  tell("sends %s to UART%d", text_or_hex(bytes), port or 0)
  await_arrival(native.send_uart(run.node, math.tointeger(port or 0), bytes, false))
end

---@param message any
function mediators.send_serial(message)
  local protocol = type(message) == "table" and message.type and (message.source and "\x45\0" or "\x42") or ""
  local bytes = protocol .. bytes_of(message)
  tests.await_boot(function() return native.is_receiving(run.node, 0) end)
  tell("sends the serial frame %s", hex(bytes))
  await_arrival(native.send_uart(run.node, 0, bytes, true))
end

---@param message any
function mediators.send_radio(message)
  local bytes = bytes_of(message)
  if type(message) == "table" and message.type then bytes = native.as_radio_takes(bytes) end
  tests.await_boot()
  native.deed("the specification sends the packet " .. hex(bytes))
  air_free_at = native.send_radio(air_free_at, bytes)
  await_arrival(air_free_at)
end

-- A task goes on when main begins again.
function mediators.reset()
  tell("resets the chip")
  native.reset(run.node)
  if tasks.may_wait() then tests.await_main(run.node) end
end

---@param address integer
---@param count integer?
---@return string
function mediators.read_eeprom(address, count)
  tasks.catch_up()
  return native.read_eeprom(run.node, base.integer(address, "the address"), base.integer(count or 1, "the count"))
end

---@param address integer
---@param bytes string|integer[]
function mediators.write_eeprom(address, bytes)
  base.demand(bytes, "string table", "the bytes")
  native.write_eeprom(run.node, base.integer(address, "the address"), bytes_of(bytes))
end

return mediators
