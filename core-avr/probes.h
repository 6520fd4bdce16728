// Ways to look at a running CPU. Only Hooks may change its state.
#pragma once

#include <vector>

#include "core-avr/access_log.h"

namespace micafuzz {

// For each branch or skip, by Instruction::branchIndex. Both engines count alike.
struct BranchCount {
  u32 reached = 0;
  u32 fellThrough = 0;

  bool operator==(const BranchCount&) const = default;
};

class FlowObserver {
 public:
  virtual ~FlowObserver() = default;

  // Before the entry: `cpu.pc` is the instruction that has to wait.
  virtual void interrupted(const CpuState& /*cpu*/, Vector /*vector*/) {}
  virtual void fellAsleep(const CpuState& /*cpu*/) {}
  virtual void wokeUp(const CpuState& /*cpu*/) {}
  // All calls are abandoned. The CPU wakes up at `cpu.pc` when the reset's delay is over.
  virtual void wasReset(const CpuState& /*cpu*/) {}
};

// While one is attached, the CPU runs on the interpreter whichever engine was chosen.
class StepObserver {
 public:
  virtual ~StepObserver() = default;

  // After the instruction at `cpu.lastPc`, which began at `start`.
  virtual void executed(const CpuState& /*cpu*/, Cycle /*start*/) {}
  // After an interrupt's entry, which began at `start`: `cpu.pc` is in the vector table.
  virtual void entered(const CpuState& /*cpu*/, Vector /*vector*/, Cycle /*start*/) {}
  // A load or store in data space, the stack's too, before it takes effect.
  virtual void accessed(const CpuState& /*cpu*/, u16 /*address*/, bool /*isStore*/) {}
  virtual void wasReset(const CpuState& /*cpu*/) {}
  // A hook has changed the registers or the PC.
  virtual void wasDiverted(const CpuState& /*cpu*/) {}
  // Rounds of a waiting loop were counted. They were like the two before, and like the two that follow.
  virtual void missed(Cycle /*cycles*/) {}

  Waits waits = Waits::AreRun;
};

// They run at the code and data that the Program has marked, on both engines alike. All else keeps its speed.
class Hooks {
 public:
  virtual ~Hooks() = default;

  // Before a marked instruction. Says whether it is still to run.
  virtual bool reached() = 0;
  // Before a store to a marked address takes effect.
  virtual void storing(u16 address, u8 value) = 0;
  // After each instruction while Probes::hooksEveryStep is set.
  virtual void stepped() = 0;
  // After an interrupt's entry.
  virtual void entered(Vector vector) = 0;
  virtual void fellAsleep() = 0;
  virtual void wokeUp() = 0;
};

// Makes interrupts wait that the CPU would take. It shares the Program's marks with the Hooks.
class InterruptGate {
 public:
  virtual ~InterruptGate() = default;

  // Before a marked instruction.
  virtual void reached() = 0;
  // While an interrupt is due: the requests that may be served now. If there is none, an instruction runs.
  virtual VectorSet admit() = 0;
};

// Hears when the stack grows below Probes::threadFloor. It works only together with a log.
class StackGuard {
 public:
  virtual ~StackGuard() = default;

  // After a store to a half of SP that does more than resize a frame.
  virtual void switched() = 0;
  // By the instruction at `pc`, or by an interrupt that struck there.
  virtual void overran(Cycle start, CodeAddress pc, u16 sp) = 0;
};

struct Probes {
  std::vector<BranchCount> branches;  // empty when coverage is off
  FlowObserver* flow = nullptr;
  std::vector<StepObserver*> steps;
  AccessLog* log = nullptr;
  Hooks* hooks = nullptr;
  InterruptGate* gate = nullptr;
  StackGuard* stacks = nullptr;
  u16 threadFloor = 0;
  bool hooksEveryStep = false;
};

}  // namespace micafuzz
