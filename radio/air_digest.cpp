#include "radio/air_digest.h"

#include "radio/mixture.h"

namespace micafuzz {

void AirDigest::make(const Inbox& inbox, Decibels noise, Cycle now, Cycle reach) {
  madeAt_ = now;
  until_ = now + reach;
  memory_ = reach;
  lowestHz_ = highestHz_ = kEveryChannel;
  senders_.reset();
  for (const Arrival& each : inbox.arrivals()) {
    if (now < each.expiry) note(each);
  }
  spans_.clear();
  for (Cycle end = until_; end > now - std::min(now, reach); end = spans_.back().since) {
    Mixture mixture(noise);
    const Cycle since = inbox.forEachSignal(end - 1, now, [&](const Arrival& each) { mixture.add(each); });
    const AirByte* captor = mixture.captor();
    spans_.push_back(
        {since, captor != nullptr ? std::optional(*captor) : std::nullopt, mixture.errorChance(), mixture.power()});
  }
}

void AirDigest::note(const Arrival& arrival) {
  if (arrival.sender < kMostSenders) senders_[arrival.sender] = true;
  if (arrival.end != kNever) memory_ = std::min(memory_, arrival.expiry - arrival.end);
  if (arrival.carrierHz == kEveryChannel) return;
  lowestHz_ = lowestHz_ == kEveryChannel ? arrival.carrierHz : std::min(lowestHz_, arrival.carrierHz);
  highestHz_ = std::max(highestHz_, arrival.carrierHz);
}

}  // namespace micafuzz
