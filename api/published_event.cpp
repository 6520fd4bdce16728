#include "api/published_event.h"

#include <fmt/format.h>

#include "radio/tinyos/frames.h"
#include "trace/event_json.h"

namespace micafuzz::v1 {

Event publishedEvent(const micafuzz::Event& event, const micafuzz::Simulation& simulation) {
  Event result{.cycle = event.cycle, .node = event.node, .json = toJson(event, simulation)};
  result.type = typeNameOf(event);
  const auto with = [&](EventKind kind, std::string_view source, Bytes data, std::string_view text = {}) {
    std::tie(result.kind, result.source, result.data, result.text) = std::tie(kind, source, data, text);
    return result;
  };
  switch (event.type) {
    case Signal::Type::Led: return with(EventKind::Led, kLedNames[event.channel], {event.value != 0});
    case Signal::Type::Uart: return with(EventKind::Uart, fmt::format("uart{}", event.channel), {event.value});
    case Signal::Type::Radio: return with(EventKind::Radio, "", findPacket(event.air).value_or(Packet{}).bytes);
    case Signal::Type::Spi: return with(EventKind::Spi, "", {event.value, event.detail});
    case Signal::Type::Twi:
      return with(EventKind::Twi, "", Bytes(hasByte(TwiEvent{event.detail}), event.value),
                  kTwiEventNames[event.detail]);
    case Signal::Type::Reset: return with(EventKind::Reset, "", {}, kResetCauseNames[event.value]);
    case Signal::Type::Part: return with(EventKind::Part, partTextOf(event.air).part, {}, partTextOf(event.air).text);
    case Signal::Type::End: return with(EventKind::End, "", {}, kEndingNames[event.value]);
    default: return result;
  }
}

Event pinEvent(Cycle cycle, unsigned node, const std::string& name, Pin pin, bool level) {
  const std::string json =
      fmt::format(R"({{"cycle":{},"node":{},"type":"pin","pin":"{}","level":{}}})", cycle, node, pin.name(), level);
  return {cycle, node, "pin", name, {level}, json, EventKind::Pin};
}

}  // namespace micafuzz::v1
