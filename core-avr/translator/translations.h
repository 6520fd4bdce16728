// The host code for one AVR program. It holds no address of any one chip, so motes with the same code share it.
#pragma once

#include <memory>
#include <set>
#include <vector>

#include "core-avr/program.h"
#include "core-avr/translator/code_memory.h"
#include "core-avr/translator/gateway.h"
#include "core-avr/translator/register_plan.h"

namespace micafuzz {

class Emitter;

class Translations {
 public:
  Translations(const Program& program, Instrumentation instrumentation);
  Translations(const Translations&) = delete;
  Translations& operator=(const Translations&) = delete;
  ~Translations();

  void forgetAll(const Program& program);

  // Null if the instruction is for the interpreter. All callers' programs must have the same code.
  HostCode codeAt(const Program& program, CodeAddress pc) {
    if (pc >= entries_.size()) return nullptr;
    if (entries_[pc] == nullptr && interpreted_[pc] == 0) translateRegion(program, pc);
    return entries_[pc];
  }
  // Makes the code ask at the head of a loop, unless it counts that loop's rounds by itself. Says which.
  bool prepareTrap(const Program& program, CodeAddress head);
  HostCode codeAfterTrap(CodeAddress head) const;
  // Where the CPU is, at a time that has nothing to do with its code.
  void noteSample(const Program& program, CodeAddress pc);
  EnterFunction gateway() const { return enter_; }

 private:
  void translateRegion(const Program& program, CodeAddress start);

  Instrumentation instrumentation_;
  RegisterPlan registers_;
  std::vector<HostCode> entries_;
  Bytes interpreted_;  // found not to be translatable
  std::set<CodeAddress> trapped_;
  CodeMemory memory_;
  std::unique_ptr<Emitter> emitter_;
  EnterFunction enter_ = nullptr;
};

}  // namespace micafuzz
