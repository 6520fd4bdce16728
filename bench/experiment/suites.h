// The suites that are compared: adequate ones, and random ones to match.
#pragma once

#include <span>

#include "core-avr/random.h"
#include "fuzz/adequacy/criterion.h"
#include "sched/test_case.h"

namespace micafuzz {

using Suite = std::vector<std::size_t>;  // places in the pool

struct MatchedSuites {
  Suite adequate;  // cases drawn at random, each kept if it meets something new, until the pool has no more to give
  Suite sameSize;
  // An adequate suite favours long cases, which find more whatever they cover.
  Suite sameTime;
};

MatchedSuites drawSuites(std::span<const TestCase> pool, std::span<const MetRequirements> met, Random& random);

Cycle durationOf(const Suite& suite, std::span<const TestCase> pool);

}  // namespace micafuzz
