// For the natives whose first argument is a mote.
#pragma once

#include <fmt/format.h>

#include "core-avr/input.h"
#include "spec/monitor.h"

namespace micafuzz {

constexpr std::size_t kMostWaitingInputs = 4096;

void request(auto& list, const auto& input) {
  if (list.size() == kMostWaitingInputs)
    throw InputError(fmt::format("more than the limit of {} inputs wait to arrive", kMostWaitingInputs));
  list.push_back(input);
}

class MoteNatives {
 public:
  MoteNatives(Natives& natives, std::deque<MoteTap>& taps) : natives_(natives), taps_(taps) {}

  void query(const char* name, auto answer) {
    natives_[name] = [&taps = taps_, answer](const Json& in) -> Json { return answer(taps.at(in.at(0)), in); };
  }
  void command(const char* name, auto act) {
    query(name, [act](MoteTap& tap, const Json& in) {
      act(tap, in);
      return nullptr;
    });
  }

 private:
  Natives& natives_;
  std::deque<MoteTap>& taps_;
};

}  // namespace micafuzz
