#pragma once

#include <span>

#include "fuzz/models/automaton.h"

namespace micafuzz {

using InputWord = std::vector<u32>;

// An automaton with its inputs and outputs numbered. It may be partial.
class MealyMachine {
 public:
  struct Move {
    u32 input, output, to;
    std::size_t transition;
  };

  // Throws InputError if the automaton is not deterministic or has observable transitions.
  explicit MealyMachine(const Automaton& automaton);

  u32 states() const { return static_cast<u32>(moves_.size()); }
  bool isComplete() const;
  std::span<const Move> movesFrom(u32 state) const { return moves_[state]; }  // by rising input
  const Move* move(u32 state, u32 input) const;                               // null if it is not defined
  const std::string& stepOf(u32 input) const { return steps_[input]; }

 private:
  std::vector<std::vector<Move>> moves_;
  std::vector<std::string> steps_;
};

}  // namespace micafuzz
