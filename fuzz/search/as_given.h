// The first run of a case, with nothing changed.
#pragma once

#include "fuzz/search/runner.h"

namespace micafuzz {

// Notes when the run was eventful, and what it polls as it ends.
void runAsGiven(Runner& runner, const Batch& batch);

}  // namespace micafuzz
