#pragma once

#include <vector>

#include "core-avr/types.h"

namespace micafuzz {

// It carries any amount.
struct PricedArc {
  std::size_t from, to;
  i64 price;  // not negative
};

// The amount on each arc that evens out `surplus` at the least price. The surpluses, one for each node, must add up to
// 0, and every node that has one must reach every node that lacks some.
std::vector<i64> cheapestFlow(const std::vector<PricedArc>& arcs, std::vector<i64> surplus);

}  // namespace micafuzz
