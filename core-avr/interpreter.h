// The reference engine: one instruction at a time. Whatever else runs AVR code must give its result.
#pragma once

#include <algorithm>

#include "core-avr/bus.h"
#include "core-avr/probes.h"
#include "core-avr/program.h"

namespace micafuzz {

class Interpreter {
 public:
  Interpreter(CpuState& cpu, const Program& program, Bus& bus, Probes& probes)
      : cpu_(cpu),
        program_(program),
        bus_(bus),
        probes_(probes),
        chip_(program.chip()),
        sramStart_(chip_.sramStart),
        RAMEND_(chip_.RAMEND),
        pcBytes_(chip_.returnAddressBytes()),
        wordsPerVector_(chip_.wordsPerVector()),
        entryCycles_(program.interruptEntryCycles()) {}

  // Runs at least one instruction, and goes on until `limit`, a device's deadline, an interrupt, sleep or a stop.
  void run(Cycle limit);
  void step() { advance(0); }
  // The same as a step, if the instruction is a SLEEP that is ordinary and unobserved.
  void stepOverSleep();
  void enterInterrupt();

  bool undisturbedBefore(Cycle limit) const {
    return cpu_.now < limit && cpu_.now < cpu_.deadline && cpu_.activity == Activity::Running && !cpu_.interruptDue();
  }
  unsigned entryCycles() const { return entryCycles_; }
  bool hasStackInSram() const { return cpu_.sp + 1 >= sramStart_ && cpu_.sp <= RAMEND_; }
  AccessLog* log() const { return probes_.log; }
  bool mustRunEveryStep() const { return probes_.hooksEveryStep; }
  u16 stackFloor() const { return cpu_.onOwnStack ? sramStart_ : program_.staticEnd(); }
  u16 guardedFloor() const { return std::max(stackFloor(), probes_.threadFloor); }

 private:
  template <bool kIsObserved>
  class Stretch;

  void advance(Cycle limit);
  // At least one instruction, and perhaps more that begin before then. In execution.cpp.
  void execute(Cycle until);
  // Also for a divided clock, and for the log.
  void executeObserved(Cycle until);
  bool isUnexpectedReset() const;
  void meetNonCode();
  bool passLandmark(Landmark landmark);
  void call(CodeAddress target);
  void returnFromCall();
  void sleep();

  LoggedStep stepAbout(LoggedStep::Kind kind, CodeAddress pc, Cycle start) const {
    return {.cycle = start, .pc = pc, .kind = kind, .I = cpu_.flags[I], .sp = cpu_.sp};
  }
  LoggedStep beginLogging(const Instruction& instruction, Cycle start) const;
  void endLogging(const Instruction& instruction, LoggedStep step);
  void logInterrupt(Vector vector);
  void logSleep();
  void guardStack(int sp);
  void noteAccess(u16 address, bool isStore) {
    for (StepObserver* observer : probes_.steps) observer->accessed(cpu_, address, isStore);
  }
  u8 accessExternal(u16 address, std::optional<u8> stored);
  u8 load(u16 address);
  void store(u16 address, u8 value, bool resizesFrame);
  void storeStackPointer(u16 address, u8 value, bool resizesFrame);
  void push(u8 value);
  bool hasPlainStack(unsigned bytes) const { return cpu_.sp <= RAMEND_ && cpu_.sp + 1U >= guardedFloor() + bytes; }
  void pushPlainPc(CodeAddress pc) {
    const unsigned sp = cpu_.sp;
    cpu_.data[sp] = low(pc);
    cpu_.data[sp - 1] = high(pc);
    if (pcBytes_ == 3) cpu_.data[sp - 2] = low(pc >> 16);
    cpu_.sp = low16(sp - pcBytes_);
  }
  void pushPc();
  void pushPcByBytes();
  u8 pop();

  CpuState& cpu_;
  const Program& program_;
  Bus& bus_;
  Probes& probes_;
  const ChipDescription& chip_;
  // Of the chip, at hand for each access.
  u16 sramStart_;
  u16 RAMEND_;
  unsigned pcBytes_;
  unsigned wordsPerVector_;
  unsigned entryCycles_;
  u8 externalBefore_ = 0;  // what the last access to external memory found there
};

}  // namespace micafuzz
