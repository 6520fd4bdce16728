#include "fuzz/search/provocation.h"

#include <algorithm>
#include <functional>

#include "fuzz/search/course.h"
#include "fuzz/search/risk.h"
#include "fuzz/search/tuning.h"

namespace micafuzz {
namespace {

class Provocation {
 public:
  Provocation(Runner& runner, const Candidate& candidate, const Observations& observations)
      : runner_(runner), candidate_(candidate), observations_(observations) {}

  // A count of a free source's events tears only when it carries.
  std::optional<Candidate> byManyEvents(const Observations::Way& way) {
    const auto lacksValues = [&](const Observations::Window& window) {
      const Gap& gap = window.gap;
      return (window.enabled & only(way.vector)) != 0 && gap.fitOfParts(way.footprint) == Gap::Fit::WithOtherValues &&
             (way.footprint.at(gap.address) & Footprint::Changes) != 0 &&
             takesUp(gap, gap.nextPartPc, way, Means::ManyEvents);
    };
    const auto window = std::ranges::find_if(observations_.windows, lacksValues);
    if (window == observations_.windows.end()) return std::nullopt;
    const FreeSources& sources = runner_.sources(candidate_.node);
    const VectorInfo& info = candidate_.test.motes[candidate_.node].chip().vectors[way.vector];
    const Cycle spacing =
        std::max(4 * way.longest, info.cause == VectorInfo::Cause::Receiver ? sources.frameCycles[info.number]
                                                                            : runner_.pinLimit().spacing());
    Candidate changed = candidate_;
    changed.from = window->time;
    for (u64 count = 1; count <= kEventsUntilCarry; ++count)
      sources.add(changed.test, changed.node, way.vector, window->time + count * spacing, 0);
    return changed;
  }

  // The message is timed for its window to open just after the event, which can then wait for it.
  std::optional<Candidate> byOpener(const Cues::Opener& opener, const Observations::Way& way) {
    const InterruptEvent& event = observations_.events[runner_.random().pick(way.events)];
    if (event.means != InterruptEvent::Means::Hold || event.due < opener.message.lead ||
        !takesUp(opener.gap, way, Means::Opener))
      return std::nullopt;
    const Cycle time = event.due + runner_.random().logBetween(1, event.period / 2 + 1);
    Candidate changed = withMessage(opener.message, time, causesOf(observations_, indexOf(event)));
    changed.until = event.latest() + opener.message.lead + event.period;
    changed.lookBack = event.period;
    return changed;
  }

  // And this one for its way to come just after the window, whose cause can then wait.
  std::optional<Candidate> byRaiser(const Cues::Raiser& raiser, const Observations::Window& window) {
    const std::vector<u32> causes = causesOf(observations_, window.trigger);
    const auto canWait = [&](u32 index) {
      const InterruptEvent& cause = observations_.events[index];
      return cause.latest() > cause.firedAt + 2 * Medium::kLatency;
    };
    if (window.time < raiser.message.lead || window.context == raiser.way.vector ||
        std::ranges::none_of(causes, canWait) || !takesUp(window.gap, raiser.way, Means::Raiser))
      return std::nullopt;
    Candidate changed = withMessage(raiser.message, window.time, causes);
    changed.until = window.time + 2 * kAroundWindow + 2 * Medium::kLatency;
    return changed;
  }

 private:
  enum class Means : u8 { ManyEvents, Opener, Raiser };

  u32 indexOf(const InterruptEvent& event) const { return static_cast<u32>(&event - observations_.events.data()); }

  // A radio hands over its bytes at a pace of its own, so there the lead varies by one of them.
  Candidate withMessage(const Cues::Message& message, Cycle takesEffectAt, std::span<const u32> causes) const {
    const bool isOnAir = message.port == Cues::Message::kRadio;
    const Cycle time = takesEffectAt - message.lead + (isOnAir ? Medium::kLatency : 0);
    Candidate changed = candidate_;
    (isOnAir ? changed.test.radio : changed.test.motes[changed.node].uart[message.port])
        .push_back({time, message.bytes});
    changed.from = std::min(time, observations_.events[causes.back()].due);
    changed.lookBack = kLeadIn;
    return changed;
  }

  bool takesUp(const Gap& gap, const Observations::Way& way, Means means) {
    const bool tears = gap.fitOfParts(way.footprint) == Gap::Fit::Exact;
    return (tears || gap.fitOfSequel(way.footprint) == Gap::Fit::Exact) &&
           takesUp(gap, tears ? gap.nextPartPc : gap.sequelPc, way, means);
  }

  // Notes the try, unless there is no need for it. A means that has failed must not use up the tries of a better one.
  bool takesUp(const Gap& gap, CodeAddress to, const Observations::Way& way, Means means) {
    const u16 node = runner_.accountedNode(candidate_.node);
    const u16 variable = accountedAddressOf(runner_.trial().layoutOf(candidate_.node), gap.address);
    const u64 key =
        mix(node, variable, gap.pc, to, way.vector, means, way.footprint.at(gap.address) & Footprint::Changes);
    if (runner_.hasStruck({node, variable, gap.pc, to, way.vector}) || runner_.tries(key) >= kTriesOfProvocation ||
        !taken_.insert(key).second)
      return false;
    runner_.noteTry(key);
    return true;
  }

  std::set<u64> taken_;
  Runner& runner_;
  const Candidate& candidate_;
  const Observations& observations_;
};

}  // namespace

std::vector<Candidate> provoke(Runner& runner, const Candidate& candidate, const Observations& observations,
                               const std::map<Vector, Observations::Way>& freeWays) {
  Provocation provocation(runner, candidate, observations);
  const u16 node = runner.accountedNode(candidate.node);
  std::vector<Candidate> provoked;
  const auto isEnoughWith = [&](std::optional<Candidate> changed) {
    if (changed) provoked.push_back(*std::move(changed));
    return provoked.size() == kProvocationsOfBatch;
  };
  for (const auto& [vector, way] : freeWays) {
    if (isEnoughWith(provocation.byManyEvents(way))) return provoked;
  }
  // What the rarest ways do, as a carry, is the least likely to be met by chance.
  std::vector<const Observations::Way*> ways;
  for (const auto& [key, way] : observations.ways) ways.push_back(&way);
  std::ranges::stable_sort(ways, {}, [](const Observations::Way* way) { return way->events.size(); });
  for (const Observations::Way* way : ways) {
    for (const auto& [place, opener] : runner.knowledge().cues.openers) {
      if (place.node == node && way->footprint.at(place.address) != 0 &&
          isEnoughWith(provocation.byOpener(opener, *way)))
        return provoked;
    }
  }
  std::map<std::pair<CodeAddress, u16>, std::vector<const Observations::Window*>> places;
  for (const Observations::Window& window : observations.windows) {
    // The next byte would end the sleep.
    if (window.gap.late != 0 || (window.gap.sequel != Gap::Sequel::None && window.gap.sequel != Gap::Sequel::Sleep))
      places[{window.gap.pc, window.gap.address}].push_back(&window);
  }
  for (const auto& [place, windows] : places) {
    const Observations::Window& window = *runner.random().pick(windows);
    std::vector<const Cues::Raiser*> raisers;
    for (const auto& [key, raiser] : runner.knowledge().cues.raisers) {
      if (key.first == node && riskOf(window, raiser.way, candidate.test.motes[node].chip()) == Risk::Shaped)
        raisers.push_back(&raiser);
    }
    // A store of the value that is there already shows nothing.
    const auto changesIt = [&](const Cues::Raiser* each) {
      return (each->way.footprint.at(window.gap.address) & Footprint::Changes) != 0;
    };
    if (std::ranges::any_of(raisers, changesIt)) std::erase_if(raisers, std::not_fn(changesIt));
    if (!raisers.empty() && isEnoughWith(provocation.byRaiser(*runner.random().pick(raisers), window))) break;
  }
  return provoked;
}

}  // namespace micafuzz
