// Follows the data of two groups of loads, to the first number of several bytes that is computed from both.
#pragma once

#include <optional>

#include "trace/windows/group_follower.h"

namespace micafuzz {

struct WideNumber {
  u64 value = 0;
  unsigned size = 0;

  // The shorter way round, as it may wrap.
  u64 distanceTo(WideNumber other) const;
};

class NumberFinder final : public GroupFollower {
 public:
  using GroupFollower::GroupFollower;

  // Of a comparison it is the difference. Nothing if the groups were scrambled together, as for a random number.
  std::optional<WideNumber> number() const { return found_; }

 private:
  void examine(const CpuState& cpu, const Instruction& instruction, const Origins& origins) override;
  void followCarry(const CpuState& cpu, const Instruction& instruction, u8 marks);

  WideNumber chain_;  // the results of the latest instructions that the carry links
  u8 chainMarks_ = 0;
  bool hasEnded_ = false;
  std::optional<WideNumber> found_;
};

}  // namespace micafuzz
