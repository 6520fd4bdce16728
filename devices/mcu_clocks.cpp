// Stopping and dividing the peripherals' clocks: by sleep, by PRR and by CLKPR.
#include <algorithm>
#include <utility>

#include "devices/mcu.h"

namespace micafuzz {
namespace {

constexpr Cycle kClockChangeCycles = 4;
constexpr u8 kLargestCLKPS = 8;  // the others are reserved

void forEachSlot(auto visit) {
  for (u8 index = 0; index < kSlotCount; ++index) visit(Slot{index});
}

}  // namespace

bool Mcu::isStoppedByPRR(Unit unit) const {
  return std::ranges::any_of(layout_.stops,
                             [&](const auto& each) { return each.first == unit && chip_.isSet(each.second); });
}

// Another master brings its own.
Mcu::SlotRow::Clock Mcu::clockOf(Slot slot) const {
  return slot == Slot::Twi && !state_.twi.isMaster() ? SlotRow::Clock::Own : rowOf(slot).clock;
}

void Mcu::suspend(Slot slot) {
  if (!chip_.isDue(slot)) return;
  state_.suspended[slot] = state_.chip.due[slot] - chip_.now;
  chip_.cancel(slot);
}

bool Mcu::usesCrystal() const {
  return std::ranges::any_of(layout_.timerNumbers,
                             [&](u8 number) { return state_.timers[number].isAsynchronous(chip_); });
}

void Mcu::stopIoClock(bool adcGoesOn, bool crystalGoesOn) {
  state_.chip.ioClockStopped = true;
  for (u32 left = state_.chip.due.slotsInUse(); left != 0; left &= left - 1) {
    const Slot slot{low(std::countr_zero(left))};
    if (clockOf(slot) == SlotRow::Clock::Io || (clockOf(slot) == SlotRow::Clock::Adc && !adcGoesOn)) suspend(slot);
  }
  for (const u8 number : layout_.usartNumbers) chip_.cancel(receiveSlot(number));  // the line does not wait
  for (const u8 number : layout_.timerNumbers) {
    Timer& timer = state_.timers[number];
    if (crystalGoesOn && timer.isAsynchronous(chip_)) {
      timer.freezeReading(chip_);
    } else if (!crystalGoesOn || adcGoesOn || !layout_.timers[number].keepsIoClock) {
      timer.stopClock(chip_);
    }
  }
}

[[gnu::noinline]] void Mcu::restartIoClock() {
  beginAccess(chip_.cpu.now);
  state_.chip.ioClockStopped = false;
  resumeClocks();
  settle();
}

void Mcu::resumeClocks() {
  forEachSlot([&](Slot slot) {
    if (state_.suspended[slot] == kNever || isStoppedByPRR(rowOf(slot).unit)) return;
    chip_.dueIn(slot, std::exchange(state_.suspended[slot], kNever));
  });
  forEachTimer([&](Timer& timer) {
    if (!timer.isStoppedByPRR(chip_)) timer.startClock(chip_);
  });
}

// "Power Reduction Register": a peripheral is frozen, and goes on from there.
void Mcu::followPRR() {
  forEachSlot([&](Slot slot) {
    if (clockOf(slot) != SlotRow::Clock::Own && isStoppedByPRR(rowOf(slot).unit)) suspend(slot);
  });
  for (const u8 number : layout_.usartNumbers) {
    if (chip_.isSet(layout_.usarts[number].stop)) chip_.cancel(receiveSlot(number));
  }
  forEachTimer([&](Timer& timer) {
    if (timer.isStoppedByPRR(chip_)) timer.stopClock(chip_);
  });
  resumeClocks();
}

// "System Clock Prescaler". Time is counted in cycles of the clock source, so all that the CPU's clock drives gets
// slower.
void Mcu::writeCLKPR(u8 value) {
  const Bit CLKPCE = layout_.system.CLKPCE;
  const bool isOpen = state_.CLKPSWritableUntil != 0 && chip_.now <= state_.CLKPSWritableUntil;
  if (value == CLKPCE.mask && !isOpen) state_.CLKPSWritableUntil = chip_.now + chip_.cycles(kClockChangeCycles);
  if ((value & CLKPCE.mask) != 0 || !isOpen) return;
  state_.CLKPSWritableUntil = 0;
  chip_[CLKPCE.address] = value & 15;
  forEachTimer([&](Timer& timer) { timer.sync(chip_); });
  const u8 before = std::exchange(chip_.cpu.clockShift, std::min(chip_[CLKPCE.address], kLargestCLKPS));
  const auto rescaled = [&](Cycle left) { return std::max<Cycle>(chip_.cycles(left) >> before, 1); };
  forEachSlot([&](Slot slot) {
    if (clockOf(slot) == SlotRow::Clock::Own) return;
    if (chip_.isDue(slot)) chip_.dueIn(slot, rescaled(state_.chip.due[slot] - chip_.now));
    if (state_.suspended[slot] != kNever) state_.suspended[slot] = rescaled(state_.suspended[slot]);
  });
  forEachTimer([&](Timer& timer) { timer.followClockDivision(chip_); });
}

}  // namespace micafuzz
