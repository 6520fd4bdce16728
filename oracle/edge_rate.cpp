#include "oracle/edge_rate.h"

#include <algorithm>
#include <map>

namespace micafuzz {

bool EdgeRate::admits(const std::vector<Cycle>& earlier, Cycle time) const {
  return earlier.size() < burst || time >= earlier[earlier.size() - burst] + burst * spacing;
}

bool isRaisedByPin(const ChipDescription& chip, Vector vector) {
  const VectorInfo::Cause cause = chip.vectors[vector].cause;
  return cause == VectorInfo::Cause::Pin || cause == VectorInfo::Cause::PinChange;
}

std::vector<Storm> stormsIn(const ChipDescription& chip, const std::vector<ScheduleEntry>& schedule, EdgeRate rate) {
  std::map<Vector, std::vector<Cycle>> edges;
  std::vector<Storm> storms;
  for (const auto& [time, vector, forced] : schedule) {
    if (forced || !isRaisedByPin(chip, vector)) continue;
    std::vector<Cycle>& earlier = edges[vector];
    if (!rate.admits(earlier, time)) {
      auto storm = std::ranges::find(storms, vector, &Storm::vector);
      if (storm == storms.end()) storm = storms.insert(storm, {vector, earlier[earlier.size() - rate.burst], 0, 0});
      storm->until = time;
      storm->edges = static_cast<std::size_t>(earlier.end() - std::ranges::lower_bound(earlier, storm->from)) + 1;
    }
    earlier.push_back(time);
  }
  return storms;
}

Cycle calmStorms(const ChipDescription& chip, std::vector<ScheduleEntry>& schedule, EdgeRate rate, VectorSet exempt) {
  std::map<Vector, std::vector<Cycle>> edges;
  std::vector<ScheduleEntry> kept;
  Cycle firstDropped = kNever;
  for (const ScheduleEntry& entry : schedule) {
    if (!entry.forced && isRaisedByPin(chip, entry.vector) && (exempt & only(entry.vector)) == 0) {
      if (!rate.admits(edges[entry.vector], entry.time)) {
        firstDropped = std::min(firstDropped, entry.time);
        continue;
      }
      edges[entry.vector].push_back(entry.time);
    }
    kept.push_back(entry);
  }
  schedule = std::move(kept);
  return firstDropped;
}

}  // namespace micafuzz
