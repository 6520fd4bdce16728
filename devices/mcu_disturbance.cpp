// How a schedule moves the peripherals' own events, with their flags, data and counters.
#include <algorithm>

#include "devices/mcu.h"

namespace micafuzz {
namespace {

constexpr bool isTimer(Slot slot) { return slot <= Slot::Timer3; }
constexpr bool isExternal(Vector vector) { return vector >= INT0_vect && vector <= INT7_vect; }
constexpr bool isReceive(Vector vector) { return vector == USART0_RX_vect || vector == USART1_RX_vect; }

}  // namespace

Upcoming Mcu::upcoming(Slot slot) {
  if (isTimer(slot)) return timerIn(slot).upcoming(chip_);
  switch (slot) {
    case Slot::Usart0Transmit: return state_.usarts[0].upcomingTransmit(chip_);
    case Slot::Usart1Transmit: return state_.usarts[1].upcomingTransmit(chip_);
    case Slot::Usart0Receive: return state_.usarts[0].upcomingReceive(chip_);
    case Slot::Usart1Receive: return state_.usarts[1].upcomingReceive(chip_);
    case Slot::Twi: return state_.twi.upcoming(chip_);
    case Slot::Spi: return state_.spi.upcoming(chip_);
    case Slot::Adc: return state_.adc.upcoming(chip_);
    case Slot::Eeprom: return Eeprom::upcoming(chip_);
    case Slot::SelfProgramming: return state_.selfProgramming.upcoming(chip_);
    default: return {};
  }
}

bool Mcu::holdBack(Slot slot) {
  if (state_.heldUntil[slot] == chip_.now) return false;
  Upcoming event = upcoming(slot);
  event.vectors &= state_.chip.enabled;
  if (event.vectors == 0) return false;
  const Cycle until = chip_.environment.holdUntil(event, chip_.now);
  if (until == chip_.now) return false;
  chip_.dueAt(slot, state_.heldUntil[slot] = until);
  if (isTimer(slot)) timerIn(slot).hold(chip_, until - chip_.now);
  // Holding stands for another phase, not for a stall, so it must not starve the watchdog.
  state_.watchdog.postpone(chip_, until - chip_.now);
  return true;
}

bool Mcu::arriveFromOutside(Vector vector) {
  if (isReceive(vector)) return state_.usarts[vector == USART1_RX_vect].receiveFromIdleLine(chip_);
  if (!isExternal(vector)) return false;
  const Pin pin = Ports::pinOf(vector);
  return !Ports::isOutput(chip_, pin) && !chip_.board->drivesPin(pin) && force(vector);
}

bool Mcu::completeEarly(Vector vector) {
  if (vector == ADC_vect) return state_.adc.completeEarly(chip_);
  if (std::ranges::any_of(state_.timers, [&](Timer& timer) { return timer.completeEarly(chip_, vector); })) return true;
  for (u8 index = 0; index < kSlotCount; ++index) {
    const Slot slot{index};
    if (!chip_.isDue(slot) || (upcoming(slot).vectors & only(vector)) == 0) continue;
    serve(slot);
    return true;
  }
  return false;
}

bool Mcu::force(Vector vector) {
  if ((chip_.cpu.requests & only(vector)) != 0) return false;
  if (isReceive(vector)) {
    state_.usarts[vector == USART1_RX_vect].forceReceive(chip_);
  } else if (kVectors[vector].trigger != Trigger::Flag ||
             (isExternal(vector) && Ports::isLevelTriggered(chip_, vector))) {
    state_.chip.forced |= only(vector);
  } else {
    chip_.raise(vector);
  }
  return true;
}

}  // namespace micafuzz
