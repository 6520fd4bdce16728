#include "oracle/comparison.h"

#include <fmt/format.h>

#include <algorithm>
#include <boost/algorithm/string/case_conv.hpp>

#include "core-avr/input.h"
#include "radio/tinyos/frames.h"
#include "sched/files/units.h"
#include "sched/files/words.h"

namespace micafuzz {
namespace {

// The preamble's length and the stale bytes around a packet are accidents of timing.
Bytes radioContent(const Event& event) {
  if (isAcknowledgement(event.air)) return {};
  std::optional<Packet> packet = findPacket(event.air);
  if (packet) packet->bytes.push_back(packet->crcOk);
  return packet ? packet->bytes : event.air;
}

bool sameContent(const Event& one, const Event& other) {
  if (one.type != Signal::Type::Radio)
    return one.channel == other.channel && one.value == other.value && one.detail == other.detail &&
           one.air == other.air;
  return (one.cut && other.cut) || radioContent(one) == radioContent(other);
}

std::string describeAt(const std::optional<Event>& event, Clock clock) {
  return event ? fmt::format("{} at {} (cycle {})", describe(*event), formatTime(event->cycle, clock), event->cycle)
               : "nothing";
}

}  // namespace

unsigned ComparisonRules::parseChannels(std::string_view list) {
  static const auto kNames = [] {
    std::map<std::string, unsigned> names{{"led", 1 << Led},     {"radio", 1 << Radio}, {"io", 1 << Io},
                                          {"end", 1 << End},     {"spi", 1 << Spi},     {"twi", 1 << Twi},
                                          {"reset", 1 << Reset}, {"part", 1 << Part}};
    for (unsigned port = 0; port < kMostSerialPorts; ++port) {
      const unsigned channel = 1U << (Uart0 + port);
      names[fmt::format("uart{}", port)] = channel;
      names["uart"] |= channel;
    }
    return names;
  }();
  unsigned chosen = 0;
  Words words(list);
  do {
    const std::string name = words.take("a channel");
    const auto found = kNames.find(boost::to_lower_copy(name));
    if (found == kNames.end())
      throw InputError(quote(name) +
                       " is not a channel; use led, uart, uart0 to uart3, radio, spi, twi, part, io, reset or end");
    chosen |= found->second;
  } while (!words.atEnd());
  return chosen;
}

bool ComparisonRules::covers(const Event& event) const {
  switch (event.type) {
    case Signal::Type::Led: return bit(channels, Led);
    case Signal::Type::Uart: return event.channel < kMostSerialPorts && bit(channels, Uart0 + unsigned{event.channel});
    case Signal::Type::Radio: return bit(channels, Radio);
    case Signal::Type::Io: return bit(channels, Io) && std::ranges::find(registers, event.channel) != registers.end();
    case Signal::Type::End: return bit(channels, End);
    case Signal::Type::Spi: return bit(channels, Spi);
    case Signal::Type::Twi: return bit(channels, Twi);
    case Signal::Type::Reset: return bit(channels, Reset);
    case Signal::Type::Part: return bit(channels, Part);
    default: return false;
  }
}

const Event& Difference::earlier() const {
  return !actual || (expected && expected->cycle < actual->cycle) ? expected.value() : *actual;
}

std::string Difference::text(Clock clock) const {
  return fmt::format("node {}, event {} of its channel: expected {}, got {}", earlier().node, position + 1,
                     describeAt(expected, clock), describeAt(actual, clock));
}

Comparison::Key Comparison::keyOf(const Event& event) {
  return {event.node, event.type, event.type == Signal::Type::Led ? 0 : event.channel};
}

void Comparison::add(Side side, const Event& event) {
  if (rules_.covers(event)) incoming_[side].push_back(event);
}

// Events are taken in order of time, so the result does not depend on how the two sides were interleaved.
void Comparison::advanceTo(Cycle time) {
  const auto next = [&](Side side) { return incoming_[side].empty() ? kNever : incoming_[side].front().cycle; };
  while (std::min(next(Expected), next(Actual)) < time) {
    const Side side = next(Expected) <= next(Actual) ? Expected : Actual;
    findOverdue(next(side));
    match(side, incoming_[side].front());
    incoming_[side].pop_front();
  }
}

void Comparison::match(Side side, const Event& event) {
  if (difference_) {  // only a late partner is still of interest
    std::optional<Event>& partner = side == Expected ? difference_->expected : difference_->actual;
    if (!partner && keyOf(event) == keyOf(difference_->earlier())) partner = event;
    return;
  }
  Channel& channel = channels_.try_emplace(keyOf(event), store_).first->second;
  if (channel.unmatched.empty() || channel.side == side) {
    channel.side = side;
    channel.unmatched.push(event);
  } else if (sameContent(channel.unmatched.front(), event)) {
    channel.unmatched.pop();
    ++channel.matched;
  } else {
    blame(channel);
    match(side, event);
  }
}

void Comparison::findOverdue(Cycle time) {
  const Channel* oldest = nullptr;
  for (const auto& [key, channel] : channels_) {
    if (channel.unmatched.empty()) continue;
    if (oldest == nullptr || channel.unmatched.front().cycle < oldest->unmatched.front().cycle) oldest = &channel;
  }
  if (difference_ || oldest == nullptr) return;
  const Cycle since = oldest->unmatched.front().cycle;
  if (time == kNever || (time > since && time - since > rules_.tolerance)) blame(*oldest);
}

void Comparison::blame(const Channel& channel) {
  Difference& found = difference_.emplace();
  found.position = channel.matched;
  (channel.side == Expected ? found.expected : found.actual) = channel.unmatched.front();
}

void Comparison::finish(Cycle cutOff) {
  advanceTo(kNever);
  findOverdue(cutOff);
}

}  // namespace micafuzz
