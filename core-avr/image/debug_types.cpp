#include "core-avr/image/debug_types.h"

#include <deque>

#include "core-avr/atmega128.h"
#include "core-avr/image/dwarf_units.h"

namespace micafuzz {
namespace {

std::string nameOfEntry(Dwarf_Die& die) {
  const char* name = dwarf_diename(&die);
  return name != nullptr ? name : "";
}

std::optional<i64> numberOf(Dwarf_Die& die, unsigned name) {
  Dwarf_Attribute attribute;
  Dwarf_Word value = 0;
  // It gives a signed form with its sign.
  if (dwarf_formudata(dwarf_attr_integrate(&die, name, &attribute), &value) != 0) return std::nullopt;
  return static_cast<i64>(value);
}

DataType::Kind kindOfEncoding(i64 encoding) {
  switch (encoding) {
    case DW_ATE_boolean: return DataType::Kind::Boolean;
    case DW_ATE_float: return DataType::Kind::Float;
    case DW_ATE_signed:
    case DW_ATE_signed_char: return DataType::Kind::Signed;
    default: return DataType::Kind::Unsigned;
  }
}

class TypeReader {
 public:
  explicit TypeReader(DebugTypes& result) : result_(result) {}

  void readScope(Dwarf_Die& scope, const std::string& scopeName, int depthLeft = 32) {
    if (depthLeft == 0) return;
    forEachChild(scope, [&](Dwarf_Die& die) {
      switch (dwarf_tag(&die)) {
        case DW_TAG_variable: return readVariable(die, scopeName);
        case DW_TAG_enumerator:
          result_.enumerators.emplace(nameOfEntry(die), numberOf(die, DW_AT_const_value).value_or(0));
          return;
        case DW_TAG_subprogram: readFunction(die); return readScope(die, nameOfEntry(die), depthLeft - 1);
        default: return readScope(die, scopeName, depthLeft - 1);
      }
    });
  }

  // Types refer to each other in circles, so they are numbered first and described afterwards.
  void describeTypes() {
    for (; !waiting_.empty(); waiting_.pop_front()) {
      DataType type = describe(waiting_.front().second);
      result_.types[waiting_.front().first] = std::move(type);
    }
  }

 private:
  TypeId add(DataType type) {
    result_.types.push_back(std::move(type));
    return static_cast<TypeId>(result_.types.size() - 1);
  }

  TypeId typeOf(Dwarf_Die& typed) {
    Dwarf_Attribute attribute;
    Dwarf_Die type;
    if (dwarf_formref_die(dwarf_attr_integrate(&typed, DW_AT_type, &attribute), &type) == nullptr) return 0;
    const auto [known, isNew] = ids_.try_emplace(dwarf_dieoffset(&type));
    if (isNew) waiting_.emplace_back(known->second = add({}), type);
    return known->second;
  }

  void readVariable(Dwarf_Die& die, const std::string& scope) {
    const std::optional<Dwarf_Word> address = constantOf(die, DW_AT_location, DW_OP_addr);
    if (!address || *address < kRamOrigin || *address >= kEepromOrigin) return;
    result_.variables.push_back({nameOfEntry(die), scope, low16(*address), typeOf(die)});
  }

  void readFunction(Dwarf_Die& die) {
    Dwarf_Addr address = 0;
    if (dwarf_lowpc(&die, &address) != 0 || address >= kFlashBytes) return;
    DebugTypes::Function function{{}, typeOf(die)};
    // A function that is also inlined lists its parameters in order only where it is described in the abstract.
    Dwarf_Attribute attribute;
    Dwarf_Die origin = die;
    dwarf_formref_die(dwarf_attr(&die, DW_AT_abstract_origin, &attribute), &origin);
    forEachChild(origin, [&](Dwarf_Die& child) {
      if (dwarf_tag(&child) == DW_TAG_formal_parameter)
        function.parameters.emplace_back(nameOfEntry(child), typeOf(child));
      function.isVariadic |= dwarf_tag(&child) == DW_TAG_unspecified_parameters;
    });
    result_.functions[static_cast<u32>(address)] = std::move(function);
  }

  DataType describe(Dwarf_Die& die) {
    using Kind = DataType::Kind;
    Dwarf_Word size = 0;
    if (dwarf_aggregate_size(&die, &size) != 0 || size > 0xFFFF) size = 0;
    DataType type{Kind::Void, static_cast<u32>(size), nameOfEntry(die), typeOf(die)};
    switch (dwarf_tag(&die)) {
      case DW_TAG_base_type: type.kind = kindOfEncoding(numberOf(die, DW_AT_encoding).value_or(0)); break;
      case DW_TAG_enumeration_type:
        type.kind = Kind::Unsigned;
        forEachChild(die, [&](Dwarf_Die& each) {
          if (numberOf(each, DW_AT_const_value) < 0) type.kind = Kind::Signed;
        });
        break;
      case DW_TAG_pointer_type:
      case DW_TAG_reference_type:
        type.kind = Kind::Pointer;
        type.size = static_cast<u32>(numberOf(die, DW_AT_byte_size).value_or(2));
        break;
      case DW_TAG_array_type: describeArray(die, type); break;
      case DW_TAG_structure_type:
      case DW_TAG_class_type:
      case DW_TAG_union_type: describeRecord(die, type); break;
      case DW_TAG_typedef:
      case DW_TAG_const_type:
      case DW_TAG_volatile_type:
      case DW_TAG_atomic_type:
      case DW_TAG_restrict_type: type.kind = Kind::Alias; break;
      default: break;
    }
    return type;
  }

  // One entry has all dimensions, so the rows get types of their own.
  void describeArray(Dwarf_Die& die, DataType& type) {
    type.kind = DataType::Kind::Array;
    std::vector<u32> sizes{type.size};
    forEachChild(die, [&](Dwarf_Die& dimension) {
      const i64 count =
          numberOf(dimension, DW_AT_count).value_or(numberOf(dimension, DW_AT_upper_bound).value_or(0) % 0x10000 + 1);
      sizes.push_back(static_cast<u32>(sizes.back() / std::max<i64>(count, 1)));
    });
    for (std::size_t row = sizes.size() - 1; row-- > 1;) {
      type.target = add({DataType::Kind::Array, sizes[row], "", type.target});
    }
  }

  void describeRecord(Dwarf_Die& die, DataType& type) {
    type.kind = DataType::Kind::Record;
    forEachChild(die, [&](Dwarf_Die& member) {
      const int tag = dwarf_tag(&member);
      if ((tag != DW_TAG_member && tag != DW_TAG_inheritance) || dwarf_hasattr(&member, DW_AT_declaration) != 0) return;
      const auto field = [&](unsigned name) { return static_cast<u32>(numberOf(member, name).value_or(0)); };
      u32 firstBit =
          8 * static_cast<u32>(constantOf(member, DW_AT_data_member_location, DW_OP_plus_uconst).value_or(0));
      // Before DWARF 5 a bit field is counted from the most significant bit of its storage unit.
      firstBit += dwarf_hasattr(&member, DW_AT_bit_offset) != 0
                      ? 8 * field(DW_AT_byte_size) - field(DW_AT_bit_offset) - field(DW_AT_bit_size)
                      : field(DW_AT_data_bit_offset);
      type.members.push_back({nameOfEntry(member), typeOf(member), firstBit, field(DW_AT_bit_size)});
    });
  }

  DebugTypes& result_;
  std::map<Dwarf_Off, TypeId> ids_;
  std::deque<std::pair<TypeId, Dwarf_Die>> waiting_;
};

}  // namespace

DebugTypes readDebugTypes(const Image& image) {
  DebugTypes result;
  TypeReader reader(result);
  forEachUnit(
      image, [&](Dwarf_Die& unit) { reader.readScope(unit, std::filesystem::path(nameOfEntry(unit)).filename()); },
      [&] { reader.describeTypes(); });
  return result;
}

}  // namespace micafuzz
