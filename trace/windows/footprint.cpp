#include "trace/windows/footprint.h"

namespace micafuzz {

// The addresses of the working registers are free for the units.
u16 Footprint::resourceOf(const ChipDescription& chip, u16 address) {
  if (address >= chip.sramStart) return address;
  const Unit unit = chip.registers[address].unit;
  return unit.kind == Unit::Ports ? address : chip.indexOf(unit);
}

Footprint::Footprint(const ChipDescription& chip, std::span<const Encounter::Touch> touches) {
  for (const Encounter::Touch& touch : touches) {
    u8 deeds = low((touch.firstLoad ? Loads : 0) | (touch.lastStore ? Stores : 0) | (touch.changes() ? Changes : 0) |
                   (touch.loadsOwn && !touch.firstLoad ? Scratches : 0));
    add(touch.address, deeds);
    if (touch.address >= chip.sramStart) continue;
    const RegisterInfo& info = chip.registers[touch.address];
    // Even a load of a timer's low byte writes TEMP, through which all its wide registers pass.
    if (info.usesTemp && (touch.lastStore || info.reading != Reading::Stored)) {
      deeds |= Stores;
      for (u16 other = kIoStart; other < chip.sramStart; ++other) {
        if (chip.registers[other].usesTemp && chip.registers[other].unit == info.unit) add(other, Spoils);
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
    if ((byte->deeds & deeds) != 0) bits |= bitOf(byte->address);
  }
  return bits;
}

}  // namespace micafuzz
