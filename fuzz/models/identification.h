// Suites that check each transition's output and then identify the state it led to.
//
// The automaton is read as a deterministic Mealy machine with a reset; costs and accepting states play no part. If its
// states can all be told apart, a suite fails every implementation that answers some defined sequence differently and
// has no more states than the automaton (plus `extraStates`). If they cannot, the suite separates those that can be,
// and a note says what is left of the guarantee.
//
// Each method throws InputError for observable transitions, for two transitions with one state and step, for more than
// 2,000 states, and for a suite of more than 1,000,000 steps.
#pragma once

#include "fuzz/models/automaton.h"

namespace micafuzz {

struct CheckingSuite {
  std::vector<Walk> walks;         // none is a prefix of another; empty if the method does not apply
  std::vector<std::string> notes;  // printable lines for the user
};

// Chow's method: the transition cover, then up to `extraStates` inputs, then the characterising set.
CheckingSuite wMethod(const Automaton& automaton, unsigned extraStates);

// UIOv: every UIO sequence in every state, and after each transition that of its target. The characterising set stands
// in for those that are missing.
CheckingSuite uioMethod(const Automaton& automaton);

// The shortest preset distinguishing sequence, in each state and after each transition.
CheckingSuite distinguishingSequenceMethod(const Automaton& automaton);

}  // namespace micafuzz
