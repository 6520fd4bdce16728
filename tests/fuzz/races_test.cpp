// The programs in firmware/races and firmware/idioms. A new one is picked up by itself.
#include <catch2/catch.hpp>
#include <regex>

#include "core-avr/input.h"
#include "tests/fuzz/searches.h"

namespace micafuzz::testing {
namespace {

std::vector<std::string> programsIn(const std::string& folder) {
  std::vector<std::string> names = sourcesIn("firmware/" + folder);
  for (std::string& name : names) name = (std::filesystem::path(folder) / name).replace_extension().string();
  return names;
}

// "" is the ATmega128. Only the mica2 has the radio.
std::vector<std::string> chipsFor(const std::string& race) {
  if (race.starts_with("races/radio_")) return {""};
  return {"", "-atmega328p", "-atmega2560"};
}

TestCase forTwoSeconds(const std::string& name) { return caseOf({firmware(name)}, "time 2s"); }

}  // namespace

TEST_CASE("each race is clean when undisturbed, and is found as the kind that its source names") {
  REQUIRE(programsIn("races").size() >= 16);
  const std::string name = GENERATE(from_range(programsIn("races")));
  const std::string chip = GENERATE_COPY(from_range(chipsFor(name)));
  INFO(name + chip);
  const std::string source = readFile(inSource("firmware/" + name + ".c"));
  std::smatch kind;
  REQUIRE(std::regex_search(source, kind, std::regex("Found as: (.*)")));

  const TestCase given = forTwoSeconds(name + chip);
  WatchedTrial trial(given, {}, Engine::Fast, {});
  CHECK_FALSE(principalFailure(trial.judge(given, {0, 0}, true), ""));

  CampaignOptions options = optionsFor(given, 2000);
  options.failures = 1;
  const Result result = search(options);
  REQUIRE_THAT(kindsOf(result), Catch::Matches(kind[1]));
  const Finding& finding = result.findings.front();
  CHECK(trial.recall(finding.test, finding.watch, finding.failure.kind, finding.failure.cycle).value().summary ==
        finding.failure.summary);
}

TEST_CASE("no twin gets a failure") {
  const std::string name = GENERATE(from_range(programsIn("races")));
  const std::string chip = GENERATE_COPY(from_range(chipsFor(name)));
  INFO(name + chip);
  CHECK(kindsOf(search(optionsFor(forTwoSeconds(name + chip + "-fixed"), chip.empty() ? 1000 : 500))).empty());
}

TEST_CASE("no correct idiom gets a failure, however it was compiled") {
  const std::string name = GENERATE(from_range(programsIn("idioms")));
  const std::string build = GENERATE("", "-O0", "-O2");
  INFO(name + build);
  CHECK(kindsOf(search(optionsFor(forTwoSeconds(name + build), 800))).empty());
}

}  // namespace micafuzz::testing
