// "System Control and Reset".
#include "devices/mcu.h"
#include "devices/parts/harness.h"

namespace micafuzz {
namespace {

constexpr unsigned kResetFlags = 0x1F;  // in MCUSR
constexpr u32 kHalfHysteresisMicrovolts = 50'000;

}  // namespace

void Mcu::powerOn(Cycle bootTime) {
  chip_.now = 0;
  resetPeripherals();
  chip_.now = state_.chip.poweredOnAt = bootTime;
  state_.watchdog.reset(chip_, program_.fuses());
  chip_.now = 0;
  chip_.cpu.haltUntil(bootTime);
  chip_.warnIf(program_.fuses().M103C, Feature::CompatibilityMode);
  state_.selfProgramming.setLockBits(chip_, program_.fuses().bytes.lock);
  chip_.parts->powerOn();
  followComparator();
  settle();
}

void Mcu::requestReset(ResetCause cause) {
  if (chip_.now < state_.chip.poweredOnAt || chip_.cpu.activity == Activity::Stopped) return;
  state_.resetCause = cause;
  chip_.cpu.resetPending = true;
  chip_.cpu.haltUntil(chip_.now);
}

bool Mcu::awaitsReset() const {
  return settings_.watchdogRestarts && chip_.isDue(Slot::Watchdog) && Watchdog::resets(chip_);
}

void Mcu::reset() {
  beginAccess(chip_.cpu.now);
  chip_.emit(Signal::Type::Reset, 0, static_cast<u8>(state_.resetCause));
  resetPeripherals();
  state_.powerModes.enter(kPoweredOff, chip_.now);
  state_.brownedOut ? chip_.cpu.haltUntil(kNever) : leaveReset();
  followComparator();
  settle();
  tellWatchers();
}

void Mcu::leaveReset() {
  const FuseSettings::StartUp startUp = program_.fuses().startUp;
  Chip atStart = chip_;
  atStart.now += startUp.cycles + chip_.microseconds(startUp.resetMicroseconds);
  state_.watchdog.reset(atStart, program_.fuses());
  chip_.cpu.haltUntil(atStart.now);
}

// The working registers, the memories and all that is outside the chip stay as they are.
void Mcu::resetPeripherals() {
  const ChipDescription& description = chip_.description;
  const SystemLayout& system = layout_.system;
  const u8 causes = low((chip_[system.WDRF.address] & kResetFlags) | 1U << static_cast<unsigned>(state_.resetCause));
  for (u16 address = kIoStart; address < description.sramStart; ++address)
    chip_[address] = description.registers[address].atReset;
  chip_[system.WDRF.address] = causes;

  CpuState& cpu = chip_.cpu;
  cpu.pc = cpu.lastPc = program_.startAddress();
  cpu.sp = system.stackPointerResetsTo0 ? 0 : description.RAMEND;
  cpu.setSreg(0);
  cpu.justEnabled = cpu.onOwnStack = cpu.exiting = cpu.resetPending = false;
  cpu.IVSEL = cpu.RWWSB = cpu.isProgrammingFlash = false;
  cpu.clockShift = program_.fuses().CKDIV8 ? 3 : 0;
  if (system.CLKPCE) chip_[system.CLKPCE.address] = cpu.clockShift;

  for (u8 index = 0; Slot{index} < Slot::Parts; ++index) chip_.cancel(Slot{index});
  state_.chip.enabled = state_.chip.forced = state_.chip.followed = 0;
  state_.chip.adcTrigger = RESET_vect;
  state_.chip.IVCE = false;
  state_.chip.heardPins = layout_.heardPins;
  state_.chip.ioClockStopped = true;
  state_.suspended = {};
  state_.IVSELWritableUntil = state_.JTDWritableUntil = state_.CLKPSWritableUntil = state_.eeprom.writeAllowedUntil = 0;
  for (const u8 number : layout_.timerNumbers) state_.timers[number].reset(chip_, number);
  for (const u8 number : layout_.usartNumbers) state_.usarts[number].reset(chip_, number);
  state_.synchroniser = {};
  state_.spi = {};
  state_.usi = {};
  state_.adc = {};
  if (layout_.usb.USBCON != 0) {
    state_.usb.reset(chip_);
    state_.usbHost.followDevice(chip_, state_.usb);
  }
  if (layout_.twi.TWCR != 0) state_.twi.reset(chip_);
  state_.selfProgramming.reset();
  state_.ports.reset(chip_);
}

// "Brown-out Detection"
void Mcu::followSupply() {
  const u32 level = 1000U * program_.fuses().brownOutMillivolts;
  const u32 threshold = state_.brownedOut ? level + kHalfHysteresisMicrovolts : level - kHalfHysteresisMicrovolts;
  const bool tooLow = level != 0 && state_.analog.microvolts(chip_, VCC) < threshold;
  if (tooLow == state_.brownedOut || chip_.now < state_.chip.poweredOnAt) return;
  state_.brownedOut = tooLow;
  tooLow ? requestReset(ResetCause::BrownOut) : leaveReset();
}

}  // namespace micafuzz
