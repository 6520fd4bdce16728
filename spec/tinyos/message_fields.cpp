#include "spec/tinyos/message_fields.h"

#include "radio/tinyos/frames.h"

namespace micafuzz {
namespace {

std::string asText(const Bytes& bytes) { return {bytes.begin(), bytes.end()}; }

Json messageFields(const Bytes& bytes, const std::optional<Message>& message) {
  Json fields{{"bytes", asText(bytes)}};
  if (!message) return fields;
  fields.update({{"destination", message->destination},
                 {"type", message->type},
                 {"group", message->group},
                 {"payload", asText(message->payload)}});
  if (message->source) fields["source"] = *message->source;
  return fields;
}

}  // namespace

Json packetFields(const Bytes& air) {
  const std::optional<Packet> packet = findPacket(air);
  return packet && packet->crcOk ? messageFields(packet->bytes, decodeMessage(*packet)) : Json();
}

Json serialFields(const Bytes& frame) {
  const std::optional<Bytes> contents = serialContents(frame);
  return contents ? messageFields(*contents, decodeSerialMessage(*contents)) : Json();
}

}  // namespace micafuzz
