#include "fuzz/inputs/variation.h"

#include <cmath>

#include "radio/tinyos/frames.h"

namespace micafuzz {
namespace {

// All of them, or one: the others may be what leads the firmware to the race.
void scramble(std::span<u8> bytes, Random& random) {
  if (bytes.empty()) return;
  for (u8& byte : random.oneIn(2) ? bytes : bytes.subspan(random.below(bytes.size()), 1)) byte = low(random.next());
}

void scramblePayload(Bytes& contents, const std::optional<Message>& message, Random& random) {
  if (message) scramble(std::span(contents).last(message->payload.size()), random);
}

}  // namespace

std::vector<u8> freeChannels(const Mote& mote, const MoteSetup& given) {
  const PlatformState& state = mote.board().state();
  std::vector<u8> channels;
  if (mote.isDriven()) return channels;
  for (u8 channel = 0; channel < kAnalogChannels; ++channel) {
    if (bit(state.mcu.analog.sampled(), channel) && mote.board().isSensor(channel) &&
        std::ranges::count(given.sensors, channel, &SensorValue::channel) == 0) {
      channels.push_back(channel);
    }
  }
  return channels;
}

void addSensorNoise(MoteSetup& setup, const std::vector<u8>& channels, const std::vector<Cycle>& times,
                    Random& random) {
  for (const Cycle time : times) {
    for (const u8 channel : channels)
      setup.sensors.push_back({time, channel, low16(random.between(0, kLargestReading))});
  }
}

double otherValueOf(const PartKey& key, double usual, Random& random) {
  constexpr double kStepsPerUnit = 1000;
  const double scale = key.type == PartKey::Whole ? 1 : kStepsPerUnit;
  const auto steps = static_cast<u64>((key.most - key.least) * scale);
  const double distance = static_cast<double>(random.logBetween(1, std::max<u64>(steps, 1))) / scale;
  const std::array values{key.least, key.most, key.least + static_cast<double>(random.between(0, steps)) / scale,
                          usual + distance, usual - distance};
  return std::clamp(std::round(random.pick(values) * scale) / scale, key.least, key.most);
}

MadeUpMessage lastMadeUpMessage(TestCase& test, const TestCase& given, u16 node, Cycle time) {
  MadeUpMessage last;
  const auto consider = [&](std::vector<Transmission>& list, std::optional<std::size_t> port) {
    for (Transmission& each : list) {
      if (each.time < time && (last.message == nullptr || last.message->time <= each.time)) last = {&each, port};
    }
  };
  for (std::size_t port = 0; port < kMostSerialPorts; ++port) {
    if (given.motes[node].uart[port].empty()) consider(test.motes[node].uart[port], port);
  }
  if (given.radio.empty()) consider(test.radio, std::nullopt);
  return last;
}

bool varyLastMessage(TestCase& test, const TestCase& given, u16 node, Cycle time, Random& random) {
  const auto [last, port] = lastMadeUpMessage(test, given, node, time);
  if (last == nullptr) return false;

  Bytes& bytes = last->bytes;
  if (std::optional<Packet> packet = port ? std::nullopt : findPacket(bytes)) {
    scramblePayload(packet->bytes, decodeMessage(packet->bytes), random);
    bytes = radioFrame(packet->bytes);
  } else if (std::optional<Bytes> contents = contentsOfSerialFrame(bytes)) {
    scramblePayload(*contents, decodeSerialMessage(*contents), random);
    bytes = serialFrame(*contents);
  } else {
    scramble(bytes, random);
  }
  return true;
}

}  // namespace micafuzz
