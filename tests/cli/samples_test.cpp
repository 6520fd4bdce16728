// Files that a release has stored must open, whole, in every later one. The samples never change.
#include <catch2/catch.hpp>

#include "sched/files/case_file.h"
#include "sched/files/scenario_file.h"
#include "spec/load.h"
#include "tests/cli/command.h"

namespace micafuzz::testing {
namespace {

std::string sample(const std::string& name) { return inSource("tests/samples/" + name); }
std::string sampleFirmware() { return compileC(readFile(sample("sample.c"))); }

}  // namespace

TEST_CASE("a case of version 1 holds all of its scenario, and fails as its report says") {
  const CaseFile stored = readCaseFile(sample("v1.case"));
  TestCase written;
  written.level = Level::Physical;
  for (const MoteSetup& mote : stored.test.motes) written.addMote(mote.image);
  parseScenario("v1.scenario", readFile(sample("v1.scenario")), std::nullopt, written);
  written.sort();
  CHECK(stored.test == written);

  const Outcome replay = command({"replay", sample("v1.case"), "--format", "jsonl"});
  const nlohmann::json finding = nlohmann::json::parse(readFile(sample("v1.report.json")))["findings"].at(0);
  CHECK(replay.status == 1);
  CHECK(eventsIn(replay, "failure").at(0)["kind"] == finding["kind"]);
  CHECK(eventsIn(replay, "failure").at(0)["node"] == finding["node"]);
}

TEST_CASE("a case of version 2 holds its specification, seeds and steps") {
  const TestCase stored = readCaseFile(sample("v2.case"), kLua).test;
  CHECK(stored.specification->text() == readFile(sample("v2.lua")));
  CHECK(stored.steps == Words{"begin", "add amount=2", "add amount=1", "add amount=2"});
  CHECK(stored.seeds == std::vector<Reseed>{{0, 7}});
  const Outcome replay = command({"replay", sample("v2.case")});
  CHECK(replay.status == 1);
  CHECK_THAT(replay.output, Catch::Contains("invariant \"small\" (v2.lua:3) does not hold"));
}

TEST_CASE("a case of version 3 holds each mote's chip and board") {
  const TestCase stored = readCaseFile(sample("v3.case")).test;
  TestCase written;
  for (const MoteSetup& mote : stored.motes) written.addMote(mote.image);
  parseScenario("v3.scenario", readFile(sample("v3.scenario")), std::nullopt, written);
  written.level = stored.level;
  CHECK(stored == written);
  CHECK((stored.motes.at(0).board == BoardKind::Uno && stored.motes.at(1).chip().name == "atmega2560"));
  const Outcome replay = command({"replay", sample("v3.case")});
  CHECK(replay.status == 1);
  CHECK_THAT(replay.output, Catch::Contains("exit on node 1"));
}

TEST_CASE("a case of version 4 holds its test, helpers and parts, and what those start from") {
  const TestCase stored = readCaseFile(sample("v4.case"), kLua).test;
  CHECK(stored.specification->text() == readFile(sample("v4.lua")));
  CHECK(stored.specification->source().helpers.at("v4_helper.lua") == readFile(sample("v4_helper.lua")));
  CHECK(stored.motes.at(0).parts.at(0)->kind->source == readFile(sample("v4_part.lua")));
  const Outcome replay = command({"replay", sample("v4.case")});
  CHECK(replay.status == 1);
  CHECK_THAT(replay.output, Catch::Contains(R"(test "the second" (v4.lua:5) check_equal got "-- The", and not "")"));
}

TEST_CASE("a case has the lowest version that can hold it") {
  const auto versionOf = [](const std::string& firmware) {
    const std::string stored = scratch("a.case");
    REQUIRE(command({"run", firmware, "--board", "bare", "--time", "1", "--write-case", stored}).status == 0);
    int version = 1;
    for (;; ++version) {
      try {
        const StoredReader reader(stored, "case", version);
        return version;
      } catch (const InputError&) {
        REQUIRE(version < 3);
      }
    }
  };
  CHECK(versionOf(sampleFirmware()) == 1);
  CHECK(versionOf(compileC("int main(void) { return 0; }", {}, chipNamed("attiny85"))) == 3);
}

TEST_CASE("a campaign of version 1 resumes with its finding and its corpus") {
  const std::filesystem::path folder = scratch("campaign");
  std::filesystem::copy(sample("v1.campaign"), folder, std::filesystem::copy_options::recursive);
  const auto report = [&] { return nlohmann::json::parse(readFile(folder / "report.json")); };
  const nlohmann::json before = report();
  CHECK_THAT(command({"replay", folder / "cases/1.case"}).output, Catch::Contains("torn-read"));
  CHECK_THAT(command({"coverage", folder}).output, Catch::Contains("all-inter-context-edges"));

  const std::filesystem::path firmware =
      scratchFile("race.elf", readCaseFile(folder / "campaign/inputs").test.motes.at(0).image->file);
  const Words resume{"fuzz", firmware, "--time", "100ms", "--runs", "301", "--resume", "--out", folder};
  CHECK_THAT(command(resume).errors, Catch::Contains("resuming the campaign after 300 runs"));
  CHECK(report()["findings"].at(0)["summary"] == before["findings"].at(0)["summary"]);
  CHECK(report()["coverage"]["strikes"] >= before["coverage"]["strikes"]);
  CHECK(command(resume).status == 1);
  CHECK(command({"fuzz", firmware, "--time", "100ms", "--runs", "300", "--suppress", sample("v1.suppressions"), "--out",
                 scratch("quiet")})
            .output.starts_with("1 finding suppressed"));
}

TEST_CASE("a campaign of timing model 1 keeps its finding, though the timer now starts 61 ms later") {
  const std::filesystem::path folder = scratch("campaign");
  std::filesystem::copy(sample("v1.late_timer"), folder, std::filesystem::copy_options::recursive);
  const Outcome replay = command({"replay", folder / "cases/1.case"});
  CHECK(replay.status == 1);
  CHECK_THAT(replay.errors, Catch::Contains("does not recur"));
  CHECK_THAT(replay.output, Catch::Contains("failure: torn-read: ticks"));

  const std::filesystem::path firmware =
      scratchFile("a.elf", readCaseFile(folder / "campaign/inputs").test.motes.at(0).image->file);
  const Outcome resumed = command({"fuzz", firmware, "--time", "200ms", "--runs", "100", "--resume", "--out", folder});
  CHECK(resumed.status == 1);
  CHECK_THAT(resumed.errors, Catch::Contains("the first 100 runs had timing model 1"));
  CHECK(reportIn(folder)["findings"].at(0)["case"] == "cases/1.case");
}

TEST_CASE("a trace of version 1 still judges a run") {
  CHECK(command({"run", sampleFirmware(), "--expect", sample("v1.trace"), "--tolerance", "100"}).status == 0);
  for (const char* channel : {"led", "uart0", "io"}) {
    CHECK(command({"run", elf("blink"), "--expect", sample("v1.trace"), "--channels", channel}).status == 1);
  }
  CHECK_THAT(command({"run", elf("blink"), "--expect", sample("v1.trace")}).errors, Catch::Contains("timing model 1"));
}

TEST_CASE("a schedule of version 1 still applies") {
  const Outcome outcome = command({"run", sampleFirmware(), "--schedule", sample("v1.schedule")});
  CHECK(outcome.status == 1);
  CHECK_THAT(outcome.output, Catch::Contains("11059  schedule INT4 was forced"));
}

}  // namespace micafuzz::testing
