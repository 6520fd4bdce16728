#include "core-avr/translator/block.h"

#include <algorithm>

namespace micafuzz {
namespace {

// Longer blocks check the time less often, but leave more to the interpreter before each deadline.
constexpr std::size_t kLongestBlock = 24;

bool isDevice(Place place) { return place == Place::StoredRegister || place == Place::ComputedRegister; }

bool hasTranslation(const Instruction& instruction) {
  const Place place = instruction.place;
  switch (instruction.op) {
    case Op::Load: return place != Place::WorkingRegister && place != Place::External;
    case Op::Store: return place == Place::Sram || isDevice(place) || instruction.k == SREG || instruction.resizesFrame;
    case Op::Sbi:
    case Op::Cbi: return place == Place::StoredRegister || instruction.r == 0;
    case Op::Spm:
    case Op::Sleep:
    case Op::Wdr: return false;
    default: return true;
  }
}

// The first of several pushes or pops in a row checks the stack for all, and the last moves SP.
void joinStackAccesses(std::vector<Block::Step>& steps) {
  for (auto first = steps.begin(); first != steps.end();) {
    const Op op = first->instruction.op;
    const auto end = std::find_if(first, steps.end(), [&](const auto& step) { return step.instruction.op != op; });
    for (auto step = first; step != end; ++step) step->row = {low(step - first), low(end - first)};
    first = end;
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

std::optional<CodeAddress> successorOf(const Block& block) {
  const Instruction& last = block.steps.back().instruction;
  return last.op == Op::Jump || last.op == Op::Call ? last.k : block.fallsInto;
}

bool isTranslatable(const Program& program, CodeAddress pc) {
  const Instruction& instruction = program.at(pc);
  if (!instruction.isOrdinary() || !hasTranslation(instruction)) return false;
  if (instruction.op == Op::Store && program.hooksStoreTo(instruction.address())) return false;
  // Only the interpreter keeps lastPc, so it must run whatever leads into a stop or a hook.
  const bool hasTarget = instruction.isConditional() || instruction.op == Op::Jump || instruction.op == Op::Call;
  if (hasTarget && !program.at(instruction.k).isOrdinary()) return false;
  return !fallsThrough(instruction) || program.at(program.after(pc)).isOrdinary();
}

bool callsDevice(const Instruction& instruction) {
  switch (instruction.op) {
    case Op::Load:
    case Op::Sbic:
    case Op::Sbis: return instruction.place == Place::ComputedRegister;
    case Op::Store: return isDevice(instruction.place);
    default: return instruction.op == Op::Sbi || instruction.op == Op::Cbi;
  }
}

bool mayNeedInterpreter(const Instruction& instruction) {
  if (callsDevice(instruction)) return true;
  switch (instruction.op) {
    case Op::Store: return instruction.place != Place::Sram;
    case Op::Bset: return instruction.b == I;
    case Op::LoadIndirect:
    case Op::StoreIndirect:
    case Op::Push:
    case Op::Pop: return true;
    default: return !fallsThrough(instruction) && instruction.op != Op::Jump;
  }
}

Block selectBlock(const Program& program, CodeAddress start, const std::set<CodeAddress>& trapped) {
  Block block;
  block.hasTrap = trapped.contains(start);
  CodeAddress pc = start;
  unsigned cycles = 0;
  do {
    const Instruction& instruction = program.at(pc);
    block.steps.push_back({pc, instruction});
    block.worstCycles = std::max(block.worstCycles, cycles + std::max(instruction.cycles, instruction.takenCycles));
    cycles += instruction.cycles;
    pc = program.after(pc);
    block.fallsInto = fallsThrough(instruction) ? std::optional(pc) : std::nullopt;
    // A loop's block would otherwise need the time for all that follows it, in each round.
    const bool closesLoop = instruction.isConditional() && instruction.k < pc;
    if (!block.fallsInto || callsDevice(instruction) || closesLoop) break;
  } while (block.steps.size() < kLongestBlock && isTranslatable(program, pc) && !trapped.contains(pc));
  joinStackAccesses(block.steps);
  return block;
}

}  // namespace micafuzz
