#include "devices/timer.h"

#include <algorithm>
#include <bit>

namespace micafuzz {

void Timer::reset(Chip& chip, u8 number) {
  *this = {};
  number_ = number;
  const TimerLayout& at = layout(chip);
  if (at.hasPll()) counter_.ICR = chip[at.pll.OCRC];
  at.hasPll() ? followPllControl(chip, 0, 0) : applyControl(chip, 0, 0);
  resetPrescaler(chip, false);
  stopClock(chip);
}

// The undivided clock does not pass through the prescaler.
bool Timer::isCounting() const { return source_ == Source::Prescaler && (!prescalerHeld_ || prescalerShift_ == 0); }

u64 Timer::sourceEdgesAt(const Chip& chip, Cycle time) const {
  time = std::min(time, stoppedAt_);
  time -= std::min(time, lag_);
  if (pllHz_ != 0) return static_cast<u64>(__uint128_t{time} * pllHz_ / chip.state.clock.hz);
  return isAsynchronous(chip) ? chip.crystalEdgesAt(time) : time >> chip.cpu.clockShift;
}

Cycle Timer::timeOfSourceEdge(const Chip& chip, u64 edge) const {
  if (pllHz_ != 0) return static_cast<Cycle>((__uint128_t{edge} * chip.state.clock.hz + pllHz_ - 1) / pllHz_);
  return isAsynchronous(chip) ? chip.timeOfCrystalEdge(edge) : chip.cycles(edge);
}

void Timer::raise(Chip& chip, Counter::EventSet events) {
  if (bit(events, Counter::OutputChange)) showOutputs(chip);
  for (events &= ~(1U << Counter::OutputChange); events != 0; events &= events - 1)
    chip.raise(layout(chip).vectors[static_cast<unsigned>(std::countr_zero(events))]);
}

void Timer::sync(Chip& chip) {
  const u64 edges = sourceEdgesAt(chip, chip.now);
  if (edges <= sourceEdges_) return;
  const u64 ticks = isCounting() ? clocksAt(edges) - clocksAt(sourceEdges_) : 0;
  sourceEdges_ = edges;
  if (ticks == 0) return;
  // "The output compare function is disabled during writing to OCRn or TCNTn." Then we sync at every edge.
  if ((edgesUntilLatched_[Latched::CompareA] | edgesUntilLatched_[Latched::CompareB] |
       edgesUntilLatched_[Latched::Count]) != 0) {
    counter_.compareBlocked = true;
  }
  raise(chip, counter_.advance(ticks));
}

void Timer::plan(Chip& chip) {
  Counter::EventSet wanted = counter_.usesPins() ? 1U << Counter::OutputChange : 0;
  const VectorSet awaited = chip.state.enabled | chip.state.followed;
  for (unsigned event = 0; event < Counter::kEventCount; ++event) {
    wanted |= unsigned{bit(awaited, layout(chip).vectors[event])} << event;
  }
  const auto next = isCounting() && stoppedAt_ == kNever ? counter_.forecast(wanted) : std::nullopt;
  plannedEvents_ = next ? low(next->events) : 0;
  if (!next) return chip.cancel(timerSlot(number_));
  chip.dueAt(timerSlot(number_), timeOfTick(chip, next->ticks));
}

Cycle Timer::timeOfTick(const Chip& chip, u64 ticksSinceSync) const {
  const u64 clocks = clocksAt(sourceEdges_) + ticksSinceSync;
  return lag_ + timeOfSourceEdge(chip, prescalerOrigin_ + (clocks << prescalerShift_));
}

// While an asynchronous write waits to be latched, a read gives the old count.
u16 Timer::visibleCount(const Chip& chip) const { return chip.now < staleUntil_ ? staleTCNT_ : counter_.TCNT; }

u8 Timer::read(Chip& chip, u16 address) {
  if (layout(chip).hasPll()) return readPllTimer(chip, address);
  // Reading the low byte of TCNT or ICR latches the high byte; both high addresses then read TEMP.
  if (address != layout(chip).TCNT && address != layout(chip).ICR) return TEMP_;
  sync(chip);
  const u16 value = address == layout(chip).TCNT ? visibleCount(chip) : counter_.ICR;
  TEMP_ = high(value);
  if (layout(chip).is16Bit()) chip[address + 1U] = TEMP_;
  return chip[address] = low(value);
}

void Timer::write(Chip& chip, u16 address, u8 value) {
  sync(chip);
  if (address == layout(chip).AS.address) {
    switchSource(chip, value);
  } else if (layout(chip).hasPll()) {
    writePllTimer(chip, address, value);
  } else if (layout(chip).is16Bit()) {
    write16Bit(chip, address, value);
  } else {
    write8Bit(chip, address, value);
  }
  plan(chip);
}

void Timer::followSharedControl(Chip& chip, u16 address, u8 value) {
  if (!layout(chip).hasPll()) return;
  sync(chip);
  followPllControl(chip, address, value);
  plan(chip);
}

// The prescaler keeps its count.
void Timer::restartEdgeCount(const Chip& chip) {
  const u64 prescaler = sourceEdges_ - prescalerOrigin_;
  lag_ = isAsynchronous(chip) ? 0 : std::min(chip.now, stoppedAt_) % chip.cycles(1);
  sourceEdges_ = sourceEdgesAt(chip, chip.now);
  prescalerOrigin_ = sourceEdges_ - prescaler;
}

void Timer::switchSource(Chip& chip, u8 value) {
  const bool wasAsynchronous = isAsynchronous(chip);
  chip.store(layout(chip).AS.address, value);
  if (isAsynchronous(chip) == wasAsynchronous) return;
  restartEdgeCount(chip);
  // On the I/O clock no write waits for the crystal.
  chip.cancel(Slot::CrystalLatch);
  for (u8 which = 0; which < Latched::kLatchedCount; ++which) {
    if (edgesUntilLatched_[which] != 0) latch(chip, Latched{which});
  }
}

void Timer::write8Bit(Chip& chip, u16 address, u8 value) {
  const TimerLayout& at = layout(chip);
  const std::array addresses{at.TCCRA, at.TCCRB, at.compare[0].OCR, at.compare[1].OCR, at.TCNT};
  const Latched which{low(std::ranges::find(addresses, address) - addresses.begin())};
  chip.store(address, value);
  if (!isAsynchronous(chip)) return apply8Bit(chip, which, value);
  unlatched_[which] = value;
  chip.set(at.busy[which], true);
  latchLater(chip, which);
}

// "Asynchronous Operation of the Timer/Counter": a value is latched after two positive edges on TOSC1.
void Timer::latchLater(Chip& chip, Latched which) {
  edgesUntilLatched_[which] = 2;
  chip.dueAt(Slot::CrystalLatch, chip.nextCrystalEdge());
}

void Timer::latch(Chip& chip, Latched which) {
  edgesUntilLatched_[which] = 0;
  if (which == Latched::PrescalerReset) {
    prescalerOrigin_ = sourceEdges_;
  } else {
    apply8Bit(chip, which, unlatched_[which]);
  }
  chip.set(layout(chip).busy[which], false);
}

void Timer::onCrystalEdge(Chip& chip) {
  sync(chip);
  for (u8 which = 0; which < Latched::kLatchedCount; ++which) {
    if (edgesUntilLatched_[which] == 0) continue;
    if (--edgesUntilLatched_[which] == 0) {
      latch(chip, Latched{which});
    } else {
      chip.dueAt(Slot::CrystalLatch, chip.nextCrystalEdge());
    }
  }
  plan(chip);
}

void Timer::applyControl(Chip& chip, u16 address, u8 value) {
  const TimerLayout& at = layout(chip);
  if (address == at.TCCRA) control_[0] = value;
  if (address == at.TCCRB) control_[1] = value;
  const auto latched = [&](const auto& field) {
    unsigned bits = 0;
    for (std::size_t i = 0; i < field.size(); ++i)
      bits |= unsigned{(control_[field[i].address == at.TCCRB] & field[i].mask) != 0} << i;
    return bits;
  };
  const unsigned WGM = latched(at.WGM);
  Waveform waveform = at.is16Bit() ? Waveform::of16BitTimer(WGM) : Waveform::of8BitTimer(WGM);
  waveform.channels = at.channels;
  waveform.togglesA |= WGM == 14 && at.togglesInMode14;
  counter_.setWaveform(waveform);

  const TimerLayout::ClockSource clock = at.clocks[latched(at.CS)];
  source_ = clock.kind;
  if (at.T) {
    const unsigned mask = 1U << at.T->number;
    setBits(chip.state.heardPins[at.T->port], mask, countsPin() || (chip.layout.heardPins[at.T->port] & mask) != 0);
  }
  if (source_ == Source::Prescaler) prescalerShift_ = clock.shift;

  for (unsigned channel = 0; channel < at.channels; ++channel) {
    const TimerLayout::CompareUnit& unit = at.compare[channel];
    counter_.COM[channel] = low(latched(unit.COM));
    if (at.is16Bit()) {
      chip.cpu.setPair(unit.OCR, counter_.readOCR(channel));
    } else if (!isAsynchronous(chip)) {
      chip[unit.OCR] = low(counter_.readOCR(channel));
    }
    if (unit.FOC.isIn(address, value)) counter_.forceCompare(channel);
  }
}

void Timer::apply8Bit(Chip& chip, Latched which, u8 value) {
  if (which <= Latched::ControlB) {
    applyControl(chip, which == Latched::ControlA ? layout(chip).TCCRA : layout(chip).TCCRB, value);
    showOutputs(chip);
  } else if (which <= Latched::CompareB) {
    counter_.writeOCR(which == Latched::CompareB, value);
  } else {
    counter_.TCNT = value;
    counter_.compareBlocked = true;
  }
}

// "Accessing 16-bit Registers": the high byte waits in TEMP until the low byte is written.
void Timer::write16Bit(Chip& chip, u16 address, u8 value) {
  const TimerLayout& at = layout(chip);
  if (!chip.description.registers[address].usesTemp) {
    chip.store(address, value);
    applyControl(chip, address, value);
    return showOutputs(chip);
  }
  const auto channel = static_cast<unsigned>(std::ranges::find(at.compare, address, &TimerLayout::CompareUnit::OCR) -
                                             at.compare.begin());
  u16 whole = word(TEMP_, value);
  if (address == at.TCNT) {
    counter_.TCNT = whole;
    counter_.compareBlocked = true;
  } else if (address == at.ICR) {
    // The datasheet wants ICR to be TOP first. Real chips take it in any mode, and much firmware relies on that.
    counter_.ICR = whole;
  } else if (channel < at.channels) {
    counter_.writeOCR(channel, whole);
    whole = counter_.readOCR(channel);
  } else {
    TEMP_ = value;
    return;
  }
  chip.cpu.setPair(address, whole);
}

void Timer::resetPrescaler(Chip& chip, bool andHold) {
  sync(chip);
  prescalerOrigin_ = sourceEdges_;
  prescalerHeld_ = andHold;
  edgesUntilLatched_[Latched::PrescalerReset] = 0;
  plan(chip);
}

void Timer::requestPrescalerReset(Chip& chip) {
  if (!isAsynchronous(chip) || prescalerHeld_) return resetPrescaler(chip, false);
  if (!awaitsPrescalerReset()) latchLater(chip, Latched::PrescalerReset);
}

void Timer::stopClock(Chip& chip) {
  stoppedAt_ = std::min(stoppedAt_, chip.now);
  plannedEvents_ = 0;
  chip.cancel(timerSlot(number_));
}

// "Asynchronous Operation": TCNTn is read through a register that follows it at each edge, if the I/O clock runs.
void Timer::freezeReading(Chip& chip) {
  sync(chip);
  staleTCNT_ = low(visibleCount(chip));
  staleUntil_ = kNever;
}

void Timer::startClock(Chip& chip) {
  if (staleUntil_ == kNever) staleUntil_ = chip.nextCrystalEdge();
  if (stoppedAt_ == kNever) return;
  lag_ += chip.now - stoppedAt_;
  stoppedAt_ = kNever;
  sync(chip);
  plan(chip);
}

void Timer::followClockDivision(Chip& chip) {
  if (!isAsynchronous(chip)) restartEdgeCount(chip);
  plan(chip);
}

Upcoming Timer::upcoming(const Chip& chip) const {
  Upcoming event{0, Cycle{counter_.period()} << prescalerShift_};
  const u64 hz = isAsynchronous(chip) ? Crystal::kHz : pllHz_;
  event.period = hz != 0 ? event.period * chip.state.clock.hz / hz : chip.cycles(event.period);
  for (unsigned each = 0; each < Counter::kEventCount; ++each) {
    if (bit(plannedEvents_, each)) event.vectors |= only(layout(chip).vectors[each]);
  }
  return event;
}

void Timer::hold(Chip& chip, Cycle cycles) {
  Chip justBefore = chip;
  --justBefore.now;
  sync(justBefore);
  lag_ += cycles;
  plan(chip);
}

bool Timer::completeEarly(Chip& chip, Vector vector) {
  const auto event = std::ranges::find(layout(chip).vectors, vector) - layout(chip).vectors.begin();
  if (event == Counter::kEventCount || !isCounting() || stoppedAt_ != kNever) return false;
  sync(chip);
  const auto next = counter_.forecast(1U << event);
  if (next) raise(chip, counter_.advance(next->ticks));
  plan(chip);
  return next.has_value();
}

}  // namespace micafuzz
