#pragma once

#include <array>

#include "core-avr/chips/description.h"
#include "core-avr/instruction.h"

namespace micafuzz {

enum class Activity : u8 { Running, Sleeping, Waking, Stopped };

enum class StopReason : u8 {
  None,
  Halted,  // asleep with interrupts off
  TestPassed,
  Exited,  // all that follow are failures
  Aborted,
  AssertionFailed,
  IllegalInstruction,
  OutsideProgram,
  OutsideMemory,
  StackOverflow,
  JumpToReset,
  WatchdogReset,
  UnhandledInterrupt,
  FlashBusy,
  SpecificationBroken,
  ProtocolBroken,
};

struct CpuState {
  // Registers, I/O registers and SRAM. SREG and SP live in the fields below, not at their addresses.
  std::array<u8, kMostDataBytes> data{};
  std::array<u8, 8> flags{};  // SREG, one bit a byte

  Cycle now = 0;
  Cycle deadline = kNever;  // when the devices next need attention
  Cycle wakeAt = 0;         // when Waking ends
  u64 instructions = 0;
  VectorSet requests = 0;  // flag AND enable, kept current by the devices
  VectorSet wakeSources = 0;

  CodeAddress pc = 0;
  CodeAddress lastPc = 0;  // of the instruction that began last: the one to blame for a wild jump
  u16 sp = 0;
  u16 wakeCycles = 0;  // the clock's start-up time for this sleep
  u16 stopDetail = 0;  // the address, vector or exit status that goes with stopReason
  Activity activity = Activity::Running;
  StopReason stopReason = StopReason::None;
  bool justEnabled = false;  // the last instruction turned interrupts on, so one more runs first
  bool onOwnStack = false;   // the firmware put SP among its variables, as threads do
  bool exiting = false;
  bool resetPending = false;  // it takes hold when the instruction in hand has ended
  // The devices keep these current.
  bool IVSEL = false;
  bool RWWSB = false;
  bool isProgrammingFlash = false;  // an SPM command is open or RWWSB is set, so flash does not read as it stands
  u8 clockShift = 0;  // a cycle of the CPU lasts 2^clockShift of the clock source, in which time is counted

  constexpr Cycle cycles(Cycle ofCpu) const { return ofCpu << clockShift; }

  constexpr u16 pair(unsigned first) const { return word(data[first + 1], data[first]); }
  constexpr void setPair(unsigned first, u16 value) {
    data[first] = low(value);
    data[first + 1] = high(value);
  }

  // What a return would go to if SP were `top`. The bytes must be in internal SRAM.
  CodeAddress returnAddressAbove(unsigned top, const ChipDescription& chip) const {
    u32 address = 0;
    for (unsigned i = 1; i <= chip.returnAddressBytes(); ++i) address = address << 8 | data[top + i];
    return chip.wrapped(address);
  }

  constexpr u8 sreg() const {
    unsigned value = 0;
    for (unsigned i = 0; i < 8; ++i) value |= unsigned{flags[i]} << i;
    return low(value);
  }
  constexpr void setSreg(u8 value) {
    for (unsigned i = 0; i < 8; ++i) flags[i] = bit(value, i);
  }

  // One more instruction runs after SEI, or `sei; sleep` could serve its wake-up and then sleep forever.
  // Datasheet 2467, "Reset and Interrupt Handling".
  constexpr bool interruptDue() const { return requests != 0 && flags[I] != 0 && !justEnabled; }

  // The CPU stands still until then, and the devices go on.
  constexpr void haltUntil(Cycle time) {
    if (activity == Activity::Stopped) return;
    activity = Activity::Waking;
    wakeAt = time;
  }

  constexpr bool hasFailed() const {
    return stopReason == StopReason::Exited ? stopDetail != 0 : stopReason > StopReason::Exited;
  }

  constexpr void stop(StopReason reason, u16 detail = 0) {
    if (activity == Activity::Stopped) return;
    activity = Activity::Stopped;
    stopReason = reason;
    stopDetail = detail;
  }
};
static_assert(kIsPlainState<CpuState>);

}  // namespace micafuzz
