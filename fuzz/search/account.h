// What a search has done about each window that the firmware leaves open to a handler.
#pragma once

#include <map>

#include "trace/windows/gaps.h"

namespace micafuzz {

struct WindowId {
  u16 node = 0;                  // the first with that image
  u16 address = 0;               // of the variable or register; 0 in the heap, on a stack and in external SRAM
  CodeAddress from = 0, to = 0;  // both 0 for the mere fact that the variable is shared
  Vector against = RESET_vect;

  auto operator<=>(const WindowId&) const = default;
};

// Facts only add up, so the order in which batches bring them does not matter.
struct Account {
  enum Fact : u8 {
    Open = 1,        // a run has left it open to a handler that uses the same thing
    Fits = 2,        // and the values were such that a strike could do harm; of a variable: it was used unguarded
    NeedsShift = 4,  // only a held event could have struck it
    TooFar = 8,      // no event came close enough, of a source that does not run freely
    Aimed = 16,      // an event has come there, but perhaps the handler went another way
    Struck = 32,
    Warned = 64,
    Failed = 128
  };

  void add(const Account& other) {
    for (const auto& [window, facts] : other.facts) this->facts[window] |= facts;
  }

  std::map<WindowId, u8> facts;
};

// Its variable's or register's, as a WindowId has it.
inline u16 accountedAddressOf(const VariableLayout& layout, u16 address) {
  const ChipDescription& chip = *layout.image().chip;
  if (address >= chip.sramStart) return layout.at(address).variable.start;
  return chip.registers[address].lowByte != 0 ? chip.registers[address].lowByte : address;
}

}  // namespace micafuzz
