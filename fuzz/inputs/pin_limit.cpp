#include "fuzz/inputs/pin_limit.h"

#include <algorithm>

namespace micafuzz {

PinLimit::PinLimit(const CampaignOptions& options)
    : exempt_(options.given.motes.size(), options.exhaustive ? ~VectorSet{0} : 0) {
  if (options.pinRate)
    rate_ = {.spacing = (options.given.clock.hz + *options.pinRate - 1) / *options.pinRate, .burst = 1};
  const auto exemptStormsOf = [&](const TestCase& test) {
    for (std::size_t node = 0; node < exempt_.size(); ++node) {
      for (const Storm& storm : stormsIn(test.motes[node].chip(), test.motes[node].schedule, rate_))
        exempt_[node] |= only(storm.vector);
    }
  };
  exemptStormsOf(options.given);
  std::ranges::for_each(options.seedCases, exemptStormsOf);
}

bool PinLimit::allows(const TestCase& test) const {
  for (std::size_t node = 0; node < exempt_.size(); ++node) {
    for (const Storm& storm : stormsIn(test.motes[node].chip(), test.motes[node].schedule, rate_)) {
      if ((exempt_[node] & only(storm.vector)) == 0) return false;
    }
  }
  return true;
}

Cycle PinLimit::enforce(TestCase& test, u16 node) const {
  return calmStorms(test.motes[node].chip(), test.motes[node].schedule, rate_, exempt_[node]);
}

}  // namespace micafuzz
