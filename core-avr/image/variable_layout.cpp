#include "core-avr/image/variable_layout.h"

#include <fmt/format.h>

#include "core-avr/input.h"

namespace micafuzz {

class VariableLayout::TypeWalker {
 public:
  TypeWalker(VariableLayout& layout, const DebugTypes& debug) : layout_(layout), types_(debug.types) {}

  void describe(const DebugTypes::Variable& variable) {
    variable_ = layout_.at(variable.address).variable;
    if (variable_.start == variable.address) describe(variable.type, variable.address, "", kDeepest);
  }

 private:
  using Kind = DataType::Kind;
  static constexpr int kDeepest = 64;

  void describe(TypeId id, u32 address, const std::string& path, int depthLeft) {
    const DataType& type = types_[id];
    if (depthLeft == 0 || ++parts_ > kMostParts || type.size == 0 || address + type.size > variable_.end()) return;
    if (type.kind == Kind::Alias) return describe(type.target, address, path, depthLeft - 1);
    if (type.kind == Kind::Record && !type.isUnion) return describeMembers(type, address, path, depthLeft);
    const Extent extent{low16(address), low16(type.size)};
    if (type.kind == Kind::Pointer) layout_.pointers_.push_back({extent.start, type.target});
    for (u16 each = extent.start; each < extent.end(); ++each) {
      Byte& byte = layout_.bytes_[each];
      layout_.paths_[each] = path;
      if (type.kind == Kind::Array && byte.array.size == 0) byte.array = extent;
      if (type.kind != Kind::Array && !type.isUnion) byte.scalar = extent;
    }
    const u32 stride = type.kind == Kind::Array ? types_[type.target].size : 0;
    for (u32 index = 0; stride > 0 && index < type.size / stride; ++index) {
      describe(type.target, address + index * stride, fmt::format("{}[{}]", path, index), depthLeft - 1);
    }
  }

  void describeMembers(const DataType& record, u32 address, const std::string& path, int depthLeft) {
    for (const auto& [name, type, firstBit, bits] : record.members) {
      if (++parts_ > kMostParts) return;
      if (bits != 0 || firstBit / 8 >= record.size) continue;
      describe(type, address + firstBit / 8, name.empty() ? path : fmt::format("{}.{:.64}", path, name), depthLeft - 1);
    }
  }

  // Far more than SRAM can hold: damaged types may refer to each other without end.
  static constexpr unsigned kMostParts = 1 << 17;

  VariableLayout& layout_;
  const std::vector<DataType>& types_;
  Extent variable_;
  unsigned parts_ = 0;
};

VariableLayout::VariableLayout(SharedImage image)
    : image_(std::move(image)), types_(readDebugTypes(*image_)), bytes_(image_->chip->RAMEND + 1U) {
  for (const Symbol& symbol : image_->symbols.variables()) {
    if (symbol.address < image_->chip->sramStart || u64{symbol.address} + symbol.size > 0xFFFF) continue;
    bytes_.resize(std::max<std::size_t>(bytes_.size(), symbol.address + symbol.size));  // for external SRAM
    const Extent extent{low16(symbol.address), low16(symbol.size)};
    for (u16 address = extent.start; address < extent.end(); ++address) bytes_[address].variable = extent;
  }
  paths_.resize(bytes_.size());
  TypeWalker walker(*this, types_);
  for (const DebugTypes::Variable& variable : types_.variables) walker.describe(variable);
}

std::string VariableLayout::variableNameOf(u16 address) const {
  const ChipDescription& chip = *image_->chip;
  if (chip.isIo(address) && !chip.registers[address].name.empty()) return std::string(chip.registers[address].name);
  const Symbol* symbol = image_->symbols.variableAround(address);
  return symbol != nullptr ? printable(symbol->sourceName) : fmt::format("0x{:x}", address);
}

std::string VariableLayout::nameOf(u16 address) const {
  const Byte& byte = at(address);
  if (byte.variable.size == 0) return variableNameOf(address);
  if (byte.scalar.size != 0 || !paths_[address].empty()) return variableNameOf(address) + printable(paths_[address]);
  return variableNameOf(address) +
         (address == byte.variable.start ? "" : fmt::format("+{}", address - byte.variable.start));
}

}  // namespace micafuzz
