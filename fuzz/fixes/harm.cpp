#include "fuzz/fixes/harm.h"

#include <fmt/format.h>

#include <algorithm>
#include <deque>
#include <map>

#include "sched/files/units.h"
#include "trace/event.h"
#include "trace/uart_text.h"

namespace micafuzz {
namespace {

// Firmware mostly reports each second or more often. The motes of a network share this time.
constexpr Cycle kSecondsToShowHarm = 2;
constexpr Cycle kHarmStride = 1 << 16;

std::string describeOutput(const Signal& signal) {
  switch (signal.type) {
    case Signal::Type::Uart: return fmt::format("uart{} sent {}", signal.channel, describeBytes({signal.value}));
    case Signal::Type::Radio: return fmt::format("the radio sent {:02x}", signal.value);
    case Signal::Type::Led:
      return fmt::format("the {} LED went {}", kLedNames[signal.channel], signal.value != 0 ? "on" : "off");
    case Signal::Type::Io:
      return fmt::format("{} became 0x{:02x}", signal.chip->registers[signal.channel].name, signal.value);
    default: return describe(Event{signal, {}});
  }
}

// Pairs the outputs of two runs, channel by channel.
class OutputPairs {
 public:
  enum Side : u8 { Failing, Repaired };

  OutputPairs(u16 node, Cycle tolerance) : node_(node), tolerance_(tolerance) {}

  void add(Side side, const Signal& signal) {
    constexpr std::array kNoOutputs{Signal::Type::Schedule, Signal::Type::End, Signal::Type::Unmodelled,
                                    Signal::Type::RadioEnd, Signal::Type::Part};
    if (signal.node == node_ && std::ranges::count(kNoOutputs, signal.type) == 0)
      waiting_[{signal.type, signal.channel}][side].push_back(signal);
  }

  std::optional<Story::Step> firstDifference() {
    std::optional<Story::Step> first;
    for (auto& [channel, sides] : waiting_) {
      auto& [failing, repaired] = sides;
      for (; !failing.empty() && !repaired.empty(); failing.pop_front(), repaired.pop_front()) {
        const std::string difference = differenceOf(failing.front(), repaired.front());
        if (difference.empty()) continue;
        keepEarlier(first, failing.front().cycle, describeOutput(failing.front()) + difference);
        break;
      }
    }
    return first;
  }

  // Of those that have waited for a partner for longer than the tolerance.
  std::optional<Story::Step> firstUnpaired(Cycle now) const {
    std::optional<Story::Step> first;
    for (const auto& [channel, sides] : waiting_) {
      for (const Side side : {Failing, Repaired}) {
        if (sides[side].empty() || sides[side].front().cycle + tolerance_ >= now) continue;
        const Signal& signal = sides[side].front();
        keepEarlier(first, signal.cycle,
                    side == Failing ? describeOutput(signal) + ", and with the fix it does not"
                                    : "nothing came, where with the fix " + describeOutput(signal));
      }
    }
    return first;
  }

 private:
  std::string differenceOf(const Signal& failing, const Signal& repaired) const {
    if (failing.value != repaired.value) return ", where with the fix " + describeOutput(repaired);
    const auto [earlier, later] = std::minmax(failing.cycle, repaired.cycle);
    if (later - earlier <= tolerance_) return "";
    return fmt::format(", {} cycles {} than with the fix", later - earlier,
                       later == failing.cycle ? "later" : "earlier");
  }

  void keepEarlier(std::optional<Story::Step>& first, Cycle cycle, const std::string& text) const {
    if (!first || cycle < first->cycle) first = {cycle, node_, "the harm shows: " + text, {}};
  }

  u16 node_;
  Cycle tolerance_;
  std::map<std::pair<Signal::Type, u16>, std::array<std::deque<Signal>, 2>> waiting_;
};

}  // namespace

std::optional<Story::Step> firstHarm(const TestCase& test, const Failure& failure, const Displacement& repair,
                                     Engine engine) {
  const u16 node = failure.symptom.node;
  SimulationOptions options{.cpu = {.engine = engine}, .watched = {}};
  const ChipDescription& chip = test.motes[node].chip();
  for (const PortInfo& port : chip.ports) {
    if (chip.isIo(port.PORT) && chip.registers[port.PORT].role == RegisterInfo::Role::Outputs)
      options.watched.push_back(port.PORT);
  }
  TestCase longer = test;
  longer.duration = std::max(test.duration, failure.cycle + kSecondsToShowHarm * test.clock.hz / test.motes.size());
  Simulation failing(longer, options);
  longer.motes[node].intervention = std::make_shared<const Intervention>(Intervention{.displacement = repair});
  Simulation repaired(longer, options);
  for (const Simulation* each : {&failing, &repaired}) {
    if (Participant* specification = each->participant()) specification->dropInvariantsFrom(0);
  }
  // A network's signals are passed on a window late, so this is well before the two runs part.
  const Cycle parting = repair.due - std::min(repair.due, kHarmStride);
  failing.runUntil(parting);
  repaired.runUntil(parting);

  // An output that is a millisecond out, beyond the move itself, has waited for something.
  OutputPairs pairs(node, repair.strikesAt - repair.due + test.clock.hz / 1000);
  Cycle now = parting;
  while (!failing.finished() && !repaired.finished()) {
    now += kHarmStride;
    failing.runUntil(now, [&](const Signal& signal) { pairs.add(OutputPairs::Failing, signal); });
    repaired.runUntil(now, [&](const Signal& signal) { pairs.add(OutputPairs::Repaired, signal); });
    if (std::optional<Story::Step> harm = pairs.firstDifference()) return harm;
  }
  if (repaired.failedNode()) return std::nullopt;
  const std::optional<u16> crashed = failing.failedNode();
  if (!crashed) return pairs.firstUnpaired(std::min(now, longer.duration));
  const Failure crash = failureOf(failing, *crashed);
  return Story::Step{crash.cycle, *crashed, "the harm shows: " + crash.summary, {}};
}

}  // namespace micafuzz
