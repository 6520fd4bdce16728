// The directed Chinese postman's problem, with restarts.
#pragma once

#include "fuzz/models/automaton.h"

namespace micafuzz {

struct Tour {
  std::vector<Walk> walks;
  u64 cost = 0;              // of the transitions taken
  std::size_t deadEnds = 0;  // transitions after which no accepting state can be reached; left out
};

// The cheapest walks, each from the initial state to an accepting one, that together take every transition; among
// tours of that cost, one with the fewest walks. Costs must be positive. Throws InputError past 10,000,000 steps.
Tour transitionTour(const Automaton& automaton);

}  // namespace micafuzz
