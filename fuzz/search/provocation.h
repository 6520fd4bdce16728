// Changes a case's inputs so that its run gets a window, or the values for one, that no strike could test without.
#pragma once

#include "fuzz/search/runner.h"

namespace micafuzz {

// A few new cases, each with the stretch to look at. `observations` are of the candidate's run, and `freeWays` as for a
// Pairing.
std::vector<Candidate> provoke(Runner& runner, const Candidate& candidate, const Observations& observations,
                               const std::map<Vector, Observations::Way>& freeWays);

}  // namespace micafuzz
