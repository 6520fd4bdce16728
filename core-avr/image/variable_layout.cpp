#include "core-avr/image/variable_layout.h"

#include <fmt/format.h>

#include "core-avr/image/dwarf_units.h"
#include "core-avr/input.h"

namespace micafuzz {

class VariableLayout::DwarfReader {
 public:
  explicit DwarfReader(VariableLayout& layout) : layout_(layout) {}

  void readScope(Dwarf_Die& scope, int depthLeft = kDeepest) {
    Dwarf_Die die;
    if (depthLeft == 0 || dwarf_child(&scope, &die) != 0) return;
    do {
      dwarf_tag(&die) == DW_TAG_variable ? readVariable(die) : readScope(die, depthLeft - 1);
    } while (dwarf_siblingof(&die, &die) == 0);
  }

 private:
  static constexpr int kDeepest = 32;

  static bool findType(Dwarf_Die& of, Dwarf_Die& type, Dwarf_Word& size) {
    Dwarf_Attribute attribute;
    return dwarf_formref_die(dwarf_attr_integrate(&of, DW_AT_type, &attribute), &type) != nullptr &&
           dwarf_peel_type(&type, &type) == 0 && dwarf_aggregate_size(&type, &size) == 0 && size > 0 && size <= RAMEND;
  }

  void readVariable(Dwarf_Die& die) {
    const std::optional<Dwarf_Word> address = constantOf(die, DW_AT_location, DW_OP_addr);
    if (!address || *address < kRamOrigin || *address >= kEepromOrigin) return;
    variable_ = layout_.at(low16(*address)).variable;
    if (variable_.start == low16(*address)) describe(die, variable_.start, "", kDeepest);
  }

  void describe(Dwarf_Die& typed, Dwarf_Word address, const std::string& path, int depthLeft) {
    Dwarf_Die type;
    Dwarf_Word size = 0;
    if (depthLeft == 0 || ++parts_ > kMostParts || !findType(typed, type, size) || address > RAMEND ||
        address + size > variable_.end()) {
      return;
    }
    const Extent extent{low16(address), low16(size)};
    const int tag = dwarf_tag(&type);
    if (tag == DW_TAG_structure_type || tag == DW_TAG_class_type) return describeMembers(type, extent, path, depthLeft);
    for (u16 each = extent.start; each < extent.end(); ++each) {
      Byte& byte = layout_.bytes_[each];
      layout_.paths_[each] = path;
      if (tag == DW_TAG_array_type && byte.array.size == 0) byte.array = extent;
      if (tag != DW_TAG_array_type && tag != DW_TAG_union_type) byte.scalar = extent;
    }
    Dwarf_Die element;
    if (tag != DW_TAG_array_type || !findType(type, element, size)) return;
    for (Dwarf_Word index = 0; index < extent.size / size; ++index) {
      describe(type, address + index * size, fmt::format("{}[{}]", path, index), depthLeft - 1);
    }
  }

  void describeMembers(Dwarf_Die& type, Extent extent, const std::string& path, int depthLeft) {
    Dwarf_Die member;
    if (dwarf_child(&type, &member) != 0) return;
    do {
      const std::optional<Dwarf_Word> offset = constantOf(member, DW_AT_data_member_location, DW_OP_plus_uconst);
      if (!offset || *offset >= extent.size || dwarf_hasattr(&member, DW_AT_bit_size) != 0) continue;
      const char* name = dwarf_diename(&member);
      describe(member, extent.start + *offset, name != nullptr ? fmt::format("{}.{:.64}", path, name) : path,
               depthLeft - 1);
    } while (dwarf_siblingof(&member, &member) == 0);
  }

  // Far more than SRAM can hold: damaged types may refer to each other without end.
  static constexpr unsigned kMostParts = 1 << 17;

  VariableLayout& layout_;
  Extent variable_;
  unsigned parts_ = 0;
};

VariableLayout::VariableLayout(SharedImage image) : image_(std::move(image)), bytes_(RAMEND + 1), paths_(RAMEND + 1) {
  for (const Symbol& symbol : image_->symbols.variables()) {
    if (symbol.address < kSramStart || u64{symbol.address} + symbol.size > RAMEND + 1U) continue;
    const Extent extent{low16(symbol.address), low16(symbol.size)};
    for (u16 address = extent.start; address < extent.end(); ++address) bytes_[address].variable = extent;
  }
  DwarfReader reader(*this);
  forEachUnit(*image_, [&](Dwarf_Die& unit) { reader.readScope(unit); });
}

std::string VariableLayout::variableNameOf(u16 address) const {
  if (address < kSramStart && !kRegisters[address].name.empty()) return std::string(kRegisters[address].name);
  const Symbol* symbol = image_->symbols.variableAround(address);
  return symbol != nullptr ? printable(symbol->name) : fmt::format("0x{:x}", address);
}

std::string VariableLayout::nameOf(u16 address) const {
  const Byte& byte = at(address);
  if (byte.variable.size == 0) return variableNameOf(address);
  if (byte.scalar.size != 0 || !paths_[address].empty()) return variableNameOf(address) + printable(paths_[address]);
  return variableNameOf(address) +
         (address == byte.variable.start ? "" : fmt::format("+{}", address - byte.variable.start));
}

}  // namespace micafuzz
