// Runs a window again, with the intruder before it, inside it or after it, and then lets the firmware go on.
//
// It runs on a TimelessMote. Other interrupts come, and time passes, only when the firmware is at rest. So the order of
// victim and intruder is the one difference between two replays.
#pragma once

#include "trace/windows/effects.h"
#include "trace/windows/number_finder.h"

namespace micafuzz {

// How far a replay goes on after the window. It ends with the first of these.
struct Horizon {
  u64 steps;
  u64 rests;
  u64 instructions;
};

// Two replays that pass through the same have done the same.
struct Fingerprint {
  u64 effects = 0;
  u64 registers = 0;  // and the stack, whose dead bytes may differ
};

struct ReplayPlan {
  enum class Order : u8 { Before, Inside, After };
  using Values = std::map<u16, u8>;

  Order order = Order::Inside;
  Horizon horizon{};
  u64 restsInWindow =
      0;  // for Before, which may go another way: the intruder's source waits for so many, as it does inside
  // What loads get in place of these bytes: the victim's before the strike, the intruder's, and the victim's after it.
  Values early{}, intruder{}, late{};
  Values restored{};             // when the intruder has returned
  std::vector<u16> writeOnly{};  // as for Effects
  bool followsMembers = false;
  bool followsClock = false;
  bool hasForerunners = false;  // they come as part of the intruder
  bool wakesAtOnce = false;     // from the SLEEP that closes the window, and ends when it is there again
  // It ends when it comes to this.
  std::optional<Fingerprint> sought{};
  bool seeksRegisters = false;
};

struct ReplayOutcome {
  bool isComplete = false;  // the intruder has come and gone, and the victim has closed the window
  bool hasFound = false;
  bool touchedPlace = false;  // the intruder did
  bool substituted = false;
  bool mixedMembers = false;  // old and new ones, if the plan follows them
  bool skipsStore = false;    // the load that opened the window has run twice without a store to the place
  ReplayPlan::Values atOpen, beforeIntruder, afterIntruder, atClose;  // the place
  std::vector<u64> ways;           // if it wakes at once: a hash of the steps from each look at the place to the next
  u64 wayToLook = 0;               // and of those before the first
  std::optional<WideNumber> time;  // what the victim has made of a clock's two parts, if the plan follows them
  Effects effects;
  Fingerprint end;
  CodeAddress endPc = 0;
  u64 restsInWindow = 0;
  u64 rests = 0;
  u64 steps = 0;
};

// `mote` must stand where the window opens, and is left where the replay ends.
ReplayOutcome replayWindow(const Window& window, ReplayPlan plan, const VariableLayout& layout, TimelessMote& mote);

}  // namespace micafuzz
