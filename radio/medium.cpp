#include "radio/medium.h"

#include <algorithm>
#include <stdexcept>
#include <utility>

#include "radio/mixture.h"

namespace micafuzz {
namespace {

// With fewer, a digest costs more than it saves.
constexpr std::size_t kFewestToShareAnInbox = 4;

std::optional<Decibels> commonGainOf(const std::vector<std::vector<Link>>& links) {
  if (links.size() < kFewestToShareAnInbox || links.front().empty()) return std::nullopt;
  const Decibels gain = links.front().front().gain;
  const bool isCommon = std::ranges::all_of(links, [&](const std::vector<Link>& ofSender) {
    return std::cmp_equal(std::ranges::count(ofSender, gain, &Link::gain), links.size() - 1);
  });
  return isCommon ? std::optional(gain) : std::nullopt;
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

Medium::Medium(std::size_t motes, const Topology& topology, const std::vector<u16>& ids) : carriers_(motes) {
  if (motes > kMostSenders) throw std::length_error("too many motes");
  std::vector<int> crystalErrors(motes);
  for (const auto& [node, ppm] : topology.crystalErrors) crystalErrors.at(node) = ppm;
  std::vector<u64> seeds(motes);
  for (std::size_t node = 0; node < motes; ++node) {
    seeds[node] = scramble(u64{topology.seed} << 16 | (ids.empty() ? node : ids[node]));
  }
  const auto errorChance = static_cast<u32>((u64{topology.bitErrorsPerBillion} << 32) / 1'000'000'000);
  fixed_ = std::make_shared<Fixed>(
      Fixed{topology.links(motes), std::move(crystalErrors), std::move(seeds), topology.noise, errorChance});
  commonGain_ = commonGainOf(fixed_->links);
  inboxes_.resize(commonGain_ ? 1 : motes);
}

void Medium::clear() {
  std::ranges::fill(inboxes_, Inbox{});
  digest_ = {};
  std::ranges::fill(carriers_, std::nullopt);
  wpanInboxes_.clear();
  cables = {};
  forgottenBefore_ = 0;
}

void Medium::forgetBefore(Cycle now) {
  cables.forgetBefore(forgottenBefore_ = now);
  if (commonGain_ && !inboxes_.front().isSilent(now)) digest_.make(inboxes_.front(), noise(), now, kLatency);
}

void Medium::holdSendings() {
  outboxes_.resize(moteCount());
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

void Medium::forEachInbox(u16 sender, auto visit) {
  if (sender == kOutsider) {
    for (Inbox& inbox : inboxes_) visit(inbox, kCloseGain);
  } else if (commonGain_) {
    visit(inboxes_.front(), *commonGain_);
  } else {
    for (const Link link : fixed_->links[sender]) visit(inboxes_[link.listener], link.gain);
  }
}

void Medium::deliver(const Arrival& arrival) {
  digest_.dropFrom(arrival.start);
  forEachInbox(arrival.sender, [&](Inbox& inbox, Decibels gain) {
    Arrival weakened = arrival;
    weakened.power += gain;
    inbox.add(weakened, forgottenBefore_);
  });
}

void Medium::send(const AirByte& byte) {
  if (holdsSendings_) return outboxes_[byte.sender].push_back(byte);
  const Cycle length = Cycle{8} * byte.bitCycles;
  // One byte after its end, a receiver at the same rate has finished the byte that holds its last bit.
  Arrival arrival{byte, byte.start + kLatency + length, byte.start + kLatency + 2 * length};
  arrival.start += kLatency;
  deliver(arrival);
}

void Medium::setCarrier(u16 sender, Cycle now, std::optional<Carrier> carrier) {
  if (holdsSendings_) return outboxes_[sender].push_back(CarrierChange{now, carrier});
  if (std::exchange(carriers_[sender], carrier) == carrier) return;
  const Cycle arrives = now + kLatency;
  digest_.dropFrom(arrives);
  forEachInbox(
      sender, [&](Inbox& inbox, Decibels) { inbox.endCarrier(sender, arrives, arrives + kLatency, forgottenBefore_); });
  if (carrier) deliver({{arrives, 0, sender, 0, false, carrier->hz, carrier->power}, kNever, kNever});
}

// Of what was in the receiver's band at `time`.
Mixture Medium::mixtureAt(const Receiver& receiver, Cycle time, Cycle now, Cycle& since) const {
  Mixture mixture(noise());
  if (isSilent(receiver.node, now)) return mixture;
  since = inboxOf(receiver.node).forEachSignal(time, now, [&](const Arrival& each) {
    if (each.sender != receiver.node && receiver.isTunedTo(each.carrierHz)) mixture.add(each);
  });
  return mixture;
}

bool Medium::hasCarrier(const Receiver& receiver, Cycle now) const {
  if (digest_.serves(receiver, now, now)) return digest_.at(now).captor.has_value();
  Cycle since = 0;
  return mixtureAt(receiver, now, now, since).captor() != nullptr;
}

Decibels Medium::power(const Receiver& receiver, Cycle now) const {
  if (digest_.serves(receiver, now, now)) return digest_.at(now).power;
  Cycle since = 0;
  return mixtureAt(receiver, now, now, since).power();
}

// The dice are a function of the listener and the moment. A generator with state would depend on who asked first.
bool Medium::isMisread(u16 listener, Cycle time, u32 chance) const {
  if (chance == 0 && fixed_->errorChance == 0) return false;
  const u64 dice = scramble(fixed_->seeds[listener] + time * 0x9E3779B97F4A7C15);
  return (dice >> 32 < chance) != (static_cast<u32>(dice) < fixed_->errorChance);
}

// The latest bit first, and at once all those that lie in one byte of one sender.
Reception Medium::demodulate(const Receiver& receiver, Cycle now, auto captureAt) const {
  Reception reception{kSilence, 0};
  const u32 step = receiver.bitCycles;
  for (u32 age = 0, count = 0; age < 8 && Cycle{age} * step <= now; age += count) {
    const Cycle time = now - Cycle{age} * step;
    const auto [byte, errorChance, since] = captureAt(time);
    count = time - since >= Cycle{7 - age} * step ? 8 - age : static_cast<u32>(time - since) / step + 1;
    if (byte == nullptr || !isIntelligible(*byte, receiver)) continue;

    const auto elapsed = static_cast<u32>(time - byte->start);
    const u32 index = elapsed / byte->bitCycles;
    if (age == 0) reception.lateCycles = static_cast<int>(elapsed % byte->bitCycles - byte->bitCycles / 2);
    // At unequal rates, one of the sender's bits may be missed or sampled twice.
    const u32 back = count - 1;
    if (step != byte->bitCycles && (elapsed - back * step) / byte->bitCycles + back != index) count = 1;

    // Mixing down from an oscillator above the carrier swaps the two tones.
    unsigned levels = (byte->carrierHz < receiver.localOscillatorHz ? low(~byte->value) : byte->value) >> (7 - index);
    if (errorChance != 0 || fixed_->errorChance != 0) {
      for (u32 each = 0; each < count; ++each)
        levels ^= unsigned{isMisread(receiver.node, time - Cycle{each} * step, errorChance)} << each;
    }
    reception.bits = blend(reception.bits, low(levels << age), ((1U << count) - 1) << age);
  }
  return reception;
}

Reception Medium::receive(const Receiver& receiver, Cycle now) const {
  if (digest_.serves(receiver, now - std::min(now, Cycle{7} * receiver.bitCycles), now)) {
    return demodulate(receiver, now, [&](Cycle time) {
      const AirDigest::Span& span = digest_.at(time);
      return Capture{span.captor ? &*span.captor : nullptr, span.errorChance, span.since};
    });
  }
  return demodulate(receiver, now, [&](Cycle time) {
    Cycle since = 0;
    const Mixture mixture = mixtureAt(receiver, time, now, since);
    return Capture{mixture.captor(), mixture.errorChance(), since};
  });
}

}  // namespace micafuzz
