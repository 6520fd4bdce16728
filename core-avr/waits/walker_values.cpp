// Registers and flags, and where their values come from.
#include <bit>

#include "core-avr/alu.h"
#include "core-avr/waits/operands.h"
#include "core-avr/waits/walker.h"

namespace micafuzz {
namespace {

void forEachIndex(u64 set, auto visit) {
  for (; set != 0; set &= set - 1) visit(static_cast<unsigned>(std::countr_zero(set)));
}

}  // namespace

Walker::Value Walker::get(unsigned index) {
  inputs_ |= u64{1} << index & ~written_;
  return {index < kFlagBits ? registers_[index] : flags_[index - kFlagBits],
          bit(unsteady_, index) ? origins_[index] : Origin{}};
}

void Walker::set(unsigned index, Value value) {
  (index < kFlagBits ? registers_[index] : flags_[index - kFlagBits]) = value.value;
  origins_[index] = value.origin;
  written_ |= u64{1} << index;
  setBits(unsteady_, u64{1} << index, value.origin.kind != Origin::Steady);
}

// Each flag keeps its own origin, or an atomic section would mix them all up.
Walker::Value Walker::saveFlags() {
  Value sreg;
  std::array<Value, 8> flags;
  for (unsigned flag = 0; flag < flags.size(); ++flag) {
    flags[flag] = get(kFlagBits + flag);
    sreg.value |= low(flags[flag].value << flag);
  }
  if (unsteady_ >> kFlagBits == 0) return sreg;
  hasFailed_ |= savedFlags_.size() == savedFlags_.capacity();
  if (hasFailed_) return sreg;
  sreg.origin = {Origin::Flags, low16(savedFlags_.size())};
  savedFlags_.push_back(flags);
  return sreg;
}

void Walker::restoreFlags(Value value) {
  const bool isCopy = value.origin.kind == Origin::Flags;
  if (!isCopy) decide(value);
  for (unsigned flag = 0; flag < 8; ++flag)
    set(kFlagBits + flag, isCopy ? savedFlags_[value.origin.index][flag] : Value{bit(value.value, flag)});
}

u8 Walker::decide(Value value, u8 mask) {
  const auto [kind, index] = value.origin;
  usesLeftover_ |= kind == Origin::Leftover;
  hasFailed_ |= usesLeftover_;
  if (kind == Origin::Lanes) round_.lanes.guard(index, mask, value.value);
  for (unsigned flag = 0; kind == Origin::Flags && flag < 8; ++flag) {
    if (bit(mask, flag)) decide(savedFlags_[index][flag], 1);
  }
  return value.value & mask;
}

bool Walker::flagIsSet(unsigned flag) { return decide(get(kFlagBits + flag), 1) != 0; }

bool Walker::areEqual(unsigned d, unsigned r) {
  const bool equal = get(d).value == get(r).value;
  if (!hasAny(u64{1} << d | u64{1} << r, Origin::Lanes)) return decide(get(d)) == decide(get(r));
  const Slot difference = round_.lanes.add(LanePlan::Operation::Xor, slotOf(d), slotOf(r));
  round_.lanes.guard(LanePlan::flagOf(difference, Z), 1, equal);
  return equal;
}

bool Walker::hasAny(u64 set, Origin::Kind kind) const {
  bool found = false;
  forEachIndex(set & unsteady_, [&](unsigned index) { found |= origins_[index].kind == kind; });
  return found;
}

// From here on, only the rounds count in which these have the values that they have now.
void Walker::pin(u64 set) {
  forEachIndex(set & unsteady_, [&](unsigned index) { decide(get(index), index < kFlagBits ? 0xFF : 1); });
}

Walker::Slot Walker::slotOf(unsigned index) {
  const Value value = get(index);
  if (value.origin.kind == Origin::Lanes) return value.origin.index;
  return round_.lanes.constant(index < kFlagBits ? decide(value) : low(-decide(value, 1)));
}

void Walker::noteResult(unsigned index, Slot slot) {
  origins_[index] = {Origin::Lanes, slot};
  unsteady_ |= u64{1} << index;
}

void Walker::noteFlags(FlagSet flags, Slot result) {
  forEachIndex(flags, [&](unsigned flag) { noteResult(kFlagBits + flag, LanePlan::flagOf(result, flag)); });
}

[[gnu::flatten]] void Walker::compute(const Instruction& instruction) {
  const auto [read, written] = operandsOf(instruction).value();
  inputs_ |= read & ~written_;
  if ((read & unsteady_) == 0) {
    unsteady_ &= ~written;
  } else if (instruction.op == Op::Mov || instruction.op == Op::Movw) {
    set(instruction.d, get(instruction.r));
    if (instruction.op == Op::Movw) set(instruction.d + 1U, get(instruction.r + 1U));
  } else if (hasAny(read, Origin::Leftover)) {
    forEachIndex(written, [&](unsigned index) { origins_[index].kind = Origin::Leftover; });
    unsteady_ |= written;
  } else if (!computeInLanes(instruction, read)) {
    pin(read);
    unsteady_ &= ~written;
  }
  written_ |= written;
  micafuzz::compute(instruction, registers_.data(), flags_);
}

// Says whether the lanes can do that.
bool Walker::computeInLanes(const Instruction& instruction, u64 read) {
  using enum LanePlan::Operation;
  constexpr Slot kZeros = LanePlan::kZeros;
  constexpr Slot kOnes = LanePlan::kOnes;
  LanePlan& lanes = round_.lanes;
  const Op op = instruction.op;
  if (op >= Op::Mul || op == Op::Swap) return false;
  const auto operand = [&](unsigned index) { return bit(read, index) ? slotOf(index) : kZeros; };
  const Slot d = operand(instruction.d);
  const Slot r = instruction.immediate ? lanes.constant(low(instruction.k))
                 : op <= Op::Eor       ? operand(instruction.r)
                                       : kZeros;
  const Slot carry = operand(kFlagBits + C);
  const Slot mayBeZero = bit(instruction.reads, Z) ? slotOf(kFlagBits + Z) : kOnes;
  Slot result = kZeros;
  // clang-format off
  switch (op) {
    case Op::Add: case Op::Adc: case Op::Adiw: result = lanes.add(Add, d, r, carry); break;
    case Op::And: result = lanes.add(And, d, r); break;
    case Op::Or: result = lanes.add(Or, d, r); break;
    case Op::Eor: result = lanes.add(Xor, d, r); break;
    case Op::Com: result = lanes.add(Xor, d, kOnes); break;
    case Op::Neg: result = lanes.add(Subtract, kZeros, d); break;
    case Op::Inc: result = lanes.add(Add, d, kZeros, kOnes); break;
    case Op::Dec: result = lanes.add(Subtract, d, kZeros, kOnes); break;
    case Op::Asr: result = lanes.add(ShiftRight, d, kZeros, LanePlan::flagOf(lanes.add(Or, d, d), N)); break;
    case Op::Lsr: case Op::Ror: result = lanes.add(ShiftRight, d, kZeros, carry); break;
    default: result = lanes.add(Subtract, d, r, carry, mayBeZero);
  }
  // clang-format on
  if (op != Op::Cp && op != Op::Cpc) noteResult(instruction.d, result);
  if (op == Op::Adiw || op == Op::Sbiw) {
    result = lanes.add(op == Op::Adiw ? Add : Subtract, slotOf(instruction.d + 1U), kZeros, LanePlan::flagOf(result, C),
                       LanePlan::flagOf(result, Z));
    noteResult(instruction.d + 1U, result);
  }
  noteFlags(instruction.writes, result);
  if (op == Op::Com) noteResult(kFlagBits + C, kOnes);
  return true;
}

}  // namespace micafuzz
