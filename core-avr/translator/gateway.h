// What passes between translated code and the rest of the emulator.
#pragma once

#include "core-avr/cpu_state.h"
#include "core-avr/probes.h"
#include "core-avr/waits/wait_counter.h"

namespace micafuzz {

class Translator;

// One subtraction counts down both the cycles left (high bits) and the instructions (low bits).
struct Budget {
  static constexpr unsigned kCycleShift = 20;
  static constexpr u64 kMostCycles = (1 << kCycleShift) - 1;

  static constexpr u64 of(Cycle cycles) { return cycles << kCycleShift | kMostCycles; }
  static constexpr int cost(unsigned cycles, unsigned instructions) {
    return static_cast<int>(cycles << kCycleShift | instructions);
  }
};

// What translated code does besides running.
struct Instrumentation {
  bool countsBranches = false;
  bool logs = false;
};

enum class ExitReason : u64 { NeedsInterpreter, OutOfTime, NotTranslated, Sleeps, Trapped };

struct Exit {
  u64 budget;
  ExitReason reason;
};

struct DeviceAccess {
  u8 value;  // of a write
  u16 address;
  CodeAddress pc;
};

// A device may move the deadline or raise a request, so it comes with a new budget. That is 0 if the code must leave.
struct DeviceAnswer {
  u64 value;
  u64 budget;
};

// All that translated code knows of one chip beside its CpuState. It is copied to the host's stack.
struct Frame {
  using Access = DeviceAnswer (*)(Translator* translator, u64 budget, DeviceAccess access) noexcept;

  u64 stackFloor;
  const u8* flash;
  BranchCount* branches;
  Translator* translator;
  LogCursor* log;
  const WaitCounter::Trap* traps;
};

DeviceAnswer readDevice(Translator* translator, u64 budget, DeviceAccess access) noexcept;
DeviceAnswer writeDevice(Translator* translator, u64 budget, DeviceAccess access) noexcept;
// The same for code that logs.
DeviceAnswer dateLogAndRead(Translator* translator, u64 budget, DeviceAccess access) noexcept;
DeviceAnswer dateLogAndWrite(Translator* translator, u64 budget, DeviceAccess access) noexcept;

using HostCode = const u8*;
using EnterFunction = Exit (*)(CpuState* cpu, HostCode code, u64 budget, const Frame* frame);

}  // namespace micafuzz
