// Makes and changes what arrives on the radio and the UARTs: TinyOS frames with their CRC, damaged ones, and plain
// bytes.
#pragma once

#include <span>

#include "core-avr/random.h"
#include "fuzz/inputs/comparisons.h"
#include "fuzz/inputs/tinyos/packets.h"

namespace micafuzz {

class MessageMaker {
 public:
  MessageMaker(const MoteSetup& receiver, u16 id, std::span<const ComparedValue> comparisons, Random& random);

  // Header and payload, for this receiver as far as its symbols tell.
  Bytes packet();
  // The bytes on the air, or on the line. Now and then they are damaged.
  Bytes forRadio(const Bytes& packet);
  Bytes forUart();
  // Each keeps a frame valid, but for the same share of damage.
  void changeRadio(Bytes& air);
  void changeUart(Bytes& line);

 private:
  u8 anyByte();
  void change(Bytes& bytes);
  void changePacket(Bytes& packet, std::size_t start);
  bool satisfyComparison(Bytes& bytes);
  Bytes perhapsDamaged(Bytes bytes);

  std::span<const ComparedValue> comparisons_;
  Random& random_;
  TinyOsPackets tinyOs_;
};

}  // namespace micafuzz
