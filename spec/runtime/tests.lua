-- Tests. A run has one of them, which the case's step names, and ends with it.
local base = require("base")
local calls = require("calls")
local driver = require("driver")
local model = require("model")
local names = require("names")
local reactions = require("reactions")
local tasks = require("tasks")

local native, run = base.native, base.run
local tests = {
  list = {}, ---@type string[][] Each is a name, and the word for it in a step.
  current = nil, ---@type Test?
}

---@class Test
---@field origin Origin
---@field work function
---@field thread thread?
---@field has_passed boolean?

local kMostTests, kDefaultSeconds = 10000, 10

local by_word = {} ---@type table<string, Test>
local kind = { what = "tests" }
local booted_at, ended_motes = {}, 0

---@param name string
---@param work function
function tests.declare(name, work)
  local origin = base.declare("test", name)
  base.demand(work, "function", "the last argument of test")
  if #tests.list == kMostTests then base.mistake("more than the limit of %d tests", kMostTests) end
  local word = name:gsub("[^%w ]", function(letter) return ("%%%02x"):format(letter:byte()) end):gsub(" ", "_")
  if word == "" then base.mistake("a test needs a name") end
  if by_word[word] then base.mistake("there is a test of this name already") end
  by_word[word], tests.list[#tests.list + 1] = { origin = origin, work = work }, { name, word }
  driver.claim(kind, origin)
end

-- A failure belongs to the test's own line, also where a helper has noticed it.
---@param word string Outside a test, that is what has failed.
---@param detail string
---@return any It never returns.
function tests.fail(word, detail)
  local test, lines = tests.current, base.lines()
  if not test or #lines == 0 then return base.violate({ title = word, line = base.line() }, detail) end
  local inner = lines[1] ~= lines[#lines] and (" (at %s)"):format(base.place(lines[1])) or ""
  base.violate({ title = test.origin.title, line = lines[#lines] }, ("%s %s%s"):format(word, detail, inner))
end

-- In a task. Variables mean nothing before then.
---@param node integer
function tests.await_main(node)
  local main = names.find(node, "function", "main")
  if main and main.pc then
    tasks.suspend("reset", function(go_on)
      local remove
      remove = calls.at(node, main.pc, function()
        remove()
        go_on()
      end)
    end)
  end
  booted_at[node] = run.now
end

-- What a test sends must not be lost on firmware that is still setting up.
---@param is_ready (fun(): boolean)?
function tests.await_boot(is_ready)
  if not tests.current or not tasks.may_wait() then return end
  tasks.wait_until((booted_at[run.node] or 0) + tasks.timing.boot)
  while is_ready and not is_ready() do
    tasks.wait_until(run.now + run.hz // 1000)
  end
end

---@param test Test
local function perform(test)
  test.thread = coroutine.running()
  tasks.eager_thread = test.thread
  tests.await_main(0)
  test.work(model.view)
  reactions.await_those_owed()
  test.has_passed = true
  native.pass()
end

---@param step string?
function kind.start(step)
  local word, limit = (step or ("test " .. tests.list[1][2])):match("^test (%S+) ?(.*)$")
  local test = by_word[word or ""] or error(("spec: there is no test for the step '%s'"):format(step), 0)
  limit = math.tointeger(tonumber(limit:match("^within=(%d+)$"))) or kDefaultSeconds * run.hz
  tests.current = test
  tasks.deadline(limit, function()
    local lines = base.lines(test.thread)
    local place = { title = test.origin.title, line = lines[#lines] or test.origin.line }
    local state = booted_at[0] and "had not finished, and waited here," or "had not begun, as main had not,"
    base.violate(place, ("%s after %s"):format(state, base.time_text(limit)))
  end)
  tasks.spawn(test.origin, 0, perform, test)
end

-- Once all motes have ended nothing more can happen, so the test's waits are over at once.
function tests.mote_ended()
  ended_motes = ended_motes + 1
  local test = ended_motes == run.mote_count and tests.current
  while test and not test.has_passed do
    run.now = math.max(run.now, assert(tasks.next_time()))
    tasks.ring()
  end
end

return tests
