// How a schedule moves the peripherals' own events, with their flags, data and counters.
#include <algorithm>

#include "devices/mcu.h"
#include "devices/parts/harness.h"

namespace micafuzz {

Upcoming Mcu::upcoming(Slot slot) {
  const SlotRow& row = rowOf(slot);
  return row.upcoming != nullptr ? row.upcoming(*this, row.unit.number) : Upcoming{};
}

bool Mcu::holdBack(Slot slot) {
  if (state_.heldUntil[slot] == chip_.now) return false;
  Upcoming event = upcoming(slot);
  event.vectors &= state_.chip.enabled;
  if (event.vectors == 0) return false;
  const Cycle until = chip_.environment.holdUntil(event, chip_.now);
  if (until == chip_.now) return false;
  slot == Slot::Parts ? chip_.parts->hold(until) : chip_.dueAt(slot, state_.heldUntil[slot] = until);
  const Unit unit = rowOf(slot).unit;
  if (unit.kind == Unit::Timer) state_.timers[unit.number].hold(chip_, until - chip_.now);
  if (unit.kind == Unit::Usart && slot == receiveSlot(unit.number))
    state_.usarts[unit.number].delayLine(until - chip_.now);
  chip_.parts->noteHold(until);
  // Holding stands for another phase, not for a stall, so it must not starve the watchdog.
  state_.watchdog.postpone(chip_, until - chip_.now);
  return true;
}

bool Mcu::isFreeInput(Pin pin) const { return !Ports::isOutput(chip_, pin) && !chip_.parts->drivesPin(pin); }

VectorSet Mcu::vectorsRaisedBy(Pin pin, bool level) const {
  VectorSet vectors = Ports::vectorsRaisedBy(chip_, pin, level);
  for (const u8 number : layout_.timerNumbers) {
    const TimerLayout& timer = layout_.timers[number];
    if (timer.ICP == pin && chip_.isSet(timer.ICES) == level) vectors |= only(timer.vectors[Counter::Capture]);
  }
  return vectors & state_.chip.enabled;
}

// For INTn it is a pulse that is over before the handler can look. A pin change stays, since handlers ask which it was.
bool Mcu::arriveFromOutside(Vector vector) {
  const VectorInfo& info = chip_.description.vectors[vector];
  if (info.cause == VectorInfo::Cause::Receiver)
    return isLineFree(info.number) && state_.usarts[info.number].receiveFromIdleLine(chip_);
  if (const auto* external = layout_.pinInterrupts.find(vector)) return isFreeInput(external->pin) && force(vector);
  if (info.cause != VectorInfo::Cause::PinChange) return false;
  std::vector<Pin> pins;
  for (u8 port = 0; port < kPortCount; ++port) {
    for (u8 number = 0; number < 8; ++number) {
      const auto [PCINT, group] = layout_.pinInterrupts.changes[port][number];
      if (group == info.number && chip_.isSet(PCINT) && isFreeInput({Port{port}, number}))
        pins.push_back({Port{port}, number});
    }
  }
  if (pins.empty() || !force(vector)) return false;
  // Each follows the one before it, so they take turns as an encoder's do.
  const auto ahead =
      std::ranges::adjacent_find(pins, std::not_equal_to{}, [&](Pin pin) { return state_.ports.level(pin); });
  const Pin pin = ahead == pins.end() ? pins.front() : *std::next(ahead);
  // The flag is up already, and must not rise again when the edge has passed the synchroniser.
  const Bit PCINT = layout_.pinInterrupts.changes[pin.port][pin.number].PCINT;
  chip_.set(PCINT, false);
  state_.ports.drive(chip_, pin, !state_.ports.level(pin));
  chip_.set(PCINT, true);
  return true;
}

bool Mcu::completeEarly(Vector vector) {
  if (vector == layout_.adc.vector) return state_.adc.completeEarly(chip_);
  const VectorInfo& info = chip_.description.vectors[vector];
  if (info.cause == VectorInfo::Cause::Timer && state_.timers[info.number].completeEarly(chip_, vector)) return true;
  for (u8 index = 0; index < kSlotCount; ++index) {
    const Slot slot{index};
    const Upcoming event = chip_.isDue(slot) ? upcoming(slot) : Upcoming{};
    // A byte from the air would lose its bits.
    if ((event.vectors & only(vector)) == 0 || (slot == Slot::Spi && event.period == 0)) continue;
    serve(slot);
    return true;
  }
  return false;
}

bool Mcu::force(Vector vector) {
  if ((chip_.cpu.requests & only(vector)) != 0) return false;
  const VectorInfo& info = chip_.description.vectors[vector];
  const PinInterruptLayout::External* external = layout_.pinInterrupts.find(vector);
  if (info.cause == VectorInfo::Cause::Receiver) {
    state_.usarts[info.number].forceReceive(chip_);
  } else if (info.trigger != Trigger::Flag || (external != nullptr && Ports::isLevelTriggered(chip_, *external))) {
    state_.chip.forced |= only(vector);
  } else {
    chip_.raise(vector);
  }
  return true;
}

}  // namespace micafuzz
