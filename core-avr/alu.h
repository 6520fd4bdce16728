// Arithmetic and its flags, as the AVR Instruction Set Manual defines them.
#pragma once

#include <array>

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

}  // namespace micafuzz
