// What the readers of DWARF share.
#pragma once

#include <dwarf.h>
#include <elfutils/libdw.h>

#include <optional>

#include "core-avr/image/elf_file.h"

namespace micafuzz {

// Calls `visit` for each compilation unit, then `finish` while the entries are still valid.
void forEachUnit(const Image& image, auto visit, auto finish) {
  if (!isElf(image.file)) return;
  const ElfFile elf(image.file);
  const std::unique_ptr<Dwarf, decltype(&dwarf_end)> dwarf(dwarf_begin_elf(elf.handle(), DWARF_C_READ, nullptr),
                                                           &dwarf_end);
  Dwarf_CU* unit = nullptr;
  Dwarf_Die die;
  while (dwarf && dwarf_get_units(dwarf.get(), unit, &unit, nullptr, nullptr, &die, nullptr) == 0) visit(die);
  finish();
}

void forEachUnit(const Image& image, auto visit) {
  forEachUnit(image, visit, [] {});
}

void forEachChild(Dwarf_Die& parent, auto visit) {
  Dwarf_Die die;
  for (int status = dwarf_child(&parent, &die); status == 0; status = dwarf_siblingof(&die, &die)) visit(die);
}

// Both a variable's address and a member's offset are a constant, or an expression of one operation.
inline std::optional<Dwarf_Word> constantOf(Dwarf_Die& die, unsigned name, unsigned operation) {
  Dwarf_Attribute attribute;
  Dwarf_Op* expression = nullptr;
  std::size_t length = 0;
  const bool found = dwarf_getlocation(dwarf_attr(&die, name, &attribute), &expression, &length) == 0;
  return found && length == 1 && expression->atom == operation ? std::optional(expression->number) : std::nullopt;
}

}  // namespace micafuzz
