#include "radio/tinyos/frames.h"

#include <algorithm>
#include <array>
#include <boost/crc.hpp>

#include "radio/wpan_frames.h"

namespace micafuzz {
namespace {

constexpr u8 kPreamble = 0xAA;
constexpr std::size_t kPreambleBytes = 28;  // as TinyOS 1.x sends; 2.x needs fewer
constexpr std::array<u8, 2> kSyncWord{0x33, 0xCC};
constexpr u8 kEscape = 0x7D;
constexpr u8 kEscapeMask = 0x20;

// Both generations have the payload's length at the same place.
constexpr std::size_t kLengthOffset = 4;
constexpr std::size_t kHeaderBytes1 = 5;
constexpr std::size_t kHeaderBytes2 = 7;

// TEP 125: in a frame of IEEE 802.15.4, this byte before the type tells TinyOS from 6LoWPAN. Release 2.0 has none.
constexpr u8 kNotLowpan = 0x3F;

Bytes copyOf(std::span<const u8> bytes) { return {bytes.begin(), bytes.end()}; }

Bytes withCrc(std::span<const u8> bytes) {
  Bytes result = copyOf(bytes);
  const u16 crc = crc16(bytes);
  result.push_back(low(crc));
  result.push_back(high(crc));
  return result;
}

bool crcFollows(std::span<const u8> bytes, std::size_t length) {
  return bytes.size() >= length + 2 && crc16(bytes.first(length)) == word(bytes[length + 1], bytes[length]);
}

}  // namespace

u16 crc16(std::span<const u8> bytes) {
  boost::crc_optimal<16, 0x1021> crc;
  crc.process_bytes(bytes.data(), bytes.size());
  return crc.checksum();
}

std::optional<Message> decodeMessage(std::span<const u8> packet) {
  if (packet.size() < kHeaderBytes1) return std::nullopt;
  const std::size_t length = packet[kLengthOffset];
  if (packet.size() == kHeaderBytes1 + length) {
    return Message{word(packet[1], packet[0]), std::nullopt, packet[2], packet[3], copyOf(packet.last(length))};
  }
  if (packet.size() == kHeaderBytes2 + length) {
    return Message{word(packet[0], packet[1]), word(packet[2], packet[3]), packet[6], packet[5],
                   copyOf(packet.last(length))};
  }
  return std::nullopt;
}

std::optional<Message> decodeMessage(const Packet& packet) {
  if (!packet.crcOk || !packet.isWpan) return packet.crcOk ? decodeMessage(packet.bytes) : std::nullopt;
  const std::optional<WpanHeader> header = decodeWpanHeader(packet.bytes);
  if (!header || header->type != WpanHeader::Data || !header->destination || header->destination->isLong)
    return std::nullopt;
  std::span<const u8> rest = std::span(packet.bytes).subspan(header->size);
  const u16 destination = low16(header->destination->value);
  if (!header->source) {
    if (rest.size() < 2) return std::nullopt;
    return Message{destination, std::nullopt, rest[0], rest[1], copyOf(rest.subspan(2))};
  }
  if (!rest.empty() && rest[0] == kNotLowpan) rest = rest.subspan(1);
  if (rest.empty()) return std::nullopt;
  return Message{destination, low16(header->source->value), rest[0], low(header->destination->pan),
                 copyOf(rest.subspan(1))};
}

Bytes wpanFrameOf(const Message& message) {
  const u16 to = message.destination;
  const u16 from = message.source.value_or(0);
  Bytes frame = message.source ? Bytes{0x41,     0x88,      0,          message.group, 0,           low(to),
                                       high(to), low(from), high(from), kNotLowpan,    message.type}
                               : Bytes{0x01, 0x08, 0, 0xFF, 0xFF, low(to), high(to), message.type, message.group};
  std::ranges::copy(message.payload, std::back_inserter(frame));
  return frame;
}

std::optional<Packet> findPacket(std::span<const u8> air) {
  if (const auto frame = wpanFrameIn(air)) {
    const bool isIntact = frame->size() >= 2 && wpanCheckSequence(*frame) == 0;
    return Packet{copyOf(frame->first(frame->size() - (isIntact ? 2 : 0))), isIntact, true};
  }
  const std::array start{kPreamble, kSyncWord[0], kSyncWord[1]};
  const auto found = std::search(air.begin(), air.end(), start.begin(), start.end());
  if (found == air.end()) return std::nullopt;
  const std::span<const u8> rest(found + start.size(), air.end());
  for (const std::size_t header : {kHeaderBytes1, kHeaderBytes2}) {
    if (rest.size() > kLengthOffset && crcFollows(rest, header + rest[kLengthOffset])) {
      return Packet{copyOf(rest.first(header + rest[kLengthOffset])), true};
    }
  }
  return Packet{copyOf(rest), false};
}

bool isAcknowledgement(std::span<const u8> air) {
  constexpr std::array<u8, 4> kCode{kPreamble, 0xAB, 0xBA, 0x83};
  if (const auto frame = wpanFrameIn(air))
    return frame->size() == 5 && ((*frame)[0] & 7) == WpanHeader::Acknowledgement;
  return !findPacket(air) && std::search(air.begin(), air.end(), kCode.begin(), kCode.end()) != air.end();
}

Bytes radioFrame(std::span<const u8> packet) {
  Bytes air(kPreambleBytes, kPreamble);
  std::ranges::copy(kSyncWord, std::back_inserter(air));
  std::ranges::copy(withCrc(packet), std::back_inserter(air));
  air.resize(air.size() + 2, kPreamble);
  return air;
}

Bytes serialFrame(std::span<const u8> contents) {
  Bytes line{kSerialDelimiter};
  for (const u8 byte : withCrc(contents)) {
    const bool special = byte == kSerialDelimiter || byte == kEscape;
    if (special) line.push_back(kEscape);
    line.push_back(special ? byte ^ kEscapeMask : byte);
  }
  line.push_back(kSerialDelimiter);
  return line;
}

std::optional<Bytes> serialContents(std::span<const u8> escaped) {
  Bytes contents;
  for (std::size_t i = 0; i < escaped.size(); ++i) {
    const bool special = escaped[i] == kEscape && i + 1 < escaped.size();
    contents.push_back(special ? escaped[++i] ^ kEscapeMask : escaped[i]);
  }
  if (contents.size() < 3 || !crcFollows(contents, contents.size() - 2)) return std::nullopt;
  contents.resize(contents.size() - 2);
  return contents;
}

std::optional<Bytes> contentsOfSerialFrame(std::span<const u8> frame) {
  const bool isFramed = frame.size() > 2 && frame.front() == kSerialDelimiter && frame.back() == kSerialDelimiter;
  return isFramed ? serialContents(frame.subspan(1, frame.size() - 2)) : std::nullopt;
}

std::optional<Message> decodeSerialMessage(std::span<const u8> contents) {
  std::size_t prefix = 0;
  switch (contents.empty() ? 0 : contents[0]) {
    case 0x42: prefix = 1; break;  // 1.x
    case 0x41:                     // 1.x with a token
    case 0x45: prefix = 2; break;  // 2.x with its dispatch byte
    case 0x44: prefix = 3; break;  // 2.x with a sequence number too
    default: return std::nullopt;
  }
  return decodeMessage(contents.subspan(std::min(prefix, contents.size())));
}

}  // namespace micafuzz
