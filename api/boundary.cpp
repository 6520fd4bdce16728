#include "api/boundary.h"

#include <fmt/format.h>

#include <cmath>

#include "sched/files/scenario_file.h"
#include "sched/files/units.h"
#include "spec/load.h"

namespace micafuzz::v1 {

std::string version() { return MICAFUZZ_VERSION; }

Seconds parseTime(std::string_view text) {
  constexpr Clock kMicroseconds{1'000'000};
  return throwingError([&] {
    parseSeconds(text);  // it refuses one without a unit
    return Seconds(kMicroseconds.secondsOf(micafuzz::parseTime(text, kMicroseconds)));
  });
}

std::vector<std::string> chips() {
  const std::vector<std::string_view> names = chipNames();
  return {names.begin(), names.end()};
}

std::vector<std::string> boards() { return {kBoardNames.begin(), kBoardNames.end()}; }

Cycle cyclesOf(Seconds time, Clock clock) {
  const double cycles = std::round(time.count() * static_cast<double>(clock.hz));
  if (std::isnan(cycles) || cycles < 0 || cycles > kLongestTime) {
    throw InputError(fmt::format("{} s is not a time from 0 to {:.0f} s", time.count(), clock.secondsOf(kLongestTime)));
  }
  return static_cast<Cycle>(cycles);
}

TestCase testCaseOf(const Setup& setup) {
  BoardChoice asked;
  if (!setup.board.empty()) asked.board = parseBoard(setup.board);
  if (!setup.mcu.empty()) asked.chip = &chipNamed(setup.mcu);
  TestCase test =
      newTestCase(asked, setup.firmware, {"scenario", setup.scenario, std::filesystem::path(), kLua, setup.parts});
  if (test.motes.empty()) throw InputError("the setup names no firmware");
  if (setup.time) test.duration = cyclesOf(*setup.time, test.clock);
  if (test.duration == kNever) test.duration = cyclesOf(setup.defaultTime, test.clock);
  if (!setup.specification.empty()) {
    test.specification = readSpecificationFile(setup.specification, test);
  } else if (!test.steps.empty()) {
    throw InputError("the scenario has steps, so the setup needs its specification");
  }
  test.sort();
  return test;
}

Failure published(const micafuzz::Failure& failure) {
  return {failure.kind, failure.summary, failure.cycle, failure.symptom.node};
}

}  // namespace micafuzz::v1
