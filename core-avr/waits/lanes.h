// Works out, for many rounds of a loop at once, what it computes from values that change, and whether it still takes
// the same way.
//
// Each value has a slot, and each round a lane in it. A flag is 0 or 0xFF.
#pragma once

#include <array>
#include <span>

#include "core-avr/bus.h"
#include "core-avr/instruction.h"

namespace micafuzz {

class LanePlan {
 public:
  using Slot = u16;

  enum class Operation : u8 { Add, Subtract, And, Or, Xor, ShiftRight };
  // The result comes first, then the flags from C to H.
  static constexpr Slot flagOf(Slot result, unsigned flag) { return low16(result + 1 + flag); }
  static constexpr Slot kZeros = 0;
  static constexpr Slot kOnes = 1;

  // A read of a device, at this time in the first round.
  struct Read {
    u16 address = 0;
    Cycle time = 0;
    Outlook outlook;
    u16 value = 0;          // if it must be the same in each round
    Slot lowByte = kZeros;  // else its slot; that of the high byte follows
  };

  void clear();
  bool isFull() const { return slots_ > kMostSlots - 32; }
  bool hasGuards() const { return !guards_.empty(); }

  Slot constant(u8 value);
  Slot counter() { return take(2); }
  // The same in each lane, and given anew for each count of the rounds.
  Slot parameter() { return parameters_.emplace_back(take(1)); }
  // A parameter's first lane stays, and each of the others gets what that byte of a counter was one round earlier.
  void delay(Slot parameter, Slot counterByte) { delays_.emplace_back(parameter, counterByte); }
  // Z is set only where `mayBeZero` is. A shift takes its top bit from `carry`'s.
  Slot add(Operation operation, Slot d, Slot r, Slot carry = kZeros, Slot mayBeZero = kOnes);
  // The rounds count only for as long as these bits have this value.
  void guard(Slot slot, u8 mask, u8 value);

  // How many rounds in a row pass all guards, up to `most`.
  u64 countRounds(std::span<const Read> reads, std::span<const u8> parameters, Cycle roundCycles, u64 most) const;

 private:
  static constexpr Slot kMostSlots = 512;

  struct Step {
    Operation operation;
    Slot result, d, r, carry, mayBeZero;
    FlagSet usedFlags = 0;
  };
  struct Guard {
    Slot slot;
    u8 mask, value;
  };

  void noteUse(Slot slot);
  Slot take(unsigned count) { return low16((slots_ = low16(slots_ + count)) - count); }

  Slot slots_ = 2;
  std::vector<std::pair<Slot, u8>> constants_;
  std::vector<Slot> parameters_;
  std::vector<std::pair<Slot, Slot>> delays_;
  std::vector<Step> steps_;
  std::vector<Guard> guards_;
};

}  // namespace micafuzz
