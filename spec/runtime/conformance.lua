-- Runs a model beside the firmware: performs its controllable actions, and checks answers and observed actions.
local base = require("base")
local choices = require("choices")
local driver = require("driver")
local machine = require("machine")
local model = require("model")
local plain = require("plain")
local requirements = require("requirements")
local scenario = require("scenario")
local steps = require("steps")
local tasks = require("tasks")

local run = base.run
local conformance = {}

local kDrawsFromLargeDomains = 64
local kMostStatesRemembered = 2000
local kStepsPerSilence = 16

local kind = { what = "actions", begin = driver.boot }
local observed = tasks.signal()
local unclaimed = 0 -- observations that no step of the case has waited for yet
local tries, states_remembered = {}, 0

---@param name string
---@param given table
function conformance.add_action(name, given)
  local action = machine.add_action("action", name, given)
  if action.perform then driver.claim(kind, action.origin) end
end

---@param name string
---@param parameters table?
function conformance.observe(name, parameters)
  local action = steps.move_named(machine.actions, base.demand(name, "string", "a name"), "an action") --[[@as Action]]
  parameters = base.demand(parameters or {}, "table", "the parameters")
  for _, parameter in ipairs(action.parameters) do
    if parameters[parameter] == nil then base.mistake("observe must give `%s`", parameter) end
  end
  local shown, origin = next(parameters) and plain.label(parameters) or "", run.origin
  if not machine.allows(action, parameters) then
    local detail = "happened with (%s), but the model does not allow it in %s"
    base.violate(action.origin, detail:format(shown, plain.label(model.state)))
  end
  model.state, unclaimed = machine.successor(action, parameters), unclaimed + 1
  run.origin = origin
  base.native.deed(("observed: %s (%s)"):format(action.name, shown))
  requirements.count(action.obligation)
  observed:raise()
end

---@param action Action
---@return Step[]
local function some_steps_of(action)
  if not steps.is_large(action) then return steps.all(action) end
  local drawn = {}
  for draw = 1, kDrawsFromLargeDomains do
    local indices = {}
    for position, name in ipairs(action.parameters) do
      indices[position] = choices.index(action.domains[name].size)
    end
    drawn[draw] = steps.new(action, indices)
  end
  return drawn
end

---@param are_observable boolean
---@return string[]
local function enabled_steps(are_observable)
  local enabled = {}
  for _, action in ipairs(machine.actions) do
    local is_wanted = action.is_observable == are_observable and (are_observable or action.perform)
    for _, step in ipairs(is_wanted and some_steps_of(action) or {}) do
      if machine.allows(action, step.parameters) then
        local after = machine.successor(action, step.parameters)
        local is_kept = are_observable or model.in_state(after, machine.state_is, "filter")
        if is_kept then enabled[#enabled + 1] = step.text end
      end
    end
  end
  return enabled
end

-- The firmware owes an action while the state is not accepting and allows one.
---@param condition fun(): boolean
---@return boolean
local function await_observations(condition)
  local before
  repeat
    before = unclaimed
    observed:await(function() return unclaimed ~= before or condition() end, run.now + tasks.timing.patience)
    if condition() then return true end
  until unclaimed == before
  local owed = not machine.state_is("accepting") and enabled_steps(true)[1]
  if owed then
    local detail = "did not come within %s; the model is stuck in %s"
    local line = steps.parse(machine.actions, owed).move.origin.line
    local origin = { title = ('observable "%s"'):format(owed), line = line }
    base.violate(origin, detail:format(base.time_text(tasks.timing.patience), plain.label(model.state)))
  end
  return false
end

-- An action too many shows only if the firmware is left alone for a while.
local function listen_in_silence()
  for _, action in ipairs(machine.actions) do
    if action.is_observable then return tasks.wait_until(run.now + tasks.timing.patience) end
  end
end

---@return string?
local function choose_step()
  if choices.index(kStepsPerSilence) == 1 then listen_in_silence() end
  if not await_observations(function() return enabled_steps(false)[1] ~= nil end) then return nil end
  local state = plain.text(model.state)
  if not tries[state] then
    if states_remembered == kMostStatesRemembered then
      tries, states_remembered = {}, 0
    end
    tries[state], states_remembered = {}, states_remembered + 1
  end
  return scenario.least_tried(tries[state], enabled_steps(false))
end

---@param step Step
local function perform(step)
  local action, before = step.move --[[@as Action]], plain.label(model.state)
  local work = action.perform or base.mistake_in(action.origin, "%s needs `perform` to run", action.origin.title)
  local expected = machine.answer(action, step.parameters)
  driver.announce(step.text)
  model.state = machine.successor(action, step.parameters)
  local actual = base.within(action.origin, assert(work), step.parameters, model.view)
  actual = actual == nil and "" or plain.label(actual)
  if expected and actual ~= expected then
    local detail = "gave %s, where the model gives %s: step '%s' in %s"
    actual, expected = actual == "" and "nothing" or actual, expected == "" and "nothing" or expected
    base.violate(action.origin, detail:format(actual, expected, step.text, before))
  end
  requirements.count(action.obligation)
  tasks.wait_until(run.now + tasks.timing.step)
  driver.settle()
end

function kind.take(text)
  text = text or choose_step()
  if not text then return false end
  local step = steps.parse(machine.actions, text)
  local action = step.move --[[@as Action]]
  -- The firmware may keep an order of its own. The model judges that; the step only waits.
  if action.is_observable then
    if await_observations(function() return unclaimed > 0 end) then unclaimed = unclaimed - 1 end
  elseif await_observations(function() return machine.allows(action, step.parameters) end) then
    perform(step)
  else
    local state = plain.label(model.state)
    base.native.print(("the steps end early: the model does not allow '%s' in %s"):format(text, state))
    return false
  end
  return true
end

function kind.finish()
  await_observations(function() return machine.state_is("accepting") or not enabled_steps(true)[1] end)
  listen_in_silence()
end

function kind.view() return {} end

return conformance
