#include "devices/parts/one_wire.h"

#include <fmt/format.h>

#include <boost/crc.hpp>

namespace micafuzz {
namespace {

constexpr unsigned kRomBits = 64;
enum RomCommand : u8 {
  kReadRom = 0x33,
  kReadRomOfDs2400 = 0x0F,
  kMatchRom = 0x55,
  kSkipRom = 0xCC,
  kAlarmSearch = 0xEC,
  kSearchRom = 0xF0
};

// What it does, in microseconds, and within the datasheet's ranges.
constexpr u64 kTakenAsReset = 240;
constexpr u64 kPresenceDelay = 30;
constexpr u64 kPresence = 120;
constexpr u64 kSlotSample = 30;  // also how long it holds a zero

// What the master must do. Drivers aim at these very limits, so a tenth is allowed for.
constexpr double kLongestOne = 15 * 1.1;
constexpr double kShortestSlot = 60 * 0.9;
constexpr double kLongestZero = 120 * 1.1;
constexpr double kShortestReset = 480 * 0.9;

// The rule that a low pulse breaks, if any.
std::string_view faultOfPulse(double microseconds, bool isRead) {
  if (microseconds <= kLongestOne || microseconds >= kShortestReset) return {};
  if (microseconds > kLongestZero) return "a low pulse is too long for a time slot, and too short for a reset";
  if (isRead) return "a read slot's low pulse is longer than 15 us";
  return microseconds < kShortestSlot ? "a write slot's low pulse is too long for a 1, and too short for a 0" : "";
}

class Ds2401 final : public Copyable<Ds2401, OneWireSlave> {
 public:
  explicit Ds2401(const PartSetup& setup) { setRom(0x01, static_cast<u64>(setup.settings.back().number)); }
};

}  // namespace

SharedPartKind ds2401Kind() {
  static const auto kKind = std::make_shared<const PartKind>(
      PartKind{"ds2401", "", {{"pin", PartKey::Contact, ""}, {"serial", PartKey::Whole, ""}}, Ds2401::make});
  return kKind;
}

u8 OneWireSlave::crcOf(std::span<const u8> bytes) {
  boost::crc_optimal<8, 0x31, 0, 0, true, true> crc;
  crc.process_bytes(bytes.data(), bytes.size());
  return low(crc.checksum());
}

void OneWireSlave::setRom(u8 family, u64 serial) {
  rom_ = (serial & 0xFFFF'FFFF'FFFF) << 8 | family;
  Bytes bytes;
  for (unsigned shift = 0; shift < kRomBits - 8; shift += 8) bytes.push_back(low(rom_ >> shift));
  rom_ |= u64{crcOf(bytes)} << (kRomBits - 8);
}

void OneWireSlave::enter(Phase phase) {
  phase_ = phase;
  slots_ = 0;
}

void OneWireSlave::sendUntilReset(Bytes bytes, Cycle busyUntil) {
  sending_ = std::move(bytes);
  busyUntil_ = busyUntil;
  enter(sending_.empty() && busyUntil == 0 ? Phase::Idle : Phase::Sending);
}

void OneWireSlave::pinsChanged(Socket& socket) {
  if (std::exchange(masterPullsLow_, socket.isPulledLow(kBus)) == socket.isPulledLow(kBus)) return;
  masterPullsLow_ ? beginSlot(socket) : endPulse(socket);
}

void OneWireSlave::onDue(Socket& socket) {
  socket.drive(kBus, phase_ == Phase::BeforePresence ? Drive::Low : Drive::PullUp);
  if (phase_ != Phase::BeforePresence) return;
  enter(Phase::RomCommand);
  socket.dueIn(socket.microseconds(kPresence));
}

// Nothing in a slot that the master writes. A search has three for each bit: the bit, its complement, and the
// master's choice.
std::optional<bool> OneWireSlave::bitToSend(const Socket& socket) const {
  if (phase_ == Phase::ReadRom) return bit(rom_, slots_);
  if (phase_ == Phase::SearchRom && slots_ % 3 != 2) return bit(rom_, slots_ / 3) == (slots_ % 3 == 0);
  if (phase_ != Phase::Sending) return std::nullopt;
  return socket.now >= busyUntil_ && (slots_ / 8 >= sending_.size() || bit(sending_[slots_ / 8], slots_ % 8));
}

void OneWireSlave::beginSlot(Socket& socket) {
  fellAt_ = socket.now;
  if (bitToSend(socket).value_or(true)) return;
  socket.drive(kBus, Drive::Low);
  socket.dueIn(socket.microseconds(kSlotSample));
}

void OneWireSlave::endPulse(Socket& socket) {
  Cycle pulse = socket.now - fellAt_;
  const bool isRead = bitToSend(socket).has_value() && (phase_ != Phase::Sending || slots_ < 8 * sending_.size());
  const auto fault = [&] { return faultOfPulse(socket.microsecondsIn(pulse), isRead); };
  if (!fault().empty()) pulse -= socket.heldSince(fellAt_);
  const bool isInTransfer = phase_ > Phase::BeforePresence;
  if (isInTransfer && !fault().empty())
    socket.complain(fault(), fmt::format("{:.0f} us", socket.microsecondsIn(pulse)));
  if (pulse >= socket.microseconds(kTakenAsReset)) {
    enter(Phase::BeforePresence);
    return socket.dueIn(socket.microseconds(kPresenceDelay));
  }
  const double lastSlot = socket.microsecondsIn(fellAt_ - std::exchange(lastSlotAt_, fellAt_));
  if (isInTransfer && lastSlot < kShortestSlot)
    socket.complain("a time slot is shorter than 60 us", fmt::format("{:.0f} us", lastSlot));
  endSlot(socket, pulse < socket.microseconds(kSlotSample));
}

void OneWireSlave::takeRomCommand(const Socket& socket) {
  switch (byte_) {
    case kReadRom:
    case kReadRomOfDs2400: return enter(Phase::ReadRom);
    case kMatchRom: return enter(Phase::MatchRom);
    case kSkipRom: return enter(Phase::Taking);
    case kSearchRom: return enter(Phase::SearchRom);
    default: enter(byte_ == kAlarmSearch && hasAlarm(socket) ? Phase::SearchRom : Phase::Idle);
  }
}

void OneWireSlave::endSlot(Socket& socket, bool written) {
  const unsigned slot = slots_++;
  setBits(byte_, 1U << slot % 8, written);
  switch (phase_) {
    case Phase::RomCommand:
      if (slots_ == 8) takeRomCommand(socket);
      break;
    case Phase::MatchRom:
      if (written != bit(rom_, slot)) return enter(Phase::Idle);
      [[fallthrough]];
    case Phase::ReadRom:
      if (slots_ == kRomBits) enter(Phase::Taking);
      break;
    case Phase::SearchRom:
      if (slot % 3 == 2 && (written != bit(rom_, slot / 3) || slots_ == 3 * kRomBits)) enter(Phase::Idle);
      break;
    case Phase::Taking:
      if (slots_ % 8 == 0) takeByte(socket, byte_, slot / 8);
      break;
    default: break;
  }
}

}  // namespace micafuzz
