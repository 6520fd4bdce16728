// Where the race oracles report.
#pragma once

#include <functional>
#include <utility>

#include "core-avr/cpu_state.h"
#include "oracle/races/race.h"

namespace micafuzz {

class RaceLog {
 public:
  explicit RaceLog(const CpuState& cpu) : cpu_(cpu) {}

  // `explain` fills in the rest, and is called only the first time in a run.
  void report(RaceKind kind, Severity severity, CodeAddress place, const std::function<void(Race&)>& explain);
  std::vector<Race> take() { return std::exchange(races_, {}); }

 private:
  static constexpr std::size_t kMostRaces = 64;

  const CpuState& cpu_;
  std::vector<Race> races_;
};

}  // namespace micafuzz
