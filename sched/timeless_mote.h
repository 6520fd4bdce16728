// A mote whose CPU is infinitely fast: for its devices, time passes only when the caller says so, and so do interrupts.
// Runs that do the same things in another order, or take a detour, therefore read the same counters and flags.
#pragma once

#include "sched/simulation.h"

namespace micafuzz {

class TimelessMote final : private Bus {
 public:
  TimelessMote(const TestCase& test, u16 node, Engine engine);

  // Takes the state of its node, and runs in real time up to `time`. The case must outlive the run. It goes on without
  // the other motes and without a specification.
  void resume(const TestCase& test, const Simulation::Snapshot& snapshot, Cycle time);

  // Runs one instruction or more, up to and including the next that is logged, or for so many of the CPU's cycles.
  std::optional<LoggedStep> step(Cycle mostCycles);
  void letTimePassUntil(Cycle time);
  void wakeUp();
  // Also from sleep, and whether or not it is requested.
  void interrupt(Vector vector);

  Cycle time() const { return time_; }
  // Nothing happens before then, but that counters count.
  Cycle nextEvent() const { return mote_.board().state().mcu.chip.due.earliest(); }
  VectorSet requests() const { return isAsleep() ? requests_ & cpu.wakeSources : requests_; }
  bool isEnabled(Vector vector) const { return mote_.board().mcu().chip().isEnabled(vector); }
  bool isInterruptible() const { return cpu.flags[I] != 0 && !cpu.justEnabled; }
  bool isAsleep() const { return cpu.activity == Activity::Sleeping; }
  bool hasEnded() const { return cpu.activity == Activity::Stopped || cpu.resetPending; }
  // What a load would give, without its effects.
  u8 peek(u16 address);
  // Null for none. With one, it runs on the interpreter.
  void observe(StepObserver* observer) { engine_.probes().steps.assign(observer != nullptr ? 1 : 0, observer); }
  const Platform& board() const { return mote_.board(); }

 private:
  auto atDevicesTime(auto work);

  void catchUp(Cycle /*time*/) override {}
  u8 read(u16 address, Cycle time) override;
  void write(u16 address, u8 value, Cycle time) override;
  void acknowledge(Vector vector) override;
  bool sleep() override;
  void wake() override;
  void resetWatchdog() override;
  void storeProgramMemory() override;
  u8 loadProgramMemory(u32 address) override;
  u8* accessExternal(u16 address) override { return mcu_.accessExternal(address); }
  void reset() override {}
  bool awaitsReset() const override { return false; }
  bool allowsJumpToReset() const override { return mcu_.allowsJumpToReset(); }

  u16 node_;
  Medium medium_;
  std::vector<Signal> signals_;
  Mote mote_;
  Mcu& mcu_ = mote_.board().mcu();

 public:
  // Its `now` only counts the CPU's own cycles.
  CpuState& cpu = mote_.board().state().cpu;

 private:
  Cpu engine_;
  LoggedStep logged_;
  AccessLog log_{{&logged_, &logged_}, {}};
  Cycle time_ = 0;
  VectorSet requests_ = 0;
};

}  // namespace micafuzz
