#include "trace/accesses/wide_values.h"

#include <fmt/format.h>

#include <bit>

namespace micafuzz {
namespace {

constexpr int kWidestInRegisters = 8;
constexpr u8 kZeroRegister = 1;

// Before the start of flash there is no instruction, as past its end.
CodeAddress wordsOn(CodeAddress pc, int words) { return pc + static_cast<CodeAddress>(words); }

// By how much the address rises from one instruction to the next, if they move neighbouring bytes.
int addressStep(const Instruction& first, const Instruction& second) {
  if (first.op != second.op || first.words != second.words || (first.hasPointer() && first.r != second.r)) return 0;
  const int step = second.address() - first.address() + std::max<int>(first.step, 0) + std::min<int>(second.step, 0);
  return std::abs(step) == 1 ? step : 0;
}

// The same, if their registers are neighbours too.
int valueStep(const Instruction& first, const Instruction& second) {
  const int step = addressStep(first, second);
  const bool clears = first.d == kZeroRegister && second.d == kZeroRegister;
  return clears || second.d - first.d == step ? step : 0;
}

// Where the bytes are used apart, their registers are scattered, but the loads still follow each other.
bool loadsWhole(const Program& program, CodeAddress pc, u16 address, Extent variable) {
  if (!std::has_single_bit(variable.size) || variable.size > sizeof(u64)) return false;
  for (u16 each = variable.start; each < variable.end(); ++each) {
    const Instruction& load = program.at(wordsOn(pc, (each - address) * program.at(pc).words));
    if (load.op != Op::Load || load.k != each) return false;
  }
  return true;
}

Extent bytesMovedInRow(const Program& program, CodeAddress pc, u16 address, auto stepOf) {
  const Instruction& here = program.at(pc);
  int lowest = 0;
  int highest = 0;
  for (const int direction : {-1, 1}) {
    int offset = 0;
    for (CodeAddress at = pc; highest - lowest + 1 < kWidestInRegisters; at = wordsOn(at, direction * here.words)) {
      const Instruction& next = program.at(wordsOn(at, direction * here.words));
      const int step = direction > 0 ? stepOf(program.at(at), next) : -stepOf(next, program.at(at));
      offset += step;
      if (step == 0 || (offset >= lowest && offset <= highest)) break;
      (offset < lowest ? lowest : highest) = offset;
    }
  }
  return {low16(address + lowest), low16(highest - lowest + 1)};
}

// avr-gcc moves a value with one instruction after another. It keeps it in neighbouring registers from an even one, but
// takes one of eight bytes apart.
Extent valueByShape(const Program& program, CodeAddress pc, u16 address) {
  const auto stepToOtherRegister = [](const Instruction& first, const Instruction& second) {
    return first.d != second.d ? addressStep(first, second) : 0;
  };
  const Extent widest = bytesMovedInRow(program, pc, address, stepToOtherRegister);
  if (widest.size == kWidestInRegisters) return widest;
  const Extent value = bytesMovedInRow(program, pc, address, valueStep);
  const u8 d = program.at(pc).d;
  return d == kZeroRegister || (d + value.start - address) % 2 == 0 ? value : Extent{address, 1};
}

}  // namespace

Extent valueAround(const Program& program, const VariableLayout& layout, CodeAddress pc, u16 address) {
  const VariableLayout::Byte& known = layout.at(address);
  if (known.scalar.size != 0 && !(program.at(pc).hasPointer() && known.mayBePool()))
    return known.scalar.size <= sizeof(u64) ? known.scalar : Extent{address, 1};
  if (known.variable.size == 1 || loadsWhole(program, pc, address, known.variable)) return known.variable;
  const Extent shaped = valueByShape(program, pc, address);
  const u16 sramStart = program.chip().sramStart;
  const Extent bounds = known.variable.size != 0 ? known.variable : Extent{sramStart, low16(0xFFFF - sramStart)};
  const u16 start = std::max(shaped.start, bounds.start);
  const Extent value{start, low16(std::min(shaped.end(), bounds.end()) - start)};
  return value.contains(address) && value.size <= shaped.size ? value : Extent{address, 1};
}

bool isComputedAsOne(const Program& program, CodeAddress pc) {
  constexpr int kWordsBack = 24;
  const unsigned pair = program.at(pc).d / 2;
  for (int back = 1; back <= kWordsBack; ++back) {
    const Instruction& each = program.at(wordsOn(pc, -back));
    if (each.d / 2 == pair && (each.op == Op::Adiw || each.op == Op::Sbiw || each.op == Op::Adc || each.op == Op::Sbc))
      return true;
  }
  return false;
}

std::string formatValue(Extent extent, u64 value) { return fmt::format("0x{:0{}x}", value, 2 * extent.size); }

}  // namespace micafuzz
