#include "fuzz/search/provocation.h"

#include <algorithm>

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
             (way.footprint.at(gap.address) & Footprint::Changes) != 0 && takesUp(gap, gap.nextPartPc, way.vector);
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
  std::optional<Candidate> byMessage(const Cues::Opener& opener, const Observations::Way& way) {
    const Gap& gap = opener.gap;
    const bool tears = gap.fitOfParts(way.footprint) == Gap::Fit::Exact;
    if (!tears && gap.fitOfSequel(way.footprint) != Gap::Fit::Exact) return std::nullopt;
    const InterruptEvent& event = observations_.events[runner_.random().pick(way.events)];
    if (event.means != InterruptEvent::Means::Hold || event.due < opener.lead ||
        !takesUp(gap, tears ? gap.nextPartPc : gap.sequelPc, way.vector))
      return std::nullopt;
    // A radio hands over its bytes at a pace of its own, so there the lead varies by one of them.
    const bool isOnAir = opener.port == Cues::Opener::kRadio;
    const Cycle time = event.due - opener.lead + (isOnAir ? Medium::kLatency : 0) +
                       runner_.random().logBetween(1, event.period / 2 + 1);
    Candidate changed = candidate_;
    (isOnAir ? changed.test.radio : changed.test.motes[changed.node].uart[opener.port]).push_back({time, opener.bytes});
    changed.from = std::min(time, event.due);
    changed.until = event.latest() + opener.lead + event.period;
    changed.lookBack = event.period;
    return changed;
  }

 private:
  // Notes the try, unless there is no need for it.
  bool takesUp(const Gap& gap, CodeAddress to, Vector vector) {
    const u16 node = runner_.accountedNode(candidate_.node);
    const u16 variable = accountedAddressOf(runner_.trial().layoutOf(candidate_.node), gap.address);
    const u64 key = mix(node, variable, gap.pc, to, vector);
    if (runner_.hasStruck({node, variable, gap.pc, to, vector}) || runner_.tries(key) >= kTriesOfProvocation)
      return false;
    runner_.noteTry(key);
    return true;
  }

  Runner& runner_;
  const Candidate& candidate_;
  const Observations& observations_;
};

}  // namespace

std::optional<Candidate> provoke(Runner& runner, const Candidate& candidate, const Observations& observations,
                                 const std::map<Vector, Observations::Way>& freeWays) {
  Provocation provocation(runner, candidate, observations);
  for (const auto& [vector, way] : freeWays) {
    if (std::optional<Candidate> changed = provocation.byManyEvents(way)) return changed;
  }
  // What the rarest ways do, as a carry, is the least likely to be met by chance.
  std::vector<const Observations::Way*> ways;
  for (const auto& [key, way] : observations.ways) ways.push_back(&way);
  std::ranges::stable_sort(ways, {}, [](const Observations::Way* way) { return way->events.size(); });
  for (const Observations::Way* way : ways) {
    for (const auto& [place, opener] : runner.knowledge().cues.openers) {
      if (place.node != runner.accountedNode(candidate.node) || way->footprint.at(place.address) == 0) continue;
      if (std::optional<Candidate> changed = provocation.byMessage(opener, *way)) return changed;
    }
  }
  return std::nullopt;
}

}  // namespace micafuzz
