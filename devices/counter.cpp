#include "devices/counter.h"

#include <algorithm>

namespace micafuzz {
namespace {

using Kind = Waveform::Kind;
using Top = Waveform::Top;

// A period has at most nine ticks of note: two for each channel, TOP, MAX and BOTTOM. After four periods' worth the
// counter is back in range, its buffers are loaded, and a whole period has shown every event that can occur.
constexpr int kTicksOfNoteUntilPeriodic = 4 * 9;

enum CompareOutputMode : u8 { Disconnected, Toggle, ClearOnMatch, SetOnMatch };

}  // namespace

// "Waveform Generation Mode Bit Description"
Waveform Waveform::of8BitTimer(unsigned WGM) {
  constexpr std::array kKinds{Kind::Plain, Kind::PhaseCorrect, Kind::Plain, Kind::FastPwm};
  const bool endsAtOCRA = WGM == 2 || WGM == 5 || WGM == 7;  // 4 and 6 are reserved
  return {kKinds[WGM & 3], endsAtOCRA ? Top::OCRA : Top::Fixed, 0xFF, 0xFF, 1, endsAtOCRA};
}

Waveform Waveform::of16BitTimer(unsigned WGM) {
  // clang-format off
  static constexpr std::array<Waveform, 16> kModes{{
      {Kind::Plain, Top::Fixed, 0xFFFF},
      {Kind::PhaseCorrect, Top::Fixed, 0xFF}, {Kind::PhaseCorrect, Top::Fixed, 0x1FF}, {Kind::PhaseCorrect, Top::Fixed, 0x3FF},
      {Kind::Plain, Top::OCRA},
      {Kind::FastPwm, Top::Fixed, 0xFF}, {Kind::FastPwm, Top::Fixed, 0x1FF}, {Kind::FastPwm, Top::Fixed, 0x3FF},
      {Kind::PhaseAndFrequencyCorrect, Top::ICR}, {Kind::PhaseAndFrequencyCorrect, Top::OCRA},
      {Kind::PhaseCorrect, Top::ICR}, {Kind::PhaseCorrect, Top::OCRA},
      {Kind::Plain, Top::ICR},
      {Kind::Plain, Top::Fixed, 0xFFFF},  // reserved
      {Kind::FastPwm, Top::ICR}, {Kind::FastPwm, Top::OCRA},
  }};
  // clang-format on
  return {kModes[WGM].kind, kModes[WGM].top, kModes[WGM].fixedTop, 0xFFFF, 3, kModes[WGM].top == Top::OCRA};
}

void Counter::setWaveform(Waveform selected) {
  waveform = selected;
  if (!waveform.isDualSlope()) countingDown = false;
}

void Counter::writeOCR(unsigned channel, u16 value) {
  bufferedOCR[channel] = waveform.top == Top::Fixed ? value & waveform.fixedTop : value;
  if (waveform.isPlain(channel)) OCR[channel] = bufferedOCR[channel];
}

// "Output Compare OldUnit": the CPU reaches the buffer only in the PWM modes, so leaving them loses what still waits
// there.
u16 Counter::readOCR(unsigned channel) const { return (waveform.isPlain(channel) ? OCR : bufferedOCR)[channel]; }

u16 Counter::top() const {
  return waveform.top == Top::Fixed ? waveform.fixedTop : waveform.top == Top::OCRA ? OCR[0] : ICR;
}

u32 Counter::period() const { return waveform.isDualSlope() ? 2U * std::max<u32>(top(), 1) : top() + 1U; }

u32 Counter::ticksGoingUp() const { return countingDown ? 0 : (TCNT <= top() ? top() : waveform.max) - u32{TCNT}; }

// How far the counter can move before a tick does more than count.
u32 Counter::quietTicks() const {
  if (compareBlocked) return 0;
  // Values that lie behind wrap round to distances beyond the end of the slope.
  const auto distanceTo = [&](u32 value) { return countingDown ? TCNT - value : value - TCNT; };
  u32 ticks = countingDown ? TCNT : std::min(distanceTo(waveform.max), distanceTo(top()));
  for (unsigned channel = 0; channel < waveform.channels; ++channel) ticks = std::min(ticks, distanceTo(OCR[channel]));
  return ticks;
}

void Counter::skip(u32 ticks) { TCNT = low16(countingDown ? TCNT - ticks : TCNT + ticks); }

// "Compare Output Mode": with PWM only channel A can toggle, and only in some modes.
bool Counter::drivesPin(unsigned channel) const {
  if (COM[channel] != Toggle) return COM[channel] != Disconnected;
  return waveform.isPlain(channel) || (channel == 0 && waveform.togglesA);
}

void Counter::forceCompare(unsigned channel) {
  if (waveform.isPlain(channel) && drivesPin(channel)) generateWaveform(channel, true, false);
}

// The counter has already turned round, and loaded its buffers.
void Counter::generateWaveform(unsigned channel, bool matched, bool atTop) {
  const bool afterMatch = COM[channel] == Toggle ? !bit(OC, channel) : COM[channel] == SetOnMatch;
  const auto show = [&](bool level) { setBits(OC, 1U << channel, level); };
  if (COM[channel] == Toggle || waveform.isPlain(channel)) {
    if (matched) show(afterMatch);
  } else if (waveform.kind == Kind::FastPwm) {
    if (matched || atTop) show(afterMatch != atTop);
  } else if (atTop) {  // whatever was missed on the way up, the pulse is symmetric about BOTTOM
    if (OCR[channel] <= top()) show(afterMatch != (OCR[channel] == top()));
  } else if (matched) {
    show(afterMatch != countingDown);
  }
}

Counter::EventSet Counter::tick() {
  EventSet events = 0;
  for (unsigned channel = 0; channel < waveform.channels; ++channel) {
    if (TCNT == OCR[channel] && !compareBlocked) events |= 1U << channel;
  }
  const bool atTop = !countingDown && TCNT == top() && (waveform.top == Top::Fixed || !compareBlocked);
  const bool atBottom = countingDown && TCNT == 0;
  compareBlocked = false;

  if (atTop && waveform.top == Top::ICR) events |= 1U << Capture;
  const bool overflows = waveform.isDualSlope()           ? atBottom
                         : waveform.kind == Kind::FastPwm ? atTop
                                                          : TCNT == waveform.max;
  if (overflows) events |= 1U << Overflow;
  const bool loadsBuffers = waveform.kind == Kind::PhaseAndFrequencyCorrect ? atBottom : atTop;
  if (loadsBuffers && waveform.kind != Kind::Plain) OCR = bufferedOCR;

  if (waveform.isDualSlope() && (atTop || atBottom)) countingDown = atTop;
  const u8 earlierOC = OC;
  for (unsigned channel = 0; channel < waveform.channels; ++channel) {
    if (drivesPin(channel)) generateWaveform(channel, bit(events, channel), atTop);
  }
  if (OC != earlierOC) events |= 1U << OutputChange;

  if (countingDown) {
    if (TCNT > 0) --TCNT;
  } else {
    TCNT = atTop || (atBottom && top() == 0) ? 0 : low16((TCNT + 1) & waveform.max);
  }
  return events;
}

// Most timers do, and then each event is a subtraction away.
bool Counter::goesRoundPlainly() const {
  const bool hasOneRound = waveform.kind == Kind::Plain || (waveform.kind == Kind::FastPwm && OCR == bufferedOCR);
  return hasOneRound && !usesPins() && !compareBlocked && TCNT <= top();
}

// With the ticks until it comes.
[[gnu::always_inline]] inline void Counter::forEachEventInRound(auto visit) const {
  const u32 last = top();
  const auto leaving = [&](u32 value) { return value - TCNT + 1 + (value < TCNT ? last + 1 : 0); };
  for (unsigned channel = 0; channel < waveform.channels; ++channel) {
    if (OCR[channel] <= last) visit(1U << channel, leaving(OCR[channel]));
  }
  const bool overflows = last == waveform.max || waveform.kind == Kind::FastPwm;
  visit((overflows ? 1U << Overflow : 0) | (waveform.top == Top::ICR ? 1U << Capture : 0), leaving(last));
}

Counter::EventSet Counter::advance(u64 ticks) {
  if (ticks <= quietTicks()) {
    skip(static_cast<u32>(ticks));
    return 0;
  }
  EventSet events = 0;
  if (goesRoundPlainly()) {
    forEachEventInRound([&](EventSet event, u32 distance) { events |= distance <= ticks ? event : 0; });
    const u64 round = top() + u64{1};
    const u64 count = TCNT + ticks;
    TCNT = low16(count < round ? count : count < 2 * round ? count - round : count % round);
    return events;
  }
  for (int noted = 1; ticks > 0; ++noted) {
    const auto quiet = static_cast<u32>(std::min<u64>(quietTicks(), ticks));
    skip(quiet);
    if (quiet == ticks) break;
    events |= tick();
    ticks -= quiet + 1;
    if (noted == kTicksOfNoteUntilPeriodic) ticks %= 2 * u64{period()};  // a toggling pin takes two
  }
  return events;
}

std::optional<Counter::Forecast> Counter::forecast(EventSet wanted) const {
  if (goesRoundPlainly()) {
    Forecast first{kNever, 0};
    forEachEventInRound([&](EventSet event, u32 distance) {
      if ((event &= wanted) == 0 || distance > first.ticks) return;
      first = {distance, distance == first.ticks ? first.events | event : event};
    });
    return first.events != 0 ? std::optional(first) : std::nullopt;
  }
  Counter future = *this;
  u64 ticks = 0;
  for (int i = 0; wanted != 0 && i < kTicksOfNoteUntilPeriodic; ++i) {
    const u32 quiet = future.quietTicks();
    future.skip(quiet);
    ticks += quiet + 1;
    if (const EventSet events = future.tick() & wanted) return Forecast{ticks, events};
  }
  return std::nullopt;
}

}  // namespace micafuzz
