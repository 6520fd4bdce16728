-- The events that a specification can name, such as "return send" or "led red".
local base = require("base")
local calls = require("calls")
local motes = require("motes")
local names = require("names")
local plain = require("plain")
local values = require("values")
local watchers = require("watchers")

local native, run = base.native, base.run
local events = {}

---@alias Handler fun(event: table)
---@alias Install fun(node: integer, handler: Handler): function

---@class Source
---@field key string The same for all ways to write it.
---@field kind string
---@field subject string
---@field nodes integer[]
---@field install Install

local listeners = {} ---@type table<string, table[]> By the emulator's name for the event.

---@param name string
---@param fits (fun(event: table): boolean)?
---@return Install
local function from_emulator(name, fits)
  return function(node, handler)
    local listener = { node = node, handler = handler, fits = fits }
    listeners[name] = listeners[name] or {}
    table.insert(listeners[name], listener)
    native.listen(node, name)
    return function() base.remove(listeners[name], listener) end
  end
end

local kPayloadFormats = {
  u8 = "B", u16 = "<I2", u32 = "<I4", i8 = "b", i16 = "<i2", i32 = "<i4", be16 = ">I2", be32 = ">I4",
}

-- Gives e.u16(offset) and the like, which are nil past the end of the payload.
local Message = {
  __index = function(message, key)
    local format = kPayloadFormats[key]
    return format and function(first, second)
      local offset, payload = base.integer(first == message and second or first, "the offset"), message.payload or ""
      return offset >= 0 and offset + format:packsize() <= #payload and format:unpack(payload, offset + 1) or nil
    end
  end,
}

---@param name string
---@param event table
function events.happened(name, event)
  event.node, event.time = run.node, run.now
  if event.bytes then setmetatable(event, Message) end
  for _, listener in ipairs(base.items(listeners[name] or {})) do
    -- All motes can hear a message from outside, and it is told once.
    local is_ours = listener.node == event.node or name == "incoming radio"
    if is_ours and (not listener.fits or listener.fits(event)) then listener.handler(event) end
  end
end

local kinds = {} ---@type table<string, fun(subject: string): Install, string, integer[]?>

function kinds.call(name)
  local function install(node, handler)
    return calls.watch(node, name, function(call) handler(call) end)
  end
  return install, (name:gsub("%$", "__")), calls.holders(name)
end

kinds["return"] = function(name)
  local function install(node, handler)
    local is_wanted = true
    local remove = calls.watch(node, name, function(call)
      return function()
        if is_wanted then handler(call) end
      end
    end)
    return function()
      is_wanted = false
      remove()
    end
  end
  return install, (name:gsub("%$", "__")), calls.holders(name)
end

---@param removers function[]
---@return function
local function remover_of_all(removers)
  return function()
    for _, remove in ipairs(removers) do
      remove()
    end
  end
end

function kinds.line(line)
  local function install(node, handler)
    local removers = {}
    for index, pc in ipairs(names.find(node, "line", line)) do
      removers[index] = calls.at(node, pc, function() handler({ node = node, time = run.now }) end)
    end
    return remover_of_all(removers)
  end
  return install, line, names.holders("line", line)
end

function kinds.change(name)
  local function install(node, handler)
    local before
    return watchers.add(node, function()
      local value = plain.copy(values.at(values.variable(values.live(node), name)))
      local old = before
      before = { value = value, text = plain.text(value) }
      if not old or old.text == before.text then return end
      return function() handler({ node = node, time = run.now, value = value, old = old.value }) end
    end)
  end
  return install, (name:gsub("%$", "__")), names.holders("variable", name)
end

function kinds.interrupt(vector)
  vector = native.vector(vector)
  return from_emulator("interrupt " .. vector), vector
end

-- The halves are told one by one, and it has changed once.
---@param name string
---@param halves string[]
---@return Install
local function wide_register(name, halves)
  return function(node, handler)
    local registers, removers = motes.readers(node).reg, {}
    local last = registers[name]
    local function changed(event)
      if registers[name] == last then return end
      last = registers[name]
      handler({ node = node, time = event.time, value = last })
    end
    for index, half in ipairs(halves) do
      removers[index] = from_emulator("register " .. half)(node, changed)
    end
    return remover_of_all(removers)
  end
end

-- The motes that have it. One must.
---@param find fun(node: integer): any
---@return integer[]
local function nodes_with(find)
  local nodes, having = names.nodes(), {}
  for _, node in ipairs(nodes) do
    if pcall(find, node) then having[#having + 1] = node end
  end
  if not having[1] and nodes[1] then find(nodes[1]) end
  return having
end

function kinds.pin(name)
  local function install(node, handler)
    local pin = native.pin(node, name)
    local function is_ours(event) return event.changed >> pin.number & 1 == 1 end
    return from_emulator("port " .. pin.port, is_ours)(node, function(event)
      handler({ node = node, time = event.time, level = event.levels >> pin.number & 1 == 1 })
    end)
  end
  return install, name:upper(), nodes_with(function(node) return native.pin(node, name) end)
end

function kinds.part(name)
  local function install(node, handler)
    local own_name = native.part_name(node, name)
    return from_emulator("part", function(event) return event.part == own_name end)(node, handler)
  end
  return install, name:lower(), nodes_with(function(node) return native.part_name(node, name) end)
end

function kinds.register(name)
  local halves = not pcall(native.register, name) and native.halves(name, names.nodes()[1] or 0)
  if halves then return wide_register(name, halves), name:upper() end
  local register = native.register(name)
  if register.is_cpu then base.mistake("%s is part of the CPU and cannot be watched", name) end
  return from_emulator("register " .. register.name), register.name
end

---@param name string
---@param what string
---@param known string[]
local function demand_among(name, what, known)
  for _, each in ipairs(known) do
    if each == name then return end
  end
  base.unknown(name, what, known)
end

function kinds.led(colour)
  colour = colour:lower()
  if colour ~= "" then demand_among(colour, "an LED", names.of_parts("leds")) end
  return from_emulator("led", function(event) return colour == "" or event.led == colour end), colour
end

function kinds.incoming(line)
  line = line:lower()
  demand_among(line, "a way in", { "radio", table.unpack(names.of_parts("uarts")) })
  return from_emulator("incoming " .. line), line, line == "radio" and { names.nodes()[1] } or nil
end

for _, name in ipairs({ "radio", "serial", "uart0", "uart1", "uart2", "uart3", "reset" }) do
  kinds[name] = function(rest)
    if rest ~= "" then base.mistake("the event is just '%s'", name) end
    if name:find("^uart") then demand_among(name, "a UART", names.of_parts("uarts")) end
    return from_emulator(name), ""
  end
end

---@param text any
---@return Source
function events.parse(text)
  local kind, subject = base.demand(text, "string", "an event"):match("^%s*(%S*)%s*(.-)%s*$")
  kind = kind:lower()
  if not kinds[kind] then base.unknown(kind, "a kind of event", base.keys(kinds)) end
  local install, canonical, nodes = kinds[kind](subject)
  nodes = nodes or names.nodes()
  return { key = kind .. " " .. canonical, kind = kind, subject = subject, nodes = nodes, install = install }
end

---@param source Source
---@param handler Handler
---@return function remove
function events.subscribe(source, handler)
  local removers = {}
  base.when_attached(function()
    for index, node in ipairs(source.nodes) do
      removers[index] = source.install(node, handler)
    end
  end)
  return function()
    while #removers > 0 do
      table.remove(removers)()
    end
  end
end

-- For messages.
---@param event table
---@return string
function events.describe(event)
  local parts = {}
  local fields = event.args or event
  for _, key in ipairs(base.keys(fields)) do
    local value = fields[key]
    if type(key) == "string" and (event.args or key ~= "node" and key ~= "time" and key ~= "bytes") then
      if key == "payload" then value = value:gsub(".", function(byte) return ("%02x"):format(byte:byte()) end) end
      parts[#parts + 1] = key .. "=" .. plain.label(value)
    end
  end
  local result = rawget(event, "result")
  local outcome = result ~= nil and " = " .. plain.label(result) or ""
  return ("%s(%s)%s"):format(event.args and event.name or "", table.concat(parts, ", "), outcome)
end

return events
