-- Deferred reactions: each stimulus is owed exactly one, by a deadline.
local base = require("base")
local calls = require("calls")
local contracts = require("contracts")
local events = require("events")
local model = require("model")
local orders = require("orders")
local requirements = require("requirements")
local spellings = require("spellings")
local tasks = require("tasks")

local run = base.run
local reactions = {}

---@class Debt
---@field rule table
---@field stimulus table
---@field node integer
---@field operation Operation
---@field is_provisional boolean? The call has not yet returned, and may still be refused.
---@field answer table? A reaction that came before that.
---@field due integer?
---@field timer Timer?

local debts = {} ---@type Debt[] The oldest first.
local paid = tasks.signal()
local rules_expecting = {} ---@type table<string, table> By event: they share its occurrences.

---@param rule table
---@return integer
local function time_for(rule) return rule.within or tasks.timing.patience end

---@param debt Debt
local function close(debt)
  base.remove(debts, debt)
  tasks.cancel(debt.timer)
  paid:raise()
end

---@param debt Debt
---@param what string
local function default(debt, what)
  local rule = debt.rule
  local stimulus = ("%s %s"):format(rule.cause.kind, events.describe(debt.stimulus))
  base.violate(rule.origin, ("is missing: %s %s %s"):format(rule.expect.key:gsub(" $", ""), what, stimulus))
end

---@param debt Debt
local function be_late(debt)
  default(debt, ("did not come within %s of"):format(base.time_text(time_for(debt.rule))))
end

---@param debt Debt
---@param reaction table
local function judge(debt, reaction)
  local rule = debt.rule
  if rule.post and not base.holds(rule.origin, rule.post, debt.stimulus, reaction, model.view) then
    local detail = ("%s in answer to %s"):format(events.describe(reaction), events.describe(debt.stimulus))
    base.violate(rule.origin, "breaks its postcondition: " .. detail .. contracts.model_text())
  end
end

---@param debt Debt
---@param reaction table
local function settle(debt, reaction)
  if debt.due and run.now - base.native.held_cycles() > debt.due then be_late(debt) end
  close(debt)
  local rule = debt.rule
  orders.finish(debt.operation, function()
    judge(debt, reaction)
    if rule.effect then base.within(rule.origin, rule.effect, debt.stimulus, reaction, model.view) end
    requirements.count(rule.obligation)
  end)
end

---@param rule table
---@param reaction table
local function refuse_unasked(rule, reaction)
  if rule.exclusive == false then return end
  local what = reaction.args and events.describe(reaction) or rule.expect.key .. " " .. events.describe(reaction)
  base.violate(rule.origin, ("came unasked: no stimulus waits for %s"):format(what))
end

---@param debt Debt
local function confirm(debt)
  local rule = debt.rule
  debt.is_provisional = false
  if rule.when and not base.holds(rule.origin, rule.when, debt.stimulus, model.view) then
    close(debt)
    orders.abandon(debt.operation)
    if debt.answer then refuse_unasked(rule, debt.answer) end
  elseif debt.answer then
    settle(debt, debt.answer)
  else
    -- The timers ride on one mote, which may be ahead of the one that is to react.
    local slack = 1 + (run.mote_count > 1 and run.latency or 0)
    debt.timer = tasks.deadline(run.now + time_for(rule) + slack, function() be_late(debt) end)
    debt.due = run.now - debt.timer.held + time_for(rule)
  end
end

---@param rule table
---@param stimulus table
---@return Debt
local function incur(rule, stimulus)
  local operation = orders.begin(rule.origin)
  local debt = { rule = rule, stimulus = stimulus, node = run.node, operation = operation, is_provisional = true }
  debts[#debts + 1] = debt
  return debt
end

---@param debt Debt
local function forgive(debt)
  close(debt)
  orders.abandon(debt.operation)
end

-- The oldest that it could satisfy; failing that, the oldest that it matches.
---@param key string
---@param reaction table
---@return Debt?
local function debt_for(key, reaction)
  local matching = {}
  for _, is_provisional in ipairs({ false, true }) do
    for _, debt in ipairs(debts) do
      local rule = debt.rule
      local is_open = rule.expect.key == key and debt.is_provisional == is_provisional and not debt.answer
      if is_open and (rule.across or debt.node == run.node or rule.cause.key == "incoming radio") then
        if not rule.match or base.holds(rule.origin, rule.match, debt.stimulus, reaction, model.view) then
          matching[#matching + 1] = debt
        end
      end
    end
  end
  for _, debt in ipairs(#matching > 1 and matching or {}) do
    if debt.is_provisional or orders.could_pass(function() judge(debt, reaction) end) then return debt end
  end
  return matching[1]
end

---@param key string
---@param reaction table
local function receive(key, reaction)
  local debt = debt_for(key, reaction)
  if not debt then
    for _, rule in ipairs(rules_expecting[key]) do
      if rule.expects_on[run.node] then refuse_unasked(rule, reaction) end
    end
  elseif debt.is_provisional then
    debt.answer = reaction
  else
    settle(debt, reaction)
  end
end

-- A reaction to a call may come before the call returns, from an interrupt or from the callee itself.
---@param rule table
local function follow_stimuli(rule)
  if rule.cause.kind ~= "return" then
    events.subscribe(rule.cause, function(stimulus) confirm(incur(rule, stimulus)) end)
    return
  end
  for _, node in ipairs(rule.cause.nodes) do
    base.when_attached(function()
      calls.watch(node, rule.cause.subject, function(call)
        local debt = incur(rule, call)
        return function() confirm(debt) end, function() forgive(debt) end
      end)
    end)
  end
end

---@param rule table
local function follow_reactions(rule)
  local key = rule.expect.key
  rules_expecting[key] = rules_expecting[key] or { followed = {} }
  local rules, new_nodes = rules_expecting[key], {}
  rules[#rules + 1], rule.expects_on = rule, {}
  for _, node in ipairs(rule.expect.nodes) do
    if not rules.followed[node] then new_nodes[#new_nodes + 1] = node end
    rules.followed[node], rule.expects_on[node] = true, true
  end
  local source = setmetatable({ nodes = new_nodes }, { __index = rule.expect })
  events.subscribe(source, function(reaction) receive(key, reaction) end)
end

local kFields = {
  cause = "string",
  when = "function nil",
  expect = "string",
  match = "function nil",
  within = "string number nil",
  post = "function nil",
  effect = "function nil",
  exclusive = "boolean nil",
  across = "boolean nil",
}
local kOlder = { after = { name = "cause" }, model = { name = "effect" } }

---@param name string
---@param given table
function reactions.declare(name, given)
  local origin = base.declare("reaction", name)
  local fields = spellings.options(given, kFields, kOlder, "a reaction")
  local rule = setmetatable({ origin = origin }, { __index = fields })
  rule.cause, rule.expect = events.parse(fields.cause), events.parse(fields.expect)
  rule.within = fields.within and base.cycles(fields.within)
  rule.obligation = requirements.add(name)
  origin.obligation = rule.obligation
  -- In this order, an event that is both answers the earlier stimulus and not itself.
  follow_reactions(rule)
  follow_stimuli(rule)
end

-- Firmware that stimulates itself may never owe nothing, so later debts are waited for only so long.
function reactions.await_those_owed()
  local deadline = run.now + tasks.timing.patience
  for _, debt in ipairs(debts) do
    deadline = math.max(deadline, debt.timer and debt.timer.time + 1 or 0)
  end
  paid:await(function() return #debts == 0 end, deadline)
end

-- The mote in hand has been reset.
function reactions.forget()
  for _, debt in ipairs(base.items(debts)) do
    if debt.node == run.node then forgive(debt) end
  end
end

-- The mote in hand has halted.
function reactions.foreclose()
  for _, debt in ipairs(debts) do
    if debt.node == run.node and not debt.is_provisional and not debt.rule.across then
      default(debt, "had not come when the firmware ended, after")
    end
  end
end

return reactions
