// An image's source, with the lines that the campaign reached and those that interrupts struck.
#pragma once

#include "fuzz/adequacy/reach.h"

namespace micafuzz {

std::string reachLegend();
// Code whose source is not at hand is summed up by function. It takes the rows that it lists from `rowsLeft`.
std::string reachedSource(const Reach& reach, std::size_t& rowsLeft);

}  // namespace micafuzz
