// Environments: constraints, the ways of selecting inputs, and the bounded searches.
#include <fmt/format.h>

#include "tests/cli/specified.h"

namespace micafuzz::testing {
namespace {

// It needs nothing from the firmware, and prints each step's input.
std::vector<int> drawn(const std::string& declarations, const std::string& time = "3s") {
  const Outcome outcome =
      withSpecification({"run", elf("blink"), "--format", "jsonl", "--time", time},
                        "input('x', { from = 0, to = 9, start = 5, apply = print })\n" + declarations);
  std::vector<int> values;
  for (const std::string& line : printedBy(outcome)) values.push_back(std::stoi(line));
  return values;
}

struct SequenceCounts {
  int allowed = 0;
  int blackBox = 0;
  int greyBox = 0;
};

struct Climate {
  int temperature = 20;
  bool wasPressed = false;
  bool isRunning = false;
  bool couldBreakAtAll = false;
  bool couldBreakIfAssumed = false;
};

// air_conditioner.lua, by brute force. Any program can break a property once it is cold or hot. One that obeys the
// assumptions must also be running then, and cannot be heating just before it is hot.
void countSequences(const Climate& before, int stepsLeft, SequenceCounts& counts) {
  if (stepsLeft == 0) {
    ++counts.allowed;
    counts.blackBox += before.couldBreakAtAll ? 1 : 0;
    counts.greyBox += before.couldBreakIfAssumed ? 1 : 0;
    return;
  }
  for (int degrees = std::max(before.temperature - 1, 17); degrees <= std::min(before.temperature + 1, 23); ++degrees) {
    for (const bool isPressed : {false, true}) {
      if (isPressed && before.wasPressed) continue;
      const bool isRunning = before.isRunning != isPressed;
      const bool isExtreme = degrees < 19 || degrees > 21;
      countSequences({degrees, isPressed, isRunning, before.couldBreakAtAll || isExtreme,
                      before.couldBreakIfAssumed || (isExtreme && isRunning)},
                     stepsLeft - 1, counts);
    }
  }
}

Outcome searchConditioner(const std::string& build, const std::string& search, const std::filesystem::path& folder) {
  return command({"explore", elf(build), "--spec", exampleSpecification("air_conditioner"), "--search", search,
                  "--length", "4", "--out", folder});
}

}  // namespace

TEST_CASE("inputs obey their constraints, and are drawn uniformly") {
  const std::vector<int> walk = drawn("constraint('abs(x - pre(x)) <= 1')");
  REQUIRE(walk.size() > 250);
  CHECK(std::abs(walk[0] - 5) <= 1);
  CHECK(std::ranges::adjacent_find(walk, [](int one, int next) { return std::abs(one - next) > 1; }) == walk.end());

  // 1,000 draws of three values: each count is within four standard deviations (15) of a third.
  const std::vector<int> values = drawn("constraint('x == 0 or x == 1 or x == 9')", "10s");
  for (const int value : {0, 1, 9}) CHECK(std::abs(std::ranges::count(values, value) - 333) < 60);
}

TEST_CASE("a chance sets how often a formula holds") {
  const std::vector<int> values = drawn("chance('x == 7', 0.8)", "10s");
  CHECK(std::abs(std::ranges::count(values, 7) - 800) < 51);
  CHECK(std::ranges::count(drawn("chance('x == 7', 1) constraint('x ~= 7')"), 7) == 0);
}

TEST_CASE("inputs follow a scenario") {
  const std::vector<int> values = drawn("along { 'x == 1', 'x == 8', 'x == 3' }", "70ms");
  CHECK(std::vector(values.begin(), values.begin() + 5) == std::vector{1, 8, 3, 1, 8});
  const std::vector<int> walk = drawn("constraint('abs(x-pre(x))==1') along { 'x == 9', 'x == 6' }", "90ms");
  CHECK(std::vector(walk.begin(), walk.begin() + 7) == std::vector{6, 7, 8, 9, 8, 7, 6});
  // The way from 5 to 9 would be shorter over 7.
  const std::vector<int> detour = drawn("constraint('abs(x - pre(x)) <= 2') along { { 'x == 9', 'x ~= 7' } }", "50ms");
  CHECK(std::vector(detour.begin(), detour.begin() + 3) == std::vector{6, 8, 9});
}

TEST_CASE("a few inputs in a large range are drawn uniformly too") {
  const Words values = printedBy(runSpecified(elf("blink"), R"(input('x', { from = 0, to = 1000000, apply = print })
    constraint('x <= 3 or x == 1000000'))",
                                              {"--time", "3s"}));
  CHECK(std::abs(std::ranges::count(values, "1000000") - 60) < 28);
}

TEST_CASE("guidance reaches a breach that uniform inputs miss") {
  // Six given values in a row have a chance of one in a million at each step.
  const std::string lock = R"(input('x', { from = 0, to = 9, apply = function() end })
    define('matched', 'when(x == pre(matched) + 1, x, 0)', 0)
    property('stays shut', 'matched < 6') )";
  CHECK(verdictOf(runSpecified(elf("blink"), lock, {"--time", "1s"})) == "passed");
  CHECK_THAT(verdictOf(runSpecified(elf("blink"), lock + "guide()", {"--time", "1s"})), Catch::Contains("stays shut"));
}

TEST_CASE("constraints see the firmware's previous outputs") {
  constexpr std::string_view kCopying = R"(input('x', function() end)
    output('lit', function() return led.red end)
    constraint('x == pre(lit)')
    property('copied', 'implies(pre(lit), x)'))";
  const Outcome outcome = runSpecified(elf("blink"), kCopying, {"--time", "2s"});
  CHECK(verdictOf(outcome) == "passed");
  CHECK(eventsIn(outcome, "requirement").at(0)["count"] > 0);
}

TEST_CASE("a contradictory environment is reported with its step") {
  constexpr std::string_view kRunsOut = R"(input("x", { from = 0, to = 3, apply = function() end })
    constraint("x == pre(x) + 1") property("p", "x < 9"))";
  checkOutput(withSpecification({"run", elf("blink")}, kRunsOut), 2, {"spec.lua:2", "contradictory at step 4"});
  for (const char* search : {"black", "white"}) {
    checkOutput(withSpecification({"explore", elf("blink"), "--search", search, "--length", "6"}, kRunsOut), 2,
                {"contradictory at step 4"});
  }
}

TEST_CASE("the fuzzer stays inside the environment") {
  const std::string watched = R"(local last = 5
    input("x", { from = 0, to = 9, start = 5, apply = function(x) check(math.abs(x - last) <= 1) last = x end })
    on("incoming uart0", function() check(false) end)
    on("incoming radio", function() check(false) end)
    constraint("abs(x - pre(x)) <= 1") )";
  const auto fuzz = [](const std::string& text) {
    return withSpecification(
        {"fuzz", elf("radio-receiver"), "--time", "100ms", "--runs", "300", "--out", scratch("out")}, text);
  };
  checkOutput(fuzz(watched), 0, {});
  checkOutput(fuzz(watched + "property('never 9', 'x < 9')"), 1, {"never 9"});
}

TEST_CASE("the air conditioner's sequence counts are those of a brute-force count") {
  SequenceCounts counts;
  countSequences({}, 4, counts);
  checkOutput(
      searchConditioner("air-conditioner", "grey", scratch("out")), 0,
      {fmt::format("environment: {} sequences", counts.allowed),
       fmt::format("black box: {} sequences", counts.blackBox), fmt::format("grey box: {} sequences", counts.greyBox),
       fmt::format("{:.1f}% fewer", 100.0 * (counts.blackBox - counts.greyBox) / counts.blackBox),
       "no counterexample among them"});
  checkOutput(searchConditioner("air-conditioner", "white", scratch("out")), 0, {"none up to 4"});
}

TEST_CASE("each search catches the faulty air conditioners") {
  for (const auto& [build, search] : {std::pair{"air-conditioner-late-heat", "black"},
                                      {"air-conditioner-late-heat", "white"},
                                      {"air-conditioner-stale-mode", "grey"},
                                      {"air-conditioner-stale-mode", "white"}}) {
    const std::filesystem::path folder = scratch("out");
    checkOutput(searchConditioner(build, search, folder), 1, {"failure: specification: property"});
    checkOutput(command({"replay", folder / "counterexample.case"}), 1, {"does not hold"});
  }
}

TEST_CASE("a wrong assumption is a failure, so it cannot hide a counterexample unseen") {
  checkVerdicts(elf("air-conditioner"), {{readFile(exampleSpecification("air_conditioner")) +
                                              "chance('button', 1) assume('off', 'not running')",
                                          "assumption \"off\""}});
}

}  // namespace micafuzz::testing
