// Holds the edges that the search makes up to the campaign's rate.
#pragma once

#include "fuzz/campaign/options.h"
#include "oracle/edge_rate.h"

namespace micafuzz {

class PinLimit {
 public:
  explicit PinLimit(const CampaignOptions& options);

  Cycle spacing() const { return rate_.spacing; }
  bool allows(const TestCase& test) const;
  // Drops what it does not allow from a sorted case. Gives the time of the first such edge, or kNever.
  Cycle enforce(TestCase& test, u16 node) const;

 private:
  EdgeRate rate_;
  std::vector<VectorSet> exempt_;  // by node: the user's own edges are faster
};

}  // namespace micafuzz
