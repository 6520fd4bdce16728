#include "trace/windows/footprint.h"

namespace micafuzz {

bool areOfOneThing(const VariableLayout& layout, u16 one, u16 other) {
  const ChipDescription& chip = *layout.image().chip;
  if (std::min(one, other) < chip.sramStart) {
    return std::max(one, other) < chip.sramStart && chip.registers[one].lowByte != 0 &&
           chip.registers[one].lowByte == chip.registers[other].lowByte;
  }
  const VariableLayout::Byte& known = layout.at(one);
  constexpr int kFurthestInPool = 8;
  constexpr int kFurthestMember = 24;
  return known.variable == layout.at(other).variable &&
         std::abs(one - other) <= (known.mayBePool() ? kFurthestInPool : kFurthestMember);
}

// The addresses of the working registers are free for the units.
u16 Footprint::resourceOf(const ChipDescription& chip, u16 address) {
  if (address >= chip.sramStart) return address;
  const Unit unit = chip.registers[address].unit;
  return unit.kind == Unit::Ports ? address : chip.indexOf(unit);
}

Footprint::Footprint(const VariableLayout& layout, std::span<const Encounter::Touch> touches) {
  const ChipDescription& chip = *layout.image().chip;
  bytes_.reserve(2 * touches.size());
  for (const Encounter::Touch& touch : touches) {
    u8 deeds = low((touch.firstLoad ? Loads : 0) | (touch.lastStore ? Stores : 0) | (touch.changes() ? Changes : 0) |
                   (touch.loadsOwn && !touch.firstLoad ? Scratches : 0));
    add(touch.address, deeds);
    if (&touch != touches.data() && areOfOneThing(layout, (&touch - 1)->address, touch.address)) {
      add(touch.address, AmongOthers);
      add((&touch - 1)->address, AmongOthers);
    }
    if (touch.address >= chip.sramStart) continue;
    const RegisterInfo& info = chip.registers[touch.address];
    // Even a load of a timer's low byte writes TEMP, through which all its wide registers pass.
    if (info.usesTemp && (touch.lastStore || info.reading != Reading::Stored)) {
      deeds |= Stores;
      for (u16 other = kIoStart; other < chip.sramStart; ++other) {
        if (chip.registers[other].usesTemp && chip.registers[other].unit == info.unit) add(other, Spoils | AmongOthers);
      }
    }
    add(resourceOf(chip, touch.address), deeds);
  }
}

void Footprint::add(u16 address, u8 deeds) {
  auto byte = std::ranges::lower_bound(bytes_, address, {}, &Byte::address);
  if (byte == bytes_.end() || byte->address != address) byte = bytes_.insert(byte, {address, 0});
  byte->deeds |= deeds;
}

void Footprint::add(const Footprint& other) {
  for (const auto& [address, deeds] : other.bytes_) add(address, deeds);
}

u8 Footprint::at(u16 address) const {
  const auto byte = std::ranges::lower_bound(bytes_, address, {}, &Byte::address);
  return byte != bytes_.end() && byte->address == address ? byte->deeds : 0;
}

u64 Footprint::around(u16 address, u8 deeds) const {
  constexpr int kReach = 31;
  u64 bits = 0;
  for (auto byte = std::ranges::lower_bound(bytes_, address - kReach, {}, &Byte::address);
       byte != bytes_.end() && byte->address <= address + kReach; ++byte) {
    if ((byte->deeds & deeds) != 0 && (byte->deeds & AmongOthers) != 0) bits |= bitOf(byte->address);
  }
  return bits;
}

}  // namespace micafuzz
