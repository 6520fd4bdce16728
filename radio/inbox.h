// The CC1000s' signals on their way to a listener.
#pragma once

#include <algorithm>
#include <bitset>
#include <vector>

#include "radio/decibels.h"

namespace micafuzz {

// A sender on this frequency is heard on every channel and with either coding, as if below the local oscillator.
constexpr i64 kEveryChannel = 0;

// Motes have numbers below this.
constexpr std::size_t kMostSenders = 1024;

struct AirByte {
  Cycle start;
  u32 bitCycles;
  u16 sender;
  u8 value;  // sent high bit first
  bool manchester = true;
  i64 carrierHz = kEveryChannel;
  Decibels power = 0;
};

struct Receiver {
  u16 node;
  u32 bitCycles;
  bool manchester;
  i64 localOscillatorHz;

  // CC1000 datasheet: the intermediate frequency and its filter. Nothing rejects the image on the oscillator's other
  // side.
  bool isTunedTo(i64 carrierHz) const {
    constexpr i64 kIntermediateHz = 150'000;
    constexpr i64 kBandwidthHz = 175'000;
    const i64 distance = std::abs(carrierHz - localOscillatorHz);
    return carrierHz == kEveryChannel || std::abs(distance - kIntermediateHz) <= kBandwidthHz / 2;
  }
};

// A byte or a bare carrier, with its start and power as it arrives.
struct Arrival : AirByte {
  Cycle end;
  Cycle expiry;  // no listener needs it from then on

  bool isBare() const { return bitCycles == 0; }
  // What has expired may or may not have been dropped yet, so it must never count.
  bool counts(Cycle time, Cycle now) const { return start <= time && time < end && now < expiry; }
};

class Inbox {
 public:
  // Each drops what has expired by `forgotten`.
  void add(const Arrival& arrival, Cycle forgotten);
  void endCarrier(u16 sender, Cycle end, Cycle expiry, Cycle forgotten);

  bool isSilent(Cycle now) const { return now >= lastExpiry_; }
  // The first start of all that has not expired.
  Cycle silentUntil(Cycle now) const;

  // Visits what was on the air at `time`, in any band. Gives the time since which no signal had begun or ended.
  Cycle forEachSignal(Cycle time, Cycle now, auto visit) const;
  const std::vector<Arrival>& arrivals() const { return arrivals_; }

 private:
  void dropExpired(Cycle now);

  std::vector<Arrival> arrivals_;
  Cycle firstExpiry_ = kNever;
  Cycle lastExpiry_ = 0;
};

Cycle Inbox::forEachSignal(Cycle time, Cycle now, auto visit) const {
  Cycle since = 0;
  std::bitset<kMostSenders> sendsByte;  // which takes the place of the sender's carrier
  for (const Arrival& each : arrivals_) {
    if (each.start > time) continue;
    since = std::max(since, each.end <= time ? each.end : each.start);
    if (each.isBare() || !each.counts(time, now)) continue;
    if (each.sender < kMostSenders) sendsByte[each.sender] = true;
    visit(each);
  }
  for (const Arrival& each : arrivals_) {
    if (each.isBare() && !sendsByte[each.sender] && each.counts(time, now)) visit(each);
  }
  return since;
}

}  // namespace micafuzz
