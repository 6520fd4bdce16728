// A few of the generated pairs; scripts/pairs measures many.
#include <catch2/catch.hpp>

#include "bench/pairs/trial.h"
#include "tests/support/support.h"

namespace micafuzz::testing {
namespace {

void checkGeneratedPair(int number, bool verifies) {
  const pairs::Traits traits = pairs::drawTraits(1, number);
  INFO("scripts/pairs --pairs 1 --first " << number << (verifies ? " --verify: " : ": ") << describe(traits));
  const pairs::Trial trial{.micafuzz = built("micafuzz"), .verifies = verifies};
  const std::filesystem::path folder = scratch("pair");
  CHECK(trial.run(traits, pairs::Side::Bug, folder).has_value());
  CHECK(trial.run(traits, pairs::Side::Twin, folder).value_or(bench::ReportedFailure{}).summary.empty());
}

}  // namespace

TEST_CASE("a generated bug breaks its invariant, and its twin keeps it") {
  checkGeneratedPair(GENERATE(range(0, 6)), true);
}

TEST_CASE("without assertions a generated bug is a failure, and its twin is none") {
  checkGeneratedPair(GENERATE(range(0, 16)), false);
}

TEST_CASE("a watch that begins between a store to a scratch variable and its load takes that for no lost update") {
  const pairs::Trial trial{.micafuzz = built("micafuzz")};
  CHECK_FALSE(trial.run(pairs::drawTraits(1232, 299), pairs::Side::Twin, scratch("pair")).has_value());
}

}  // namespace micafuzz::testing
