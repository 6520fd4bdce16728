#pragma once

#include <functional>
#include <vector>

#include "core-avr/types.h"

namespace micafuzz {

struct Evolved {
  std::vector<i64> genes;  // the best that were met
  double penalty = 0;
  u64 evaluations = 0;
};

// A genetic algorithm that looks for genes with the penalty 0. Gene k lies in [0, sizes[k]), and sizes in [1, 2^40].
// There is always at least one evaluation. A seed repeats exactly.
Evolved evolve(const std::vector<i64>& sizes, const std::function<double(const std::vector<i64>&)>& penaltyOf, u64 seed,
               u64 mostEvaluations);

}  // namespace micafuzz
