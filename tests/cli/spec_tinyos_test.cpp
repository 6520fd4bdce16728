// Specifications for real TinyOS binaries, which have symbols but no DWARF.
#include "sched/files/case_file.h"
#include "spec/load.h"
#include "tests/cli/specified.h"

namespace micafuzz::testing {

TEST_CASE("CntToRfm's counter rises by one a packet") {
  const std::filesystem::path folder = tinyOsFolder();
  if (folder.empty()) return;
  std::string text = readFile(exampleSpecification("tinyos_cnt_to_rfm"));
  const Outcome outcome = runSpecified(folder / "CntToRfm.elf", text, {"--time", "70s"});
  CHECK(verdictOf(outcome) == "passed");
  CHECK(eventsIn(outcome, "radio").size() > 256);  // it wraps
  CHECK(eventsIn(outcome, "requirement").at(0)["count"] == eventsIn(outcome, "radio").size() - 1);

  text += "at('2s', function() var['Counter$state'] = 100 end)";
  CHECK_THAT(verdictOf(runSpecified(folder / "CntToRfm.elf", text, {"--time", "3s"})),
             Catch::Contains("101 came after"));
}

TEST_CASE("Oscilloscope's sample count rises by ten a packet, until interrupts come that no device has raised") {
  const std::filesystem::path folder = tinyOsFolder();
  if (folder.empty()) return;
  const std::string specification = exampleSpecification("tinyos_oscilloscope");
  const Outcome outcome = runSpecified(folder / "Oscilloscope.elf", readFile(specification), {"--time", "10s"});
  CHECK(verdictOf(outcome) == "passed");
  CHECK(eventsIn(outcome, "requirement").at(0)["count"] > 5);

  const std::filesystem::path out = scratch("out");
  command({"fuzz", folder / "Oscilloscope.elf", "--spec", specification, "--time", "3s", "--assume", "any", "--runs",
           "5000", "--out", out});
  const nlohmann::json findings = nlohmann::json::parse(readFile(out / "report.json"))["findings"];
  const auto breach = std::ranges::find_if(findings, [](const auto& each) { return each["kind"] == "specification"; });
  REQUIRE(breach != findings.end());
  const std::filesystem::path path = out / (*breach)["case"].get<std::string>();
  CHECK(readCaseFile(path, kLua).test.motes.at(0).schedule.size() <= 2);
  checkOutput(command({"replay", path}), 1, {"(forced)", "came after"});
}

}  // namespace micafuzz::testing
