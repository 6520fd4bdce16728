// A decoded instruction, as both engines see it.
#pragma once

#include <string>

#include "core-avr/chips/description.h"

namespace micafuzz {

// Encodings that differ only in how they spell an address share an Op: IN and LDS are Load, RJMP and JMP are Jump.
// clang-format off
enum class Op : u8 {
  Add, Adc, Sub, Sbc, Cp, Cpc, And, Or, Eor, Mov, Movw, Com, Neg, Swap, Inc, Dec, Asr, Lsr, Ror, Adiw, Sbiw,
  Mul, Muls, Mulsu, Fmul, Fmuls, Fmulsu, Bst, Bld, Bset, Bclr,
  Load, Store, LoadIndirect, StoreIndirect, Lpm, Elpm, Spm, Push, Pop, Sbi, Cbi,
  Jump, Call, Ijmp, Icall, Ret, Reti,
  Brbs, Brbc, Cpse, Sbrc, Sbrs, Sbic, Sbis,
  Nop, Sleep, Wdr,
  Illegal, Outside
};
// clang-format on

// Bit numbers in SREG.
enum Flag : u8 { C, Z, N, V, S, H, T, I };

using FlagSet = u8;
constexpr FlagSet flagSet(auto... flags) { return low((0 | ... | (1 << flags))); }
constexpr FlagSet kAllFlags = 0xFF;

constexpr u8 kResultRegister = 24;  // by avr-gcc's convention
constexpr u8 kRegisterX = 26;
constexpr u8 kRegisterY = 28;
constexpr u8 kRegisterZ = 30;

// A place in the C runtime whose mere execution means something.
enum class Landmark : u8 { None, Reset, Exit, ExitLoop, Abort, Assert };

// What an address that is given in the instruction leads to.
enum class Place : u8 { None, WorkingRegister, CpuRegister, StoredRegister, ComputedRegister, Sram, External };

struct Instruction {
  Op op = Op::Outside;
  u8 d = 0;  // the destination register, or the one that is stored or tested
  // The source register, the pointer, the address that SBIC and SBIS test, or the bits that SBI and CBI write back.
  u8 r = 0;
  u8 b = 0;                // a bit number
  u32 k = 0;               // a constant, a displacement, a data address, or the word address jumped or skipped to
  i8 step = 0;             // the pointer's post-increment (1) or pre-decrement (-1)
  bool immediate = false;  // the source is k, not r
  bool usesEIND = false;
  Place place = Place::None;
  u8 words = 1;
  u8 cycles = 1;
  u8 takenCycles = 0;  // of a branch or skip that is taken; 0 for all other instructions
  FlagSet reads = 0;
  FlagSet writes = 0;

  // Filled in by Program, which knows the neighbours.
  Landmark landmark = Landmark::None;
  bool isHooked = false;
  bool resizesFrame = false;  // a write to SPL or SPH of a value computed from SP
  u16 branchIndex = 0;

  constexpr u16 address() const { return low16(k); }
  // It touches nothing but working registers, and flags other than I.
  constexpr bool onlyComputes() const { return op <= Op::Bld; }
  constexpr bool isConditional() const { return takenCycles != 0; }
  constexpr bool hasPointer() const { return op == Op::LoadIndirect || op == Op::StoreIndirect; }
  constexpr bool isExecutable() const { return op < Op::Illegal; }
  // Coming to it means nothing by itself.
  constexpr bool isOrdinary() const { return isExecutable() && (static_cast<u8>(landmark) | u8{isHooked}) == 0; }

  bool operator==(const Instruction&) const = default;
};

// `next` is the word after `opcode`: the second half of a long instruction, or the one that a skip passes over.
// What the chip lacks is Illegal.
Instruction decode(const ChipDescription& chip, CodeAddress pc, u16 opcode, u16 next);

// In avr-objdump's syntax.
std::string disassemble(const ChipDescription& chip, u16 opcode, u16 next);

}  // namespace micafuzz
