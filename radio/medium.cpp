#include "radio/medium.h"

#include <algorithm>
#include <tuple>
#include <utility>

namespace micafuzz {
namespace {

// CC1000 datasheet: the intermediate frequency and its filter. Nothing rejects the image on the oscillator's other
// side.
constexpr i64 kIntermediateHz = 150'000;
constexpr i64 kBandwidthHz = 175'000;

bool isInBand(const AirByte& byte, const Receiver& receiver) {
  const i64 distance = std::abs(byte.carrierHz - receiver.localOscillatorHz);
  return byte.carrierHz == kEveryChannel || std::abs(distance - kIntermediateHz) <= kBandwidthHz / 2;
}

bool isIntelligible(const AirByte& byte, const Receiver& receiver) {
  const i64 mismatch = std::abs(i64{byte.bitCycles} - receiver.bitCycles);
  return mismatch <= receiver.bitCycles / 32 &&
         (byte.carrierHz == kEveryChannel || byte.manchester == receiver.manchester);
}

// SplitMix64's output function.
u64 scramble(u64 value) {
  value = (value ^ value >> 30) * 0xBF58476D1CE4E5B9;
  value = (value ^ value >> 27) * 0x94D049BB133111EB;
  return value ^ value >> 31;
}

}  // namespace

Medium::Medium(std::size_t motes, const Topology& topology, const std::vector<u16>& ids)
    : inboxes_(motes), carriers_(motes) {
  std::vector<int> crystalErrors(motes);
  for (const auto& [node, ppm] : topology.crystalErrors) crystalErrors.at(node) = ppm;
  std::vector<u64> seeds(motes);
  for (std::size_t node = 0; node < motes; ++node) {
    seeds[node] = scramble(u64{topology.seed} << 16 | (ids.empty() ? node : ids[node]));
  }
  const auto errorChance = static_cast<u32>((u64{topology.bitErrorsPerBillion} << 32) / 1'000'000'000);
  fixed_ = std::make_shared<Fixed>(
      Fixed{topology.links(motes), std::move(crystalErrors), std::move(seeds), topology.noise, errorChance});
}

void Medium::clear() {
  std::ranges::fill(inboxes_, Inbox{});
  std::ranges::fill(carriers_, std::nullopt);
  wpanInboxes_.clear();
  cables = {};
  forgottenBefore_ = 0;
}

void Medium::holdSendings() {
  outboxes_.resize(inboxes_.size());
  holdsSendings_ = true;
}

void Medium::deliverSendings() {
  holdsSendings_ = false;
  for (std::size_t sender = 0; sender < outboxes_.size(); ++sender) {
    if (outboxes_[sender].empty()) continue;
    for (const Sending& each : outboxes_[sender]) {
      const auto* change = std::get_if<CarrierChange>(&each);
      change != nullptr ? setCarrier(low16(sender), change->time, change->carrier) : send(std::get<AirByte>(each));
    }
    outboxes_[sender].clear();
  }
}

void Medium::send(const AirByte& byte) {
  if (holdsSendings_) return outboxes_[byte.sender].push_back(byte);
  const Cycle length = Cycle{8} * byte.bitCycles;
  // One byte after its end, a receiver at the same rate has finished the byte that holds its last bit.
  Arrival arrival{byte, byte.start + kLatency + length, byte.start + kLatency + 2 * length};
  arrival.start += kLatency;
  if (byte.sender == kOutsider) {
    for (std::size_t listener = 0; listener < inboxes_.size(); ++listener)
      deliver(arrival, {low16(listener), kCloseGain});
  } else {
    for (const Link link : fixed_->links[byte.sender]) deliver(arrival, link);
  }
}

void Medium::setCarrier(u16 sender, Cycle now, std::optional<Carrier> carrier) {
  if (holdsSendings_) return outboxes_[sender].push_back(CarrierChange{now, carrier});
  if (std::exchange(carriers_[sender], carrier) == carrier) return;
  for (const Link link : fixed_->links[sender]) {
    Inbox& inbox = inboxes_[link.listener];
    for (Arrival& each : inbox.arrivals) {
      if (each.sender != sender || each.end != kNever) continue;
      each.end = now + kLatency;
      each.expiry = each.end + kLatency;
    }
    inbox.dropExpired(forgottenBefore_);
    if (carrier) deliver({{now + kLatency, 0, sender, 0, false, carrier->hz, carrier->power}, kNever, kNever}, link);
  }
}

void Medium::Inbox::dropExpired(Cycle now) {
  std::erase_if(arrivals, [&](const Arrival& each) { return each.expiry <= now; });
  firstExpiry = kNever;
  lastExpiry = 0;
  for (const Arrival& each : arrivals) {
    firstExpiry = std::min(firstExpiry, each.expiry);
    lastExpiry = std::max(lastExpiry, each.expiry);
  }
}

void Medium::deliver(Arrival arrival, Link link) {
  Inbox& inbox = inboxes_[link.listener];
  if (inbox.firstExpiry <= forgottenBefore_) inbox.dropExpired(forgottenBefore_);
  arrival.power += link.gain;
  inbox.arrivals.push_back(arrival);
  inbox.firstExpiry = std::min(inbox.firstExpiry, arrival.expiry);
  inbox.lastExpiry = std::max(inbox.lastExpiry, arrival.expiry);
}

// Visits what was in the receiver's band at `time`.
void Medium::forEachSignal(const Receiver& receiver, Cycle time, Cycle now, auto visit) const {
  const Inbox& inbox = inboxes_[receiver.node];
  if (isSilent(receiver.node, now)) return;
  // What has expired may or may not have been dropped yet, so it must never count.
  const auto counts = [&](const Arrival& each) { return each.covers(time) && now < each.expiry; };
  for (const Arrival& arrival : inbox.arrivals) {
    if (!counts(arrival) || !isInBand(arrival, receiver)) continue;
    const auto replacesIt = [&](const Arrival& each) {
      return each.sender == arrival.sender && !each.isBare() && counts(each);
    };
    if (!arrival.isBare() || std::ranges::none_of(inbox.arrivals, replacesIt)) visit(arrival);
  }
}

bool Medium::hasCarrier(const Receiver& receiver, Cycle now) const {
  bool found = false;
  forEachSignal(receiver, now, now, [&](const Arrival& arrival) { found |= arrival.power >= noise(); });
  return found;
}

Decibels Medium::power(const Receiver& receiver, Cycle now) const {
  PowerSum sum(noise());
  forEachSignal(receiver, now, now, [&](const Arrival& arrival) { sum.add(arrival.power); });
  return sum.total();
}

// The signal that captures the demodulator at `time`, and in `rest` the power of all else.
const Medium::Arrival* Medium::strongest(const Receiver& receiver, Cycle time, Cycle now, Decibels& rest) const {
  const auto rank = [](const Arrival& each) { return std::tuple(each.power, each.start, each.value, each.sender); };
  const Arrival* best = nullptr;
  std::optional<PowerSum> others;
  forEachSignal(receiver, time, now, [&](const Arrival& arrival) {
    const Arrival* weaker = &arrival;
    if (best == nullptr || rank(arrival) > rank(*best)) std::swap(best, weaker);
    if (weaker == nullptr) return;
    if (!others) others.emplace(noise());
    others->add(weaker->power);
  });
  rest = others ? others->total() : noise();
  return best;
}

// No signal has begun or ended between then and `time`.
Cycle Medium::steadySince(u16 node, Cycle time) const {
  Cycle since = 0;
  for (const Arrival& each : inboxes_[node].arrivals) {
    if (each.start <= time) since = std::max(since, each.end <= time ? each.end : each.start);
  }
  return since;
}

// The dice are a function of the listener and the moment. A generator with state would depend on who asked first.
bool Medium::isMisread(u16 listener, Cycle time, u32 chance) const {
  if (chance == 0 && fixed_->errorChance == 0) return false;
  const u64 dice = scramble(fixed_->seeds[listener] + time * 0x9E3779B97F4A7C15);
  return (dice >> 32 < chance) != (static_cast<u32>(dice) < fixed_->errorChance);
}

Reception Medium::receive(const Receiver& receiver, Cycle now) const {
  Reception reception{kSilence, 0};
  if (isSilent(receiver.node, now)) return reception;
  const AirByte* byte = nullptr;  // that is understood, and has been since `since`
  u32 errorChance = 0;
  Cycle since = kNever;
  for (unsigned age = 0; age < 8 && Cycle{age} * receiver.bitCycles <= now; ++age) {
    const Cycle time = now - Cycle{age} * receiver.bitCycles;
    if (time < since) {
      since = steadySince(receiver.node, time);
      Decibels rest = 0;
      byte = strongest(receiver, time, now, rest);
      if (byte != nullptr && (byte->power < noise() || !isIntelligible(*byte, receiver))) byte = nullptr;
      if (byte != nullptr) errorChance = bitErrorChance(byte->power - rest);
    }
    if (byte == nullptr) continue;
    const auto elapsed = static_cast<u32>(time - byte->start);
    // Mixing down from an oscillator above the carrier swaps the two tones.
    const bool inverted = byte->carrierHz < receiver.localOscillatorHz;
    const bool level = bit(byte->value, 7 - elapsed / byte->bitCycles) != inverted;
    setBits(reception.bits, 1U << age, level != isMisread(receiver.node, time, errorChance));
    if (age == 0) reception.lateCycles = static_cast<int>(elapsed % byte->bitCycles - byte->bitCycles / 2);
  }
  return reception;
}

}  // namespace micafuzz
