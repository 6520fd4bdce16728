#include "sched/files/case_file.h"
#include "tests/cli/command.h"

namespace micafuzz::testing {
namespace {

using Catch::Contains;

nlohmann::json tallyIn(const Outcome& outcome, const std::string& criterion) {
  REQUIRE(outcome.status == 0);
  for (const nlohmann::json& tally : eventsIn(outcome, "coverage")) {
    if (tally.at("criterion") == criterion) return tally;
  }
  FAIL("no tally for " << criterion);
  return {};
}

// One non-atomic block and two handlers: four inter-context edges.
const std::filesystem::path& twoHandlers() {
  static const std::filesystem::path path = compileC(R"(volatile uint8_t count;
    ISR(INT0_vect) { count = 1; }
    ISR(INT1_vect) { count = 2; }
    int main(void) {
      EICRA = 15; EIMSK = 3; sei();
      for (;;) PORTA = count;
    })");
  return path;
}

}  // namespace

TEST_CASE("coverage of firmware lists its gaps by line, and writes DOT and lcov") {
  const std::string dot = scratch("graph.dot");
  const std::string lcov = scratch("lines.info");
  const Outcome outcome =
      command({"coverage", twoHandlers(), "--time", "1ms", "--schedule",
               scratchFile("one.schedule", "INT0 1000\nINT0 2000\n"), "--dot", dot, "--lcov", lcov});
  CHECK(outcome.status == 0);
  CHECK_THAT(outcome.output, Contains("main is never preempted by INT1_vect"));
  CHECK_THAT(outcome.output, Contains("test.c:6: count is never read as stored by __vector_2 at test.c:3"));
  CHECK_THAT(outcome.output, Contains("all-inter-context-edges      2 of      4   50%"));
  CHECK_THAT(readFile(dot), Contains(R"(class="preemption", color=red3, style=solid)") &&
                                Contains(R"(class="resumption", color=blue3, style=dashed)"));
  CHECK_THAT(readFile(lcov), Contains("FNDA:2,__vector_1\n") && Contains("DA:2,2\n") && Contains("DA:3,0\n"));
}

TEST_CASE("coverage takes HEX files, and counts each image of a network once") {
  const std::string hex = scratch("test.hex");
  REQUIRE(execute({"avr-objcopy", "-O", "ihex", twoHandlers(), hex}).status == 0);
  const Outcome outcome = command({"coverage", hex, elf("blink"), hex, "--time", "1ms", "--format", "jsonl"});
  CHECK(eventsIn(outcome, "coverage").size() == 2 * 4);
  CHECK(tallyIn(outcome, "all-inter-context-edges").at("total") == 4);
  CHECK(tallyIn(outcome, "all-inter-context-uses").at("total") == 2);
}

TEST_CASE("a folder of cases is reduced to those that matter") {
  const std::filesystem::path corpus = scratch("corpus");
  std::filesystem::create_directories(corpus / "inner");
  const std::map<std::string, std::vector<ScheduleEntry>> schedules{{"a.case", {}},
                                                                    {"b.case", {{1000, INT0_vect, true}}},
                                                                    {"c.case", {{2000, INT0_vect, true}}},
                                                                    {"inner/d.case", {{1000, INT1_vect, true}}}};
  for (const auto& [name, schedule] : schedules) {
    CaseFile stored;
    stored.test.duration = 5000;
    stored.test.addMote(loadImage(twoHandlers()));
    stored.test.motes[0].schedule = schedule;
    writeCaseFile(corpus / name, stored);
  }
  const std::string suite = scratch("suite");
  const std::vector<std::string> reduce{"coverage", corpus,        "--reduce",
                                        suite,      "--criterion", "all-inter-context-edges"};
  CHECK_THAT(command(reduce).errors, Contains("2 of 4 cases"));
  CHECK(tallyIn(command({"coverage", suite, "--format", "jsonl"}), "all-inter-context-edges").at("covered") == 4);
  CHECK_THAT(command(reduce).errors, Contains("already holds case files"));
  CHECK_THAT(command({"coverage", corpus, "--time", "1s"}).errors, Contains("--time is for firmware"));
  CHECK_THAT(command({"coverage", corpus, twoHandlers()}).errors, Contains("either cases or firmware"));
}

TEST_CASE("symbols stay text in coverage's output") {
  const std::string renamed = scratch("renamed.elf");
  REQUIRE(
      execute({"avr-objcopy", "--strip-debug", "--redefine-sym", "main=a\"];\\N&lt;\x1b[2J", twoHandlers(), renamed})
          .status == 0);
  const std::string dot = scratch("graph.dot");
  const Outcome outcome = command({"coverage", renamed, "--time", "1ms", "--dot", dot});
  CHECK_THAT(outcome.output, Contains("a\"];") && !Contains("\x1b"));
  CHECK_THAT(readFile(dot), Contains(R"(a\"];\\N&amp;lt;)") && !Contains("\x1b"));
}

TEST_CASE("coverage refuses wrong calls") {
  const std::filesystem::path empty = scratch("empty");
  std::filesystem::create_directory(empty);
  const std::vector<std::pair<std::vector<std::string>, std::string>> calls{
      {{"coverage"}, "name case files"},
      {{"coverage", empty}, "holds no case files"},
      {{"coverage", scratchFile("broken.case", "text")}, "broken.case"},
      {{"coverage", elf("blink"), "--reduce", empty}, "needs --criterion"},
      {{"coverage", elf("blink"), "--criterion", "all"}, "all-branches"},
      {{"coverage", elf("blink"), "--scheduler", "post=post"}, "both functions"},
      {{"coverage", elf("blink"), "--scheduler", "post=post,run=loop"}, "no function 'loop'"},
      {{"coverage", elf("blink"), "--dot", empty / "no" / "graph.dot"}, "graph.dot"}};
  for (const auto& [words, message] : calls) {
    const Outcome outcome = command(words);
    CHECK(outcome.status == 2);
    CHECK_THAT(outcome.errors, Contains(message));
  }
}

TEST_CASE("the experiment runs") {
  const Outcome outcome = execute({built("bench/experiment/micafuzz-experiment"), "--cases", "12", "--suites", "2",
                                   "--longest", "500ms", "--faults", "post_omitted"});
  CHECK(outcome.status == 0);
  CHECK_THAT(outcome.output, Contains("of 3 faults") && Contains("| post_omitted |"));

  const Outcome searched = execute({built("bench/experiment/micafuzz-experiment"), "--cases", "12", "--suites", "2",
                                    "--search", "200", "--faults", "post_omitted"});
  CHECK(searched.status == 0);
  CHECK_THAT(searched.output, Contains("12 cases of") && Contains("| post_omitted |"));
}

}  // namespace micafuzz::testing
