#include "trace/windows/number_finder.h"

namespace micafuzz {

u64 WideNumber::distanceTo(WideNumber other) const {
  const u64 mask = ~u64{0} >> (64 - 8 * size);
  return std::min((value - other.value) & mask, (other.value - value) & mask);
}

void NumberFinder::examine(const CpuState& cpu, const Instruction& instruction, const Origins& origins) {
  if (hasEnded_) return;
  const bool hasOperand = instruction.op <= Op::Eor && !instruction.immediate;
  const bool cancels = hasOperand && instruction.d == instruction.r && instruction.op == Op::Eor;
  const u8 marks = (origins.at(instruction.d).marks | (hasOperand ? origins.at(instruction.r).marks : 0)) & kBoth;
  hasEnded_ = instruction.op == Op::Eor && !cancels && marks == kBoth;
  if (bit(instruction.writes, C)) followCarry(cpu, instruction, marks);
}

void NumberFinder::followCarry(const CpuState& cpu, const Instruction& instruction, u8 marks) {
  constexpr unsigned kWidestNumber = 8;
  if (!bit(instruction.reads, C) || chain_.size == kWidestNumber) {
    hasEnded_ = found_.has_value();
    chain_ = {};
    chainMarks_ = 0;
  }
  if (hasEnded_ || instruction.op > Op::Ror) return;
  const bool compares = instruction.op == Op::Cp || instruction.op == Op::Cpc;
  const u64 operand = instruction.immediate ? low(instruction.k) : cpu.data[instruction.r];
  const u64 part = cpu.data[instruction.d] - (compares ? operand : 0);
  // A shift to the right begins with the high byte.
  chain_.value = instruction.op == Op::Ror ? chain_.value << 8 | part : chain_.value + (part << 8 * chain_.size);
  ++chain_.size;
  chainMarks_ |= marks;
  if (chainMarks_ == kBoth && chain_.size > 1) found_ = chain_;
}

}  // namespace micafuzz
