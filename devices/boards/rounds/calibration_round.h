// While the CC1000 calibrates itself, firmware reads a register of it over and over, bit by bit through a port.
// The radio clocks the SPI meanwhile. The rounds neither see nor touch its bytes, so those may be served at any time.
#pragma once

#include <memory>

#include "devices/boards/rounds/mote_round.h"

namespace micafuzz {

class CalibrationRound final : public MoteRound {
 public:
  static constexpr Cycle kLongest = 1024;

  // Until then the radio's answers stay the same, and no event matters. 0 unless the CPU runs and the radio calibrates.
  static Cycle lastsUntil(const Platform& mote);

  // Runs the mote until its registers are the same again, but not beyond `limit`. Null unless that was a round.
  static std::unique_ptr<MoteRound> record(Platform& mote, Cycle limit);

  void repeatBefore(Cycle time, Platform& mote) const override;

 private:
  void repeat(u64 count, PlatformState& state) const;

  Cycle cycles_ = 0;
  RoundTally tally_;
};

}  // namespace micafuzz
