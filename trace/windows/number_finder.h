// Follows the data of two groups of loads, to the first number of several bytes that is computed from both.
#pragma once

#include <optional>

#include "core-avr/probes.h"
#include "core-avr/program.h"
#include "trace/accesses/origins.h"

namespace micafuzz {

struct WideNumber {
  u64 value = 0;
  unsigned size = 0;

  // The shorter way round, as it may wrap.
  u64 distanceTo(WideNumber other) const;
};

class NumberFinder final : public StepObserver {
 public:
  explicit NumberFinder(const Program& program) : program_(program), origins_(program.chip()) {}

  // The register has just been loaded.
  void mark(u8 number, bool isOfFirstGroup) { origins_.addMarks(number, isOfFirstGroup ? kFirst : kSecond); }
  // Of a comparison it is the difference. Nothing if the groups were scrambled together, as for a random number.
  std::optional<WideNumber> number() const { return found_; }

 private:
  static constexpr u8 kFirst = 2 * Origin::kInput;
  static constexpr u8 kSecond = 4 * Origin::kInput;
  static constexpr u8 kBoth = kFirst | kSecond;

  void accessed(const CpuState& cpu, u16 address, bool isStore) override;
  void executed(const CpuState& cpu, Cycle start) override;
  void followCarry(const CpuState& cpu, const Instruction& instruction, u8 marks);

  const Program& program_;
  Origins origins_;
  u16 address_ = 0;
  WideNumber chain_;  // the results of the latest instructions that the carry links
  u8 chainMarks_ = 0;
  bool hasEnded_ = false;
  std::optional<WideNumber> found_;
};

}  // namespace micafuzz
