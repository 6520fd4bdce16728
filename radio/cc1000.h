// The CC1000's three-wire configuration interface and what its registers select. Chipcon CC1000 datasheet.
#pragma once

#include <array>
#include <optional>

#include "radio/decibels.h"

namespace micafuzz {

// Times are in cycles of half the 14.7456 MHz crystal, which is the mica2's CPU clock.
class Cc1000 {
 public:
  enum class Mode : u8 { Off, Receive, Transmit };

  static constexpr i64 kCrystalHz = 14'745'600;

  Cc1000();

  // Returns whether that completed a write to a register.
  bool setPins(bool PALE, bool PCLK, bool PDATA, Cycle now);
  // What the chip drives onto PDATA, during a read.
  std::optional<bool> PDATA() const { return phase_ == Phase::Read ? std::optional(bit(shifter_, 7)) : std::nullopt; }
  bool CHP_OUT() const;
  // When the latest calibration is complete: the one thing that changes by itself.
  Cycle calibratedAt() const { return calibratedAt_; }

  Mode mode() const;
  bool isRadiating() const;
  u32 bitCycles() const;
  bool usesManchester() const;
  // The local oscillator's frequency or, while transmitting, the middle between the two tones.
  i64 hz() const;
  // While it radiates.
  Decibels outputPower() const;
  u16 rssiMillivolts(Decibels received) const;
  // What it draws from the supply. The 0.2 µA of power-down count as 0.
  u32 microamps() const;

 private:
  enum class Phase : u8 { Idle, Address, Write, Read };

  void resetRegisters();
  u32 REFDIV() const;
  bool synthesiserIsOn() const;
  u8 read(u8 address, Cycle now) const;
  void write(u8 address, u8 value, Cycle now);

  Cycle calibratedAt_ = kNever;
  std::array<u8, 128> registers_{};
  Phase phase_ = Phase::Idle;
  u8 shifter_ = 0;
  u8 bitsShifted_ = 0;
  u8 address_ = 0;
  bool PALE_ = true;
  bool PCLK_ = true;
  [[maybe_unused]] std::array<u8, 2> reserved_{};
};
static_assert(kIsPlainState<Cc1000>);

}  // namespace micafuzz
