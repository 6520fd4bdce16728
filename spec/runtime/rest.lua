-- The firmware rests when it sleeps or idles. Only then may the specification call it, as a task of its own would.
local abi = require("abi")
local base = require("base")
local calls = require("calls")
local names = require("names")
local tasks = require("tasks")

local native, run = base.native, base.run
local rest = {}

local kInterruptFlag = 0x80

---@class Sleeper
---@field can_rest boolean
---@field has_rested boolean?
---@field has_ended boolean?
---@field observers function[]
---@field awaiting_stillness function[]
---@field calls table[]
---@field is_called boolean? A call of ours is under way.

local sleepers = {} ---@type table<integer, Sleeper>

---@param node integer
---@return Sleeper
local function sleeper_of(node)
  sleepers[node] = sleepers[node]
    or { can_rest = native.find_rest_points(node), observers = {}, awaiting_stillness = {}, calls = {} }
  return sleepers[node]
end

---@param place string a function or a line that the main loop passes
function rest.declare(place)
  base.declare("rest_at", place)
  local is_line = place:find(":%d+$")
  for _, node in ipairs(is_line and names.holders("line", place) or calls.holders(place)) do
    base.when_attached(function()
      sleeper_of(node).can_rest = true
      for _, pc in ipairs(is_line and names.find(node, "line", place) or { names.find(node, "function", place).pc }) do
        native.add_rest_point(node, pc)
      end
    end)
  end
end

---@param origin Origin
local function refuse_restless(origin)
  base.mistake_in(origin, "the firmware has not slept or idled; name a place in its main loop with `rest_at`")
end

---@param node integer
---@return boolean
function rest.is_possible(node) return sleeper_of(node).can_rest end

-- Calls `work` when the mote next rests.
---@param node integer
---@param work function
function rest.notify(node, work)
  if not sleeper_of(node).can_rest then refuse_restless(assert(run.origin)) end
  table.insert(sleeper_of(node).observers, work)
  native.want_rest(node, run.now)
end

-- Calls `work` when the mote next rests or ends, which it may never do.
---@param node integer
---@param work function
function rest.when_still(node, work)
  local sleeper = sleeper_of(node)
  table.insert(sleeper.awaiting_stillness, work)
  if sleeper.can_rest then native.want_rest(node, run.now) end
end

---@param sleeper Sleeper
local function tell_of_stillness(sleeper)
  for _ = 1, #sleeper.awaiting_stillness do
    table.remove(sleeper.awaiting_stillness, 1)()
  end
end

---@param node integer
---@param what string
---@param arrange fun(go_on: function)
---@return any ...
local function await_patiently(node, what, arrange)
  local origin = { title = run.origin.title, line = base.line() }
  return tasks.suspend(what, function(go_on)
    local timer = tasks.deadline(run.now + tasks.timing.patience, function()
      if sleeper_of(node).has_ended then return go_on() end
      if not sleeper_of(node).has_rested then refuse_restless(origin) end
      local failing = sleeper_of(node).is_called and "return from the call" or "come to rest"
      local patience = base.time_text(tasks.timing.patience)
      base.violate(origin, ("waits in vain: mote %d did not %s within %s"):format(node, failing, patience))
    end)
    arrange(function(...)
      tasks.cancel(timer)
      go_on(...)
    end)
  end)
end

-- Waits for each mote that has a way to rest.
function rest.await_all()
  for node = 0, run.mote_count - 1 do
    local sleeper = sleeper_of(node)
    if sleeper.can_rest and not sleeper.has_ended then
      await_patiently(node, "settle", function(go_on) rest.notify(node, go_on) end)
    end
  end
end

---@param node integer
local function make_next_call(node)
  local sleeper, cpu = sleeper_of(node), native.cpu(node)
  local request, registers = table.remove(sleeper.calls, 1), native.read(node, 0, 32)
  run.origin, sleeper.is_called = request.origin, true
  local sp, results = abi.push_call(node, request.name, request.arguments, cpu)
  local frame = calls.open_frame(node, sp)
  frame.on_return[1] = function()
    local given = table.pack(results())
    native.write(node, 0, registers)
    native.set_sreg(node, cpu.sreg & ~kInterruptFlag | native.cpu(node).sreg & kInterruptFlag)
    native.divert(node, cpu.pc, cpu.sp)
    request.go_on(table.unpack(given, 1, given.n))
    sleeper.is_called = false
    -- Calls in a row follow each other at once, so that their operations overlap.
    if not sleeper.calls[1] then return nil end
    make_next_call(node)
    return "resumed"
  end
  frame.on_loss[1] = function()
    sleeper.is_called = false
    request.go_on()
    if sleeper.calls[1] then native.want_rest(node, run.now) end
  end
  native.divert(node, names.find(node, "function", request.name).pc, sp)
end

---@param name string
---@return any ...
function rest.call(name, ...)
  local node, arguments = run.node, table.pack(...)
  if not names.need(node, "function", name).pc then calls.holders(name) end
  local sleeper, origin = nil, { title = "call", line = base.line() }
  return await_patiently(node, "call", function(go_on)
    sleeper = sleeper_of(node)
    if not sleeper.can_rest then refuse_restless(origin) end
    table.insert(sleeper.calls, { name = name, arguments = arguments, origin = origin, go_on = go_on })
    if not sleeper.is_called then native.want_rest(node, run.now) end
  end)
end

---@param is_asleep boolean
function rest.rested(is_asleep)
  local node = run.node
  local sleeper = sleeper_of(node)
  sleeper.has_rested = true
  local observers = sleeper.observers
  sleeper.observers = {}
  tell_of_stillness(sleeper)
  for _, work in ipairs(observers) do
    work()
  end
  if not sleeper.calls[1] or sleeper.is_called then return end
  if not is_asleep then return make_next_call(node) end
  sleeper.is_called = true
  native.wake(node)
end

function rest.woke() make_next_call(run.node) end

function rest.ended()
  sleeper_of(run.node).has_ended = true
  tell_of_stillness(sleeper_of(run.node))
end

return rest
