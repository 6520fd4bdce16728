#pragma once

#include <optional>

#include "core-avr/chips/pin.h"
#include "devices/energy.h"

namespace micafuzz {

// What a board has beside its parts. As it stands it is the bare board, which has nothing.
class Board {
 public:
  virtual ~Board() = default;

  virtual void portChanged(Port /*port*/) {}

  virtual u16 supplyMillivolts() const { return 5000; }
  virtual std::optional<u32> microvoltsAt(unsigned /*channel*/) const { return std::nullopt; }
  // Whether the outside world decides what the ADC channel reads.
  virtual bool isSensor(unsigned /*channel*/) const { return true; }
  virtual std::optional<Energy> energy(Cycle /*now*/) const { return std::nullopt; }

  // The SPI master on the board. Its bit time is 0 while it does not clock.
  virtual bool hasSpiMaster() const { return false; }
  virtual u32 spiBitCycles() const { return 0; }
  virtual bool spiListens() const { return false; }
  virtual void spiByteStarts(u8 /*fromSlave*/) {}
  struct SpiByte {
    u8 toSlave;
    bool listens;
    u32 nextBitCycles;
  };
  // Only while it clocks, which it goes on doing.
  virtual SpiByte spiByteEnds(u8 fromSlave) { return {fromSlave, false, 0}; }
  // Whether its clock can change phase without damaging data.
  virtual bool spiIsIdle() const { return false; }
};

}  // namespace micafuzz
