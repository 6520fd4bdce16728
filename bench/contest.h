// Pieces of work, each done by several contenders, and the best time of each.
#pragma once

#include <functional>
#include <map>

#include "bench/contenders.h"

namespace micafuzz::bench {

// In simulated seconds.
constexpr std::array<std::pair<const char*, unsigned>, 4> kLoneMotes{
    {{"CntToRfm", 600}, {"Surge", 600}, {"RadioSenseToLeds_mica2", 600}, {"Oscilloscope", 6000}}};
constexpr unsigned kNetworkSeconds = 60;

class Contest {
 public:
  // Gives nullopt if something that it needs is not at hand, and throws if the result is wrong.
  using Attempt = std::function<std::optional<Result>()>;

  void enter(const std::string& work, const std::string& contender, const Attempt& attempt, int times = 3);

  // Null if it has not run.
  const Result* best(const std::string& work, const std::string& contender) const;
  bool sawWrongResult() const { return wrongResult_; }

 private:
  std::map<std::pair<std::string, std::string>, Result> best_;
  bool wrongResult_ = false;
};

// The real TinyOS binaries, alone, in networks and under the fuzzer, beside Avrora.
void enterTinyOs(Contest& contest);

// Prints each ratio beside its target, and writes them to a file for ratios.gnuplot.
void reportTargets(const Contest& contest);

}  // namespace micafuzz::bench
