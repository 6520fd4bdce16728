// The CPU's outer loop: devices, sleep and interrupts between stretches of code.
#pragma once

#include <memory>

#include "core-avr/interpreter.h"

namespace micafuzz {

class ObservedRun;
class Translator;

// Fast is the translator on x86-64, and the reference interpreter on other hosts.
enum class Engine : u8 { Fast, Reference };

struct CpuOptions {
  Engine engine = Engine::Fast;
  bool countBranches = false;
};

class Cpu {
 public:
  // No instruction or interrupt entry that begins before a limit ends more than this many of the
  // CPU's cycles after it.
  static constexpr Cycle kLongestOverrun = 16;

  Cpu(CpuState& state, const Program& program, Bus& bus, CpuOptions options);
  Cpu(const Cpu&) = delete;
  Cpu& operator=(const Cpu&) = delete;
  ~Cpu();

  // Returns at the first instruction boundary at or after `limit`, or at a stop. Where a run pauses changes nothing.
  void runUntil(Cycle limit);

  // For a caller that does the outer loop's work itself. The CPU must be running; see Interpreter.
  void runStretch(Cycle limit);
  void enterInterrupt() { interpreter_.enterInterrupt(); }

  // If the two have the same code. They must have the same options, and run on one thread.
  void shareTranslations(Cpu& other);

  // Nothing can happen on this chip before then.
  Cycle nextActivity() const;

  // The size of `branches` is fixed: translated code holds its address.
  Probes& probes() { return probes_; }
  const Probes& probes() const { return probes_; }

 private:
  void wait(Cycle limit);
  void reset();
  void passGate();
  void runCode(Cycle limit);
  void runObserved(Cycle limit);

  CpuState& state_;
  const Program& program_;
  Bus& bus_;
  Probes probes_;
  Interpreter interpreter_;
  std::unique_ptr<Translator> translator_;
  std::unique_ptr<ObservedRun> observedRun_;  // made when it is first needed
};

}  // namespace micafuzz
