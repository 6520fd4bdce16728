// A log of the steps that matter to a race. Both engines write it, and translated code does so without leaving.
#pragma once

#include <functional>

#include "core-avr/cpu_state.h"

namespace micafuzz {

struct LoggedStep {
  // An Update is SBI or CBI, a Mask is CLI, and a Dispatch is an indirect call or jump. PUSH and POP are not logged.
  enum Kind : u8 { Load, Store, Update, Mask, Dispatch, Return, Interrupt, Sleep, Reset, NotLogged };

  Cycle cycle = 0;     // of its start
  CodeAddress pc = 0;  // of a Return, where it leads; of an Interrupt, the instruction that has to wait
  u16 address = 0;     // of an Interrupt, the vector
  Kind kind = NotLogged;
  u8 I = 0;           // before it
  u16 sp = 0;         // before it, but after a Return
  u8 before = 0;      // at `address`; stale for a register that is computed
  u8 stored = 0;      // by a Store; of a Return, the result's low byte
  u32 registers = 0;  // a checksum of them and the flags, before an Interrupt and after RETI

  bool isAccess() const { return kind <= Update; }
  bool operator==(const LoggedStep&) const = default;
};

constexpr LoggedStep::Kind loggedKindOf(const Instruction& instruction) {
  switch (instruction.op) {
    case Op::Load: return instruction.place == Place::CpuRegister ? LoggedStep::NotLogged : LoggedStep::Load;
    case Op::LoadIndirect:
    case Op::Sbic:
    case Op::Sbis: return LoggedStep::Load;
    case Op::Store:
    case Op::StoreIndirect: return LoggedStep::Store;
    case Op::Sbi:
    case Op::Cbi: return LoggedStep::Update;
    case Op::Bclr: return instruction.b == I ? LoggedStep::Mask : LoggedStep::NotLogged;
    case Op::Icall:
    case Op::Ijmp: return LoggedStep::Dispatch;
    case Op::Ret:
    case Op::Reti: return LoggedStep::Return;
    default: return LoggedStep::NotLogged;
  }
}

// Of a logged instruction that has no pointer.
constexpr u16 loggedAddressOf(const Instruction& instruction) {
  if (instruction.op == Op::Sbic || instruction.op == Op::Sbis) return instruction.r;
  return loggedKindOf(instruction) <= LoggedStep::Update ? instruction.address() : 0;
}

struct LogCursor {
  LoggedStep* next = nullptr;
  LoggedStep* end = nullptr;  // there must be room for one step here too
};

// Whether the fast engine may count rounds of a waiting loop that someone watches. It does so after a Restart, and
// which ones it counts then depends on nothing that came before.
enum class Waits : u8 { AreRun, Restart, AreCounted };

// The fast engine leaves out the rounds of a waiting loop that it only counts. All else is the same on both engines.
struct AccessLog : LogCursor {
  // After the step that went to `end`. It must move `next` back, and may set the CPU's deadline to make it pause.
  std::function<void()> onFull;
  Waits waits = Waits::AreRun;  // a loop of one block of code is counted anyway

  void add(const LoggedStep& step) {
    *next++ = step;
    if (next > end) onFull();
  }
};

}  // namespace micafuzz
