#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core-avr/types.h"

namespace micafuzz {

// avr-gcc lays all memories out in one address space, with flash at 0.
constexpr u32 kRamOrigin = 0x800000;
constexpr u32 kEepromOrigin = 0x810000;
constexpr u32 kFuseOrigin = 0x820000;
constexpr u32 kLockOrigin = 0x830000;
constexpr u32 kSignatureOrigin = 0x840000;

struct Symbol {
  std::string name;
  u32 address;  // in bytes, within its own memory
  u32 size;     // 0 for a plain label
};

class SymbolTable {
 public:
  // `symbol.address` is in the single address space.
  void add(Symbol symbol);

  // nesC joins names with "$" or, from version 1.3, with "__": either spelling finds both.
  const Symbol* variable(std::string_view name) const;
  const Symbol* code(std::string_view name) const;
  const std::vector<Symbol>& variables() const { return variables_; }
  const std::vector<Symbol>& code() const { return code_; }

  // The function around a word address, else the nearest label before it.
  const Symbol* codeAround(u16 pc) const;
  const Symbol* variableAround(u16 address) const;

 private:
  std::vector<Symbol> code_;
  std::vector<Symbol> variables_;
};

}  // namespace micafuzz
