// What a CC2420 makes of the signals that reach it. It has the links of the CC1000, in a band of its own.
#include <algorithm>

#include "radio/medium.h"

namespace micafuzz {
namespace {

// CC2420 datasheet, "Receive Section"
constexpr Decibels kWpanSensitivity = dB(-95);
constexpr Decibels kCoChannelRejection = dB(3);

bool isOnChannel(const WpanByte& byte, u16 megahertz) {
  return byte.megahertz == megahertz || byte.megahertz == kEveryChannel;
}

}  // namespace

void Medium::sendWpan(const WpanByte& byte) {
  wpanInboxes_.resize(moteCount());
  hasWpanNews_ = true;
  const auto deliverTo = [&](Link link) {
    std::vector<WpanByte>& inbox = wpanInboxes_[link.listener];
    std::erase_if(inbox, [&](const WpanByte& each) { return each.end + kWpanLatency < forgottenBefore_; });
    WpanByte& arrival = inbox.emplace_back(byte);
    arrival.start += kWpanLatency;
    arrival.end += kWpanLatency;
    arrival.power += link.gain;
  };
  if (byte.sender != kOutsider) return static_cast<void>(std::ranges::for_each(fixed_->links[byte.sender], deliverTo));
  for (std::size_t listener = 0; listener < moteCount(); ++listener) deliverTo({low16(listener), kCloseGain});
}

std::span<const WpanByte> Medium::wpanInbox(u16 node) const {
  return wpanInboxes_.empty() ? std::span<const WpanByte>() : wpanInboxes_[node];
}

Cycle Medium::nextWpanChange(u16 node, u16 megahertz, Cycle after) const {
  Cycle next = kNever;
  for (const WpanByte& each : wpanInbox(node)) {
    if (isOnChannel(each, megahertz) && each.end > after)
      next = std::min(next, each.start > after ? each.start : each.end);
  }
  return next;
}

Decibels Medium::wpanPower(u16 node, u16 megahertz, Cycle now) const {
  PowerSum sum(noise());
  for (const WpanByte& each : wpanInbox(node)) {
    if (isOnChannel(each, megahertz) && each.start <= now && now < each.end) sum.add(each.power);
  }
  return sum.total();
}

std::optional<WpanByte> Medium::receiveWpan(u16 node, u16 megahertz, Cycle now, std::optional<u16> sender) const {
  const WpanByte* best = nullptr;
  for (const WpanByte& each : wpanInbox(node)) {
    if (each.end != now || !isOnChannel(each, megahertz) || (sender ? each.sender != *sender : !each.isDelimiter))
      continue;
    if (best == nullptr || std::pair(each.power, each.sender) > std::pair(best->power, best->sender)) best = &each;
  }
  if (best == nullptr || best->power < std::max(kWpanSensitivity, noise())) return std::nullopt;
  // Each other sender counts once, by its byte that is there at this one's middle.
  const Cycle middle = (best->start + best->end) / 2;
  PowerSum others(kWeakestPower);
  for (const WpanByte& each : wpanInbox(node)) {
    if (&each != best && isOnChannel(each, megahertz) && each.start <= middle && middle < each.end)
      others.add(each.power);
  }
  WpanByte heard = *best;
  const u32 chance = best->power - others.total() < kCoChannelRejection ? 1U << 31 : 0;
  for (unsigned index = 0; index < 8; ++index) heard.value ^= low(isMisread(node, now - index, chance) << index);
  return heard;
}

}  // namespace micafuzz
