// Looks for a sequence of an environment's inputs, up to a length, with which the firmware breaks a property.
#pragma once

#include "fuzz/models/stepper.h"

namespace micafuzz {

using InputSequences = std::vector<std::vector<World::Values>>;

struct SearchTally {
  unsigned length = 0;  // that has been searched in full
  u64 states = 0;
  u64 merged = 0;
};

// White box: every input that the environment allows, breadth first, so a counterexample is a shortest one. States are
// merged if firmware, environment and specification are all the same. It stops rather than hold more than `mostStates`.
SearchTally searchAllInputs(Stepper& stepper, const World& world, unsigned length, std::size_t mostStates);

// Black and grey box: each sequence as far as the firmware's real outputs allow it.
void searchSequences(Stepper& stepper, const World& world, InputSequences sequences);

}  // namespace micafuzz
