-- Scenarios, after UniTesK: stimuli, and a function that tells which of the firmware's states are alike.
local base = require("base")
local choices = require("choices")
local driver = require("driver")
local expressions = require("expressions")
local model = require("model")
local plain = require("plain")
local spellings = require("spellings")
local steps = require("steps")
local tasks = require("tasks")
local watchers = require("watchers")

local scenario = {
  stimuli = {}, ---@type table[]
}

local kFields = { with = "table nil", when = "string function nil", perform = "function" }
local kOlder = { guard = { name = "when", adapt = spellings.model_first } }

local abstraction = nil ---@type table?
local tries = {} ---@type table<string, table<string, integer>> By state and step.
local kind = { what = "stimuli", begin = driver.boot }

---@param name string
---@param given table
function scenario.add_stimulus(name, given)
  if type(given) == "function" then given = { perform = given } end
  local fields = spellings.options(given, kFields, kOlder, "a stimulus")
  local stimulus = steps.add_move(scenario.stimuli, "stimulus", name, fields.with) --[[@as table]]
  stimulus.guard = fields.when and expressions.new(stimulus.origin, fields.when, stimulus.domains)
  stimulus.perform = fields.perform
  driver.claim(kind, stimulus.origin)
end

---@param state_of function
function scenario.declare(state_of)
  local origin = base.declare("scenario", "")
  if abstraction then base.mistake("there is a scenario already") end
  origin.title = "the scenario"
  abstraction = { origin = origin, state_of = base.demand(state_of, "function", "a scenario") }
end

---@return string
local function abstract_state()
  if not abstraction then return "" end
  local state = base.within(abstraction.origin, abstraction.state_of, model.view)
  if state == nil then base.mistake_in(abstraction.origin, "the scenario gives no state; is a `return` missing?") end
  return plain.label(state)
end

---@param step Step
---@return boolean
local function is_allowed(step)
  local guard = step.move --[[@as table]].guard
  return not guard or expressions.holds(guard, step.parameters)
end

function kind.view()
  return watchers.steadily(function()
    local view = { state = abstract_state(), steps = {} }
    for _, stimulus in ipairs(scenario.stimuli) do
      for _, step in ipairs(steps.all(stimulus)) do
        if is_allowed(step) then table.insert(view.steps, step.text) end
      end
    end
    return view
  end, true)
end

-- One of those that have been tried least in this state.
---@param counts table<string, integer>
---@param candidates string[]
---@return string?
function scenario.least_tried(counts, candidates)
  local fewest = {}
  for _, text in ipairs(candidates) do
    local count, least = counts[text] or 0, fewest[1] and counts[fewest[1]] or 0
    if not fewest[1] or count < least then
      fewest = { text }
    elseif count == least then
      fewest[#fewest + 1] = text
    end
  end
  local chosen = fewest[1] and fewest[choices.index(#fewest)]
  if chosen then counts[chosen] = (counts[chosen] or 0) + 1 end
  return chosen
end

function kind.take(text)
  if not text then
    local view = kind.view()
    tries[view.state] = tries[view.state] or {}
    text = scenario.least_tried(tries[view.state], view.steps)
    if not text then return false end
  end
  local step = steps.parse(scenario.stimuli, text)
  if not watchers.steadily(function() return is_allowed(step) end, true) then
    base.native.print(("the steps end early: the guard of '%s' does not hold"):format(text))
    return false
  end
  driver.announce(step.text)
  base.within(step.move.origin, step.move --[[@as table]].perform, step.parameters, model.view)
  tasks.wait_until(base.run.now + tasks.timing.step)
  driver.settle()
  return true
end

return scenario
