// What an intruder does to each byte that it touches, in one run or in several that are alike.
#pragma once

#include "trace/windows/encounter.h"

namespace micafuzz {

class Footprint {
 public:
  // It Scratches a byte if it loads only what it has stored, and Spoils a register's way through TEMP.
  enum Deed : u8 { Loads = 1, Stores = 2, Changes = 4, Scratches = 8, Spoils = 16 };
  struct Byte {
    u16 address;
    u8 deeds;
  };

  // A peripheral's registers share its state, so each also counts for its unit. Ports share nothing.
  static u16 resourceOf(const ChipDescription& chip, u16 address);

  Footprint() = default;
  Footprint(const ChipDescription& chip, std::span<const Encounter::Touch> touches);
  void add(const Footprint& other);

  std::span<const Byte> bytes() const { return bytes_; }
  u8 at(u16 address) const;
  // The bytes near an address that have one of these deeds, each as its bitOf.
  u64 around(u16 address, u8 deeds) const;

  static u64 bitOf(u16 address) { return u64{1} << address % 64; }

 private:
  void add(u16 address, u8 deeds);

  std::vector<Byte> bytes_;  // by address
};

}  // namespace micafuzz
