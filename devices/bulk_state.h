// The parts of a mote's state that are large or that vary in size. Most firmware leaves all of them empty.
#pragma once

#include <list>
#include <map>
#include <optional>

#include "core-avr/pages.h"
#include "devices/parts/part_states.h"

namespace micafuzz {

constexpr u16 kSerialFlashPages = 2048;
constexpr u16 kSerialFlashPageBytes = 264;
constexpr u32 kSerialFlashBytes = u32{kSerialFlashPages} * kSerialFlashPageBytes;

// A slave on the two-wire bus, of the usual kind: the first byte written selects a register, and each access moves on.
struct TwiDevice {
  std::array<u8, 256> registers{};
  u8 pointer = 0;

  bool operator==(const TwiDevice&) const = default;
};
using TwiDevices = std::map<u8, TwiDevice>;

struct BulkState {
  Pages<kSerialFlashPageBytes> serialFlash;
  Bytes externalSram;
  std::list<u8> spiReplies;
  std::list<u8> usbInput;
  TwiDevices twiDevices;
  // Of another master: SLA+W and the data, or SLA+R and one byte for each that it wants.
  std::list<Bytes> twiTransfers;
  PartStates parts;

  std::optional<u8> takeSpiReply() {
    if (spiReplies.empty()) return std::nullopt;
    const u8 reply = spiReplies.front();
    spiReplies.pop_front();
    return reply;
  }
};

}  // namespace micafuzz
