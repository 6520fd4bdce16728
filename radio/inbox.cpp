#include "radio/inbox.h"

namespace micafuzz {

void Inbox::add(const Arrival& arrival, Cycle forgotten) {
  if (firstExpiry_ <= forgotten) dropExpired(forgotten);
  arrivals_.push_back(arrival);
  firstExpiry_ = std::min(firstExpiry_, arrival.expiry);
  lastExpiry_ = std::max(lastExpiry_, arrival.expiry);
}

void Inbox::endCarrier(u16 sender, Cycle end, Cycle expiry, Cycle forgotten) {
  for (Arrival& each : arrivals_) {
    if (each.sender != sender || each.end != kNever) continue;
    each.end = end;
    each.expiry = expiry;
  }
  dropExpired(forgotten);
}

void Inbox::dropExpired(Cycle now) {
  std::erase_if(arrivals_, [&](const Arrival& each) { return each.expiry <= now; });
  firstExpiry_ = kNever;
  lastExpiry_ = 0;
  for (const Arrival& each : arrivals_) {
    firstExpiry_ = std::min(firstExpiry_, each.expiry);
    lastExpiry_ = std::max(lastExpiry_, each.expiry);
  }
}

Cycle Inbox::silentUntil(Cycle now) const {
  Cycle first = kNever;
  if (isSilent(now)) return first;
  for (const Arrival& each : arrivals_) {
    if (now < each.expiry) first = std::min(first, each.start);
    if (first <= now) return now;
  }
  return first;
}

}  // namespace micafuzz
