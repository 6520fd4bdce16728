// What the signals that are on the air together add up to.
#pragma once

#include <tuple>
#include <utility>

#include "radio/inbox.h"

namespace micafuzz {

class Mixture {
 public:
  explicit Mixture(Decibels noise) : noise_(noise), rest_(noise) {}

  // In any order. It must outlive the mixture.
  void add(const Arrival& signal) {
    const auto rank = [](const Arrival& each) { return std::tie(each.power, each.start, each.value, each.sender); };
    const Arrival* weaker = &signal;
    if (strongest_ == nullptr || rank(signal) > rank(*strongest_)) std::swap(strongest_, weaker);
    if (weaker == nullptr) return;
    rest_.add(weaker->power);
    hasSeveral_ = true;
  }

  // The strongest captures the demodulator, unless it is below the noise.
  const AirByte* captor() const { return strongest_ != nullptr && strongest_->power >= noise_ ? strongest_ : nullptr; }
  // For each of the captor's bits, in 2^32.
  u32 errorChance() const {
    return captor() == nullptr ? 0 : bitErrorChance(strongest_->power - (hasSeveral_ ? rest_.total() : noise_));
  }
  // With the noise.
  Decibels power() const {
    PowerSum sum = rest_;
    if (strongest_ != nullptr) sum.add(strongest_->power);
    return sum.total();
  }

 private:
  Decibels noise_;
  const Arrival* strongest_ = nullptr;
  PowerSum rest_;
  bool hasSeveral_ = false;
};

}  // namespace micafuzz
