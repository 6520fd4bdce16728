// The states in which a parent's run fell asleep, apart from the time. A changed run that comes to one of them has
// rejoined it: the change has left no trace but the phases of the timers, and so the run may end.
#pragma once

#include <variant>

#include "fuzz/search/key_table.h"
#include "sched/mote.h"

namespace micafuzz {

class KnownStates {
 public:
  explicit KnownStates(const ChipDescription& chip);

  // Only where all that decides a run lies in one chip.
  static bool applyTo(const TestCase& test);

  void clear();
  // `test` is the one that the mote runs.
  void add(const Mote& mote, const TestCase& test);
  bool contain(const Mote& mote, const TestCase& test) const;

 private:
  Bytes timelessBits_;  // of each register
  KeyTable<std::monostate> hashes_;
  // A timer that has missed its compare value differs from one that has not only in how long it will take.
  std::array<Cycle, kSlotCount> longestWaits_{};
};

}  // namespace micafuzz
