// Which states of a Mealy machine can be told apart: by a word that is defined in both and gives different outputs.
#pragma once

#include "fuzz/models/mealy_machine.h"

namespace micafuzz {

class StateSeparation {
 public:
  // Throws InputError for more than 2,000 states, since there is an entry for every pair.
  explicit StateSeparation(const MealyMachine& machine);

  bool separates(u32 one, u32 other) const { return firstInput_[one * machine_.states() + other] != kInseparable; }
  bool separatesAll() const { return 2 * pairs_.size() == std::size_t{machine_.states()} * (machine_.states() - 1); }

  // Words that separate every pair that can be separated, if each is applied as far as it is defined.
  std::vector<InputWord> characterisingSet() const;

 private:
  static constexpr u32 kInseparable = ~u32{0};

  void record(u32 one, u32 other, u32 input);
  void findImmediateDifferences();
  void findLaterDifferences();
  InputWord shortestWord(u32 one, u32 other) const;

  const MealyMachine& machine_;
  std::vector<u32> firstInput_;             // of a shortest separating word, by pair
  std::vector<std::pair<u32, u32>> pairs_;  // the separable ones, by rising length of that word
};

}  // namespace micafuzz
