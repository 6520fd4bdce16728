// What the registers that firmware polls will give, so that the rounds of its loop can be counted.
#include <algorithm>

#include "devices/mcu.h"

namespace micafuzz {

Outlook Mcu::foresee(u16 address) const {
  const RegisterInfo& info = chip_.description.registers[address];
  const u8 stored = chip_.cpu.data[address];
  // A read brings a timer's registers up to date, which shows to whoever watches them.
  const bool watchesTimers = std::ranges::any_of(watched_, [&](const Watched& each) {
    const Unit::Kind kind = chip_.description.registers[each.address].unit.kind;
    return kind == Unit::Timer || kind == Unit::TimerInterrupts;
  });
  if (!onSettled.empty() || watchesTimers) return {};
  switch (info.unit.kind) {
    case Unit::Ports: return foreseePins(info.port);
    case Unit::Timer: return state_.timers[info.unit.number].foresee(chip_, address);
    case Unit::TimerInterrupts: return foreseeTimerFlags(address);
    case Unit::Spi: return {address == layout_.spi.SPSR ? kNever : 0, stored};
    case Unit::Eeprom: return {chip_.cpu.now >= state_.eeprom.writeAllowedUntil ? kNever : 0, stored};
    default: return {};
  }
}

Outlook Mcu::foreseePins(Port port) const {
  Chip then = chip_;
  then.now = chip_.cpu.now;
  if (!state_.ports.hasSettled(then, port)) return {};
  return {pinLevels(port, then.now).steadyUntil, withShiftedBits(then, port, state_.ports.readPIN(then, port))};
}

Outlook Mcu::foreseeTimerFlags(u16 address) const {
  Outlook outlook{kNever, chip_.cpu.data[address]};
  for (const u8 number : layout_.timerNumbers) state_.timers[number].foreseeFlags(chip_, address, outlook);
  return outlook;
}

}  // namespace micafuzz
