#include "trace/accesses/origins.h"

#include <algorithm>

namespace micafuzz {

void Origin::merge(const Origin& other) {
  marks |= other.marks;
  for (const u16 added : other.sources) {
    if (added == 0) return;
    u16* place = sources.data();
    while (place != &sources.back() && *place != 0 && *place != added) ++place;
    *place = added;
  }
}

Origins::Origins(const ChipDescription& chip)
    : chip_(chip), bytes_(chip.RAMEND + 1U), pageShift_(static_cast<unsigned>(std::bit_width(chip.RAMEND / 64U))) {}

void Origins::clear() {
  std::fill_n(bytes_.begin(), kIoStart, Origin{});
  for (; usedPages_ != 0; usedPages_ &= usedPages_ - 1) {
    const std::size_t start = static_cast<std::size_t>(std::countr_zero(usedPages_)) << pageShift_;
    std::fill_n(&bytes_[start], std::min(std::size_t{1} << pageShift_, bytes_.size() - start), Origin{});
  }
  flags_ = {};
}

Origin Origins::ofDecision(const Instruction& branch) const {
  if (branch.op == Op::Brbs || branch.op == Op::Brbc) return flags_;
  if (branch.op == Op::Sbic || branch.op == Op::Sbis) return {};
  Origin origin = bytes_[branch.d];
  if (branch.op == Op::Cpse) origin.merge(bytes_[branch.r]);
  return origin;
}

void Origins::load(const DataStep& step) {
  Origin& loaded = bytes_[step.instruction->d];
  loaded = chip_.isSram(step.address) ? bytes_[step.address] : Origin{};
  if (!step.isShared) return;
  loaded.sources = {step.address};
  loaded.constant = false;
  const RegisterInfo& info = chip_.registers[chip_.isIo(step.address) ? step.address : 0];
  if (info.role == RegisterInfo::Role::Data && info.unit.kind != Unit::Eeprom) loaded.marks |= Origin::kInput;
}

void Origins::setConstant(const CpuState& cpu, u8 d) {
  bytes_[d] = {.constant = true};
  const unsigned first = d & ~1U;
  if (bytes_[first].constant && bytes_[first + 1].constant) bytes_[first].base = ifInSram(cpu.pair(first));
}

// avr-gcc adds an array's address to an index with SUBI and SBCI, or loads it and adds the index to that.
void Origins::followPointer(const Instruction& instruction, const Origin& operand, Origin& result) {
  result.subtracted.reset();
  if (instruction.op == Op::Add && (result.base == 0) != (operand.base == 0)) {
    result.indexed = result.indexed || operand.indexed || (result.base != 0 ? result : operand).constant;
    result.base |= operand.base;
  } else if (instruction.op == Op::Sub && instruction.immediate) {
    result.subtracted = low(instruction.k);
  } else if (instruction.op == Op::Sbc && instruction.immediate && bit(instruction.d, 0)) {
    Origin& lowByte = bytes_[instruction.d - 1U];
    const u16 base = lowByte.subtracted ? ifInSram(-word(low(instruction.k), *lowByte.subtracted)) : u16{0};
    lowByte.base = base != 0 ? base : lowByte.base;
    lowByte.indexed |= base != 0;
  } else {
    result.base = 0;
  }
}

[[gnu::noinline]] void Origins::compute(const Instruction& instruction) {
  const Op op = instruction.op;
  if (!instruction.immediate && instruction.d == instruction.r && (op == Op::Eor || op == Op::Sub)) {
    flags_ = bytes_[instruction.d] = {};
    return;
  }
  Origin result = bytes_[instruction.d];
  const Origin operand = instruction.immediate ? Origin{} : bytes_[instruction.r];
  const bool isTest = (op == Op::And || op == Op::Or) && !instruction.immediate && instruction.d == instruction.r;
  result.merge(operand);
  if (op == Op::Cpc || op == Op::Sbc || op == Op::Adc) {
    flags_.merge(result);
    result.marks |= flags_.marks & ~Origin::kInput;  // a division passes its bits through the carry
  } else {
    flags_ = result;
  }
  if (isTest || op == Op::Cp || op == Op::Cpc) return;
  followPointer(instruction, operand, result);
  result.constant = false;
  bytes_[instruction.d] = result;
}

void Origins::follow(const CpuState& cpu, const DataStep& step) {
  const Instruction& instruction = *step.instruction;
  const u8 d = instruction.d;
  const auto change = [&](unsigned number) -> Origin& {
    Origin& origin = bytes_[number];
    origin.constant = false;
    return origin;
  };
  // clang-format off
  switch (instruction.op) {
    case Op::Add: case Op::Adc: case Op::Sub: case Op::Sbc: case Op::Cp: case Op::Cpc:
    case Op::And: case Op::Or: case Op::Eor: return compute(instruction);
    case Op::Com: case Op::Neg: case Op::Swap: case Op::Inc: case Op::Dec: case Op::Asr: case Op::Lsr: case Op::Ror:
      flags_ = change(d);
      return;
    case Op::Adiw: case Op::Sbiw:  // by 0 it is a test
      flags_ = instruction.k == 0 ? bytes_[d] : change(d);
      return flags_.merge(instruction.k == 0 ? bytes_[d + 1U] : change(d + 1U));
    case Op::Mul: case Op::Muls: case Op::Mulsu: case Op::Fmul: case Op::Fmuls: case Op::Fmulsu:
      flags_ = {};
      flags_.merge(bytes_[d]);
      flags_.merge(bytes_[instruction.r]);
      bytes_[0] = flags_;
      bytes_[1] = change(0);
      return;
    case Op::Movw:
      bytes_[d + 1U] = bytes_[instruction.r + 1U];
      [[fallthrough]];
    case Op::Mov:
      if (instruction.immediate) return setConstant(cpu, d);
      bytes_[d] = bytes_[instruction.r];
      return;
    case Op::Load: case Op::LoadIndirect: case Op::Pop: return load(step);
    case Op::Store: case Op::StoreIndirect: case Op::Push:
      if (!chip_.isSram(step.address)) return;
      bytes_[step.address] = bytes_[d];
      usedPages_ |= u64{1} << (step.address >> pageShift_);
      return;
    case Op::Lpm: case Op::Elpm:
      bytes_[d] = {};
      return;
    default: return;
  }
  // clang-format on
}

}  // namespace micafuzz
