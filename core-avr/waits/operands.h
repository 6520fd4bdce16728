// The registers and flags that an instruction reads and writes.
#pragma once

#include <optional>

#include "core-avr/instruction.h"

namespace micafuzz {

// A bit for each register, and above them one for each flag.
struct Operands {
  u64 read = 0;
  u64 written = 0;
};

// Nothing, if it may do more than compute, load or jump.
constexpr std::optional<Operands> operandsOf(const Instruction& instruction) {
  const u64 d = u64{1} << instruction.d;
  const u64 r = instruction.immediate ? 0 : u64{1} << instruction.r % 32;
  const auto with = [&](u64 read, u64 written) {
    return Operands{read | u64{instruction.reads} << 32, written | u64{instruction.writes} << 32};
  };
  // clang-format off
  switch (instruction.op) {
    case Op::Add: case Op::Adc: case Op::And: case Op::Or: return with(d | r, d);
    case Op::Sub: case Op::Sbc: case Op::Eor: return with(d ^ r, d);  // a register cancels itself out
    case Op::Com: case Op::Neg: case Op::Swap: case Op::Inc: case Op::Dec: case Op::Asr: case Op::Lsr: case Op::Ror:
    case Op::Bld: return with(d, d);
    case Op::Mul: case Op::Muls: case Op::Mulsu: case Op::Fmul: case Op::Fmuls: case Op::Fmulsu: return with(d | r, 3);
    case Op::Cp: case Op::Cpc: case Op::Cpse: return with(d | r, 0);
    case Op::Adiw: case Op::Sbiw: return with(3 * d, 3 * d);
    case Op::Mov: return with(r, d);
    case Op::Movw: return with(3 * r, 3 * d);
    case Op::Load: return instruction.k == SREG ? std::nullopt : std::optional(with(0, d));
    case Op::LoadIndirect: return instruction.step != 0 ? std::nullopt : std::optional(with(3 * r, d));
    case Op::Bst: case Op::Sbrc: case Op::Sbrs: return with(d, 0);
    case Op::Sbic: case Op::Sbis: case Op::Brbs: case Op::Brbc: case Op::Jump: case Op::Nop: return with(0, 0);
    default: return std::nullopt;
  }
  // clang-format on
}

}  // namespace micafuzz
