// The counting of the timers, in timer clocks. "Modes of Operation".
#pragma once

#include <array>
#include <optional>

#include "core-avr/types.h"

namespace micafuzz {

struct Waveform {
  enum class Kind : u8 { Plain, FastPwm, PhaseCorrect, PhaseAndFrequencyCorrect };  // Plain is Normal or CTC
  enum class Top : u8 { Fixed, OCRA, ICR };

  Kind kind = Kind::Plain;
  Top top = Top::Fixed;
  u16 fixedTop = 0;
  u16 max = 0;
  u8 channels = 0;
  bool togglesA = false;  // with PWM
  u16 plainChannels = 0;  // a bit for each that makes no PWM while the others do

  static Waveform of8BitTimer(unsigned WGM);
  static Waveform of16BitTimer(unsigned WGM);

  constexpr bool isPlain(unsigned channel) const { return kind == Kind::Plain || bit(plainChannels, channel); }
  constexpr bool isDualSlope() const { return kind >= Kind::PhaseCorrect; }
};

// A flag rises with the timer clock that takes the counter away from the value in question.
struct Counter {
  enum Event : u8 { CompareA, CompareB, CompareC, Overflow, Capture, kEventCount, OutputChange = kEventCount };
  using EventSet = unsigned;

  struct Forecast {
    u64 ticks;
    EventSet events;
  };

  Waveform waveform;
  u16 TCNT = 0;
  u16 ICR = 0;
  std::array<u16, 3> OCR{};
  std::array<u16, 3> bufferedOCR{};
  bool countingDown = false;
  bool compareBlocked = false;  // for the one clock after a write to TCNT
  std::array<u8, 3> COM{};
  u8 OC = 0;  // the output compare registers, a bit for each channel

  // Takes the same host time for any number of ticks.
  EventSet advance(u64 ticks);
  // The first tick that raises one of `wanted`.
  std::optional<Forecast> forecast(EventSet wanted) const;

  void setWaveform(Waveform selected);
  void writeOCR(unsigned channel, u16 value);
  u16 readOCR(unsigned channel) const;
  u32 period() const;
  // For so many ticks, each adds one to TCNT.
  u32 ticksGoingUp() const;

  bool usesPins() const { return (COM[0] | COM[1] | COM[2]) != 0; }
  bool drivesPin(unsigned channel) const;
  // FOC: a match for the pin alone.
  void forceCompare(unsigned channel);

 private:
  u16 top() const;
  bool goesRoundPlainly() const;
  void forEachEventInRound(auto visit) const;
  u32 quietTicks() const;
  void skip(u32 ticks);
  EventSet tick();
  void generateWaveform(unsigned channel, bool matched, bool atTop);
};
static_assert(kIsPlainState<Counter>);

}  // namespace micafuzz
