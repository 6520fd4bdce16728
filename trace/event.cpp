#include "trace/event.h"

#include <fmt/format.h>

#include "core-avr/input.h"
#include "sched/simulation.h"
#include "trace/uart_text.h"

namespace micafuzz {
namespace {

// A transmitter that never stops must not fill the host's memory.
constexpr std::size_t kLongestTransmission = 4096;
constexpr std::size_t kMostWaiting = 100'000;

std::string_view describe(Effect effect) {
  switch (effect) {
    case Effect::OnTime: return "came by itself (physical)";
    case Effect::FromOutside: return "came from outside (physical)";
    case Effect::Held: return "was held back until now (shifted)";
    case Effect::Early: return "completed early (armed)";
    case Effect::Forced: return "was forced (any)";
    case Effect::NotEnabled: return "had no effect: the vector is not enabled";
    case Effect::AlreadyPending: return "had no effect: the vector is already pending";
    case Effect::NotAllowed: break;
  }
  return "had no effect: it needs a stronger level";
}

}  // namespace

PartText partTextOf(const Bytes& told) {
  const auto blank = std::ranges::find(told, ' ');
  return {{told.begin(), blank}, {blank + (blank != told.end()), told.end()}};
}

std::string describe(const Event& event) {
  switch (event.type) {
    case Signal::Type::Led: return fmt::format("led {} {}", kLedNames[event.channel], event.value != 0 ? "on" : "off");
    case Signal::Type::Uart: return fmt::format("uart{} byte 0x{:02x}", event.channel, word(event.detail, event.value));
    case Signal::Type::Spi: return fmt::format("spi sent 0x{:02x} received 0x{:02x}", event.value, event.detail);
    case Signal::Type::Twi:
      if (!hasByte(TwiEvent{event.detail})) return fmt::format("twi {}", kTwiEventNames[event.detail]);
      return fmt::format("twi 0x{:02x} {}", event.value, kTwiEventNames[event.detail]);
    case Signal::Type::Reset: return fmt::format("reset by {}", kResetCauseNames[event.value]);
    case Signal::Type::Radio:
    case Signal::Type::RadioEnd: return "radio " + describePacket(event.air);
    case Signal::Type::Io:
      return fmt::format("io {} = 0x{:02x}", event.chip->registers[event.channel].name, event.value);
    case Signal::Type::Part: {
      const auto [part, text] = partTextOf(event.air);
      return fmt::format("part {} {}", printable(part), inQuotes(text));
    }
    case Signal::Type::Unmodelled: return fmt::format("not modelled: {}", describe(Feature{low(event.channel)}));
    case Signal::Type::Schedule:
      return fmt::format("schedule {} {}", event.chip->vectors[event.channel].name, describe(Effect{event.value}));
    case Signal::Type::End: break;
  }
  return fmt::format("end {}", kEndingNames[event.value]);
}

void EventAssembler::add(const Signal& signal, const EventSink& sink) {
  if (signal.type != Signal::Type::Part) return queue({signal, {}}, sink);
  partText_.push_back(signal.value);
  if (signal.detail != 0)
    queue({{signal.cycle, signal.type, signal.channel, 0, signal.node}, std::exchange(partText_, {})}, sink);
}

void EventAssembler::queue(Event event, const EventSink& sink) {
  const Signal signal = event;
  if (waiting_.empty() && signal.type != Signal::Type::Radio && signal.type != Signal::Type::RadioEnd) {
    return sink(event);
  }
  if (signal.type == Signal::Type::Radio) {
    addRadioByte(signal);
  } else if (signal.type == Signal::Type::RadioEnd) {
    close(signal.node, false);
  } else {
    if (signal.type == Signal::Type::End) close(signal.node, true);
    waiting_.push_back(std::move(event));
  }
  if (waiting_.size() > kMostWaiting) close(waiting_.front().node, true);
  while (!waiting_.empty()) {
    const auto open = open_.find(waiting_.front().node);
    if (open != open_.end() && open->second == passedOn_) return;
    sink(waiting_.front());
    waiting_.pop_front();
    ++passedOn_;
  }
}

void EventAssembler::addRadioByte(const Signal& signal) {
  const auto [open, isNew] = open_.try_emplace(signal.node, passedOn_ + waiting_.size());
  if (isNew) waiting_.push_back({{signal.cycle, Signal::Type::Radio, 0, 0, signal.node}, {}});
  Bytes& air = waiting_[open->second - passedOn_].air;
  air.push_back(signal.value);
  if (air.size() == kLongestTransmission) close(signal.node, true);
}

void EventAssembler::close(u16 node, bool cut) {
  if (const auto open = open_.extract(node)) waiting_[open.mapped() - passedOn_].cut = cut;
}

}  // namespace micafuzz
