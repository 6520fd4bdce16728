// A timer's registers, clock source and prescaler, around its Counter.
#pragma once

#include "core-avr/bus.h"
#include "devices/chip.h"
#include "devices/counter.h"

namespace micafuzz {

class Timer {
 public:
  void reset(Chip& chip, u8 number);

  u8 read(Chip& chip, u16 address);
  void write(Chip& chip, u16 address, u8 value);

  // From the CPU's time on. The second adds its flags in that register to what others have foreseen.
  Outlook foresee(const Chip& chip, u16 address) const;
  void foreseeFlags(const Chip& chip, u16 address, Outlook& outlook) const;

  // Brings the counter and its flags up to now.
  void sync(Chip& chip);
  // Asks for a deadline at the next event whose interrupt is enabled. The timer must be in sync.
  void plan(Chip& chip);
  // A register that is not its own may have changed the mode or the clock of a timer with a PLL.
  void followSharedControl(Chip& chip, u16 address, u8 value);
  void onCrystalEdge(Chip& chip);
  void resetPrescaler(Chip& chip, bool andHold);
  // On the crystal it takes as long as a write does.
  void requestPrescalerReset(Chip& chip);
  bool awaitsPrescalerReset() const { return edgesUntilLatched_[Latched::PrescalerReset] != 0; }

  // Edges that have passed the synchroniser.
  void onClockPin(Chip& chip, bool level);
  void onCapturePin(Chip& chip, bool level);
  bool countsPin() const { return source_ >= Source::FallingEdge; }
  bool countsEdge(bool level) const { return source_ == (level ? Source::RisingEdge : Source::FallingEdge); }
  bool cancelsNoise(const Chip& chip) const;

  bool isAsynchronous(const Chip& chip) const { return chip.isSet(layout(chip).AS); }
  bool isStoppedByPRR(const Chip& chip) const { return chip.isSet(layout(chip).stop) && !isAsynchronous(chip); }
  void stopClock(Chip& chip);
  // The I/O clock stops, and the crystal goes on.
  void freezeReading(Chip& chip);
  void startClock(Chip& chip);
  // The timer was in sync when CLKPR changed the I/O clock.
  void followClockDivision(Chip& chip);

  Upcoming upcoming(const Chip& chip) const;
  // The counter stands still just short of the event that is due now.
  void hold(Chip& chip, Cycle cycles);
  // Jumps ahead to the vector's next event, if there is one.
  bool completeEarly(Chip& chip, Vector vector);

 private:
  using Latched = TimerLayout::Latched;
  using Source = TimerLayout::ClockSource::Kind;

  const TimerLayout& layout(const Chip& chip) const { return chip.layout.timers[number_]; }
  bool isCounting() const;
  u64 sourceEdgesAt(const Chip& chip, Cycle time) const;
  Cycle timeOfSourceEdge(const Chip& chip, u64 edge) const;
  u64 clocksAt(u64 edge) const { return (edge - prescalerOrigin_) >> prescalerShift_; }
  Cycle timeOfTick(const Chip& chip, u64 ticksSinceSync) const;
  bool isForeseeable(const Chip& chip) const;
  u64 ticksSinceSync(const Chip& chip) const;
  void showOutputs(Chip& chip);
  void drivePin(Chip& chip, unsigned output, std::optional<Pin> pin, std::optional<bool> level);
  u16 visibleCount(const Chip& chip) const;
  void raise(Chip& chip, Counter::EventSet events);
  void write8Bit(Chip& chip, u16 address, u8 value);
  void latchLater(Chip& chip, Latched which);
  void latch(Chip& chip, Latched which);
  void apply8Bit(Chip& chip, Latched which, u8 value);
  void write16Bit(Chip& chip, u16 address, u8 value);
  void applyControl(Chip& chip, u16 address, u8 value);
  void restartEdgeCount(const Chip& chip);
  void switchSource(Chip& chip, u8 value);

  // timer_pll.cpp
  u8 readPllTimer(Chip& chip, u16 address);
  void writePllTimer(Chip& chip, u16 address, u8 value);
  void followPllControl(Chip& chip, u16 address, u8 value);
  void showPllOutputs(Chip& chip);

  u64 sourceEdges_ = 0;      // of the clock that feeds the prescaler, at the last sync
  u64 prescalerOrigin_ = 0;  // sourceEdges_ when the prescaler was last reset
  Cycle lag_ = 0;            // how long the source has stood still, asleep or held
  Cycle stoppedAt_ = kNever;
  Cycle staleUntil_ = 0;
  u32 pllHz_ = 0;  // if it counts that clock
  Counter counter_;
  u8 number_ = 0;
  Source source_ = Source::None;
  bool prescalerHeld_ = false;
  bool captureLevel_ = false;
  u8 prescalerShift_ = 0;
  u8 TEMP_ = 0;
  u8 plannedEvents_ = 0;
  u8 staleTCNT_ = 0;
  u8 drivenOutputs_ = 0;
  std::array<u8, 2> control_{};  // TCCRA and TCCRB, as far as they have been latched
  std::array<u8, Latched::kLatchedCount> unlatched_{};
  std::array<u8, Latched::kLatchedCount> edgesUntilLatched_{};
  [[maybe_unused]] std::array<u8, 5> reserved_{};
};
static_assert(kIsPlainState<Timer>);

}  // namespace micafuzz
