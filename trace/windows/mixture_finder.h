// Follows the data of two groups of loads, to learn whether anything is made from both.
#pragma once

#include "trace/windows/group_follower.h"

namespace micafuzz {

class MixtureFinder final : public GroupFollower {
 public:
  using GroupFollower::GroupFollower;

  // A value or a decision has come of both, or a value of one was stored right after a decision on the other.
  bool hasMixed() const { return hasMixed_; }

 private:
  void examine(const CpuState& cpu, const Instruction& instruction, const Origins& origins) override;

  u8 decided_ = 0;  // the marks of the latest decisions
  u64 decidedAt_ = 0;
  bool hasMixed_ = false;
};

}  // namespace micafuzz
