// The fast engine: runs translated blocks while they fit before the next deadline, and the interpreter otherwise.
//
// Only an access to a device can move a deadline or raise a request. That ends its block and sets the time that is left
// anew, so time is all that translated code has to watch.
#pragma once

#include <memory>

#include "core-avr/interpreter.h"
#include "core-avr/translator/translations.h"

namespace micafuzz {

class Translator {
 public:
  Translator(CpuState& cpu, const Program& program, Bus& bus, Interpreter& interpreter, Probes& probes);

  // Until either program changes. Both must run on one thread, and count branches or not alike.
  void shareWith(Translator& other);

  // The same contract as Interpreter::run, except that it may return early.
  void run(Cycle limit);
  // The same while there is a log.
  void runLogging(Cycle limit);

 private:
  friend DeviceAnswer readDevice(Translator* translator, u64 budget, DeviceAccess access) noexcept;
  friend DeviceAnswer writeDevice(Translator* translator, u64 budget, DeviceAccess access) noexcept;
  friend DeviceAnswer dateLogAndRead(Translator* translator, u64 budget, DeviceAccess access) noexcept;
  friend DeviceAnswer dateLogAndWrite(Translator* translator, u64 budget, DeviceAccess access) noexcept;

  template <bool kLogs>
  void runUntil(Cycle limit);
  template <bool kLogs>
  void runCode(Cycle limit);
  template <bool kLogs>
  void lookForWait(Cycle limit);
  template <bool kLogs>
  void countRounds(Cycle limit);
  template <bool kLogs>
  u16 stackFloor() const {
    return kLogs ? interpreter_.guardedFloor() : interpreter_.stackFloor();
  }
  void followProgram();
  void dateLog();
  HostCode codeToEnter();
  Cycle cyclesLeft() const;  // of the CPU
  void spend(u64 budgetLeft);
  void beginAccess(u64 budgetLeft, CodeAddress pc);
  u64 renewBudget();

  CpuState& cpu_;
  const Program& program_;
  Bus& bus_;
  Interpreter& interpreter_;
  Frame frame_;
  Cycle limit_ = 0;
  Cycle runSince_ = 0;    // moved on by the rounds that were counted
  u64 budget_ = 0;        // when the CPU's time was last brought up to date
  u64 version_ = kNever;  // of the program that was translated
  std::shared_ptr<Translations> translations_;
  // Code that logs and code that does not are kept apart. These are of the kind that is not in use.
  u64 otherVersion_ = kNever;
  std::shared_ptr<Translations> otherTranslations_;
  std::array<WaitCounter, 2> waits_;  // without a log, and with one
  LoggedStep* undated_ = nullptr;
};

}  // namespace micafuzz
