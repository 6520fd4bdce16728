#include "radio/wpan_frames.h"

#include <algorithm>
#include <boost/crc.hpp>

namespace micafuzz {

u16 wpanCheckSequence(std::span<const u8> bytes) {
  boost::crc_optimal<16, 0x1021, 0, 0, true, true> crc;
  crc.process_bytes(bytes.data(), bytes.size());
  return crc.checksum();
}

Bytes wpanTransmission(std::span<const u8> frame) {
  const u16 check = wpanCheckSequence(frame);
  Bytes air(kWpanPreambleBytes, 0);
  for (const u8 byte : {kWpanDelimiter, low(frame.size() + sizeof check)}) air.push_back(byte);
  std::ranges::copy(frame, std::back_inserter(air));
  for (const u8 byte : {low(check), high(check)}) air.push_back(byte);
  return air;
}

std::optional<std::span<const u8>> wpanFrameIn(std::span<const u8> air) {
  const auto delimiter = std::ranges::find_if(air, [](u8 byte) { return byte != 0; });
  if (delimiter - air.begin() < 2 || air.end() - delimiter < 2 || *delimiter != kWpanDelimiter) return std::nullopt;
  return std::span(delimiter + 2, air.end());
}

// "Format of the Frame Control field"
std::optional<WpanHeader> decodeWpanHeader(std::span<const u8> frame) {
  constexpr unsigned kWantsAcknowledgement = 5, kIsWithinPan = 6;
  if (frame.size() < 3) return std::nullopt;
  const u16 control = word(frame[1], frame[0]);
  WpanHeader header{low(control & 7), bit(control, kWantsAcknowledgement), frame[2]};
  const auto take = [&](std::size_t count) {
    u64 value = 0;
    for (std::size_t index = 0; index < count; ++index, ++header.size)
      value |= u64{header.size < frame.size() ? frame[header.size] : u8{0}} << 8 * index;
    return value;
  };
  const auto takeAddress = [&](unsigned mode, bool sharesPan) -> std::optional<WpanHeader::Address> {
    if (mode < 2) return std::nullopt;
    const u16 pan = sharesPan && header.destination ? header.destination->pan : low16(take(2));
    return WpanHeader::Address{pan, take(mode == 3 ? 8 : 2), mode == 3};
  };
  header.destination = takeAddress(control >> 10 & 3, false);
  header.source = takeAddress(control >> 14 & 3, bit(control, kIsWithinPan));
  return header.size <= frame.size() ? std::optional(header) : std::nullopt;
}

}  // namespace micafuzz
