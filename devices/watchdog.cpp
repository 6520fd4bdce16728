#include "devices/watchdog.h"

#include <algorithm>

namespace micafuzz {
namespace {

enum WdtcrBit : u8 { WDE = 3, WDCE = 4 };
constexpr unsigned kWDP = 7;

constexpr u64 kShortestMicroseconds = 14'800;  // 16K oscillator clocks take 14.8 ms at 3 V
constexpr Cycle kChangeWindow = 4;

}  // namespace

// "WDT Configuration as a Function of the Fuse Settings of M103C and WDTON"
void Watchdog::reset(Chip& chip, Fuses fuses) {
  safetyLevel_ = fuses.WDTON() ? 2 : fuses.M103C() ? 0 : 1;
  changeAllowedUntil_ = 0;
  chip.set(WDTCR, WDE, safetyLevel_ == 2);
  restart(chip);
}

u8 Watchdog::read(Chip& chip) const { return low(chip[WDTCR] | (chip.now < changeAllowedUntil_) << WDCE); }

// Anyone may turn it on. Turning it off needs the timed sequence, and so does a new time-out above safety level 0.
void Watchdog::write(Chip& chip, u8 value) {
  if (!chip.isSet(WDTCR, WDE)) startedAt_ = chip.now;
  if (bit(value, WDCE) && bit(value, WDE)) {
    changeAllowedUntil_ = chip.now + kChangeWindow;
  } else if (changeAllowedUntil_ != 0 && chip.now <= changeAllowedUntil_ && !bit(value, WDCE)) {
    chip[WDTCR] = value & (1 << WDE | kWDP);
  }
  if (safetyLevel_ == 0) chip[WDTCR] = blend(chip[WDTCR], value, kWDP);
  if (bit(value, WDE) || safetyLevel_ == 2) chip.set(WDTCR, WDE, true);
  plan(chip);
}

void Watchdog::restart(Chip& chip) {
  startedAt_ = chip.now;
  plan(chip);
}

void Watchdog::postpone(Chip& chip, Cycle cycles) {
  if (!chip.isSet(WDTCR, WDE)) return;
  startedAt_ += cycles;
  plan(chip);
}

void Watchdog::plan(Chip& chip) const {
  if (!chip.isSet(WDTCR, WDE)) return chip.cancel(Slot::Watchdog);
  chip.dueAt(Slot::Watchdog,
             std::max(chip.now, startedAt_ + (chip.microseconds(kShortestMicroseconds) << (chip[WDTCR] & kWDP))));
}

}  // namespace micafuzz
