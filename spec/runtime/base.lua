-- What all parts of the runtime share: the event in hand, the natives, and the two kinds of bad news.
-- A mistake is in the specification, and is raised as a text. A violation is the firmware's, and is raised as a table.
local base = {}

---@class Origin What the user declared, and where.
---@field title string
---@field line integer
---@field obligation integer? Which a violation exercises.

---@type table<string, function>
base.native = setmetatable({}, {
  __index = function(natives, name)
    natives[name] = function(...) return call_native(name, ...) end
    return natives[name]
  end,
})

base.run = {
  file = "",
  mote_count = 0,
  hz = 0,
  latency = 0, -- by which one mote of a network may be ahead of another
  node = 0,
  now = 0,
  only = nil, ---@type integer? The mote that `mote(n).` has restricted a declaration to.
  origin = nil, ---@type Origin? Whose function runs, or ran last.
  is_by_instruction = nil, ---@type boolean? A device's event came of an access. Known only while a store is under way.
  is_loading = true,
  has_run_user_code = false,
  warnings = {}, ---@type string[]
  doubts = {}, ---@type table<table, string> By whoever may take one back.
}
local run = base.run

base.Violation = { __metatable = "violation" }

---@return integer
function base.line()
  for level = 2, 200 do
    local frame = debug.getinfo(level, "Sl")
    if not frame then break end
    if frame.source == "=spec" then return frame.currentline end
  end
  return run.origin and run.origin.line or 0
end

-- Of all the user's functions that are at work, the innermost first.
---@param thread thread?
---@return integer[]
function base.lines(thread)
  local lines = {}
  for level = 0, 200 do
    local frame = debug.getinfo(thread or coroutine.running(), level, "Sl")
    if not frame then break end
    if frame.source == "=spec" then lines[#lines + 1] = frame.currentline end
  end
  return lines
end

base.texts = {} ---@type string[]
local helper_files = {} ---@type table[] Each has its name, and the line after which it starts.

-- The lines of all files are numbered as one, so that a number is enough to name a place.
---@param text string
---@param start integer
---@param globals table
---@param name string? of a helper
---@return function
function base.load_file(text, start, globals, name)
  text = text:gsub("^#", "--", 1)
  base.texts[#base.texts + 1], helper_files[#helper_files + 1] = text, name and { name = name, start = start }
  local chunk, problem = load(("\n"):rep(start) .. text, "=spec", "t", globals)
  if chunk then return chunk end
  error(assert(problem):gsub("'<\\[12]%d%d>'", "a character outside ASCII, such as a no-break space"), 0)
end

---@param line integer
---@return string
function base.place(line)
  local file = { name = run.file, start = 0 }
  for _, helper in ipairs(helper_files) do
    if line > helper.start then file = helper end
  end
  return ("%s:%d"):format(file.name, line - file.start)
end

---@param problem any
---@return any
function base.locate(problem)
  if getmetatable(problem) == "violation" then return problem end
  local text = type(problem) == "string" and problem or "error was called without a text"
  if text:find("^spec:") then return text end
  local line = base.line()
  return ("spec:%s %s"):format(line > 0 and line .. ":" or "", (text:gsub("^[%l_]+:%d+: ", "")))
end

---@param format string
---@return any It never returns, so it can stand for any value.
function base.mistake(format, ...) error(base.locate(format:format(...)), 0) end

---@param origin Origin
---@param format string
function base.mistake_in(origin, format, ...) error(("spec:%d: "):format(origin.line) .. format:format(...), 0) end

---@param origin Origin
---@param detail string
function base.violate(origin, detail)
  local text = ("%s (%s) %s"):format(origin.title, base.place(origin.line), detail)
  error(setmetatable({ id = origin.line & 0xFFFF, text = text, obligation = origin.obligation }, base.Violation))
end

-- Says what a run that passes has not shown. It stands until `run.doubts[key]` is cleared.
---@param key table
---@param origin Origin
---@param text string
function base.doubt(key, origin, text) run.doubts[key] = ("spec:%d: %s"):format(origin.line, text) end

---@param kind string
---@param name any
---@return Origin
function base.declare(kind, name)
  if not run.is_loading then base.mistake("%s belongs at the top level of the file, not in a handler", kind) end
  if type(name) ~= "string" then base.mistake("%s takes a name in quotes first", kind) end
  return { title = ('%s "%s"'):format(kind, name), line = base.line() }
end

-- Calls a function of the user's.
---@param origin Origin
---@param work function
---@return any ...
function base.within(origin, work, ...)
  run.origin, run.has_run_user_code = origin, true
  return work(...)
end

-- The same for one that must give a verdict. A number is refused since 0 is true in Lua.
---@param origin Origin
---@param condition function
---@return boolean
function base.holds(origin, condition, ...)
  run.origin = origin
  local verdict = table.pack(condition(...))
  if verdict.n == 0 then base.mistake_in(origin, "%s gives no verdict; is a `return` missing?", origin.title) end
  if type(verdict[1]) == "number" then
    base.mistake_in(origin, "%s gives a number, not true or false; compare it", origin.title)
  end
  return verdict[1] and true or false
end

---@param name string
---@param what string
---@param known string[]
---@return any It never returns.
function base.unknown(name, what, known) base.mistake("%s", base.native.unknown_name(tostring(name), what, known)) end

---@param value any
---@param kinds string such as "function string"
---@param what string
---@return any
function base.demand(value, kinds, what)
  if not kinds:find(type(value), 1, true) then
    base.mistake("%s must be a %s, not %s", what, (kinds:gsub(" nil", ""):gsub(" ", " or ")), type(value))
  end
  return value
end

---@param value any
---@param what string
---@return integer
function base.integer(value, what)
  return math.tointeger(base.demand(value, "number", what)) or base.mistake("%s must be a whole number", what)
end

local kKeyRank = { number = 1, string = 2, boolean = 3 }

---@param one any
---@param other any
---@return boolean
function base.precedes(one, other)
  if type(one) ~= type(other) then return kKeyRank[type(one)] < kKeyRank[type(other)] end
  if type(one) == "boolean" then return other and not one end
  return one < other
end

-- Lua's own order depends on addresses, and a run must repeat.
---@param map table
---@return any[]
function base.keys(map)
  local keys = {}
  for key in next, map do
    if not kKeyRank[type(key)] then base.mistake("only numbers, texts and Booleans can be keys here") end
    keys[#keys + 1] = key
  end
  table.sort(keys, base.precedes)
  return keys
end

-- Refuses misspelt fields, and those of the wrong type.
---@param given any
---@param kinds table<string, string>
---@param what string
---@return table
function base.options(given, kinds, what)
  given = base.demand(given or {}, "table", "the options of " .. what)
  for _, key in ipairs(base.keys(given)) do
    if not kinds[key] then base.unknown(key, "an option of " .. what, base.keys(kinds)) end
  end
  for _, key in ipairs(base.keys(kinds)) do
    base.demand(given[key], kinds[key], ("`%s` of %s"):format(key, what))
  end
  return given
end

---@param time string|number with a unit, or in cycles
---@return integer
function base.cycles(time)
  if type(base.demand(time, "string number", "a time")) == "number" then
    time = tostring(math.tointeger(time) or base.mistake('a time is a whole number of cycles, or like "1.5s"'))
  end
  return base.native.cycles((time --[[@as string]]):gsub(" ", ""))
end

---@param cycles integer
---@return string
function base.time_text(cycles) return ("%.3f"):format(cycles * 1000 / run.hz):gsub("%.?0+$", "") .. "ms" end

local kEscapes = { ["\n"] = "\\n", ["\r"] = "\\r", ["\t"] = "\\t", ['"'] = '\\"', ["\\"] = "\\\\" }

-- As a scenario or Lua would have it.
---@param bytes string
---@return string
function base.quoted(bytes)
  local function escaped(byte) return kEscapes[byte] or byte:find("[^ -~]") and ("\\x%02x"):format(byte:byte()) end
  return '"' .. bytes:gsub(".", escaped) .. '"'
end

-- A table whose fields are worked out when they are asked for.
---@param read fun(name: any): any
---@param write fun(name: any, value: any)?
---@return table
function base.by_name(read, write)
  return setmetatable({}, {
    __metatable = false,
    __index = function(_, name) return read(name) end,
    __newindex = function(_, name, value)
      if not write then base.mistake("%s can only be read", name) end
      assert(write)(name, value)
    end,
  })
end

local awaiting_attachment = {} ---@type function[]

-- The text is also read without a run, to learn what it declares. Hooks have to wait for one.
---@param work function
function base.when_attached(work)
  if not run.is_loading then return work() end
  local origin = { title = "", line = base.line() }
  awaiting_attachment[#awaiting_attachment + 1] = function() base.within(origin, work) end
end

function base.attach()
  run.is_loading = false
  for _, work in ipairs(awaiting_attachment) do
    work()
  end
  awaiting_attachment = {}
end

---@param list any[]
---@param item any
function base.remove(list, item)
  for index = #list, 1, -1 do
    if list[index] == item then table.remove(list, index) end
  end
end

-- For going through a list that its items may change.
---@generic T
---@param list T[]
---@return T[]
function base.items(list) return table.move(list, 1, #list, 1, {}) end

return base
