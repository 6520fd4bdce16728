// How the mica2 connects its CC1000 to the ATmega128 and to the air.
#pragma once

#include "devices/mcu.h"
#include "radio/cc1000.h"
#include "radio/medium.h"

namespace micafuzz {

struct RadioState {
  Cc1000 chip;
  // What its registers select, by its own crystal and in the CPU's cycles.
  i64 hz = 0;
  u32 wholeBitCycles = 0;
  u32 bitFraction = 0;  // the rest of a bit, in 2^-32 cycles

  u32 fractionOwed = 0;
  int bitStretch = 0;  // cycles that each bit of the current byte lasts longer
  bool sending = false;
  // As its registers last gave them.
  Cc1000::Mode mode = Cc1000::Mode::Off;
  bool CHP_OUT = false;
  std::array<u8, 5> reserved{};

  // Without a signal to follow, the byte clock runs free. These count from the end of the byte in hand.
  static constexpr u64 kMostSilentBytes = u64{1} << 31;
  Cycle cyclesOfSilentBytes(u64 count) const {
    return 8 * (count * wholeBitCycles + ((fractionOwed + count * bitFraction) >> 32));
  }
  Cycle longestSilentByte() const { return Cycle{8} * (wholeBitCycles + (bitFraction != 0 ? 1 : 0)); }
  // The SPI counts whole cycles a bit, so the fraction is made up by a longer byte now and then.
  void endSilentBytes(u64 count) {
    fractionOwed += static_cast<u32>(count * bitFraction);
    bitStretch = fractionOwed < bitFraction ? 1 : 0;
  }
};
static_assert(kIsPlainState<RadioState>);

class RadioWiring {
 public:
  RadioWiring(RadioState& state, McuState& mcu, Chip& chip, Medium& medium, u16 node)
      : state_(state), mcu_(mcu), chip_(chip), medium_(medium), node_(node) {}

  // Port D has changed. Says whether that has written a register of the radio.
  bool followPins();
  u16 rssiMillivolts() const;

  // As in Board.
  u32 spiBitCycles() const;
  bool spiListens() const;
  void spiByteStarts(u8 fromSlave);
  Board::SpiByte spiByteEnds(u8 fromSlave);
  bool spiIsIdle() const;

 private:
  void followRegisters();
  void retune();
  Board::SpiByte receiveByte();
  Receiver receiver() const;

  RadioState& state_;
  McuState& mcu_;
  Chip& chip_;
  Medium& medium_;
  u16 node_;
};

}  // namespace micafuzz
