// The evolutionary search: runs a parent once, then mutants of it, each forked from the parent's snapshots.
#pragma once

#include "fuzz/search/runner.h"

namespace micafuzz {

void evolve(Runner& runner, const Batch& batch);

// The baseline: each case is drawn anew, with nothing learned but which interrupts and inputs the firmware enables.
void guessBlindly(Runner& runner, const Batch& batch);

}  // namespace micafuzz
