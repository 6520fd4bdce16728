// A finite machine, as the algorithms that derive tests from a model see it.
#pragma once

#include <string>
#include <vector>

#include "core-avr/types.h"

namespace micafuzz {

struct Automaton {
  struct State {
    std::string label;
    bool isAccepting = true;
  };
  struct Transition {
    std::size_t from, to;
    std::string step;  // the input, e.g. "coin value=5"
    std::string output{};
    u64 cost = 1;
    bool isObservable = false;
  };

  std::vector<State> states;  // 0 is the initial one; all are reachable
  std::vector<Transition> transitions;
};

// Transitions, from the initial state.
using Walk = std::vector<std::size_t>;

// In Graphviz's DOT language.
std::string drawAutomaton(const Automaton& automaton);

}  // namespace micafuzz
