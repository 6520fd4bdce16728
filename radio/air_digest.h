// What an inbox holds for the time around now, worked out once for all the motes that share it.
#pragma once

#include <optional>

#include "radio/inbox.h"

namespace micafuzz {

class AirDigest {
 public:
  // In which no signal begins or ends.
  struct Span {
    Cycle since;
    // As in Mixture.
    std::optional<AirByte> captor;
    u32 errorChance;
    Decibels power;
  };

  // For the times within `reach` of `now`. A carrier that is ended later must expire no sooner than `reach` after that.
  void make(const Inbox& inbox, Decibels noise, Cycle now, Cycle reach);
  // The inbox has changed from that time on.
  void dropFrom(Cycle time) { until_ = std::min(until_, time); }

  // Whether the spans from `from` to `now` say just what this receiver hears: it is tuned to all signals, and sent
  // none.
  bool serves(const Receiver& receiver, Cycle from, Cycle now) const {
    if (now >= until_ || now < madeAt_ || now - from >= memory_ || senders_[receiver.node]) return false;
    const auto isBelow = [&](i64 hz) { return hz < receiver.localOscillatorHz; };
    return receiver.isTunedTo(lowestHz_) &&
           (highestHz_ == lowestHz_ || (receiver.isTunedTo(highestHz_) && isBelow(lowestHz_) == isBelow(highestHz_)));
  }
  const Span& at(Cycle time) const {
    return *std::ranges::partition_point(spans_, [&](const Span& each) { return each.since > time; });
  }

 private:
  void note(const Arrival& arrival);

  std::vector<Span> spans_;  // the latest first
  Cycle madeAt_ = 0;
  Cycle until_ = 0;
  Cycle memory_ = 0;  // no signal expires sooner after its end
  i64 lowestHz_ = kEveryChannel;
  i64 highestHz_ = kEveryChannel;
  std::bitset<kMostSenders> senders_;
};

}  // namespace micafuzz
