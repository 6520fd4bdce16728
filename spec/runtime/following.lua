-- A variable's stores are followed from when it is first read. One may be halfway just then, and nothing tells. So what
-- rests on such a reading waits until that store would be over, and stands only if the bytes have stayed as they were.
local base = require("base")
local rest = require("rest")
local tasks = require("tasks")

local native, run = base.native, base.run
local following = {}

local kInterruptFlag = 0x80
local kPause = 2048 -- cycles: the 1,024 instructions after which any store counts as over
local kMostPauses = 8 -- a handler may have struck the store, and some firmware never enables interrupts

---@class Followed
---@field node integer
---@field start integer
---@field after integer
---@field since integer
---@field is_sure boolean No store that began unseen can still be under way.
---@field waiting (fun(has_changed: boolean))[]

local followed = {} ---@type table<integer, Followed> By node and address.
local unsure = {} ---@type Followed[]

---@param variable Followed
---@param has_changed boolean
local function make_sure(variable, has_changed)
  if variable.is_sure then return end
  variable.is_sure = true
  base.remove(unsure, variable)
  for _, work in ipairs(variable.waiting) do
    work(has_changed)
  end
  variable.waiting = {}
end

---@param place Place of a whole variable
---@param is_still boolean No store can be under way.
---@return Followed? variable If a store to it may be halfway, unseen.
function following.follow(place, is_still)
  if place.type.size < 2 then return nil end
  local node, start = place.memory.node, place.address
  local variable = followed[node << 16 | start]
  if not variable then
    native.track(node, start)
    local after = start + place.type.size
    variable = { node = node, start = start, after = after, since = run.now, is_sure = is_still, waiting = {} }
    followed[node << 16 | start] = variable
    if not is_still then unsure[#unsure + 1] = variable end
  elseif not variable.waiting[1] and (is_still or run.now - variable.since >= kMostPauses * kPause) then
    make_sure(variable, false)
  end
  return not variable.is_sure and variable or nil
end

-- A store that changed these bytes is over.
---@param node integer
---@param start integer
---@param size integer
function following.stored(node, start, size)
  for _, variable in ipairs(unsure[1] and base.items(unsure) or unsure) do
    if variable.node == node and variable.start < start + size and start < variable.after then
      make_sure(variable, true)
    end
  end
end

-- That is when the mote rests, or after a pause that begins and ends with interrupts enabled.
---@param variable Followed
local function await_stillness(variable)
  local timer, were_enabled
  local function look(pauses)
    local are_enabled = native.cpu(variable.node).sreg & kInterruptFlag ~= 0
    if were_enabled and are_enabled or pauses == kMostPauses then return make_sure(variable, false) end
    were_enabled, timer = are_enabled, tasks.deadline(run.now + kPause, function() look(pauses + 1) end)
  end
  look(0)
  table.insert(variable.waiting, function() tasks.cancel(timer) end)
  rest.when_still(variable.node, function() make_sure(variable, false) end)
end

-- Calls `conclude` once it is known whether the bytes that have just been read of these variables were whole.
---@param variables Followed[]
---@param reads table[] node, first address, and the one after the last
---@param conclude fun(were_whole: boolean)
function following.confirm(variables, reads, conclude)
  local left, were_whole = #variables, true
  for _, variable in ipairs(variables) do
    local function bytes_read()
      local parts = {}
      for _, read in ipairs(reads) do
        if read[1] == variable.node and read[2] >= variable.start and read[2] < variable.after then
          parts[#parts + 1] = native.read(read[1], read[2], read[3] - read[2])
        end
      end
      return table.concat(parts)
    end
    local before = bytes_read()
    if not variable.waiting[1] then await_stillness(variable) end
    table.insert(variable.waiting, function(has_changed)
      left, were_whole = left - 1, were_whole and not has_changed and bytes_read() == before
      if left == 0 then conclude(were_whole) end
    end)
  end
end

return following
