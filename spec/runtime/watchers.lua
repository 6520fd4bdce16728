-- Looks at firmware variables again whenever one that was read has changed, and never halfway through a store.
local base = require("base")
local calls = require("calls")
local following = require("following")
local names = require("names")
local rest = require("rest")
local tasks = require("tasks")
local values = require("values")

local native, run = base.native, base.run
local watchers = {
  store_node = 0,
  store_pc = nil, ---@type integer? Of the store in hand.
}

---@class Watcher
---@field node integer
---@field look fun(): function? It may give something to do once the reading is over.
---@field reads table[] node, first address, and the one after the last
---@field unsure Followed[] Those that it has read of which a store may have been halfway, unseen.
---@field reads_devices boolean?
---@field follows_lua boolean?
---@field on_unseen fun(name: string)? It has read something whose changes nothing tells of.

local NotNow = setmetatable({}, base.Violation)
local all = {} ---@type Watcher[]
local is_in_main = {} ---@type table<integer, boolean>
local still_node = nil ---@type integer? It is at the start of main or at rest, so it has no store under way.
local current = nil ---@type Watcher?
local takes_members_as_they_are = false
local members_read = {} ---@type table<integer, integer> By the current one, of variables that are being stored.
local written = {} ---@type table[] By the specification, in the event in hand.

---@param node integer
---@param address integer
---@param size integer
---@return string
local function read_watching(node, address, size)
  local watcher = assert(current)
  watcher.reads[#watcher.reads + 1] = { node, address, address + size }
  local bytes = is_in_main[node] and native.watch(node, address, size)
  if not bytes then error(NotNow) end
  if type(bytes) == "string" then return bytes end
  if takes_members_as_they_are then return bytes.bytes end
  -- Halfway through a copy, one member is either old or new, but two may not belong together.
  local variable = node << 16 | bytes.variable
  if not bytes.number or (members_read[variable] or bytes.number) ~= bytes.number then
    native.await_store(node, bytes.address)
    error(NotNow)
  end
  members_read[variable] = bytes.number
  return bytes.bytes
end

function values.on_variable(place)
  if not current then return end
  local node = place.memory.node
  local variable = following.follow(place, node == still_node or not is_in_main[node])
  if not variable then return end
  base.remove(current.unsure, variable)
  table.insert(current.unsure, variable)
end

-- In a look: whether what it has read so far may be halfway through a store that began unseen.
---@return boolean
function watchers.is_unsure() return assert(current).unsure[1] ~= nil end

-- In such a look: puts `work` off until the reading is known to be whole. If it was not, there is another look.
---@param work function
---@param on_answer function? Comes first in either case.
function watchers.once_sure(work, on_answer)
  local watcher = assert(current)
  following.confirm(watcher.unsure, watcher.reads, function(were_whole)
    if on_answer then on_answer() end
    if watcher.look and were_whole then return work() end
    watchers.look(watcher)
  end)
end

-- For what is read beside memory.
---@param node integer
---@param event string
function watchers.depend_on(node, event)
  if not current then return end
  current.reads_devices = true
  native.listen(node, event)
end

---@param name string
function watchers.read_unseen(name)
  if current and current.on_unseen then current.on_unseen(name) end
end

---@param watcher Watcher
---@param is_firmwares_moment boolean? Code has come to a place, and finds each struct as it is.
---@return boolean is_put_off Until a store is over.
function watchers.look(watcher, is_firmwares_moment)
  if not is_in_main[watcher.node] or current or not watcher.look then return false end
  takes_members_as_they_are = is_firmwares_moment == true
  local node, origin = run.node, run.origin
  if next(members_read) then members_read = {} end
  watcher.reads, watcher.unsure = {}, {}
  current, values.watcher, run.node = watcher, read_watching, watcher.node
  local ended, outcome = xpcall(watcher.look, base.locate)
  current, values.watcher, values.trace = nil, nil, nil
  if not ended and outcome ~= NotNow then error(outcome, 0) end
  if ended and outcome then outcome() end
  run.node, run.origin = node, origin
  return not ended
end

-- Whether it holds of the bytes as they are. Halfway through a store those may make no sense, which counts as no.
---@param node integer
---@param judge fun(): boolean
---@return boolean
function watchers.holds_halfway(node, judge)
  local node_before, origin = run.node, run.origin
  values.watcher, run.node = native.read, node
  local ended, verdict = pcall(judge)
  values.watcher, run.node, run.origin = nil, node_before, origin
  return ended and verdict
end

---@param fits fun(watcher: Watcher): boolean?
local function look_at_those(fits)
  for _, watcher in ipairs(base.items(all)) do
    if fits(watcher) then watchers.look(watcher) end
  end
end

---@param watcher table
local function drop(watcher)
  watcher.look = nil
  base.remove(all, watcher)
end

---@param node integer
---@param look fun(): function?
---@param follows_lua boolean? It may depend on the specification's own state.
---@param on_unseen fun(name: string)?
---@return function remove
---@return Watcher
function watchers.add(node, look, follows_lua, on_unseen)
  local watcher = { node = node, look = look, reads = {}, follows_lua = follows_lua, on_unseen = on_unseen }
  all[#all + 1] = watcher
  watchers.look(watcher)
  return function() drop(watcher) end, watcher
end

---@param node integer
---@param start integer
---@param size integer
---@param pc integer?
function watchers.stored(node, start, size, pc)
  watchers.store_node, watchers.store_pc = node, pc
  following.stored(node, start, size)
  look_at_those(function(watcher)
    for _, read in ipairs(watcher.reads) do
      if read[1] == node and read[2] < start + size and start < read[3] then return true end
    end
    return false
  end)
  watchers.store_pc = nil
end

function values.on_write(...) written[#written + 1] = { ... } end

function watchers.devices_changed()
  look_at_those(function(watcher) return watcher.reads_devices end)
end

-- Those that follow the specification's own state are the invariants.
function watchers.drop_invariants()
  for _, watcher in ipairs(base.items(all)) do
    if watcher.follows_lua then drop(watcher) end
  end
  for node = 0, run.mote_count - 1 do
    native.lose_interest(node)
  end
  for _, watcher in ipairs(all) do
    for _, read in ipairs(watcher.reads) do
      native.watch(read[1], read[2], read[3] - read[2])
    end
  end
end

-- At the end of each event.
function watchers.catch_up()
  while #written > 0 do
    watchers.stored(table.unpack(table.remove(written, 1)))
  end
  if run.has_run_user_code then look_at_those(function(watcher) return watcher.follows_lua end) end
  run.has_run_user_code = false
end

-- In a task: what `read` gives at the first moment at which none of its variables is halfway through a store.
---@param read function
---@param has_rested boolean? The firmware has just come to rest.
---@return any
function watchers.steadily(read, has_rested)
  local result, go_on, remove
  -- In a network, the first to rest may have woken by the time the last does.
  still_node = has_rested and run.mote_count == 1 and rest.is_possible(0) and 0 or nil
  remove = watchers.add(run.node, function()
    local reading = { read() }
    local function finish()
      remove()
      go_on(reading)
    end
    if watchers.is_unsure() then return watchers.once_sure(finish) end
    if go_on then return finish end
    result = reading
  end)
  still_node = nil
  if result then
    remove()
  else
    result = tasks.suspend("reading", function(resume) go_on = resume end)
  end
  return result[1]
end

-- Variables mean nothing until the start-up code has set them. Assembly may have neither.
---@param node integer
function watchers.await_main(node)
  if is_in_main[node] == false then return end
  is_in_main[node] = false
  local function begin()
    is_in_main[node], still_node = true, node
    look_at_those(function() return true end)
    still_node = nil
  end
  local main = names.find(node, "function", "main")
  if not main or not main.pc then
    tasks.at(run.now, begin)
    return
  end
  local remove
  remove = calls.at(node, main.pc, function()
    remove()
    begin()
  end)
end

return watchers
