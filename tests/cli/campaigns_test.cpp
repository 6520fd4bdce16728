#include <catch2/catch.hpp>
#include <csignal>

#include "tests/cli/live.h"

namespace micafuzz::testing {
namespace {

Outcome fuzzRace(const std::string& name, const std::filesystem::path& out, const Words& more) {
  return execute(micafuzzWith({"fuzz", elf("races/" + name), "--time", "2s", "--out", out}, more));
}

}  // namespace

using Catch::Contains;

TEST_CASE("a race is reported with its variable, accesses, lines and window, and replays") {
  const std::filesystem::path out = scratch("out");
  const Outcome found = fuzzRace("timestamp_carry", out, {"--runs", "300"});
  CHECK(found.status == 1);
  checkInOrder(found.output,
               {"failure: torn-read (assumes shifted)", "timestamp_carry.c:21", "began to read", "timestamp_carry.c:11",
                "in TIMER2_COMP, which struck", "read the rest", "variable: milliseconds; window: 2 cycles"});
  const nlohmann::json finding = reportIn(out)["findings"].at(0);
  CHECK(finding["variable"] == "milliseconds");
  const Outcome replay = command({"replay", out / finding["case"].get<std::string>(), "--format", "jsonl"});
  CHECK(replay.status == 1);
  CHECK(replay.errors.find("does not recur") == std::string::npos);
  CHECK(eventsIn(replay, "failure").at(0)["summary"] == finding["summary"]);

  const std::string page = readFile(out / "report.html");
  checkInOrder(page,
               {"torn-read", "class=timeline", "TIMER2_COMP_vect", "++milliseconds", "class=history", "class=flow"});
  CHECK_THAT(page, !Contains("<script") && !Contains("src=") && !Contains("href=\"http"));
  CHECK_THAT(command({"coverage", out, "--criterion", "all-branches"}).output, Contains("all-inter-context-uses"));
}

TEST_CASE("a warning leaves the status at 0, and its case shows it again") {
  const std::filesystem::path out = scratch("out");
  CHECK(command({"fuzz", elf("idioms/neighbouring_bytes"), "--time", "2s", "--runs", "600", "--out", out}).status == 0);
  CHECK(reportIn(out)["findings"].empty());
  const Outcome replay = command({"replay", out / reportIn(out)["warnings"].at(0)["case"].get<std::string>()});
  CHECK(replay.status == 0);
  CHECK_THAT(replay.output, Contains("warning: interleaving"));
}

TEST_CASE("names and source from the firmware stay text in the page") {
  const std::string program = compileC("#include <stdlib.h>\nint main(void) { abort(); /* </pre><script>&amp; */ }");
  const std::filesystem::path copy = scratchFile("<img src=x>.elf", readFile(program));
  const std::filesystem::path out = scratch("out");
  CHECK(command({"fuzz", copy, "--runs", "5", "--out", out}).status == 1);
  CHECK_THAT(readFile(out / "report.html"),
             Contains("&lt;script&gt;&amp;amp;") && !Contains("<script") && !Contains("<img"));
}

TEST_CASE("findings can be suppressed by variable, function or line") {
  const auto [rules, status] = GENERATE(table<std::string, int>({
      {"torn-read milliseconds", 0},
      {"\xEF\xBB\xBFkind;name\r\n\r\nTORN-READ;Milli*  # known\r\n", 0},
      {"torn-read:now", 0},
      {"* timestamp_carry.c:21", 0},
      {"lost-update milliseconds\ntorn-read timestamp_carry.c:2", 1},
      {"\ntorn-reed milliseconds", 2},
  }));
  INFO(rules);
  const std::filesystem::path out = scratch("out");
  const Outcome outcome =
      fuzzRace("timestamp_carry", out, {"--runs", "100", "--suppress", scratchFile("known", rules)});
  CHECK(outcome.status == status);
  if (status == 0) CHECK(reportIn(out)["suppressed"] == 1);
  if (status == 2) CHECK_THAT(outcome.errors, Contains("known:2: 'torn-reed' is not a kind"));
}

TEST_CASE("a campaign that is interrupted or killed keeps its findings, and resumes") {
  const int signal = GENERATE(SIGINT, SIGKILL);
  const std::filesystem::path out = scratch("out");
  Background first(micafuzzWith(
      {"fuzz", elf("races/timestamp_carry"), "--time", "2s", "--budget", "5min", "--jobs", "1", "--out", out}));
  waitUntil([&] { return exists(out / "cases/1.case") && !reportIn(out)["findings"].empty(); });
  first.signal(signal);
  first.finish();
  const nlohmann::json before = reportIn(out)["findings"];

  // One run finds nothing, so the finding can only be the earlier one.
  const Outcome second = fuzzRace("timestamp_carry", out, {"--runs", "1"});
  CHECK(second.status == 1);
  CHECK_THAT(second.errors, Contains("resuming"));
  CHECK(reportIn(out)["findings"] == before);

  CHECK(fuzzRace("timestamp_carry", out, {"--runs", "1", "--resume"}).status == 1);
  CHECK(fuzzRace("timestamp_carry-fixed", out, {"--runs", "1", "--resume"}).status == 2);
  CHECK(fuzzRace("timestamp_carry", out, {"--runs", "1"}).status == 0);  // the last one had finished
  CHECK(exists(out / "cases/1.case"));
}

TEST_CASE("jobs and MPI ranks give the report of one job") {
  const Words search{"fuzz", elf("races/double_fetch"), "--time", "1s", "--runs", "3000", "--seed", "7", "--out"};
  const std::filesystem::path alone = scratch("alone");
  const std::filesystem::path shared = scratch("shared");
  REQUIRE(execute(micafuzzWith(search, {alone, "--jobs", "1"})).status == 1);
  SECTION("jobs") { CHECK(execute(micafuzzWith(search, {shared, "--jobs", "5"})).status == 1); }
  SECTION("ranks") {
    if (!exists(built("libmicafuzz-mpi.so"))) {
      skip("this build has no MPI");
      return;
    }
    Words words{"mpirun", "--allow-run-as-root", "--oversubscribe", "--mca", "btl", "self,vader", "-n", "3"};
    std::ranges::copy(micafuzzWith(search, {shared}), std::back_inserter(words));
    const Outcome outcome = execute(words);
    CHECK(outcome.status == 1);
    CHECK(outcome.output.find("3000 runs") == outcome.output.rfind("3000 runs"));
  }
  CHECK(reportIn(shared) == reportIn(alone));
}

TEST_CASE("an exhaustive search says what it covered") {
  const std::filesystem::path out = scratch("out");
  const Words scope{"--exhaustive", "--until", "60ms"};
  CHECK(fuzzRace("log_queue", out, scope).status == 1);
  const Outcome clean = fuzzRace("log_queue-fixed", out, scope);
  CHECK(clean.status == 0);
  CHECK_THAT(clean.output, Contains("exhaustive search complete: up to 1 preemption"));
  CHECK(reportIn(out)["exhaustive"]["schedules"] > reportIn(out)["exhaustive"]["instructions"]);
  CHECK_THAT(fuzzRace("log_queue", out, {"--exhaustive", "--function", "nonesuch"}).errors, Contains("not a function"));
  CHECK(fuzzRace("log_queue", out, {"--preemptions", "2"}).status == 2);
}

}  // namespace micafuzz::testing
