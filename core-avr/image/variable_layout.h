// What DWARF says of the static variables: where their scalars and arrays lie, and what they are called.
#pragma once

#include <string>
#include <vector>

#include "core-avr/image/debug_types.h"

namespace micafuzz {

struct Extent {
  u16 start = 0;
  u16 size = 0;  // 0: there is none

  u16 end() const { return low16(start + size); }
  bool contains(u16 address) const { return address >= start && address - start < size; }
  bool operator==(const Extent&) const = default;
};

class VariableLayout {
 public:
  struct Byte {
    Extent variable;  // also from a symbol alone
    Extent scalar;    // none in a union or a bit field, which may be used in any width
    Extent array;     // the outermost one

    // An allocator may carve objects of any type from an array of bytes, or from a variable whose type is not known.
    bool mayBePool() const { return scalar.size == 0 || (scalar.size == 1 && array == variable); }
  };

  struct Pointer {
    u16 address;
    TypeId target;
  };

  explicit VariableLayout(SharedImage image);

  const Image& image() const { return *image_; }
  const DebugTypes& types() const { return types_; }
  const Byte& at(u16 address) const { return bytes_[address < bytes_.size() ? address : 0]; }
  const std::vector<Pointer>& pointers() const { return pointers_; }
  // "log.entries[2].time", "TOSH_queue+4", "PORTA" or "0x1f2". Safe to print.
  std::string nameOf(u16 address) const;
  // The same without members and offsets.
  std::string variableNameOf(u16 address) const;

 private:
  class TypeWalker;

  SharedImage image_;
  DebugTypes types_;
  std::vector<Byte> bytes_;
  std::vector<Pointer> pointers_;
  std::vector<std::string> paths_;  // of each byte within its variable
};

}  // namespace micafuzz
