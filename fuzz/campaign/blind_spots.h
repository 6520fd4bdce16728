// What a search has not got to at all, as doubts. They are safe to print.
#pragma once

#include "fuzz/campaign/batch.h"

namespace micafuzz {

// `polls` are those with which the given case ends.
std::vector<std::string> blindSpotsOf(const Simulation& simulation, const Coverage& coverage,
                                      std::span<const Poll> polls);

}  // namespace micafuzz
