// Interprets for observers that need not see each round of a waiting loop.
#pragma once

#include "core-avr/interpreter.h"
#include "core-avr/waits/wait_counter.h"

namespace micafuzz {

class ObservedRun {
 public:
  ObservedRun(CpuState& cpu, const Program& program, const Bus& bus, Interpreter& interpreter, Probes& probes)
      : cpu_(cpu),
        program_(program),
        interpreter_(interpreter),
        probes_(probes),
        waits_(cpu, program, bus, probes, true) {}

  // The same contract as Interpreter::run, except that it may return early.
  void run(Cycle limit);

 private:
  bool mayCount() const;
  void restartIfAsked();
  bool isAtTrap(Cycle limit) const;
  Cycle countRounds(Cycle limit);

  CpuState& cpu_;
  const Program& program_;
  Interpreter& interpreter_;
  Probes& probes_;
  WaitCounter waits_;
  u64 version_ = kNever;  // of the program that the traps are for
};

}  // namespace micafuzz
