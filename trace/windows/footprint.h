// What an intruder does to each byte that it touches, in one run or in several that are alike.
#pragma once

#include "trace/windows/encounter.h"

namespace micafuzz {

// Where no type says, bytes belong together if they are close.
bool areOfOneThing(const VariableLayout& layout, u16 one, u16 other);

class Footprint {
 public:
  enum Deed : u8 {
    Loads = 1,
    Stores = 2,
    Changes = 4,
    Scratches = 8,    // it loads only what it has stored
    Spoils = 16,      // the register's way through TEMP
    AmongOthers = 32  // of the same thing, in one run
  };
  struct Byte {
    u16 address;
    u8 deeds;
  };

  // A peripheral's registers share its state, so each also counts for its unit. Ports share nothing.
  static u16 resourceOf(const ChipDescription& chip, u16 address);

  Footprint() = default;
  Footprint(const VariableLayout& layout, std::span<const Encounter::Touch> touches);
  void add(const Footprint& other);
  void add(u16 address, u8 deeds);

  std::span<const Byte> bytes() const { return bytes_; }
  u8 at(u16 address) const;
  // The bytes near an address that have one of these deeds and are not touched alone, each as its bitOf.
  u64 around(u16 address, u8 deeds) const;

  static u64 bitOf(u16 address) { return u64{1} << address % 64; }

 private:
  std::vector<Byte> bytes_;  // by address
};

}  // namespace micafuzz
