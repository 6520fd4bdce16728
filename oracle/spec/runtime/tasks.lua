-- Timers, and the coroutines in which the user's code may wait.
local base = require("base")

local run = base.run
local tasks = {
  timing = {}, ---@type table<string, any> boot, step and patience in cycles, and overlap
  waiting = 0, -- tasks that have begun and not ended
}

---@class Timer
---@field time integer
---@field work function

local timers = {} ---@type Timer[] The earliest last.
local alarm = nil ---@type integer?
local threads = setmetatable({}, { __mode = "k" }) ---@type table<thread, boolean>

---@param time integer
---@param work function
---@return Timer
function tasks.at(time, work)
  local timer, index = { time = time, work = work }, #timers + 1
  while index > 1 and timers[index - 1].time <= time do
    index = index - 1
  end
  table.insert(timers, index, timer)
  return timer
end

---@param timer Timer?
function tasks.cancel(timer) base.remove(timers, timer) end

function tasks.ring()
  alarm = nil
  while #timers > 0 and timers[#timers].time <= run.now do
    table.remove(timers).work()
  end
end

function tasks.set_alarm()
  local due = timers[1] and timers[#timers].time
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
    base.mistake("%s takes time, so it belongs in `perform`, `apply`, `on`, `at`, `after` or `every`", what)
  end
  local thread, node, origin = coroutine.running(), run.node, run.origin
  arrange(function(...) resume(thread, ...) end)
  local results = table.pack(coroutine.yield())
  run.node, run.origin = node, origin
  return table.unpack(results, 1, results.n)
end

---@param time integer
function tasks.wait_until(time)
  if time > run.now or not tasks.may_wait() then tasks.suspend("wait", function(go_on) tasks.at(time, go_on) end) end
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
---@param condition fun(): boolean
---@param deadline integer?
---@return boolean
function Signal:await(condition, deadline)
  while not condition() do
    if deadline and run.now >= deadline then return false end
    tasks.suspend("settle", function(go_on)
      local timer, waiter
      -- By a timer, so that the task goes on only when the event that raised the signal has been dealt with.
      function waiter()
        tasks.cancel(timer)
        base.remove(self.waiters, waiter)
        tasks.at(run.now, go_on)
      end
      timer = deadline and tasks.at(deadline, waiter)
      table.insert(self.waiters, waiter)
    end)
  end
  return true
end

return tasks
