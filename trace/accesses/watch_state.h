// What is known of a mote while its accesses are watched.
#pragma once

#include <optional>

#include "core-avr/image/variable_layout.h"
#include "core-avr/program.h"
#include "devices/clock.h"
#include "trace/accesses/moment.h"
#include "trace/accesses/origins.h"

namespace micafuzz {

// One run of a handler, or the code that was running when the watch began.
struct Invocation {
  Vector vector = RESET_vect;
  u64 origin = 0;     // as in RoutineRun
  u64 startedAt = 0;  // by WatchState::ticks
  Cycle cycles = 0;   // its own
};

struct WatchedStep : DataStep {
  Moment moment;
  Extent value;  // around a shared address in SRAM
};

struct WatchState {
  // Handlers that are nested deeper are not followed.
  static constexpr std::size_t kDepths = 4;

  const CpuState& cpu;
  const Program& program;
  const VariableLayout& layout;
  Clock clock;
  const ChipDescription& chip = program.chip();
  Origins origins{chip};
  std::vector<Invocation> invocations{};  // outermost first; never empty
  u64 ticks = 0;                          // counts all steps and is never set back, so old marks need no clearing

  std::size_t depth() const { return invocations.size() - 1; }
  const Invocation& current() const { return invocations.back(); }

  // On a stack of its own, a thread's frames lie among the variables.
  bool isOnStack(u16 address) const { return address > cpu.sp && (!cpu.onOwnStack || address - cpu.sp <= 128); }
  // The one that was pushed last, unless the stack is in external memory.
  std::optional<CodeAddress> returnAddress() const {
    if (cpu.sp + chip.returnAddressBytes() > chip.RAMEND) return std::nullopt;
    return cpu.returnAddressAbove(cpu.sp, chip);
  }
  bool isShared(u16 address) const {
    if (address >= chip.sramStart) return address <= chip.RAMEND && !isOnStack(address);
    return chip.registers[address].unit.kind > Unit::Cpu;
  }
};

}  // namespace micafuzz
