#include "fuzz/search/risk.h"

#include "core-avr/random.h"

namespace micafuzz {

Risk riskOf(const Observations::Window& window, const Observations::Way& way, const ChipDescription& chip) {
  using Kind = Observations::Window::Kind;
  const Gap& gap = window.gap;
  // No thread intrudes on itself.
  if ((window.masked & only(way.vector)) != 0 || way.threadsSps.contains(window.sp)) return Risk::None;
  if (window.kind == Kind::DeepStack) return Risk::Remote;
  if (window.kind == Kind::HalfOfSp) return Risk::Conflict;
  const Unit unit = gap.address < chip.sramStart ? chip.registers[gap.address].unit : Unit{};
  const VectorInfo& vector = chip.vectors[way.vector];
  const bool isItsTimer = vector.cause == VectorInfo::Cause::Timer &&
                          (unit.kind == Unit::TimerInterrupts || unit == Unit{Unit::Timer, vector.number});
  if (window.kind == Kind::MaskedLook) return isItsTimer ? Risk::Conflict : Risk::None;
  if (gap.fitOfSequel(way.footprint) == Gap::Fit::Exact || gap.fitOfParts(way.footprint) == Gap::Fit::Exact)
    return Risk::Shaped;
  const u8 deeds = way.footprint.at(Footprint::resourceOf(chip, gap.address));
  if ((deeds & Footprint::Stores) != 0 || (deeds != 0 && gap.stores) || (isItsTimer && !gap.stores))
    return Risk::Conflict;
  // Any interrupt spoils a timed sequence, or gives a device that has just been started the time to finish.
  for (const Unit::Kind timed : {Unit::Eeprom, Unit::Watchdog, Unit::System, Unit::SelfProgramming, Unit::Adc,
                                 Unit::Spi, Unit::Twi, Unit::Usi}) {
    if (gap.stores && unit.kind == timed) return Risk::Conflict;
  }
  return Risk::Remote;
}

u64 deedsIn(const Observations::Window& window, const Observations::Way& way) {
  const Gap& gap = window.gap;
  return mix(way.vector, way.footprint.at(gap.address) & ~Footprint::AmongOthers, gap.fitOfSequel(way.footprint),
             gap.fitOfParts(way.footprint));
}

}  // namespace micafuzz
