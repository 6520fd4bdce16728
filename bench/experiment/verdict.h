// Tells a build from the fault-free one by the rules of Trial and its confirmsDifference. With some fifty builds to
// judge, the ten fault-free runs of a case are recorded once instead of being repeated for each.
#pragma once

#include "oracle/comparison.h"
#include "oracle/watched_trial.h"

namespace micafuzz {

using Behaviour = std::vector<Event>;

class MonitorBuild {
 public:
  explicit MonitorBuild(SharedImage image);

  const SharedImage& image() const { return image_; }
  // What it does on the case, without the schedule, and with the inputs a little earlier or later.
  std::vector<Behaviour> behavioursAround(const TestCase& test);
  // Whether it crashes, or differs from every one of the accepted behaviours.
  bool fails(TestCase test, const std::vector<Behaviour>& accepted);
  // Whether the oracles that need no other build find a failure in the run.
  bool hasRace(TestCase test) const;

 private:
  SharedImage image_;
  Simulation simulation_;
};

}  // namespace micafuzz
