#include "devices/ports.h"

#include <algorithm>

#include "devices/parts/harness.h"

namespace micafuzz {
namespace {

using External = PinInterruptLayout::External;

enum class Sense : u8 { LowLevel, AnyEdge, FallingEdge, RisingEdge };

Sense senseOf(const Chip& chip, const External& external) {
  return Sense{low(chip.valueOf(external.ISC) | (external.onlyEdges ? 2U : 0U))};
}

void tellOutside(Chip& chip, Port port) {
  chip.board->portChanged(port);
  chip.parts->portChanged(port);
}

}  // namespace

bool Ports::isLevelTriggered(const Chip& chip, const External& external) {
  return senseOf(chip, external) == Sense::LowLevel;
}

bool Ports::isSensed(const Chip& chip, Pin pin) {
  const PinInterruptLayout& at = chip.layout.pinInterrupts;
  return chip.parts->listensTo(pin) || chip.isSet(at.changes[pin.port][pin.number].PCINT) ||
         std::ranges::any_of(at.externals, [&](const External& each) {
           return each.pin == pin && (chip.isEnabled(each.vector) || !isLevelTriggered(chip, each));
         });
}

VectorSet Ports::vectorsRaisedBy(const Chip& chip, Pin pin, bool level) {
  const PinInterruptLayout& at = chip.layout.pinInterrupts;
  const auto [PCINT, group] = at.changes[pin.port][pin.number];
  VectorSet vectors = chip.isSet(PCINT) ? only(at.changeVectors[group]) : 0;
  for (const External& each : at.externals) {
    const Sense sense = senseOf(chip, each);
    if (each.pin == pin && (sense == Sense::AnyEdge || level == (sense == Sense::RisingEdge)))
      vectors |= only(each.vector);
  }
  return vectors;
}

u8 Ports::disabledInputs(const Chip& chip, Port port) {
  u8 pins = 0;
  for (const auto& [disable, mask] : chip.layout.inputDisables[port])
    setBits(pins, mask, chip.isSet(disable) || (pins & mask) != 0);
  return pins;
}

// "Reading the Pin Value": the synchroniser shows a change one cycle late.
u8 Ports::readPIN(const Chip& chip, Port port) const {
  const u8 levels = hasSettled(chip, port) ? levels_[port] : earlierLevels_[port];
  return levels & ~disabledInputs(chip, port);
}

[[gnu::flatten]] void Ports::write(Chip& chip, const RegisterInfo& info, u16 address, u8 value) {
  const Port port = info.port;
  if (info.role == RegisterInfo::Role::PinLevels) {
    chip[chip.layout.ports[port].PORT] ^= value & info.strobes;  // "Toggling the Pin"
  } else {
    chip[address] = value & info.writable;
  }
  update(chip, port);
  tellOutside(chip, port);
}

void Ports::followInterruptControl(Chip& chip) const {
  for (u8 port = PortA; port < kPortCount; ++port) {
    if (chip.layout.pinInterrupts.externalPins[port] != 0) senseInterrupts(chip, Port{port}, levels_[port]);
  }
}

void Ports::drive(Chip& chip, Pin pin, std::optional<bool> level) {
  if (!chip.description.has(pin)) return;
  setBits(driven_[pin.port], 1U << pin.number, level.has_value());
  setBits(drivenLevels_[pin.port], 1U << pin.number, level.value_or(false));
  update(chip, pin.port);
  chip.parts->portChanged(pin.port);
}

void Ports::updateAll(Chip& chip) {
  for (u8 port = PortA; port < kPortCount; ++port) {
    if (chip.layout.ports[port].pins != 0) update(chip, Port{port});
  }
}

void Ports::reset(Chip& chip) {
  overrides_ = {};
  hasCarrier_ = false;
  for (u8 port = PortA; port < kPortCount; ++port) {
    if (chip.layout.ports[port].pins == 0) continue;
    update(chip, Port{port});
    chip[chip.layout.ports[port].PIN] = levels_[port];
    tellOutside(chip, Port{port});
  }
  followInterruptControl(chip);
}

void Ports::postponeChanges(Cycle since, Cycle cycles) {
  for (Cycle& time : changedAt_) time += time > since ? cycles : 0;
}

void Ports::takeOver(Chip& chip, Pin pin, Takeover takeover) {
  Overrides& overrides = overrides_[pin.port];
  const Overrides before = overrides;
  const unsigned mask = 1U << pin.number;
  setBits(overrides.inputs, mask, takeover.direction == Takeover::Input);
  setBits(overrides.outputs, mask, takeover.direction == Takeover::Output);
  setBits(overrides.taken, mask, takeover.level.has_value());
  setBits(overrides.levels, mask, takeover.level.value_or(false));
  if (overrides == before) return;
  update(chip, pin.port);
  tellOutside(chip, pin.port);
}

void Ports::setCarrier(Chip& chip, Port port, std::optional<bool> level) {
  const auto before = std::pair(hasCarrier_, carrier_);
  hasCarrier_ = level.has_value();
  carrier_ = level.value_or(false);
  if (std::pair(hasCarrier_, carrier_) == before) return;
  update(chip, port);
  tellOutside(chip, port);
}

u8 Ports::outputLevels(const Chip& chip, Port port) const {
  const Overrides& overrides = overrides_[port];
  const u8 levels = blend(chip.cpu.data[chip.layout.ports[port].PORT], overrides.levels, overrides.taken);
  return hasCarrier_ ? modulated(chip, port, levels) : levels;
}

// "Output Compare Modulator": the pin's bit in PORTx chooses between AND and OR.
[[gnu::noinline]] u8 Ports::modulated(const Chip& chip, Port port, u8 levels) const {
  const std::optional<Pin> pin = chip.layout.modulatedPin;
  if (!pin || pin->port != port) return levels;
  const bool OC1C = bit(levels, pin->number);
  const bool both = chip.isSet(chip.layout.ports[port].PORT, pin->number) ? OC1C || carrier_ : OC1C && carrier_;
  setBits(levels, 1U << pin->number, bit(overrides_[port].taken, pin->number) ? both : carrier_);
  return levels;
}

void Ports::update(Chip& chip, Port port) {
  const PortInfo& at = chip.layout.ports[port];
  const Overrides& overrides = overrides_[port];
  const u8 resting =
      low((chip.isSet(chip.layout.system.PUD) ? 0 : chip[at.PORT]) | (overrides.levels & overrides.inputs));
  const u8 before = levels_[port];
  const u8 after =
      blend(blend(resting, drivenLevels_[port], driven_[port]), outputLevels(chip, port), outputs(chip, port));
  if (after == before) return;
  if (chip.now > changedAt_[port]) earlierLevels_[port] = before;
  changedAt_[port] = chip.now;
  chip[at.PIN] = levels_[port] = after;
  if (((before ^ after) & chip.layout.pinInterrupts.externalPins[port]) != 0) senseInterrupts(chip, port, before);
  if (((before ^ after) & chip.state.heardPins[port]) != 0) chip.wiring.pinsChanged(port, before ^ after);
}

// The pins trigger as outputs too, which gives firmware a software interrupt.
[[gnu::noinline]] void Ports::senseInterrupts(Chip& chip, Port port, u8 before) const {
  for (const External& each : chip.layout.pinInterrupts.externals) {
    if (each.pin.port != port) continue;
    const Sense sense = senseOf(chip, each);
    const bool isHigh = level(each.pin);
    const bool seesEdges = each.isAsynchronous || !chip.state.ioClockStopped;
    setBits(chip.state.levelRequests, only(each.vector), sense == Sense::LowLevel && !isHigh);
    if (sense == Sense::LowLevel) {
      chip.set(chip.description.vectors[each.vector].flag, false);
    } else if (seesEdges && isHigh != bit(before, each.pin.number) &&
               (sense == Sense::AnyEdge || isHigh == (sense == Sense::RisingEdge))) {
      chip.raise(each.vector);
    }
  }
}

}  // namespace micafuzz
