#include "fuzz/inputs/input_tracer.h"

#include <algorithm>
#include <span>

#include "core-avr/random.h"

namespace micafuzz {
namespace {

constexpr u32 kHomeInSram = 0x800000;
constexpr unsigned kWidestOperand = 4;
// Room for a table of commands, but not for every value of a counter.
constexpr unsigned kMostKeysOfInstruction = 96;
constexpr std::size_t kLongestComparedText = 32;

std::string textFrom(const WatchState& state, u32 home) {
  const std::span<const u8> memory =
      home >= kHomeInSram ? std::span<const u8>(state.cpu.data) : std::span<const u8>(state.program.flash());
  std::string text;
  for (std::size_t at = home % kHomeInSram; home != 0 && at < memory.size() && text.size() < kLongestComparedText;
       ++at) {
    if (memory[at] < ' ' || memory[at] > '~') break;
    text += static_cast<char>(memory[at]);
  }
  return text;
}

}  // namespace

void InputTracer::begin(const ChipDescription& chip, Numbering numbering) {
  numbering_ = std::move(numbering);
  cells_.assign(chip.RAMEND + 1U, {});
  flags_ = lastOrder_ = {};
  sites_.clear();
  keysAt_.clear();
  taken_ = 0;
}

std::vector<Decision> InputTracer::decisions() const {
  std::vector<Decision> all;
  for (const auto& [key, site] : sites_) {
    for (std::size_t index = 0; index < std::min<u64>(site.times, site.kept.size()); ++index)
      all.emplace_back(site.kept[index]).times = site.times;
  }
  std::ranges::sort(all, {}, &Decision::time);
  return all;
}

void InputTracer::leaving(const WatchState& /*state*/) {
  if (struck_.empty()) return;
  flags_ = struck_.back();
  struck_.pop_back();
}

void InputTracer::stepped(const WatchState& state, const WatchedStep& step) {
  const Instruction& instruction = *step.instruction;
  const u8 d = instruction.d;
  // clang-format off
  switch (instruction.op) {
    case Op::Add: case Op::Adc: case Op::Sub: case Op::Sbc: case Op::Cp: case Op::Cpc: case Op::And: case Op::Or:
    case Op::Eor: case Op::Com: case Op::Neg: case Op::Inc: case Op::Dec: case Op::Asr: case Op::Lsr: case Op::Ror:
      return compute(state.cpu, step);
    case Op::Adiw: case Op::Sbiw: {
      const u32 subtracted = instruction.op == Op::Sbiw ? instruction.k : low16(-instruction.k);
      flags_ = {FlagSource::Kind::Difference, low16(state.cpu.pair(d) + subtracted), subtracted, 2, {pairAt(d)}, {},
                pairAt(d)};
      if (instruction.k != 0) cells_[d + 1U] = {pairAt(d)};
      return;
    }
    case Op::Mul: case Op::Muls: case Op::Mulsu: case Op::Fmul: case Op::Fmuls: case Op::Fmulsu:
      cells_[0] = cells_[1] = {cells_[d].span | cells_[instruction.r].span};
      flags_ = {};
      return;
    case Op::Movw:
      cells_[d + 1U] = cells_[instruction.r + 1U];
      [[fallthrough]];
    case Op::Mov:
      cells_[d] = instruction.immediate ? Cell{} : cells_[instruction.r];
      return;
    case Op::Load: case Op::LoadIndirect: case Op::Pop: case Op::Lpm: case Op::Elpm: return load(state, step);
    case Op::Store: case Op::StoreIndirect: case Op::Push:
      if (instruction.op != Op::Push) taken_ = std::max<std::size_t>(taken_, cells_[d].span.end);
      if (state.chip.isSram(step.address)) cells_[step.address] = {cells_[d].span};
      return;
    case Op::Brbs: case Op::Brbc: case Op::Cpse: case Op::Sbrc: case Op::Sbrs: case Op::Ijmp: case Op::Icall:
      return branch(state, step);
    case Op::Sbic: case Op::Sbis: return testPort(state, step);
    default: return;
  }
  // clang-format on
}

// An entry of a table depends on its index, as in a CRC.
void InputTracer::load(const WatchState& state, const WatchedStep& step) {
  const Instruction& instruction = *step.instruction;
  Cell loaded;
  if (instruction.op == Op::Lpm || instruction.op == Op::Elpm) {
    loaded = {pairAt(kRegisterZ), low16(state.cpu.pair(kRegisterZ) - instruction.step)};
  } else if (state.chip.isSram(step.address)) {
    loaded = {cells_[step.address].span, instruction.hasPointer() ? kHomeInSram + step.address : 0};
    if (loaded.span.empty() && instruction.hasPointer()) loaded.span = pairAt(instruction.r);
  } else if (state.chip.isIo(step.address) && state.chip.registers[step.address].role != RegisterInfo::Role::Other) {
    if (const auto number = numbering_(state.chip.registers[step.address], state.cpu.data[instruction.d], step.moment))
      loaded.span = {*number, low16(*number + 1)};
  }
  cells_[instruction.d] = loaded;
}

void InputTracer::compute(const CpuState& cpu, const WatchedStep& step) {
  const Instruction& instruction = *step.instruction;
  const Op op = instruction.op;
  const bool hasOperand = op <= Op::Eor && !instruction.immediate;
  Cell& result = cells_[instruction.d];
  const bool cancels =
      hasOperand && instruction.d == instruction.r && (op == Op::Eor || op == Op::Sub || op == Op::Sbc);
  if (cancels) result = {};
  const InputSpan span = result.span | (hasOperand ? cells_[instruction.r].span : InputSpan{}) |
                         (bit(instruction.reads, C) ? flags_.carry : InputSpan{});
  const InputSpan carry = bit(instruction.writes, C) ? span : flags_.carry;
  noteOperands(cpu, step);
  flags_.carry = carry;
  if (op != Op::Cp && op != Op::Cpc) result.span = span;
}

// A value of several bytes is compared through the carry, and tested for 0 by ORing its bytes.
void InputTracer::noteOperands(const CpuState& cpu, const WatchedStep& step) {
  using enum FlagSource::Kind;
  const Instruction& instruction = *step.instruction;
  const Op op = instruction.op;
  const bool isOther = op <= Op::Eor && !instruction.immediate && instruction.d != instruction.r;
  const u32 left = step.destinationBefore;
  const u32 right = instruction.immediate ? low(instruction.k) : isOther ? cpu.data[instruction.r] : left;
  const Cell& leftCell = cells_[instruction.d];
  const Cell rightCell = isOther ? cells_[instruction.r] : Cell{};
  const bool hasRoom = flags_.width < kWidestOperand;
  if ((op == Op::Cpc || op == Op::Sbc) && flags_.kind == Difference && hasRoom) {
    flags_.left |= left << 8 * flags_.width;
    flags_.right |= right << 8 * flags_.width++;
    flags_.leftCell = {flags_.leftCell.span | leftCell.span};
    flags_.rightCell = {flags_.rightCell.span | rightCell.span};
  } else if (op == Op::Cp || op == Op::Sub || (op == Op::Eor && isOther)) {
    flags_ = {Difference, left, right, 1, leftCell, rightCell};
  } else if (op == Op::Or && isOther) {
    if (flags_.kind != Union || !hasRoom || flags_.gatheredIn != instruction.d || flags_.leftCell.span != leftCell.span)
      flags_ = {.kind = Union, .left = left, .leftCell = leftCell, .gatheredIn = instruction.d};
    flags_.left |= right << 8 * flags_.width++;
    flags_.leftCell = {leftCell.span | rightCell.span};
  } else if (op == Op::And && (instruction.immediate || isOther)) {
    flags_ = rightCell.span.empty() ? FlagSource{Mask, left, right, 1, leftCell}
                                    : FlagSource{Mask, right, left, 1, rightCell};
  } else {
    flags_ = {Result, cpu.data[instruction.d], 0, 1, {leftCell.span | rightCell.span}};
  }
}

void InputTracer::branch(const WatchState& state, const WatchedStep& step) {
  using enum Decision::Kind;
  const Instruction& instruction = *step.instruction;
  const u8 value = state.cpu.data[instruction.d];
  const Cell& cell = cells_[instruction.d];
  if (instruction.op == Op::Cpse) {
    decide(Equality, {{}, value, state.cpu.data[instruction.r], 1, cell, cells_[instruction.r]}, state, step.moment);
  } else if (instruction.op == Op::Sbrc || instruction.op == Op::Sbrs) {
    decide(Bits, {{}, value, 1U << instruction.b, 1, cell}, state, step.moment);
  } else if (instruction.op == Op::Ijmp || instruction.op == Op::Icall) {
    if (!pairAt(kRegisterZ).empty()) decide(Table, lastOrder_, state, step.moment);
  } else if ((flags_.leftCell.span | flags_.rightCell.span).empty()) {
    return;
  } else if (instruction.b == Z) {
    decide(flags_.kind == FlagSource::Kind::Mask ? Bits : Equality, flags_, state, step.moment);
  } else if (instruction.b < H && flags_.kind == FlagSource::Kind::Difference) {
    decide(Order, lastOrder_ = flags_, state, step.moment);
  } else if (instruction.b == N || instruction.b == S) {
    decide(Bits, {{}, flags_.left, 0x80, 1, flags_.leftCell}, state, step.moment);
  }
}

// The instruction leaves no trace of what it read, but for where it went.
void InputTracer::testPort(const WatchState& state, const WatchedStep& step) {
  const Instruction& instruction = *step.instruction;
  const RegisterInfo& info = state.chip.registers[instruction.r];
  if (info.role != RegisterInfo::Role::PinLevels) return;
  const bool hasSkipped = state.cpu.pc != state.program.after(step.moment.pc);
  const u8 tested = low(1 << instruction.b);
  const u8 value = hasSkipped == (instruction.op == Op::Sbis) ? tested : 0;
  if (const std::optional<u16> number = numbering_(info, value, step.moment))
    decide(Decision::Kind::Bits, {{}, value, tested, 1, {{*number, low16(*number + 1)}}}, state, step.moment);
}

void InputTracer::decide(Decision::Kind kind, FlagSource source, const WatchState& state, Moment moment) {
  const InputSpan &left = source.leftCell.span, &right = source.rightCell.span;
  if (left.empty() || (!right.empty() && right.size() < left.size())) {
    std::swap(source.left, source.right);
    std::swap(source.leftCell, source.rightCell);
  }
  if (left.empty()) return;
  taken_ = std::max<std::size_t>(taken_, (left | right).end);
  const u32 home = right.empty() ? source.rightCell.home : 0;
  const u64 key = mix(moment.pc, right.empty() ? source.right : 0, home);
  auto site = sites_.find(key);
  if (site == sites_.end()) {
    if (++keysAt_[moment.pc] > kMostKeysOfInstruction) return;
    site = sites_.try_emplace(key).first;
  }
  auto& [kept, times] = site->second;
  if (times >= kept.size() && mix(key, times) % (times - 1) == 0) kept[1] = kept[2];
  kept[std::min<u64>(times++, kept.size() - 1)] = {kind,  source.left,           source.right, source.width, left,
                                                   right, textFrom(state, home), moment.pc,    moment.cycle, key};
}

}  // namespace micafuzz
