// What the oracles that need no specification report; see docs/oracles.md.
#pragma once

#include <array>
#include <string>
#include <string_view>
#include <vector>

#include "core-avr/chips/description.h"
#include "trace/accesses/moment.h"

namespace micafuzz {

// clang-format off
enum class RaceKind : u8 {
  None, TornRead, TornWrite, LostUpdate, TempCorrupted, LostWakeup, TaskQueueOverflow, Hang, ReturnAddress,
  ArrayOverrun, Interleaving, SharedScratch, MixedMembers, HandlerReentry, TornStackPointer, MissedCompare,
  ClobberedRegister, DeadFrame, StackOverflow, BrokenSequence
};
constexpr std::array<std::string_view, 20> kRaceKindNames{
  "", "torn-read", "torn-write", "lost-update", "temp-corrupted", "lost-wakeup", "task-queue-overflow", "hang",
  "return-address", "array-overrun", "interleaving", "shared-scratch", "mixed-members", "handler-reentry",
  "torn-stack-pointer", "missed-compare", "clobbered-register", "dead-frame", "stack-overflow", "broken-sequence"
};
// clang-format on

// Those that the replay of a window finds.
constexpr bool isOfWindow(RaceKind kind) {
  using enum RaceKind;
  return (kind >= TornRead && kind <= LostWakeup) || (kind >= Interleaving && kind <= DeadFrame) ||
         kind == BrokenSequence;
}

// A Hint is never shown: it says that a longer look at the same run might prove something.
enum class Severity : u8 { Failure, Warning, Hint };

struct Race {
  struct Access {
    Moment moment;
    std::string deed;  // "read 0xff"
  };

  RaceKind kind = RaceKind::None;
  Severity severity = Severity::Failure;
  CodeAddress place = 0;  // the instruction to fix
  u16 address = 0;        // of the variable or register; 0 if there is none
  std::string name;       // of that place, if a window has given it one
  std::string summary;
  std::vector<Access> accesses;
  Vector against = RESET_vect;  // the intruder, if it comes of a window
  Cycle window = 0;             // in how many cycles an interrupt does this harm; 0 if that does not apply
  Cycle cycle = 0;              // of the verdict
  u16 node = 0;
};

}  // namespace micafuzz
