#pragma once

#include "core-avr/chips/description.h"

namespace micafuzz {

// What reads of a computed register will give, for as long as nothing is written and no deadline comes.
struct Outlook {
  Cycle until = 0;  // it holds for reads before then
  u16 value = 0;
  // A counter goes up by one then, and again after each 2^countShift cycles.
  Cycle nextCount = kNever;
  u8 countShift = 0;

  bool counts() const { return nextCount != kNever; }
  u16 valueAt(Cycle time) const {
    return low16(time < nextCount ? value : value + 1 + ((time - nextCount) >> countShift));
  }
};

// What the CPU asks of the devices. They answer through CpuState's deadline and requests.
class Bus {
 public:
  virtual ~Bus() = default;

  // Serves every device event that is due by `time`.
  virtual void catchUp(Cycle time) = 0;

  // A read sees the last cycle of its instruction; a write takes effect as the instruction ends.
  virtual u8 read(u16 address, Cycle time) = 0;
  // It is left out where it would do nothing to a latch.
  virtual void write(u16 address, u8 value, Cycle time) = 0;

  // From the CPU's time on. There is one only if leaving a read out makes no difference once a later one is made.
  virtual Outlook foresee(u16 /*address*/) const { return {}; }

  // No event is due.
  virtual void acknowledge(Vector vector) = 0;

  // SLEEP. Returns whether sleep is enabled; if so it has set wakeSources and wakeCycles and stopped the clocks.
  virtual bool sleep() = 0;
  virtual void wake() = 0;

  virtual void resetWatchdog() = 0;
  virtual void storeProgramMemory() = 0;
  // LPM while CpuState::isProgrammingFlash.
  virtual u8 loadProgramMemory(u32 address) = 0;

  // A byte above RAMEND, or nullptr if there is none. The CPU's time moves on by the access's extra cycles.
  virtual u8* accessExternal(u16 address) = 0;

  // Carries out CpuState::resetPending.
  virtual void reset() = 0;
  // Whether the watchdog will restart a CPU that nothing else can wake.
  virtual bool awaitsReset() const = 0;
  virtual bool allowsJumpToReset() const = 0;
};

}  // namespace micafuzz
