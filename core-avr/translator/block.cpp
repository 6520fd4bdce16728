#include "core-avr/translator/block.h"

#include <algorithm>

namespace micafuzz {
namespace {

// Longer blocks check the time less often, but leave more to the interpreter before each deadline.
constexpr std::size_t kLongestBlock = 24;

bool isSram(u16 address) { return address >= kSramStart && address <= RAMEND; }

bool isStoredRegister(u16 address) {
  return address >= kIoStart && address < kSramStart && kRegisters[address].reading == Reading::Stored;
}

bool isOrdinary(const Instruction& instruction) {
  return instruction.isExecutable() && instruction.landmark == Landmark::None && !instruction.isHooked;
}

bool hasTranslation(const Instruction& instruction) {
  const u16 k = instruction.k;
  switch (instruction.op) {
    case Op::Load: return isSram(k) || isStoredRegister(k) || k == SREG || k == SPL || k == SPH;
    case Op::Store: return isSram(k) || k == SREG || instruction.resizesFrame;
    case Op::Sbic:
    case Op::Sbis: return isStoredRegister(instruction.r);
    case Op::Sbi:
    case Op::Cbi:
    case Op::Spm:
    case Op::Sleep:
    case Op::Wdr: return false;
    default: return true;
  }
}

}  // namespace

bool fallsThrough(const Instruction& instruction) {
  switch (instruction.op) {
    case Op::Jump:
    case Op::Call:
    case Op::Ijmp:
    case Op::Icall:
    case Op::Ret:
    case Op::Reti: return false;
    default: return true;
  }
}

bool isTranslatable(const Program& program, u16 pc) {
  const Instruction& instruction = program.at(pc);
  if (!isOrdinary(instruction) || !hasTranslation(instruction)) return false;
  if (instruction.op == Op::Store && program.hooksStoreTo(instruction.k)) return false;
  // Only the interpreter keeps lastPc, so it must run whatever leads into a stop or a hook.
  const bool hasTarget = instruction.isConditional() || instruction.op == Op::Jump || instruction.op == Op::Call;
  if (hasTarget && !isOrdinary(program.at(instruction.k))) return false;
  return !fallsThrough(instruction) || isOrdinary(program.at(low16(pc + instruction.words)));
}

bool mayNeedInterpreter(const Instruction& instruction) {
  switch (instruction.op) {
    case Op::Store: return !isSram(instruction.k);
    case Op::Bset: return instruction.b == I;
    case Op::LoadIndirect:
    case Op::StoreIndirect:
    case Op::Push:
    case Op::Pop: return true;
    default: return !fallsThrough(instruction) && instruction.op != Op::Jump;
  }
}

Block selectBlock(const Program& program, u16 start) {
  Block block;
  u16 pc = start;
  unsigned cycles = 0;
  do {
    const Instruction& instruction = program.at(pc);
    block.steps.push_back({pc, instruction});
    block.worstCycles = std::max(block.worstCycles, cycles + std::max(instruction.cycles, instruction.takenCycles));
    cycles += instruction.cycles;
    if (!fallsThrough(instruction)) return block;
    pc = low16(pc + instruction.words);
  } while (block.steps.size() < kLongestBlock && isTranslatable(program, pc));
  block.fallsInto = pc;
  return block;
}

}  // namespace micafuzz
