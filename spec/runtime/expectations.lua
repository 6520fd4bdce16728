-- What a test expects of the firmware's lines, pins and parts, and what it reads there.
local base = require("base")
local events = require("events")
local motes = require("motes")
local plain = require("plain")
local tasks = require("tasks")
local tests = require("tests")

local native, run = base.native, base.run
local expectations = {}

local kMostShown = 120

-- Its end, which is the latest.
---@param text string
---@return string
local function shown(text)
  if text == "" then return "nothing" end
  return (#text > kMostShown and "..." or "") .. base.quoted(text:sub(-kMostShown))
end

---@param within string|number|nil
---@return integer
local function cycles_of(within) return within and base.cycles(within) or tasks.timing.patience end

-- Gives the first thing that `look` finds: now, or at one of these events of the mote in hand.
---@param word string
---@param event string
---@param cycles integer
---@param look fun(event: table?): any
---@return any
local function await_finding(word, event, cycles, look)
  if not tasks.may_wait() then return tasks.suspend(word, look) end
  local source, node = events.parse(event), run.node
  source.nodes = { node }
  return look() or tasks.suspend(word, function(go_on)
    local remove, timer
    local function finish(found)
      remove()
      tasks.cancel(timer)
      go_on(found)
    end
    remove = events.subscribe(source, function(happening)
      local found = look(happening)
      if found then finish(found) end
    end)
    timer = tasks.deadline(run.now + cycles, finish)
  end)
end

---@param port any
---@return integer
local function port_of(port) return base.integer(port or 0, "the port") end

local last_taken = {} ---@type table<integer, string> By node.

---@param word string
---@param text string
---@param wanted string
---@param within string|number|nil
---@param port integer?
---@return string
local function take_through(word, text, wanted, within, port)
  local node, cycles = run.node, cycles_of(within)
  port = port_of(port)
  local taken = await_finding(word, "uart" .. port, cycles, function() return native.take_unread(node, port, text) end)
  if not taken then
    local detail = "did not get %s from uart%d within %s; it received %s"
    tests.fail(word, detail:format(wanted, port, base.time_text(cycles), shown(native.unread(node, port))))
  end
  last_taken[node] = taken
  return taken
end

---@param message string|integer[]
---@param within string|number|nil
---@param port integer?
---@return string received Up to the end of the message.
function expectations.expect_uart(message, within, port)
  local is_text = type(base.demand(message, "string table", "what is expected")) == "string"
  local text = is_text and message --[[@as string]] or string.char(table.unpack(message --[[@as table]]))
  if text == "" then base.mistake("expect_uart needs something to expect") end
  return take_through("expect_uart", text, shown(text), within, port)
end

---@param within string|number|nil
---@param port integer?
---@return string
function expectations.read_line(within, port)
  return (take_through("read_line", "\n", "a whole line", within, port):gsub("\r?\n$", ""))
end

---@param port integer?
---@return string
function expectations.read_uart(port)
  tasks.catch_up()
  last_taken[run.node] = native.take_unread(run.node, port_of(port))
  return last_taken[run.node]
end

---@param name string|integer
---@param level boolean|integer
---@param within string|number|nil
function expectations.expect_pin(name, level, within)
  name = tostring(base.demand(name, "string number", "a pin"))
  level = base.demand(level, "boolean number", "the level") ~= false and level ~= 0
  local pins, cycles = motes.readers(run.node).pin, cycles_of(within)
  local function is_there(edge) return edge and edge.level == level or pins[name] == level end
  if await_finding("expect_pin", "pin " .. name, cycles, is_there) then return end
  local detail = "found %s %s for all of %s"
  tests.fail("expect_pin", detail:format(name, level and "low" or "high", base.time_text(cycles)))
end

---@param name string
---@param text string
---@param within string|number|nil
---@return string
function expectations.expect_part(name, text, within)
  local node, cycles = run.node, cycles_of(within)
  name, text = native.part_name(node, base.demand(name, "string", "a part")), base.demand(text, "string", "the text")
  local found = await_finding("expect_part", "part " .. name, cycles, function(event)
    local latest = event and event.text or native.part_text(node, name)
    return latest:find(text, 1, true) and latest
  end)
  if found then return found end
  local detail = "did not get %s from %s within %s; it last showed %s"
  detail = detail:format(shown(text), name, base.time_text(cycles), shown(native.part_text(node, name)))
  return tests.fail("expect_part", detail)
end

-- A held event stands for another phase, so the periods that it touches are left out, and others awaited.
---@param name string|integer
---@param time string|number
---@return table
function expectations.measure_pin(name, time)
  name = tostring(base.demand(name, "string number", "a pin"))
  local event, edges, periods, total, high = "pin " .. name, 0, 0, 0, 0
  local rose, fell, held, has_left_out
  local function count(edge)
    if not edge then return false end
    edges = edges + 1
    if not edge.level then
      fell = edge.time
      return false
    end
    has_left_out = has_left_out or rose and held ~= native.held_cycles()
    if rose and held == native.held_cycles() then
      periods, total, high = periods + 1, total + edge.time - rose, high + fell - rose
    end
    rose, held = edge.time, native.held_cycles()
    return false
  end
  await_finding("measure_pin", event, base.cycles(time), count)
  while has_left_out and periods == 0 do
    has_left_out = false
    await_finding("measure_pin", event, tasks.timing.patience, function(edge) return count(edge) or periods > 0 end)
  end
  if periods > 0 then return { frequency = periods * run.hz / total, duty = high / total, edges = edges } end
  return { frequency = 0, duty = motes.readers(run.node).pin[name] and 1 or 0, edges = edges }
end

---@param detail any
---@return string
local function remarks(detail)
  local received = tests.current and last_taken[run.node]
  return (detail and ": " .. tostring(detail) or "") .. (received and "; it last read " .. shown(received) or "")
end

---@param condition any
---@param detail any
---@return boolean
function expectations.check(condition, detail)
  if type(condition) == "number" then base.mistake("give check true or false, not a number") end
  if run.is_loading then base.mistake("check belongs inside a function") end
  if not condition then tests.fail("check", "failed" .. remarks(detail)) end
  return true
end

---@param actual any
---@param expected any
---@param detail any
function expectations.check_equal(actual, expected, detail)
  if run.is_loading then base.mistake("check_equal belongs inside a function") end
  local function text_of(value) return type(value) == "string" and base.quoted(value) or tostring(value) end
  if actual == expected or type(actual) == "table" and plain.text(actual) == plain.text(expected) then return end
  tests.fail("check_equal", ("got %s, and not %s%s"):format(text_of(actual), text_of(expected), remarks(detail)))
end

-- In a test it is a check, as in other test runners.
---@param condition any
---@param detail any
---@return any ...
function expectations.assert(condition, detail, ...)
  if condition then return condition, detail, ... end
  if tests.current then tests.fail("assert", "failed" .. remarks(detail)) end
  error(detail == nil and "assertion failed!" or detail, 0)
end

return expectations
