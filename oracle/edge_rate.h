// How fast edges come at the pins that interrupt. Fast enough, they starve any firmware.
#pragma once

#include "sched/test_case.h"

namespace micafuzz {

struct EdgeRate {
  // Whether the times, which are sorted, could take one more.
  bool admits(const std::vector<Cycle>& earlier, Cycle time) const;

  // A handler of a usual length then leaves most of the CPU to others.
  Cycle spacing = 1000;
  // So many may come at once, as when a contact bounces, if the pin is then quiet for as much longer.
  std::size_t burst = 4;
};

// INTn's or a pin change's.
bool isRaisedByPin(const ChipDescription& chip, Vector vector);

// Edges for one vector that come faster than a rate.
struct Storm {
  Vector vector;
  Cycle from, until;
  std::size_t edges;
};

// At most one for each vector, from its first hasty edge to its last. Forced entries are no edges.
std::vector<Storm> stormsIn(const ChipDescription& chip, const std::vector<ScheduleEntry>& schedule, EdgeRate rate);

// Drops the entries that come too soon, but for those of these vectors. Gives the time of the first, or kNever.
Cycle calmStorms(const ChipDescription& chip, std::vector<ScheduleEntry>& schedule, EdgeRate rate, VectorSet exempt);

}  // namespace micafuzz
