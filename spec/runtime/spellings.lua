-- Released spellings that keep working, though the docs and the messages give only the present ones.
local base = require("base")

local spellings = {}

---@class Spelling
---@field name string The present one.
---@field adapt (fun(value: any): any)? Gives the value as the present spelling takes it.

-- For `function(m, p)`, or a table with such functions in it.
---@param value any
---@return any
function spellings.model_first(value)
  local function swapped(work)
    if type(work) ~= "function" then return work end
    return function(parameters, state) return work(state, parameters) end
  end
  if type(value) ~= "table" then return swapped(value) end
  local each = {}
  for key, work in next, value do
    each[key] = swapped(work)
  end
  return each
end

---@param work function
---@return function
function spellings.without_model(work)
  return function(subject) return work(subject) end
end

---@param older string
---@param present string
---@param what string
local function refuse_both(older, present, what)
  base.mistake("%s has both `%s` and `%s`, which is its older spelling; keep only `%s`", what, present, older, present)
end

-- As base.options, but in the present spellings. The user's table stays as it is, since it may be shared.
---@param given any
---@param kinds table<string, string>
---@param older table<string, Spelling> By the older name. Those whose present name is not in `kinds` are unknown.
---@param what string
---@return table
function spellings.options(given, kinds, older, what)
  given = base.demand(given or {}, "table", "the options of " .. what)
  local fields = setmetatable({}, { __index = given })
  for key, value in next, given do
    if not (older[key] and kinds[older[key].name]) then fields[key] = value end
  end
  for _, key in ipairs(base.keys(older)) do
    local name, adapt, value = older[key].name, older[key].adapt, given[key]
    if value ~= nil and kinds[name] then
      if given[name] ~= nil then refuse_both(key, name, what) end
      fields[name] = base.demand(value, kinds[name], ("`%s` of %s"):format(key, what))
      if adapt then fields[name] = adapt(value) end
    end
  end
  return base.options(fields, kinds, what)
end

-- `from` and `to` together are the older spelling of `with`.
---@param given any
---@param what string
---@return table others
---@return integer? from
---@return integer? to
function spellings.without_ends(given, what)
  given = base.demand(given or {}, "table", "the options of " .. what)
  if given.from == nil and given.to == nil then return given end
  if given.with ~= nil then refuse_both(given.from ~= nil and "from" or "to", "with", what) end
  local others = setmetatable({}, { __index = given })
  for key, value in next, given do
    if key ~= "from" and key ~= "to" then others[key] = value end
  end
  return others, base.integer(given.from, "`from`"), base.integer(given.to, "`to`")
end

return spellings
