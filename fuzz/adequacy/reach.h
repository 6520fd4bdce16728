// Which instructions a whole campaign has reached and struck, from its features and without a run.
#pragma once

#include <map>

#include "sched/test_case.h"

namespace micafuzz {

struct Reach {
  struct Spot {
    bool isReached = false;
    bool isBranch = false;
    bool wasTaken = false;
    bool wasPassed = false;
    VectorSet struckBy = 0;
  };

  SharedImage image;
  std::map<CodeAddress, Spot> instructions;
};

// One for each image. Branches and strikes are exact, and the straight code between them follows from those. That
// misses code without either which only a pointer leads to, and runs that crashed, which leave no features. Throws
// Cancelled.
std::vector<Reach> reachOf(const TestCase& given, const std::vector<u64>& features);

}  // namespace micafuzz
