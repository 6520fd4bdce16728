#include "core-avr/image/debug_types.h"

#include <fmt/format.h>

#include <algorithm>
#include <deque>

#include "core-avr/image/dwarf/placement.h"

namespace micafuzz {
namespace {

using dwarf::Entry;

constexpr i64 kPointerBytes = 2;
constexpr int kDeepestNesting = 32;

DataType::Kind kindOfEncoding(i64 encoding) {
  switch (encoding) {
    case DW_ATE_boolean: return DataType::Kind::Boolean;
    case DW_ATE_float: return DataType::Kind::Float;
    case DW_ATE_signed:
    case DW_ATE_signed_char: return DataType::Kind::Signed;
    default: return DataType::Kind::Unsigned;
  }
}

bool isPointer(const Entry& type) {
  return type.tag == DW_TAG_pointer_type || type.tag == DW_TAG_reference_type ||
         type.tag == DW_TAG_rvalue_reference_type;
}

// 0 if it is open, as in `int a[]`.
i64 lengthOf(const Entry& dimension) {
  const i64 length =
      dimension.number(DW_AT_count).value_or(dimension.number(DW_AT_upper_bound).value_or(-1) % 0x10000 + 1);
  return length > 0 && length <= 0xFFFF ? length : 0;
}

// 0 if it is unknown, or more than the data space holds.
u32 sizeOf(const Entry* type, int depthLeft = kDeepestNesting) {
  if (type == nullptr || depthLeft == 0) return 0;
  i64 size = kPointerBytes;
  if (const std::optional<i64> given = type->number(DW_AT_byte_size)) {
    size = *given;
  } else if (!isPointer(*type) && type->tag != DW_TAG_ptr_to_member_type) {
    size = type->tag == DW_TAG_subroutine_type ? 0 : sizeOf(type->reference(DW_AT_type), depthLeft - 1);
    type->forEachChild([&](const Entry& child) {
      type->unit->info->spend();
      if (child.tag == DW_TAG_subrange_type) size = std::min<i64>(size * lengthOf(child), 0x10000);
    });
  }
  return size > 0 && size <= 0xFFFF ? static_cast<u32>(size) : 0;
}

// The function that holds it, else its file.
std::string scopeOf(const Entry& variable) {
  const Entry* scope = variable.parent;
  for (int depth = 0; scope != nullptr && depth < kDeepestNesting; ++depth, scope = scope->parent) {
    if (scope->tag == DW_TAG_subprogram) return std::string(scope->name());
  }
  return std::filesystem::path(variable.origin().unit->root->name()).filename();
}

class TypeReader {
 public:
  TypeReader(const Image& image, DebugTypes& result) : image_(image), result_(result) {}

  void read(const Entry& entry) {
    if (entry.tag == DW_TAG_variable) readVariable(entry);
    if (entry.tag == DW_TAG_subprogram) readFunction(entry);
    if (entry.tag == DW_TAG_enumerator)
      result_.enumerators.emplace(entry.name(), entry.number(DW_AT_const_value).value_or(0));
  }

  // Types refer to each other in circles, so they are numbered first and described afterwards.
  void describeTypes(dwarf::DebugInfo& info) {
    for (; !waiting_.empty(); waiting_.pop_front()) {
      info.attempt([&] {
        DataType type = describe(*waiting_.front().second);
        result_.types[waiting_.front().first] = std::move(type);
      });
    }
  }

 private:
  TypeId add(DataType type) {
    result_.types.push_back(std::move(type));
    return static_cast<TypeId>(result_.types.size() - 1);
  }

  TypeId typeOf(const Entry& typed) {
    const Entry* type = typed.reference(DW_AT_type);
    if (type == nullptr) return 0;
    const auto [known, isNew] = ids_.try_emplace(type->position);
    if (isNew) waiting_.emplace_back(known->second = add({}), type);
    return known->second;
  }

  void readVariable(const Entry& variable) {
    if (const std::optional<u16> address = dwarf::placeVariable(image_, variable)) {
      result_.variables.push_back({std::string(variable.name()), scopeOf(variable), *address, typeOf(variable)});
    } else if (const std::optional<i64> value = variable.number(DW_AT_const_value)) {
      result_.constants.push_back({std::string(variable.name()), "", low16(*value), typeOf(variable)});
    }
  }

  void readFunction(const Entry& entry) {
    const std::optional<u64> address = dwarf::placeFunction(image_, entry);
    if (!address) return;
    DebugTypes::Function function{{}, typeOf(entry)};
    // A function that is also inlined lists its parameters in order only where it is described in the abstract.
    const Entry* abstract =
        entry.own(DW_AT_abstract_origin) != nullptr ? entry.reference(DW_AT_abstract_origin) : &entry;
    abstract->forEachChild([&](const Entry& child) {
      entry.unit->info->spend();
      if (child.tag == DW_TAG_formal_parameter) function.parameters.emplace_back(child.name(), typeOf(child));
      function.isVariadic |= child.tag == DW_TAG_unspecified_parameters;
    });
    result_.functions[static_cast<u32>(*address)] = std::move(function);
  }

  DataType describe(const Entry& entry) {
    using Kind = DataType::Kind;
    DataType type{isPointer(entry) ? Kind::Pointer : Kind::Void, sizeOf(&entry), std::string(entry.name()),
                  typeOf(entry)};
    switch (entry.tag) {
      case DW_TAG_base_type: type.kind = kindOfEncoding(entry.number(DW_AT_encoding).value_or(0)); break;
      case DW_TAG_enumeration_type:
        type.kind = Kind::Unsigned;
        entry.forEachChild([&](const Entry& each) {
          if (each.number(DW_AT_const_value).value_or(0) < 0) type.kind = Kind::Signed;
        });
        break;
      case DW_TAG_array_type: describeArray(entry, type); break;
      case DW_TAG_structure_type:
      case DW_TAG_class_type:
      case DW_TAG_union_type: describeRecord(entry, type); break;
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
  void describeArray(const Entry& entry, DataType& type) {
    type.kind = DataType::Kind::Array;
    std::vector<u32> sizes{type.size};
    entry.forEachChild([&](const Entry& dimension) {
      sizes.push_back(static_cast<u32>(sizes.back() / std::max<i64>(lengthOf(dimension), 1)));
    });
    for (std::size_t row = sizes.size() - 1; row-- > 1;) {
      type.target = add({DataType::Kind::Array, sizes[row], "", type.target});
    }
  }

  void describeRecord(const Entry& entry, DataType& type) {
    type.kind = DataType::Kind::Record;
    type.isUnion = entry.tag == DW_TAG_union_type;
    entry.forEachChild([&](const Entry& member) {
      const bool isPart = member.tag == DW_TAG_member || member.tag == DW_TAG_inheritance;
      const std::optional<u64> offset = isPart ? member.memberOffset() : std::nullopt;
      if (!offset || member.own(DW_AT_declaration) != nullptr) return;
      const auto field = [&](unsigned name) { return static_cast<u32>(member.number(name).value_or(0)); };
      u32 firstBit = 8 * static_cast<u32>(*offset);
      // Before DWARF 5 a bit field is counted from the most significant bit of its storage unit.
      firstBit += member.own(DW_AT_bit_offset) != nullptr
                      ? 8 * field(DW_AT_byte_size) - field(DW_AT_bit_offset) - field(DW_AT_bit_size)
                      : field(DW_AT_data_bit_offset);
      type.members.push_back({std::string(member.name()), typeOf(member), firstBit, field(DW_AT_bit_size)});
    });
  }

  const Image& image_;
  DebugTypes& result_;
  std::map<u64, TypeId> ids_;
  std::deque<std::pair<TypeId, const Entry*>> waiting_;
};

}  // namespace

// Damaged DWARF may have a circle of types, here and below.
const DataType& DebugTypes::behindAliases(TypeId id) const {
  for (int left = kDeepestNesting; left > 0 && types[id].kind == DataType::Kind::Alias; --left) id = types[id].target;
  return types[id];
}

std::vector<DebugTypes::Part> DebugTypes::partsAround(TypeId id, u32 offset) const {
  std::vector<Part> parts{{&behindAliases(id), offset, ""}};
  while (parts.size() < kDeepestNesting) {
    const DataType& outer = *parts.back().type;
    const auto member = std::ranges::find_if(outer.members, [&](const DataType::Member& each) {
      return each.bits == 0 && offset - each.firstBit / 8 < types[each.type].size;
    });
    if (const u32 stride = types[outer.target].size; outer.kind == DataType::Kind::Array && stride > 0) {
      parts.push_back({&behindAliases(outer.target), offset % stride, fmt::format("[{}]", offset / stride)});
    } else if (!outer.isUnion && member != outer.members.end()) {
      parts.push_back({&behindAliases(member->type), offset - member->firstBit / 8,
                       member->name.empty() ? "" : fmt::format(".{:.64}", member->name)});
    } else {
      break;
    }
    offset = parts.back().offset;
  }
  return parts;
}

DebugTypes readDebugTypes(const Image& image) {
  DebugTypes result;
  TypeReader reader(image, result);
  dwarf::DebugInfo info(image);
  info.forEachEntry([&](const Entry& entry) { reader.read(entry); });
  reader.describeTypes(info);
  result.problem = info.problem();
  return result;
}

}  // namespace micafuzz
