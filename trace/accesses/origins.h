// Data flow: for each register and byte of SRAM, where its value came from.
#pragma once

#include <algorithm>
#include <array>
#include <optional>
#include <vector>

#include "core-avr/cpu_state.h"

namespace micafuzz {

// One instruction and its access to data space.
struct DataStep {
  const Instruction* instruction = nullptr;
  u16 address = 0;
  bool loads = false;
  bool stores = false;
  bool isShared = false;     // a variable or a peripheral's register, not the stack or the CPU
  u8 memoryBefore = 0;       // at `address`
  u8 destinationBefore = 0;  // in the register d
};

struct Origin {
  std::array<u16, 3> sources{};    // the shared bytes that this routine loaded to compute it; else 0
  u16 base = 0;                    // of a pointer's low byte: the address constant that it was made from
  std::optional<u8> subtracted{};  // by the SUBI that made it. A handler may come between that and its SBCI
  bool indexed = false;            // something variable was added to `base`
  bool constant = false;
  u8 marks = 0;  // they pass to all that is computed from it

  static constexpr u8 kInput = 1;  // what a peripheral received or sampled; the other marks are free
  bool isInput() const { return (marks & kInput) != 0; }
  bool comesFrom(u16 address) const { return std::ranges::count(sources, address) != 0; }
  void merge(const Origin& other);
};

class Origins {
 public:
  explicit Origins(const ChipDescription& chip);

  void clear();
  // After the instruction.
  void follow(const CpuState& cpu, const DataStep& step);

  // Registers have their data addresses.
  const Origin& at(u16 address) const { return bytes_[address]; }
  // What the decision of a branch or skip depended on.
  Origin ofDecision(const Instruction& branch) const;
  void addMarks(u8 number, u8 marks) { bytes_[number].marks |= marks; }
  // From now on the register counts as loaded from `source`.
  void mark(u8 number, u16 source) { bytes_[number] = {.sources = {source}}; }

 private:
  u16 ifInSram(int address) const { return chip_.isSram(low16(address)) ? low16(address) : 0; }
  void load(const DataStep& step);
  void setConstant(const CpuState& cpu, u8 d);
  void compute(const Instruction& instruction);
  void followPointer(const Instruction& instruction, const Origin& operand, Origin& result);

  const ChipDescription& chip_;
  std::vector<Origin> bytes_;
  unsigned pageShift_;  // 64 pages cover them
  u64 usedPages_ = 0;   // a bit for each: only they need clearing
  Origin flags_;
};

}  // namespace micafuzz
