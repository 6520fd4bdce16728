// TinyOS's packets, on the air and on the serial line.
#pragma once

#include <optional>
#include <span>

#include "core-avr/types.h"

namespace micafuzz {

// Polynomial 1021, initial value 0, unreflected. It is sent low byte first.
u16 crc16(std::span<const u8> bytes);

// An active message of TinyOS 1.x or 2.x.
struct Message {
  u16 destination;
  std::optional<u16> source;  // only 2.x has one
  u8 type;
  u8 group;
  Bytes payload;
};

// Either generation's header and payload, without CRC. The length field must fit.
std::optional<Message> decodeMessage(std::span<const u8> packet);

struct Packet {
  Bytes bytes;  // header and payload; all that follows the sync word if no CRC fits
  bool crcOk = false;
  bool isWpan = false;  // a frame of IEEE 802.15.4, as the micaz sends them
};

// Nothing unless its CRC holds.
std::optional<Message> decodeMessage(const Packet& packet);
// The micaz's frame for a message of TinyOS 2, or with no source for one of TinyOS 1.
Bytes wpanFrameOf(const Message& message);

// What follows the preamble and sync word in a transmission, if it has them.
std::optional<Packet> findPacket(std::span<const u8> air);

// Whether a transmission is a link acknowledgement: a preamble, then AB BA 83; or one of IEEE 802.15.4.
bool isAcknowledgement(std::span<const u8> air);

// Preamble, sync word, `packet`, CRC and flush bytes.
Bytes radioFrame(std::span<const u8> packet);

constexpr u8 kSerialDelimiter = 0x7E;

// `contents` starts with the protocol byte. Adds the CRC, the escapes and both delimiters.
Bytes serialFrame(std::span<const u8> contents);

// From the bytes between two delimiters back to the contents, if the CRC holds.
std::optional<Bytes> serialContents(std::span<const u8> escaped);
// The same from a whole frame, with its delimiters.
std::optional<Bytes> contentsOfSerialFrame(std::span<const u8> frame);
std::optional<Message> decodeSerialMessage(std::span<const u8> contents);

}  // namespace micafuzz
