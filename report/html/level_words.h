// What a level means to a reader who has not met the word.
#pragma once

#include "sched/test_case.h"

namespace micafuzz {

struct LevelWords {
  std::string_view verdict, reason;
};

constexpr LevelWords wordsFor(Level level) {
  constexpr std::array<LevelWords, kLevelNames.size()> kWords{
      {{"Can happen in the field",
        "It takes nothing but what the outside world can do: an input at an unlucky moment, or none at all."},
       {"Can happen once timing drifts",
        "Two interrupt sources must drift against each other, as they do over time or after any change to the code. "
        "None ran faster than the hardware can."},
       {"Seen only with a faster device",
        "A running timer or device had to finish early, which the hardware as it is set up does not do."},
       {"Seen only with a spurious interrupt",
        "An enabled interrupt had to be forced without its cause, which sound hardware does not do."}}};
  return kWords[static_cast<std::size_t>(level)];
}

}  // namespace micafuzz
