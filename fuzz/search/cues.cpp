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

template <typename Key, typename Cue>
void keepShortest(std::map<Key, Cue>& cues, const Key& key, const Cue& cue) {
  const auto lengthOf = [](const Cue& each) { return std::pair(each.message.bytes.size(), each.message.lead); };
  Cue& known = cues.try_emplace(key, cue).first->second;
  if (lengthOf(cue) < lengthOf(known)) known = cue;
}

std::optional<Cues::Message> messageBefore(Cycle time, TestCase& test, const TestCase& given, u16 node) {
  const auto [message, port] = lastMadeUpMessage(test, given, node, time);
  if (message == nullptr || time - message->time >= kLongestLead) return std::nullopt;
  // Two that are on the air at once spoil each other.
  const Cycle byteCycles = port ? 0 : Medium::kLatency;
  const auto mayBeCause = [&](const Transmission& each) {
    return each.time < time && time - each.time < std::max(kShortestQuiet, each.bytes.size() * byteCycles);
  };
  if (std::ranges::count_if(port ? test.motes[node].uart[*port] : test.radio, mayBeCause) > 1) return std::nullopt;
  return Cues::Message{low(port.value_or(Cues::Message::kRadio)), message->bytes, time - message->time};
}

}  // namespace

void Cues::add(const Cues& other) {
  for (const auto& [place, opener] : other.openers) keepShortest(openers, place, opener);
  for (const auto& [key, raiser] : other.raisers) keepShortest(raisers, key, raiser);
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
    // The start-up may have led the handler the same way.
    const std::span early = std::span(way.events).first(std::min<std::size_t>(way.events.size(), kEarlyInstances));
    const auto first = std::ranges::find_if(early, [&](u32 index) {
      return std::ranges::any_of(test.radio,
                                 [&](const auto& each) { return arrives(each, observations.events[index]); });
    });
    if (first == early.end()) continue;
    if (const std::optional<Message> message = messageBefore(observations.events[*first].due, test, given, node))
      keepShortest(raisers, {accountedNode, key}, {*message, {.vector = way.vector, .footprint = way.footprint}});
  }
  std::set<Place> met;
  for (const Observations::Window& window : observations.windows) {
    const Gap& gap = window.gap;
    const Place place{accountedNode, gap.address, gap.pc};
    const bool isOpen = gap.late != 0 || gap.sequel == Gap::Sequel::Update;
    if (!isOpen || window.context != RESET_vect || !met.insert(place).second) continue;
    if (const std::optional<Message> message = messageBefore(window.time, test, given, node))
      keepShortest(openers, place, {*message, gap});
  }
}

}  // namespace micafuzz
