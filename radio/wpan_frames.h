// Frames of IEEE 802.15.4, as the 2.4 GHz band carries them.
#pragma once

#include <optional>
#include <span>

#include "core-avr/types.h"

namespace micafuzz {

constexpr u8 kWpanDelimiter = 0xA7;
constexpr std::size_t kWpanPreambleBytes = 4;
constexpr std::size_t kLongestWpanFrame = 127;  // with its check sequence
constexpr u64 kWpanByteMicroseconds = 32;

// Over a frame and its check sequence it is 0.
u16 wpanCheckSequence(std::span<const u8> bytes);

// Preamble, delimiter, length, `frame` and its check sequence.
Bytes wpanTransmission(std::span<const u8> frame);
// What follows the length in a transmission, if it is one of these.
std::optional<std::span<const u8>> wpanFrameIn(std::span<const u8> air);

struct WpanHeader {
  enum Type : u8 { Beacon, Data, Acknowledgement, Command };
  struct Address {
    u16 pan;
    u64 value;
    bool isLong;
  };

  u8 type;
  bool wantsAcknowledgement;
  u8 sequence;
  std::optional<Address> destination{}, source{};
  std::size_t size = 3;
};

// Nothing while the bytes do not yet hold all of it.
std::optional<WpanHeader> decodeWpanHeader(std::span<const u8> frame);

}  // namespace micafuzz
