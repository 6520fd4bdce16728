#include "fuzz/search/cues.h"

#include "fuzz/inputs/variation.h"
#include "fuzz/search/tuning.h"

namespace micafuzz {
namespace {

// Of two messages that come closer to a window than this, either may have opened it.
constexpr Cycle kShortestQuiet = 1 << 16;

// `message` and `byte` point just past it.
std::optional<u8> byteOf(const InterruptEvent& event, const MoteSetup& setup) {
  const std::vector<Transmission>& line = setup.uart[event.port];
  const std::size_t message = event.message - (event.byte == 0);
  if (event.means != InterruptEvent::Means::Byte || message >= line.size() || event.byte > line[message].bytes.size())
    return std::nullopt;
  return event.byte == 0 ? line[message].bytes.back() : line[message].bytes[event.byte - 1];
}

}  // namespace

void Cues::add(Place place, const Opener& opener) {
  Opener& known = openers.try_emplace(place, opener).first->second;
  if (std::pair(opener.bytes.size(), opener.lead) < std::pair(known.bytes.size(), known.lead)) known = opener;
}

void Cues::add(const Cues& other) {
  for (const auto& [place, opener] : other.openers) add(place, opener);
  for (const auto& [writer, values] : other.bytes) bytes[writer].insert(values.begin(), values.end());
}

void Cues::learn(const Observations& observations, TestCase& test, const TestCase& given, u16 node, u16 accountedNode) {
  const u16 sramStart = test.motes[node].chip().sramStart;
  for (const auto& [key, way] : observations.ways) {
    for (const u32 index : way.events) {
      const std::optional<u8> byte = byteOf(observations.events[index], test.motes[node]);
      if (!byte) break;
      for (const auto& [address, deeds] : way.footprint.bytes()) {
        if (address >= sramStart && (deeds & Footprint::Stores) != 0)
          bytes[{accountedNode, way.vector, address}].insert(*byte);
      }
    }
  }
  std::set<Place> met;
  for (const Observations::Window& window : observations.windows) {
    const Gap& gap = window.gap;
    const Place place{accountedNode, gap.address, gap.pc};
    const bool isOpen = gap.late != 0 || gap.sequel == Gap::Sequel::Update;
    if (!isOpen || window.context != RESET_vect || !met.insert(place).second) continue;
    const auto [message, port] = lastMadeUpMessage(test, given, node, window.time);
    if (message == nullptr || window.time - message->time >= kLongestLead) continue;
    const auto mayBeCause = [&](const Transmission& each) {
      return each.time < window.time && window.time - each.time < kShortestQuiet;
    };
    if (std::ranges::count_if(port ? test.motes[node].uart[*port] : test.radio, mayBeCause) <= 1)
      add(place, {low(port.value_or(Opener::kRadio)), message->bytes, window.time - message->time, gap});
  }
}

}  // namespace micafuzz
