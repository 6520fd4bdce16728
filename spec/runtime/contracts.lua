-- Pre- and postconditions on firmware functions.
local base = require("base")
local calls = require("calls")
local events = require("events")
local model = require("model")
local orders = require("orders")
local plain = require("plain")
local requirements = require("requirements")
local spellings = require("spellings")

local contracts = {}

local kClauses = { pre = "function nil", post = "function nil", effect = "function nil" }
local kOlder = { model = { name = "effect" } }

-- For messages.
---@return string
function contracts.model_text() return model.is_declared and "; the model has " .. plain.label(model.state) or "" end

---@param origin Origin
---@param pre function
---@param call Call
local function judge_entry(origin, pre, call)
  local passed, outcome = orders.could_pass(function()
    if base.holds(origin, pre, call, model.view) then return end
    base.violate(origin, "is called against its precondition: " .. events.describe(call) .. contracts.model_text())
  end)
  if not passed then error(outcome) end
  for _, obligation in ipairs(outcome) do
    requirements.count(obligation)
  end
end

---@param name string
---@param given table
function contracts.declare(name, given)
  local origin = base.declare("contract", name)
  local clauses = spellings.options(given, kClauses, kOlder, "a contract")
  local obligation = requirements.add("contract " .. name)
  origin.obligation = obligation

  ---@param call Call
  local function judge_return(call)
    if clauses.post and not base.holds(origin, clauses.post, call, model.view) then
      base.violate(origin, "breaks its postcondition: " .. events.describe(call) .. contracts.model_text())
    end
    if clauses.effect then base.within(origin, clauses.effect, call, model.view) end
    requirements.count(obligation)
  end

  ---@param call Call
  ---@return function?
  ---@return function?
  local function watch(call)
    if clauses.pre then judge_entry(origin, clauses.pre, call) end
    if not clauses.post and not clauses.effect then return requirements.count(obligation) end
    call.old = rawget(call, "old") or calls.freeze(call)
    local operation = orders.begin(origin)
    local function returned()
      orders.finish(operation, function() judge_return(call) end)
    end
    return returned, function() orders.abandon(operation) end
  end

  for _, node in ipairs(calls.holders(name)) do
    base.when_attached(function() calls.watch(node, name, watch) end)
  end
end

return contracts
