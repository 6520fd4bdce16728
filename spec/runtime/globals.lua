-- The globals of a user's file. A name that nothing gives a value is a misspelling.
local base = require("base")

local kWithheld = { io = 1, os = 1, load = 1, loadfile = 1, dofile = 1, package = 1, debug = 1, collectgarbage = 1 }

-- The compiler knows: with a constant of that name in front, a text that assigns it does not load.
---@param name string
---@return boolean
local function is_assigned(name)
  if not name:find("^[%a_][%w_]*$") then return false end
  for _, text in ipairs(base.texts) do
    local _, problem = load(("local %s <const> = nil; %s"):format(name, text), "=", "t")
    if problem and problem:find("const variable") then return true end
  end
  return false
end

---@class Outsiders Names that are neither words nor the user's.
---@field find fun(name: string): any Asked before the words.
---@field refuse fun(name: string) It may say better what is wrong.
---@field all fun(): string[]

---@param words table<string, any>
---@param outsiders Outsiders?
---@return table
return function(words, outsiders)
  local globals, may_be_nil = {}, {}
  return setmetatable(globals, {
    __metatable = false,
    __index = function(_, name)
      if type(name) ~= "string" or may_be_nil[name] then return nil end
      if name == "_G" then return globals end
      local value = outsiders and outsiders.find(name) or words[name]
      if value ~= nil then return value end
      may_be_nil[name] = is_assigned(name)
      if may_be_nil[name] then return nil end
      if kWithheld[name] then base.mistake("%s is not available: a specification has no files or processes", name) end
      if outsiders then outsiders.refuse(name) end
      local known = base.keys(words)
      for _, more in ipairs({ base.keys(globals), outsiders and outsiders.all() }) do
        table.move(more, 1, #more, #known + 1, known)
      end
      base.unknown(name, "defined", known)
    end,
  })
end
