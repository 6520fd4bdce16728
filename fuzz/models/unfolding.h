// From a model to an automaton, and from walks in that back to steps that the model allows.
#pragma once

#include "fuzz/models/model.h"

namespace micafuzz {

struct UnfoldingOptions {
  std::size_t mostStates;
  bool isGrouped = false;  // only the first state of each group is followed
  bool stopsAtPurpose = false;
};

struct Unfolding {
  struct Breach {
    std::string invariant, state;
    Steps steps;
  };

  Automaton automaton;
  bool isComplete = true;
  std::optional<Breach> breach;
  std::optional<Walk> toPurpose;  // a shortest one
};

// Breadth first, up to the first broken invariant.
Unfolding unfold(StateSpace& space, const UnfoldingOptions& options);

Steps stepsOf(const Automaton& automaton, const Walk& walk);

struct Concretion {
  std::vector<Steps> runs;
  std::size_t transitionsLeftOut = 0;
};

// A walk among groups or in a slice need not be one of the whole model. This fills in the steps that it lacks, and
// begins another run where there are none. No search looks at more than the options' `mostStates`.
Concretion concretise(StateSpace& whole, const Automaton& automaton, const Walk& walk, const UnfoldingOptions& options);

}  // namespace micafuzz
