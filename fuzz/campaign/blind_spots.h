// What a search has not got to at all, as doubts. They are safe to print.
#pragma once

#include "fuzz/campaign/window_states.h"

namespace micafuzz {

// `polls` are those with which the given case ends. `findings` says which doubts the user has suppressed.
std::vector<std::string> blindSpotsOf(const Simulation& simulation, const Coverage& coverage,
                                      std::span<const Poll> polls, const WindowStates& account, Findings& findings);

}  // namespace micafuzz
