// Tells when a store to a variable is over. The AVR stores one byte at a time, and nothing marks the last.
//
// So a store goes on while its own code, leaving interrupts aside, keeps writing further bytes of the variable. It is
// over when all are written, when one is about to be written again, or after a pause.
#pragma once

#include <bitset>
#include <functional>

#include "core-avr/cpu_state.h"
#include "core-avr/image/variable_layout.h"

namespace micafuzz {

class StoreTracker {
 public:
  using ByteSet = std::bitset<RAMEND + 1>;

  struct Store {
    Extent variable;
    ByteSet written{};
    Extent changed{};     // spans the bytes of interest that got a new value
    u16 pc = 0;           // of the last byte's instruction
    u32 patience = 0;     // instructions until it counts as over
    u16 resumesAtSp = 0;  // not 0 while an interrupt has struck it
    u32 stepsInterrupted = 0;
  };
  using OnOver = std::function<void(const Store&)>;

  // Follows the stores to the variable that holds this byte, and gives its extent.
  Extent track(u16 address, const VariableLayout& layout);
  const ByteSet& tracked() const { return tracked_; }
  // A change of it, or the end of a store that is under way, is worth telling.
  void takeInterest(u16 address);
  bool isHalfway(u16 address) const;
  bool isIdle() const { return open_.empty(); }

  void storing(const CpuState& cpu, u16 address, u8 value, const VariableLayout& layout, const OnOver& onOver);
  void stepped(const CpuState& cpu, const OnOver& onOver);
  void interrupted(const CpuState& cpu);
  // The code has gone to sleep, or ended.
  void paused(const OnOver& onOver);

 private:
  void closeIf(const std::function<bool(const Store&)>& isOver, const OnOver& onOver);

  ByteSet tracked_;
  ByteSet interesting_;
  std::vector<Store> open_;
};

}  // namespace micafuzz
