-- Contracts and a scenario for store.c.
--   micafuzz explore store.elf --spec store.lua

model { values = {} } -- by key

local function size(values)
  local count = 0
  for _ in pairs(values) do
    count = count + 1
  end
  return count
end

-- The medium is replaced by one that may fail at any time.
local cells = {}
stub("medium_write", function(c)
  local works = choose { true, false }
  if works then cells[c.args.slot] = c.args.value end
  return works
end)
stub("medium_read", function(c)
  c.args.value[0] = cells[c.args.slot] or 0xFFFF
  return choose { true, false }
end)

type_invariant("slot_t", function(slot) return slot.key <= 3 end)
invariant("no key twice", function() return var.slots[0].key == 0 or var.slots[0].key ~= var.slots[1].key end)

local function has_key(c) return c.args.key ~= 0 end

local set = requirement("set", { "busy", "new key", "known key", "full" })
contract("attribute_set", {
  pre = has_key,
  post = function(c, m)
    if c.old.request.is_active then return set("busy", c.result == enum.BUSY) end
    if m.values[c.args.key] then return set("known key", c.result == enum.OK) end
    if size(m.values) == enum.SLOTS then return set("full", c.result == enum.FULL) end
    return set("new key", c.result == enum.OK)
  end,
})

local get = requirement("get", { "busy", "known key", "unknown key" })
contract("attribute_get", {
  pre = has_key,
  post = function(c, m)
    if c.old.request.is_active then return get("busy", c.result == enum.BUSY) end
    if m.values[c.args.key] then return get("known key", c.result == enum.OK) end
    return get("unknown key", c.result == enum.UNKNOWN_KEY)
  end,
})

-- No stimulus removes a key while the store is busy, and the report says so.
local remove = requirement("remove", { "busy", "known key", "unknown key" })
contract("attribute_remove", {
  pre = has_key,
  post = function(c, m)
    if c.old.request.is_active then return remove("busy", c.result == enum.BUSY) end
    if m.values[c.args.key] then return remove("known key", c.result == enum.OK) end
    return remove("unknown key", c.result == enum.UNKNOWN_KEY)
  end,
  effect = function(c, m)
    if c.result == enum.OK then m.values[c.args.key] = nil end
  end,
})

local function is_accepted(s) return s.result == enum.OK end

reaction("each accepted set is done once", {
  cause = "return attribute_set",
  when = is_accepted,
  expect = "call set_done",
  within = "100ms",
  post = function(s, r) return r.args.key == s.args.key end,
  effect = function(s, r, m)
    if r.args.status == enum.OK then m.values[s.args.key] = s.args.value end
  end,
})

local read = requirement("a get's answer", { "the value last set", "medium error" })
reaction("each accepted get is done once", {
  cause = "return attribute_get",
  when = is_accepted,
  expect = "call get_done",
  within = "100ms",
  post = function(s, r, m)
    if r.args.status ~= enum.OK then return read("medium error", r.args.key == s.args.key) end
    return read("the value last set", r.args.key == s.args.key and r.args.value == m.values[s.args.key])
  end,
})

-- States are alike if the same keys are in the same slots, and as many have a value.
scenario(function(m) return { var.slots[0].key, var.slots[1].key, stored = size(m.values) } end)

local keys = range(1, 3)
stimulus("set", {
  with = { key = keys, value = { 0, 0xABCD } },
  perform = function(p) call("attribute_set", p.key, p.value) end,
})
stimulus("get", { with = { key = keys }, perform = function(p) call("attribute_get", p.key) end })
stimulus("remove", { with = { key = keys }, perform = function(p) call("attribute_remove", p.key) end })
stimulus("crowd", function()
  call("attribute_set", 1, 7)
  call("attribute_set", 2, 8)
  call("attribute_get", 1)
end)
