-- Invariants on variables, on types and on the model.
local base = require("base")
local events = require("events")
local expressions = require("expressions")
local model = require("model")
local motes = require("motes")
local names = require("names")
local plain = require("plain")
local requirements = require("requirements")
local rest = require("rest")
local spellings = require("spellings")
local values = require("values")
local watchers = require("watchers")

local native, run = base.native, base.run
local invariants = {
  list = {}, ---@type Expression[] For exploring a model.
}

local kMostReadsShown = 8
local awaiting_interrupts = {} ---@type table<integer, function[]> By node.

---@param judge fun(): boolean
---@return boolean? verdict Nil if it reads a variable that this mote does not have.
function invariants.verdict(judge)
  motes.is_forgiving = true
  local ended, outcome = xpcall(judge, base.locate)
  motes.is_forgiving = false
  if ended then return outcome end
  if debug.getmetatable(outcome) ~= names.Absent then error(outcome, 0) end
  return nil
end

---@param origin Origin
---@param judge fun(): boolean
local function report(origin, judge)
  values.trace = {}
  judge()
  local shown, seen = {}, {}
  for _, read in ipairs(values.trace) do
    if not seen[read] then shown[#shown + 1], seen[read] = read, true end
  end
  if #shown > kMostReadsShown then shown = table.move(shown, #shown - kMostReadsShown + 1, #shown, 2, { "..." }) end
  if #shown == 0 and model.is_declared then shown[1] = plain.label(model.state) end
  local cause = watchers.store_pc and ", after the store in " .. native.place(watchers.store_node, watchers.store_pc)
  base.violate(origin, ("does not hold%s%s%s"):format(shown[1] and ": " or "", table.concat(shown, ", "), cause or ""))
end

-- The message is made now, while the values are those of the breach.
---@param origin Origin
---@param judge fun(): boolean
local function report_once_sure(origin, judge)
  local _, breach = pcall(report, origin, judge)
  local key = {}
  base.doubt(key, origin, ("the run ended before a breach of %s was sure; give a longer --time"):format(origin.title))
  watchers.once_sure(function() error(breach, 0) end, function() run.doubts[key] = nil end)
end

---@param node integer
---@param work function
local function when_unlocked(node, work)
  awaiting_interrupts[node] = awaiting_interrupts[node] or {}
  table.insert(awaiting_interrupts[node], work)
  native.want_interrupts_on(node)
end

function invariants.unlocked()
  local waiting = awaiting_interrupts[run.node] or {}
  awaiting_interrupts[run.node] = nil
  for _, work in ipairs(waiting) do
    work()
  end
end

---@class Moments Those of a `by`.
---@field name string
---@field has_come boolean?
---@field await fun(node: integer, work: function) Arranges one call, at the next.
---@field join fun(node: integer, work: function)? Arranges a call at each that this mote brings about.

-- The others may come when a device is ready, in the midst of copying a struct.
local kFirmwaresOwn = { call = true, ["return"] = true, line = true, interrupt = true, change = true }

---@param given table? an invariant's options
---@return Moments?
local function moments_of(given)
  local by = spellings.options(given, { by = "string nil" }, { at = { name = "by" } }, "an invariant").by
  if by == nil then return nil end
  if by == "unlocked" then return { name = by, await = when_unlocked } end
  if by == "rest" then return { name = by, await = rest.notify } end
  local source, waiting, joined = events.parse(by), {}, {}
  -- From the start, as the return of a call that is under way can be one.
  events.subscribe(source, function()
    local due, is_done = waiting, {}
    waiting = {}
    for _, list in ipairs({ due, joined[run.node] or {} }) do
      for _, work in ipairs(list) do
        if not is_done[work] then work(kFirmwaresOwn[source.kind] or run.is_by_instruction) end
        is_done[work] = true
      end
    end
  end)
  return {
    name = by,
    await = function(_, work) waiting[#waiting + 1] = work end,
    join = function(node, work)
      joined[node] = joined[node] or {}
      table.insert(joined[node], work)
    end,
  }
end

-- With `by`, a breach counts only if it lasts until such a moment. If a store may be under way then, it must also last
-- until that is over.
---@param origin Origin
---@param obligation integer
---@param moments Moments?
---@param node integer
---@param judge fun(): boolean
local function keep(origin, obligation, moments, node, judge)
  local is_due, is_waiting, remove, watcher = not moments, false, nil, nil
  local function doubt_moment()
    if not moments or moments.has_come then return end
    base.doubt(moments, origin, ('%s was never judged, as "%s" did not come'):format(origin.title, moments.name))
  end
  local function at_moment(is_firmwares_moment)
    assert(moments).has_come, run.doubts[assert(moments)] = true, nil
    is_due, is_waiting = true, false
    is_due = watchers.look(assert(watcher), is_firmwares_moment) and not watchers.holds_halfway(node, judge)
  end
  local function await_moment()
    if is_waiting then return end
    is_waiting = true
    doubt_moment()
    assert(moments).await(node, at_moment)
  end
  local function look()
    local verdict = invariants.verdict(judge)
    if verdict == nil then return remove end
    if not verdict and is_due and watchers.is_unsure() then return report_once_sure(origin, judge) end
    if not verdict and is_due then report(origin, judge) end
    if not verdict then return await_moment end
    is_due = not moments
    return requirements.count(obligation)
  end
  local function doubt_unseen(name)
    if moments and moments.join then return end
    local text = "%s reads %s, but is not judged again when only that changes; give it an event with `by`"
    base.doubt(origin, origin, text:format(origin.title, name))
  end
  origin.obligation = obligation
  base.when_attached(function()
    remove, watcher = watchers.add(node, look, true, doubt_unseen)
    if not moments or not moments.join then return end
    moments.join(node, at_moment)
    doubt_moment()
  end)
end

---@param name string
---@param condition function|string
---@param given table?
function invariants.declare(name, condition, given)
  local origin, obligation = base.declare("invariant", name), requirements.add(name)
  local moments = moments_of(given)
  local expression = expressions.new(origin, base.demand(condition, "function string", "an invariant"))
  invariants.list[#invariants.list + 1] = expression
  for _, node in ipairs(names.nodes()) do
    keep(origin, obligation, moments, node, function() return expressions.holds(expression) end)
  end
end

---@param place Place
---@param type_name string
---@param found Place[]
local function gather_instances(place, type_name, found)
  if place.type.names[type_name] then found[#found + 1] = place end
  if place.type.kind ~= "array" and place.type.kind ~= "record" then return end
  for _, part in ipairs(select(2, values.parts_of(place))) do
    gather_instances(part, type_name, found)
  end
end

---@param node integer
---@param type_name string
---@return Place[]
local function instances_of(node, type_name)
  local found = {}
  type_name = names.find(node, "tag", type_name) or type_name
  for _, name in ipairs(native.all_names(node, "typed variable")) do
    local place = values.variable(values.live(node), name)
    place.path = name:match("^[^@]*")
    gather_instances(place, type_name, found)
  end
  return found
end

-- On every static variable, element and member of that type.
---@param type_name string
---@param condition function
---@param given table?
function invariants.declare_for_type(type_name, condition, given)
  local origin, obligation = base.declare("type_invariant", type_name), requirements.add("type " .. type_name)
  local moments = moments_of(given)
  local bare_name, instances = type_name:gsub("^%a+%s+", ""), 0
  base.demand(condition, "function", "an invariant")
  for _, node in ipairs(names.nodes()) do
    for _, place in ipairs(instances_of(node, bare_name)) do
      instances = instances + 1
      base.when_attached(function() native.track(node, place.address) end)
      local function judge() return base.holds(origin, condition, values.at(place), model.view) end
      keep(origin, obligation, moments, node, judge)
    end
  end
  if instances == 0 and run.mote_count > 0 then
    base.unknown(bare_name, "the type of any static variable, by the firmware's DWARF", native.all_names(0, "type"))
  end
end

return invariants
