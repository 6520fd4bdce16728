// Which of the AVR's registers live in the host's. It follows where the program spends its time.
#pragma once

#include "core-avr/translator/block.h"

namespace micafuzz {

class RegisterPlan {
 public:
  explicit RegisterPlan(std::size_t count);

  const Bytes& inHost() const { return inHost_; }
  // Of the code that is running now. Says whether the plan has changed, which it does ever more seldom.
  bool noteSample(const Block& block);

 private:
  Bytes inHost_;
  std::array<u64, 32> uses_{};
  u64 samples_ = 0;
  u64 nextReview_;
};

}  // namespace micafuzz
