#pragma once

#include "bench/contest.h"

namespace micafuzz::bench {

// Prints each ratio, and writes those against other emulators to a file for ratios.gnuplot.
void reportRatios(const Contest& contest);

}  // namespace micafuzz::bench
