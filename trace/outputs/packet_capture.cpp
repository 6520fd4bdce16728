// The format is that of draft-ietf-opsawg-pcapng. Numbers are in the host's byte order, which the first block shows.
#include "trace/outputs/packet_capture.h"

#include <fmt/format.h>

#include "core-avr/input.h"
#include "radio/tinyos/frames.h"
#include "radio/wpan_frames.h"

namespace micafuzz {
namespace {

enum PcapBlock : u32 { InterfaceDescription = 1, EnhancedPacket = 6, SectionHeader = 0x0A0D0D0A };
enum PcapOption : u16 {
  opt_endofopt = 0,
  opt_comment = 1,
  shb_userappl = 4,
  if_name = 2,
  if_description = 3,
  if_tsresol = 9,
  epb_flags = 2
};
constexpr u32 kByteOrderMagic = 0x1A2B3C4D;
constexpr u16 LINKTYPE_USER0 = 147;  // no link type is registered for the CC1000
constexpr u16 LINKTYPE_IEEE802_15_4_WITHFCS = 195;
constexpr u32 kCrcError = 1U << 24;
constexpr u32 kStartOfFrameError = 1U << 29;

std::string pcapFields(auto... numbers) {
  return (std::string(reinterpret_cast<const char*>(&numbers), sizeof numbers) + ...);
}

std::string pcapPadded(std::string bytes) {
  bytes.resize((bytes.size() + 3) / 4 * 4);
  return bytes;
}

std::string pcapOption(PcapOption code, const std::string& value) {
  return pcapFields(code, low16(value.size())) + pcapPadded(value.substr(0, low16(value.size())));
}

}  // namespace

PacketCapture::PacketCapture(const TestCase& test, const std::vector<u16>& nodes, TimeRange range, ByteSink sink)
    : test_(test), range_(range), sink_(std::move(sink)) {
  constexpr i64 kUnknownLength = -1;
  writeBlock(SectionHeader,
             pcapFields(kByteOrderMagic, u16{1}, u16{0}, kUnknownLength) + pcapOption(shb_userappl, "micafuzz"));
  for (const u16 node : nodes) {
    interfaces_.emplace(node, interfaces_.size());
    writeInterface(fmt::format("node{}", node), printable(test.motes[node].image->name),
                   test.motes[node].board == BoardKind::Micaz);
  }
  if (!test.radio.empty()) writeInterface("outside", "the scenario's messages", test.hasMicaz());
}

void PacketCapture::add(const Event& event) {
  for (; outsideWritten_ < test_.radio.size() && test_.radio[outsideWritten_].time < event.cycle; ++outsideWritten_) {
    const Transmission& message = test_.radio[outsideWritten_];
    writeFrame(static_cast<u32>(interfaces_.size()), message.time, message.bytes);
  }
  if (event.type == Signal::Type::Radio && interfaces_.contains(event.node))
    writeFrame(interfaces_[event.node], event.cycle, event.air);
}

void PacketCapture::writeInterface(const std::string& name, const std::string& description, bool isWpan) {
  constexpr u32 kNoSnapLength = 0;
  constexpr u8 kNanoseconds = 9;
  writeBlock(InterfaceDescription,
             pcapFields(isWpan ? LINKTYPE_IEEE802_15_4_WITHFCS : LINKTYPE_USER0, u16{0}, kNoSnapLength) +
                 pcapOption(if_name, name) + pcapOption(if_description, description) +
                 pcapOption(if_tsresol, pcapFields(kNanoseconds)));
}

void PacketCapture::writeFrame(u32 interface, Cycle cycle, const Bytes& air) {
  if (!range_.contains(cycle)) return;
  const auto wpanFrame = wpanFrameIn(air);
  const std::optional<Packet> packet = isAcknowledgement(air) && !wpanFrame ? Packet{air, true} : findPacket(air);
  const Bytes bytes = wpanFrame ? Bytes(wpanFrame->begin(), wpanFrame->end()) : packet ? packet->bytes : air;
  const u32 flags = !packet ? kStartOfFrameError : packet->crcOk ? 0 : kCrcError;
  const u64 time = nanosecondsOf(cycle, test_.clock);
  const auto length = static_cast<u32>(bytes.size());
  writeBlock(EnhancedPacket,
             pcapFields(interface, static_cast<u32>(time >> 32), static_cast<u32>(time), length, length) +
                 pcapPadded({bytes.begin(), bytes.end()}) + pcapOption(epb_flags, pcapFields(flags)) +
                 pcapOption(opt_comment, fmt::format("cycle {}: {}", cycle, describePacket(air))));
}

void PacketCapture::writeBlock(u32 type, const std::string& body) {
  const std::string contents = body + pcapOption(opt_endofopt, "");
  const auto length = static_cast<u32>(contents.size() + 3 * sizeof(u32));
  sink_(pcapFields(type, length) + contents + pcapFields(length));
}

}  // namespace micafuzz
