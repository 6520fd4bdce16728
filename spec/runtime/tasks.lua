-- Timers, and the coroutines in which the user's code may wait.
local base = require("base")

local run = base.run
local tasks = {
  timing = {}, ---@type table<string, any> boot, step and patience in cycles, and overlap
  waiting = 0, -- tasks that have begun and not ended
  eager_thread = nil, ---@type thread? A test's.
}

---@class Timer
---@field time integer
---@field work function
---@field held integer? The cycles of holds that are accounted for.
---@field is_eager boolean? A hold that still lasts does not put it off.

local timers = {} ---@type Timer[] The earliest last.
local owed_until = 0 -- where the eager thread's last wait would have ended
local alarm = nil ---@type integer?
local threads = setmetatable({}, { [weakness_key] = "k" }) ---@type table<thread, boolean>

---@param timer Timer
---@return Timer
local function arm(timer)
  local index = #timers + 1
  while index > 1 and timers[index - 1].time <= timer.time do
    index = index - 1
  end
  table.insert(timers, index, timer)
  return timer
end

---@param time integer
---@param work function
---@return Timer
function tasks.at(time, work) return arm({ time = time, work = work }) end

-- For time that the firmware is given. A hold stands for another phase, not for a stall, so it does not count.
---@param time integer
---@param work function
---@return Timer
function tasks.deadline(time, work) return arm({ time = time, work = work, held = base.native.held_cycles() }) end

---@param timer Timer?
function tasks.cancel(timer) base.remove(timers, timer) end

function tasks.ring()
  alarm = nil
  while #timers > 0 and timers[#timers].time <= run.now do
    local timer = table.remove(timers)
    local held = timer.held and base.native.held_cycles("to their end")
    if timer.is_eager and held > base.native.held_cycles() then
      owed_until = timer.time + held - timer.held
      timer.work()
    elseif held and held > timer.held then
      timer.time, timer.held = timer.time + held - timer.held, held
      arm(timer)
    else
      timer.work()
    end
  end
end

---@return integer?
function tasks.next_time() return timers[1] and timers[#timers].time end

function tasks.set_alarm()
  local due = tasks.next_time()
  if due == alarm then return end
  alarm = due
  if due then return base.native.set_alarm(due) end
  base.native.set_alarm()
end

---@return integer
function tasks.timer_count() return #timers end

---@param thread thread
local function resume(thread, ...)
  local node, only = run.node, run.only
  run.only, run.has_run_user_code = nil, true
  local resumed, finished, problem = coroutine.resume(thread, ...)
  run.node, run.only = node, only
  if not resumed then error(finished, 0) end
  if coroutine.status(thread) ~= "dead" then return end
  tasks.waiting = tasks.waiting - 1
  if not finished then error(problem, 0) end
end

---@param origin Origin
---@param node integer
---@param work function
function tasks.spawn(origin, node, work, ...)
  local thread = coroutine.create(function(...)
    run.node, run.origin = node, origin
    return xpcall(work, base.locate, ...)
  end)
  threads[thread], tasks.waiting = true, tasks.waiting + 1
  resume(thread, ...)
end

---@return boolean
function tasks.may_wait() return threads[coroutine.running()] == true end

-- Waits until `arrange` has had the function that it is given called, and returns the arguments of that call.
---@param what string
---@param arrange fun(go_on: function)
---@return any ...
function tasks.suspend(what, arrange)
  if not tasks.may_wait() then
    base.mistake("%s takes time, so it belongs in `perform`, `test`, `on`, `at`, `after` or `every`", what)
  end
  local thread, node, origin = coroutine.running(), run.node, run.origin
  arrange(function(...) resume(thread, ...) end)
  local results = table.pack(coroutine.yield())
  run.node, run.origin = node, origin
  return table.unpack(results, 1, results.n)
end

---@param time integer
---@return integer The same, unless holds have moved it.
function tasks.wait_until(time)
  if time <= run.now and tasks.may_wait() then return time end
  local timer
  tasks.suspend("wait", function(go_on)
    timer = tasks.deadline(time, go_on)
    timer.is_eager = coroutine.running() == tasks.eager_thread
  end)
  return timer.time
end

-- If a test's inputs waited for a held event, that could never strike what they set going. So only its looks wait.
function tasks.catch_up()
  if owed_until <= run.now or coroutine.running() ~= tasks.eager_thread or not coroutine.isyieldable() then return end
  tasks.suspend("wait", function(go_on) tasks.deadline(owed_until, go_on) end)
end

-- Something that tasks can wait for.
---@class Signal
---@field private waiters function[]
local Signal = {}
Signal.__index = Signal

---@return Signal
function tasks.signal() return setmetatable({ waiters = {} }, Signal) end

function Signal:raise()
  local waiters = self.waiters
  self.waiters = {}
  for _, go_on in ipairs(waiters) do
    go_on()
  end
end

-- The condition is looked at whenever the signal is raised.
---@param condition function
---@param deadline integer
function Signal:await(condition, deadline)
  local is_late = false
  local timer = not condition() and tasks.deadline(deadline, function()
    is_late = true
    self:raise()
  end)
  while timer and not is_late and not condition() do
    -- By a timer, so that the task goes on only when the event that raised the signal has been dealt with.
    tasks.suspend("settle", function(go_on) table.insert(self.waiters, function() tasks.at(run.now, go_on) end) end)
  end
  tasks.cancel(timer or nil)
end

return tasks
