// A mica2 that listens to an empty channel wakes for each byte of noise, finds nothing in it, and sleeps again.
#pragma once

#include <memory>

#include "devices/boards/rounds/mote_round.h"

namespace micafuzz {

class NoiseRound final : public MoteRound {
 public:
  // The CPU sleeps, and the end of its radio's byte is the next event.
  static bool mayBegin(const PlatformState& state);
  // Of any device but the SPI.
  static Cycle nextOtherEvent(const PlatformState& state);

  // Runs the mote through its next byte, but not beyond `limit`. Null unless that was a round. The air must be silent.
  static std::unique_ptr<MoteRound> record(Platform& mote, Cycle limit);

  // A schedule hears only of the last byte, which lies furthest ahead.
  void repeatBefore(Cycle time, Platform& mote) const override;

 private:
  void repeat(u64 count, PlatformState& state) const;

  // From the end of the byte.
  Cycle wakesAfter_ = 0;
  Cycle sleepsAfter_ = 0;
  RoundTally tally_;
};

}  // namespace micafuzz
