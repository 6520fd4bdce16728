// Random traffic through the medium, against a calculation that keeps all signals and looks at each bit by itself.
#include <catch2/catch.hpp>
#include <random>

#include "radio/medium.h"

namespace micafuzz {
namespace {

constexpr u16 kMotesOnAir = 6;
constexpr i64 kChannelHz = 433'000'000;

u64 splitMix(u64 value) {
  value = (value ^ value >> 30) * 0xBF58476D1CE4E5B9;
  value = (value ^ value >> 27) * 0x94D049BB133111EB;
  return value ^ value >> 31;
}

class PlainAir {
 public:
  explicit PlainAir(const Topology& topology) : topology_(topology) {}

  void send(AirByte byte) {
    const Cycle length = Cycle{8} * byte.bitCycles;
    byte.start += Medium::kLatency;
    signals_.push_back({byte, byte.start + length, byte.start + 2 * length});
  }

  void setCarrier(u16 sender, Cycle now, std::optional<Carrier> carrier) {
    if (std::exchange(carriers_[sender], carrier) == carrier) return;
    for (Arrival& each : signals_) {
      if (each.sender != sender || each.end != kNever) continue;
      each.end = now + Medium::kLatency;
      each.expiry = each.end + Medium::kLatency;
    }
    if (carrier)
      signals_.push_back({{now + Medium::kLatency, 0, sender, 0, false, carrier->hz, carrier->power}, kNever, kNever});
  }

  // The strongest first.
  std::vector<Arrival> heard(const Receiver& receiver, Cycle time, Cycle now) const {
    std::vector<Arrival> onAir;
    std::ranges::copy_if(signals_, std::back_inserter(onAir), [&](const Arrival& each) {
      return each.start <= time && time < each.end && now < each.expiry && each.sender != receiver.node;
    });
    std::vector<Arrival> result;
    for (Arrival each : onAir) {
      const auto isItsByte = [&](const Arrival& other) { return other.sender == each.sender && !other.isBare(); };
      if (!receiver.isTunedTo(each.carrierHz) || (each.isBare() && std::ranges::any_of(onAir, isItsByte))) continue;
      const auto gain = topology_.gains.find({each.sender, receiver.node});
      each.power += gain == topology_.gains.end() ? kCloseGain : gain->second;
      result.push_back(each);
    }
    std::ranges::sort(result, std::greater(),
                      [](const Arrival& each) { return std::tuple(each.power, each.start, each.value, each.sender); });
    return result;
  }

  Decibels powerOf(std::span<const Arrival> signals) const {
    PowerSum sum(topology_.noise);
    for (const Arrival& each : signals) sum.add(each.power);
    return sum.total();
  }

  Reception receive(const Receiver& receiver, Cycle now) const {
    Reception reception{Medium::kSilence, 0};
    for (unsigned age = 0; age < 8 && Cycle{age} * receiver.bitCycles <= now; ++age) {
      const Cycle time = now - Cycle{age} * receiver.bitCycles;
      const std::vector<Arrival> signals = heard(receiver, time, now);
      if (signals.empty()) continue;
      const Arrival& byte = signals.front();
      if (byte.power < topology_.noise || std::abs(i64{byte.bitCycles} - receiver.bitCycles) > receiver.bitCycles / 32)
        continue;
      const Cycle elapsed = time - byte.start;
      const bool level = bit(byte.value, low(7 - elapsed / byte.bitCycles));
      const bool isWrong = isMisread(receiver, time, byte.power - powerOf(std::span(signals).subspan(1)));
      setBits(reception.bits, 1U << age, (level != (byte.carrierHz < receiver.localOscillatorHz)) != isWrong);
      if (age == 0) reception.lateCycles = static_cast<int>(elapsed % byte.bitCycles - byte.bitCycles / 2);
    }
    return reception;
  }

 private:
  bool isMisread(const Receiver& receiver, Cycle time, Decibels margin) const {
    const u64 dice = splitMix(splitMix(u64{topology_.seed} << 16 | receiver.node) + time * 0x9E3779B97F4A7C15);
    const u64 chance = (u64{topology_.bitErrorsPerBillion} << 32) / 1'000'000'000;
    return (dice >> 32 < bitErrorChance(margin)) != (static_cast<u32>(dice) < chance);
  }

  Topology topology_;
  std::vector<Arrival> signals_;
  std::array<std::optional<Carrier>, kMotesOnAir> carriers_;
};

}  // namespace

TEST_CASE("random traffic is heard as a calculation bit by bit says") {
  const unsigned seed = GENERATE(range(0U, 24U));
  CAPTURE(seed);
  std::mt19937 random(seed);
  // In half of the runs everything is nearly alike, as in a real network.
  const auto mostly = [&](i64 usual, std::initializer_list<i64> rare) {
    return random() % (bit(seed, 0) ? 4 : 40) != 0 ? usual : rare.begin()[random() % rare.size()];
  };
  const auto bitCycles = [&] { return static_cast<u32>(mostly(384, {383, 385, 374, 395, 192, 768})); };
  const auto hz = [&] { return kChannelHz + mostly(0, {-2000, 60'000, 100'000, -300'000, 5'000'000}); };
  const auto power = [&] { return static_cast<Decibels>(mostly(0, {dB(-6), dB(-20), dB(-50), dB(-60)})); };

  Topology topology;
  topology.bitErrorsPerBillion = bit(seed, 1) ? 20'000'000 : 0;
  for (u16 pair = 0; seed % 3 != 0 && pair < kMotesOnAir * kMotesOnAir; ++pair)
    topology.gains[{pair / kMotesOnAir, pair % kMotesOnAir}] = dB(-60) - (seed % 3 == 1 ? 0 : pair * dB(0.5));
  Medium medium(kMotesOnAir, topology);
  PlainAir plain(topology);

  for (Cycle start = 0, end = 0; start < 300'000; start = end) {
    end = start + 1 + random() % Medium::kLatency;
    for (unsigned step = 0; step < 12; ++step) {
      const u16 node = low16(random() % kMotesOnAir);
      const Cycle now = start + (end - start) * step / 12;
      if (const auto action = random() % 24; action < 2) {
        const AirByte byte = action == 0 && random() % 4 == 0
                                 ? AirByte{now, 384, Medium::kOutsider, low(random())}
                                 : AirByte{now, bitCycles(), node, low(random()), true, hz(), power()};
        medium.send(byte);
        plain.send(byte);
      } else if (action == 2) {
        const auto carrier = random() % 6 == 0 ? std::optional(Carrier{hz(), power()}) : std::nullopt;
        medium.setCarrier(node, now, carrier);
        plain.setCarrier(node, now, carrier);
      } else {
        const Receiver receiver{node, bitCycles(), true, hz() + mostly(150'000, {-150'000})};
        const std::vector<Arrival> heard = plain.heard(receiver, now, now);
        const Reception expected = plain.receive(receiver, now);
        const Reception actual = medium.receive(receiver, now);
        CAPTURE(now);
        REQUIRE(std::pair(actual.bits, actual.lateCycles) == std::pair(expected.bits, expected.lateCycles));
        REQUIRE(medium.power(receiver, now) == plain.powerOf(heard));
        REQUIRE(medium.hasCarrier(receiver, now) == (!heard.empty() && heard.front().power >= topology.noise));
        REQUIRE((heard.empty() || medium.silentUntil(node, now) == now));
      }
    }
    medium.forgetBefore(end);
  }
}

}  // namespace micafuzz
