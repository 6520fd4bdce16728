// Finds a scenario's automaton by trying every stimulus, with every answer of the stubs, in every abstract state.
#pragma once

#include "fuzz/models/stepper.h"

namespace micafuzz {

struct Discovery {
  Automaton automaton;
  bool isComplete = true;
};

// Breadth first, up to the first failure. The first run to reach a state stands for it.
Discovery discover(Stepper& stepper, std::size_t mostStates);

}  // namespace micafuzz
