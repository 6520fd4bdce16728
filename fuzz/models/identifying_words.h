// Searches for single words that identify states. Both problems are PSPACE-complete, so the work is bounded; it is
// counted rather than timed, so that a machine always gives the same suite.
//
// Pairs of states that nothing separates are left aside. A word need be defined in a state only until that state has
// been told from the others.
#pragma once

#include "fuzz/models/separation.h"

namespace micafuzz {

struct SoughtWord {
  enum class Outcome { Found, NoneExists, GaveUp };

  Outcome outcome;
  InputWord word{};  // a shortest one
};

// By state: a word to which it answers as no other state does.
std::vector<SoughtWord> findUioSequences(const MealyMachine& machine, const StateSeparation& separation);

// A word to which every state answers differently.
SoughtWord findDistinguishingSequence(const MealyMachine& machine, const StateSeparation& separation);

}  // namespace micafuzz
