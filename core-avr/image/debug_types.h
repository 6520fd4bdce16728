// The C types of a firmware's static variables and functions, from DWARF. Damaged data is left out.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "core-avr/image/image.h"

namespace micafuzz {

// An index into DebugTypes::types. 0 is void, and whatever is not understood.
using TypeId = u32;

struct DataType {
  // An enumeration is Signed or Unsigned. A Record is a struct, class or union; an Alias a typedef or qualifier.
  enum class Kind : u8 { Void, Unsigned, Signed, Boolean, Float, Pointer, Array, Record, Alias };
  struct Member {
    std::string name;  // empty if its members count as the record's own
    TypeId type;
    u32 firstBit;
    u32 bits;  // 0 unless it is a bit field
  };

  Kind kind = Kind::Void;
  u32 size = 0;
  std::string name{};
  TypeId target = 0;  // of a Pointer, Array or Alias
  std::vector<Member> members{};
  bool isUnion = false;
};

struct DebugTypes {
  struct Variable {
    std::string name;
    std::string scope;  // the function that holds it, else its file
    u16 address;
    TypeId type;
  };
  struct Function {
    std::vector<std::pair<std::string, TypeId>> parameters;
    TypeId result = 0;
    bool isVariadic = false;
  };

  struct Part {
    const DataType* type;
    u32 offset;         // of the byte within it
    std::string label;  // ".time", "[2]"
  };

  const DataType& behindAliases(TypeId id) const;
  // The type, its member or element that holds the byte, and so on inwards. It ends at a union or a bit field.
  std::vector<Part> partsAround(TypeId id, u32 offset) const;

  std::vector<DataType> types{1};
  std::vector<Variable> variables;
  std::vector<Variable> constants;    // those that have no place; `address` is the value
  std::map<u32, Function> functions;  // by byte address
  std::map<std::string, i64> enumerators;
  std::string problem;  // why some DWARF could not be read
};

DebugTypes readDebugTypes(const Image& image);

}  // namespace micafuzz
