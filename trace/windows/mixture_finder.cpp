#include "trace/windows/mixture_finder.h"

namespace micafuzz {

void MixtureFinder::examine(const CpuState& cpu, const Instruction& instruction, const Origins& origins) {
  // Enough for a second condition and one statement, without optimisation.
  constexpr u64 kInstructionsUnderDecision = 12;
  if (cpu.instructions - decidedAt_ > kInstructionsUnderDecision) decided_ = 0;
  if (instruction.isConditional()) {
    const u8 marks = origins.ofDecision(instruction).marks & kBoth;
    hasMixed_ |= marks == kBoth;
    decided_ |= marks;
    if (marks != 0) decidedAt_ = cpu.instructions;
  } else if (instruction.op == Op::Store || instruction.op == Op::StoreIndirect) {
    const u8 marks = origins.at(instruction.d).marks & kBoth;
    hasMixed_ |= marks != 0 && (marks | decided_) == kBoth;
  }
}

}  // namespace micafuzz
