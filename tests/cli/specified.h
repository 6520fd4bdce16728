// Calling the executable with a specification.
#pragma once

#include "tests/cli/command.h"

namespace micafuzz::testing {

inline std::string exampleSpecification(const std::string& name) {
  return inSource("firmware/specified/" + name + ".lua");
}

// The file is named spec.lua, and the text's first line is line 1.
inline Outcome withSpecification(Words words, std::string_view text) {
  words.insert(words.end(), {"--spec", scratchFile("spec.lua", text)});
  return command(words);
}

// One run on each engine, which must agree to the cycle.
inline Outcome runSpecified(const std::string& firmware, std::string_view text, const Words& options = {}) {
  Words words{"run", firmware, "--format", "jsonl", "--spec", scratchFile("spec.lua", text)};
  words.insert(words.end(), options.begin(), options.end());
  if (std::ranges::count(options, "--time") == 0) words.insert(words.end(), {"--time", "200ms"});
  Outcome fast = command(words);
  words.insert(words.end(), {"--engine", "reference"});
  CHECK(command(words).output == fast.output);
  return fast;
}

inline Words printedBy(const Outcome& outcome) {
  INFO(outcome.errors);
  REQUIRE(outcome.status != 2);
  Words lines;
  for (const nlohmann::json& event : eventsIn(outcome, "print")) lines.push_back(event["text"]);
  return lines;
}

// The failure's summary, or else the error, or else "passed".
inline std::string verdictOf(const Outcome& outcome) {
  if (outcome.status == 0) return "passed";
  if (outcome.status != 1) return "error: " + outcome.errors;
  return eventsIn(outcome, "failure").at(0)["summary"];
}

struct Expectation {
  std::string specification;
  std::string verdict;  // a part of it
};

inline void checkVerdicts(const std::string& firmware, const std::vector<Expectation>& expectations,
                          const std::string& time = "200ms") {
  for (const auto& [specification, verdict] : expectations) {
    INFO(specification);
    CHECK_THAT(verdictOf(runSpecified(firmware, specification, {"--time", time})), Catch::Contains(verdict));
  }
}

inline void checkOutput(const Outcome& outcome, int status, const Words& parts) {
  INFO(outcome.output << outcome.errors);
  CHECK(outcome.status == status);
  for (const std::string& part : parts) CHECK_THAT(outcome.output + outcome.errors, Catch::Contains(part));
}

}  // namespace micafuzz::testing
