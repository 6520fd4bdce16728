-- Takes the case's steps, or lets a scenario, a model or an environment choose its own as the run goes.
local base = require("base")
local choices = require("choices")
local reactions = require("reactions")
local rest = require("rest")
local tasks = require("tasks")

local native, run = base.native, base.run
local driver = {
  kind = nil, ---@type Driver?
  is_isolated = false,
}

---@class Driver
---@field what string
---@field origin Origin
---@field take fun(text: string?): boolean? The given step, or one of its own. False if there is no going on.
---@field view fun(): table For exploring.
---@field begin fun()
---@field finish fun()?
---@field start fun(step: string?)? In place of all these.

---@param kind Driver
---@param origin Origin
function driver.claim(kind, origin)
  if driver.kind and driver.kind ~= kind then
    local other = assert(driver.kind)
    base.mistake("%s cannot drive the firmware beside the %s of line %d", kind.what, other.what, other.origin.line)
  end
  driver.kind, kind.origin = kind, kind.origin or origin
end

-- The fuzzer makes up no inputs, though nothing here drives the firmware.
function driver.isolate()
  base.declare("isolate", "")
  driver.is_isolated = true
end

-- Waits until the firmware has done all that it owes, and rests. Reactions have their own deadlines to fail by.
function driver.settle()
  if not tasks.timing.overlap then reactions.await_those_owed() end
  rest.await_all()
end

function driver.boot()
  tasks.wait_until(tasks.timing.boot)
  driver.settle()
end

---@param text string
function driver.announce(text)
  choices.made = {}
  native.deed("step: " .. text)
end

-- Answers that nobody asked for are passed over, as a schedule may have changed the firmware's path.
---@return string?
local function next_step()
  while true do
    local text = native.next_step()
    if not text then return nil end
    native.take_step()
    if not text:lower():find("^answer %d+$") and text:lower() ~= "begin" then return text end
  end
end

---@param kind Driver
local function drive(kind)
  kind.begin()
  while true do
    local text = choices.is_scripted and next_step() or nil
    if choices.is_scripted and not text then break end
    if kind.take(text) == false then break end
  end
  if native.is_explored() then
    local time, view = run.now, kind.view()
    view.time, view.choices = time, choices.made
    return native.out_of_steps(view)
  end
  if kind.finish then kind.finish() end
  native.steps_ended()
end

function driver.start()
  local kind, first = driver.kind, native.next_step()
  choices.is_scripted = first ~= nil or native.is_explored()
  if (first or ""):lower() == "begin" then native.take_step() end
  if kind and kind.start then
    native.take_step()
    kind.start(first)
  elseif kind then
    tasks.spawn(kind.origin, 0, drive, kind)
  elseif first and next_step() then
    error("spec: the case has steps, but there is no stimulus, input, or action with `perform` to take them", 0)
  end
end

return driver
