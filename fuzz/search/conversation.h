// The part of the evolutionary search that works on what a serial line says, and leaves the schedule alone.
#pragma once

#include "fuzz/search/runner.h"

namespace micafuzz {

void converse(Runner& runner, const Batch& batch);

}  // namespace micafuzz
