// What the mica2 has beyond a MicaBoard: the CC1000, which clocks the SPI, the battery monitor, and known currents.
#pragma once

#include "devices/boards/mica_board.h"
#include "devices/boards/radio_wiring.h"

namespace micafuzz {

constexpr unsigned kRssiChannel = 0;

class Mica2Board final : public MicaBoard {
 public:
  Mica2Board(BoardState& state, RadioState& radio, McuState& mcu, Chip& chip, Medium& medium, u16 node)
      : MicaBoard(state, chip), radioChip_(radio.chip), mcu_(mcu), radio_(radio, mcu, chip, medium, node) {}

  void portChanged(Port port) override;

  std::optional<u32> microvoltsAt(unsigned channel) const override;
  bool isSensor(unsigned channel) const override;
  std::optional<Energy> energy(Cycle now) const override;

  bool hasSpiMaster() const override { return true; }
  u32 spiBitCycles() const override { return radio_.spiBitCycles(); }
  bool spiListens() const override { return radio_.spiListens(); }
  void spiByteStarts(u8 fromSlave) override { radio_.spiByteStarts(fromSlave); }
  SpiByte spiByteEnds(u8 fromSlave) override { return radio_.spiByteEnds(fromSlave); }
  bool spiIsIdle() const override { return radio_.spiIsIdle(); }

 private:
  const Cc1000& radioChip_;
  McuState& mcu_;
  RadioWiring radio_;
};

}  // namespace micafuzz
