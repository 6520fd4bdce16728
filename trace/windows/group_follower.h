// Follows the data of two groups of loads through the instructions of a replay.
#pragma once

#include "core-avr/probes.h"
#include "core-avr/program.h"
#include "trace/accesses/origins.h"

namespace micafuzz {

class GroupFollower : public StepObserver {
 public:
  explicit GroupFollower(const Program& program) : program_(program), origins_(program.chip()) {}

  // The register has just been loaded.
  void mark(u8 number, bool isOfFirstGroup) { origins_.addMarks(number, isOfFirstGroup ? kFirst : kSecond); }

 protected:
  static constexpr u8 kFirst = 2 * Origin::kInput;
  static constexpr u8 kSecond = 4 * Origin::kInput;
  static constexpr u8 kBoth = kFirst | kSecond;

  // After the instruction, but the origins are still those from before it.
  virtual void examine(const CpuState& cpu, const Instruction& instruction, const Origins& origins) = 0;

 private:
  void accessed(const CpuState& /*cpu*/, u16 address, bool /*isStore*/) final { address_ = address; }
  void executed(const CpuState& cpu, Cycle /*start*/) final {
    const Instruction& instruction = program_.at(cpu.lastPc);
    examine(cpu, instruction, origins_);
    origins_.follow(cpu, {.instruction = &instruction, .address = address_});
  }

  const Program& program_;
  Origins origins_;
  u16 address_ = 0;
};

}  // namespace micafuzz
