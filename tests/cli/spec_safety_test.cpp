// Mistakes in a specification, and what a hostile one cannot do.
#include "tests/cli/specified.h"

namespace micafuzz::testing {
namespace {

void checkRefusals(const std::vector<Expectation>& expectations) {
  for (const auto& [specification, message] : expectations) {
    INFO(specification.substr(0, 200));
    const Outcome outcome = withSpecification({"run", elf("store"), "--time", "50ms"}, specification);
    checkOutput(outcome, 2, {message});
    CHECK(outcome.peakKiB < 400'000);
  }
}

}  // namespace

TEST_CASE("a mistake gets its file and line, and the nearest names") {
  checkRefusals({{"\n\ninvariant('a' function() end)", "spec.lua:3:"},
                 {"\ninvariant('a', function()\nreturn var.slot[0].key == 0 end)", "spec.lua:3:"},
                 {"invariant('a', function() return var.slot[0].key == 0 end)", "slots"},
                 {"invariant('a', function() return var.slots[0].kye == 0 end)", "key"},
                 {"invariant('a', function() return var.slots[2].key == 0 end)", "spec.lua:1:"},
                 {"invariant('a', function() return var.slots[0].key end)", "gives a number"},
                 {"invariant('a', function() end)", "is a `return` missing?"},
                 {"invariant('a', function() return slots[0] end)", "var.slots"},
                 {"invarient('a', function() end)", "invariant"},
                 {"contract('atribute_set', {})", "attribute_set"},
                 {"contract('attribute_set', { psot = print })", "post"},
                 {"on('interrupt TIMER9', print)", "spec.lua:1:"},
                 {"on('line store.c:9999', print)", "spec.lua:1:"},
                 {"at('soon', print)", "spec.lua:1:"},
                 {"local\u00A0a", "no-break space"},
                 {"\n", "the file is empty"},
                 {"input('speed', print)\nconstraint('sped')", "speed"},
                 {"input('speed', print)\nconstraint('speed and')", "spec.lua:2:"},
                 {"input('a', print)\nstimulus('b', print)", "cannot drive the firmware beside"}});
}

TEST_CASE("a specification has no files, processes or loaded code") {
  for (const char* attempt : {"io.open('x', 'w')", "os.execute('true')", "load('return 1')", "dofile('x')",
                              "debug.getregistry()", "package.loadlib('x', 'y')"}) {
    checkRefusals({{attempt, "is not available"}});
  }
  checkRefusals({{"require('io')", "io.lua: cannot read"},
                 {"string.dump(print)", "spec.lua:1:"},
                 {"call_native('read', 0, 0, 1)", "is not defined"},
                 {"setmetatable({}, { __gc = print })", "not available"},
                 {"setmetatable({}, { __gc = false })", "not available"},
                 {"\x1bLuaT", "spec.lua"}});
}

TEST_CASE("time and memory are bounded") {
  checkRefusals({{"while true do end", "has used up its time"},
                 {"at('1ms', function() while true do pcall(function() while true do end end) end end)", "its time"},
                 {"local t = {} while true do t[#t + 1] = {} end", "the limit is 32 MiB"},
                 {"local s = ('x'):rep(1 << 30)", "the limit is 32 MiB"},
                 {"local function f() return 1 + f() end f()", "spec.lua"},
                 {"local function f() after(0, f) end after(0, f)", "spec.lua"},
                 {"x = " + std::string(10'000, '(') + "1" + std::string(10'000, ')'), "spec.lua"},
                 {std::string((1 << 20) + 1, ' '), "limit"}});
}

TEST_CASE("the library's work counts as time, and so does what runs while an error passes") {
  const std::string closesForEver = "setmetatable({}, { __close = function() while true do end end })";
  const std::string huge = "setmetatable({}, { __len = function() return 1 << 40 end })";
  for (const std::string& text : Words{
           "('a'):rep(40):find(('a*'):rep(12) .. 'b')",
           "for _ in string.gmatch(('a'):rep(40), ('a-'):rep(12) .. 'b') do end",
           "('a'):rep(2e6):find(('a'):rep(1e6) .. 'b', 1, true)",
           "(''):rep(1 << 50)",
           "table.move({}, 1, 1 << 50, 2)",
           "table.insert(" + huge + ", 1, 0)",
           "local s = ('x'):rep(1e6) while true do local _ = s .. 'y' end",
           "xpcall(function() while true do end end, function() while true do end end)",
           "coroutine.wrap(function() local _ <close> = " + closesForEver + " while true do end end)()",
       }) {
    checkRefusals(
        {{(text.starts_with('(') ? "local _ = " : "") + text, "spec.lua:1: the specification has used up its time"}});
  }
  checkVerdicts(elf("store"), {{"local s = '' for _ = 1, 20000 do s = s .. 'abcd' end", "passed"}});
  // It would be short for whoever counts, and endless for table.remove.
  checkVerdicts(elf("store"), {{"local n = 0 table.remove(setmetatable({}, { __len = function() n = n + 1 "
                                "return n == 1 and 1 or 1 << 40 end }), 1)",
                                "passed"}});
}

TEST_CASE("a case whose specification is stuck fails by name, and the others go on") {
  const std::filesystem::path folder = scratch("cases");
  create_directory(folder);
  for (const char* name : {"1.case", "2.case"})
    REQUIRE(command({"run", elf("store"), "--time", name[0] == '1' ? "9ms" : "2ms", "--write-case", folder / name})
                .status == 0);
  const std::string junit = scratch("results.xml");
  const std::string sarif = scratch("results.sarif");
  // Each comparison is one instruction.
  checkOutput(
      withSpecification({"replay", folder, "--junit", junit, "--sarif", sarif},
                        "at('5ms', function() local a, b = ('x'):rep(4e6), ('x'):rep(4e6) while a == b do end end)"),
      2,
      {"1.case: ", "spec.lua:1: one event took more than the limit of 10 seconds", "1 passed, 0 failed, 1 could not"});
  CHECK_THAT(readFile(junit), Catch::Contains("errors=\"1\"") && Catch::Contains("2.case"));
  CHECK_THAT(readFile(sarif), Catch::Contains("1.case: "));
}

TEST_CASE("no address of the host and no timing of the collector can be seen") {
  CHECK(printedBy(runSpecified(elf("store"), R"(local t = { 1 }
    print(string.format("%p %p %p %5p 100%% %s %s", t, {}, t, 1, t, print), ("%s"):format({ print }))
    local weak, final = {}, {}
    local kept = setmetatable({ {} }, weak)
    setmetatable({}, final)
    weak.__mode, final.__gc = "v", function() print("finalized") end
    for i = 1, 200000 do local _ = { i } end
    print(#kept, weak.__mode))")) == Words{"#1 #2 #1 (null) 100% {1} function table", "1 v"});
  const Outcome mistake = withSpecification({"run", elf("store")}, "at(0, function() return var.slots[0][{}] end)");
  CHECK_THAT(mistake.errors, Catch::Contains("is not a member") && !Catch::Contains("0x"));
}

TEST_CASE("a breach cannot be caught, and printed text stays text") {
  checkVerdicts(elf("store"), {{"at('1ms', function() pcall(check, false, 'no') end)", "failed: no"}});
  const Outcome outcome = withSpecification({"run", elf("store"), "--time", "5ms"},
                                            R"(print("\27[2J") at("1ms", function() check(false, "\27[2J\255") end))");
  checkOutput(outcome, 1, {"[2J"});
  CHECK(outcome.output.find('\x1b') == std::string::npos);
}

TEST_CASE("a specification reads alike however it was saved") {
  const std::string text = "\ninvariant('a', function()\n  return var.slots[0].key == 1\nend)\n";
  const std::string clean = verdictOf(runSpecified(elf("store"), text));
  CHECK_THAT(clean, Catch::Contains("spec.lua:2"));
  std::string fromWindows = "\xEF\xBB\xBF";
  for (const char each : text) fromWindows += each == '\n' ? "\r\n" : std::string(1, each);
  CHECK(verdictOf(runSpecified(elf("store"), fromWindows)) == clean);
}

TEST_CASE("a mistake that only some run shows leaves that run as a case") {
  const std::filesystem::path folder = scratch("out");
  checkOutput(withSpecification({"fuzz", elf("store"), "--time", "20ms", "--runs", "300", "--out", folder},
                                "at('1ms', function() if choose { false, true } then return var.nothing end end)"),
              2, {"spec.lua:1:", "mistake.case"});
  checkOutput(command({"replay", folder / "mistake.case"}), 2, {"spec.lua:1:", "nothing"});
}

}  // namespace micafuzz::testing
