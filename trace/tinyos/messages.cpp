#include "trace/tinyos/messages.h"

#include <fmt/format.h>

#include <algorithm>

#include "core-avr/input.h"
#include "radio/tinyos/frames.h"

namespace micafuzz {
namespace {

std::string describeMessage(const Message& message) {
  return fmt::format("to {:04x}{} type {} group {:02x} payload {}", message.destination,
                     message.source ? fmt::format(" from {:04x}", *message.source) : "", message.type, message.group,
                     message.payload.empty() ? "none" : toHex(message.payload));
}

}  // namespace

std::string describePacket(const Bytes& air) {
  if (isAcknowledgement(air)) return "acknowledgement";
  const std::optional<Packet> packet = findPacket(air);
  if (!packet) return fmt::format("{} bytes without a sync word: {}", air.size(), toHex(air));
  const std::optional<Message> message = decodeMessage(*packet);
  if (message) return describeMessage(*message);
  return (packet->isWpan && packet->crcOk ? "frame " : "no valid CRC: ") + toHex(packet->bytes);
}

std::string describeSerialContents(const Bytes& contents) {
  const std::optional<Message> message = decodeSerialMessage(contents);
  return message ? describeMessage(*message) : "frame " + toHex(contents);
}

Bytes::const_iterator lastDelimiter(const Bytes& bytes) {
  const auto found = std::find(bytes.rbegin(), bytes.rend(), kSerialDelimiter);
  return found == bytes.rend() ? bytes.end() : std::prev(found.base());
}

bool isInsideFrame(const Bytes& bytes) {
  const auto start = lastDelimiter(bytes);
  return bytes.end() - start > 1 && start[1] >= 0x40 && start[1] <= 0x45;  // TinyOS's protocol bytes
}

}  // namespace micafuzz
