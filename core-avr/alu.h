// Arithmetic and its flags, as the AVR Instruction Set Manual defines them.
#pragma once

#include <array>
#include <bit>

#include "core-avr/instruction.h"

namespace micafuzz {

struct Alu {
  std::array<u8, 8>& flags;

  constexpr void setSVN(bool overflow, bool negative) {
    flags[V] = overflow;
    flags[N] = negative;
    flags[S] = negative != overflow;
  }

  constexpr u8 result(u8 value, bool overflow) {
    setSVN(overflow, bit(value, 7));
    flags[Z] = value == 0;
    return value;
  }

  constexpr u8 logic(auto value) { return result(low(value), false); }

  // Each bit of `carries` is the carry, or the borrow, into that place.
  constexpr u8 withCarries(unsigned value, unsigned carries) {
    flags[H] = bit(carries, 4);
    flags[C] = bit(carries, 8);
    return result(low(value), bit(carries ^ carries >> 1, 7));
  }

  constexpr u8 add(unsigned d, unsigned r, unsigned carry) {
    return withCarries(d + r + carry, d ^ r ^ (d + r + carry));
  }

  constexpr u8 subtract(unsigned d, unsigned r, unsigned borrow = 0) {
    return withCarries(d - r - borrow, d ^ r ^ (d - r - borrow));
  }

  // Z can only be cleared, so that it speaks of all the bytes of a long subtraction.
  constexpr u8 subtractWithCarry(u8 d, u8 r) {
    const u8 wasZero = flags[Z];
    const u8 difference = subtract(d, r, flags[C]);
    flags[Z] &= wasZero;
    return difference;
  }

  constexpr u8 complement(u8 d) {
    flags[C] = 1;
    return logic(~d);
  }

  constexpr u8 shiftRight(u8 d, bool incoming) {
    flags[C] = d & 1;
    return result(low(incoming << 7 | d >> 1), incoming != bit(d, 0));
  }

  constexpr u16 addToWord(u16 d, int amount) {
    const u16 sum = low16(d + amount);
    const bool rose = !bit(d, 15) && bit(sum, 15);
    const bool fell = bit(d, 15) && !bit(sum, 15);
    flags[C] = amount < 0 ? rose : fell;
    flags[Z] = sum == 0;
    setSVN(amount < 0 ? fell : rose, bit(sum, 15));
    return sum;
  }

  constexpr u16 product(int value, bool fractional) {
    const u16 shifted = low16(fractional ? value * 2 : value);
    flags[C] = bit(value, 15);
    flags[Z] = shifted == 0;
    return shifted;
  }
};

// For an instruction that only computes.
constexpr void compute(const Instruction& instruction, u8* registers, std::array<u8, 8>& flags) {
  Alu alu{flags};
  u8& d = registers[instruction.d];
  const u32& k = instruction.k;
  const u8& b = instruction.b;
  const auto r = [&] { return instruction.immediate ? low(k) : registers[instruction.r]; };
  const auto withSign = [](u8 value) -> int { return static_cast<i8>(value); };
  const auto pair = [&](unsigned first) { return word(registers[first + 1], registers[first]); };
  const auto setPair = [&](unsigned first, u16 value) {
    registers[first] = low(value);
    registers[first + 1] = high(value);
  };
  switch (instruction.op) {
    case Op::Add: d = alu.add(d, r(), 0); break;
    case Op::Adc: d = alu.add(d, r(), flags[C]); break;
    case Op::Sub: d = alu.subtract(d, r()); break;
    case Op::Sbc: d = alu.subtractWithCarry(d, r()); break;
    case Op::Cp: alu.subtract(d, r()); break;
    case Op::Cpc: alu.subtractWithCarry(d, r()); break;
    case Op::And: d = alu.logic(d & r()); break;
    case Op::Or: d = alu.logic(d | r()); break;
    case Op::Eor: d = alu.logic(d ^ r()); break;
    case Op::Com: d = alu.complement(d); break;
    case Op::Neg: d = alu.subtract(0, d); break;
    case Op::Swap: d = std::rotl(d, 4); break;
    case Op::Inc: d = alu.result(low(d + 1), d == 0x7F); break;
    case Op::Dec: d = alu.result(low(d - 1), d == 0x80); break;
    case Op::Asr: d = alu.shiftRight(d, bit(d, 7)); break;
    case Op::Lsr: d = alu.shiftRight(d, false); break;
    case Op::Ror: d = alu.shiftRight(d, flags[C] != 0); break;
    case Op::Adiw: setPair(instruction.d, alu.addToWord(pair(instruction.d), low(k))); break;
    case Op::Sbiw: setPair(instruction.d, alu.addToWord(pair(instruction.d), -low(k))); break;
    case Op::Mul: setPair(0, alu.product(d * r(), false)); break;
    case Op::Muls: setPair(0, alu.product(withSign(d) * withSign(r()), false)); break;
    case Op::Mulsu: setPair(0, alu.product(withSign(d) * r(), false)); break;
    case Op::Fmul: setPair(0, alu.product(d * r(), true)); break;
    case Op::Fmuls: setPair(0, alu.product(withSign(d) * withSign(r()), true)); break;
    case Op::Fmulsu: setPair(0, alu.product(withSign(d) * r(), true)); break;
    case Op::Bst: flags[T] = bit(d, b); break;
    case Op::Bld: setBits(d, 1U << b, flags[T] != 0); break;
    case Op::Mov: d = r(); break;
    case Op::Movw: setPair(instruction.d, pair(instruction.r)); break;
    default: __builtin_unreachable();
  }
}

}  // namespace micafuzz
