#include "fuzz/models/separation.h"

#include <fmt/format.h>

#include <algorithm>

#include "core-avr/input.h"
#include "core-avr/random.h"

namespace micafuzz {
namespace {

constexpr u32 kMostSeparatedStates = 2'000;
// In pairs compared and steps taken.
constexpr u64 kMostCharacterisingWork = 200'000'000;

// A hash of the outputs so far, after each step that is defined.
std::vector<u64> answersTo(const MealyMachine& machine, u32 state, const InputWord& word) {
  std::vector<u64> answers;
  for (const u32 input : word) {
    const MealyMachine::Move* move = machine.move(state, input);
    if (!move) break;
    answers.push_back(mix(answers.empty() ? 0 : answers.back(), move->output));
    state = move->to;
  }
  return answers;
}

}  // namespace

StateSeparation::StateSeparation(const MealyMachine& machine) : machine_(machine) {
  if (machine.states() > kMostSeparatedStates) {
    throw InputError(fmt::format("this method compares every two states and takes at most {}, but the machine has {}",
                                 kMostSeparatedStates, machine.states()));
  }
  firstInput_.assign(std::size_t{machine.states()} * machine.states(), kInseparable);
  findImmediateDifferences();
  findLaterDifferences();
}

void StateSeparation::record(u32 one, u32 other, u32 input) {
  firstInput_[one * machine_.states() + other] = firstInput_[other * machine_.states() + one] = input;
  pairs_.emplace_back(one, other);
}

void StateSeparation::findImmediateDifferences() {
  for (u32 one = 0; one < machine_.states(); ++one) {
    for (u32 other = 0; other < one; ++other) {
      for (const MealyMachine::Move& move : machine_.movesFrom(one)) {
        const MealyMachine::Move* same = machine_.move(other, move.input);
        if (!same || same->output == move.output) continue;
        record(one, other, move.input);
        break;
      }
    }
  }
}

// Breadth first, backwards from the pairs that differ at once.
void StateSeparation::findLaterDifferences() {
  using Entry = std::pair<u32, u32>;  // the input, and the state that it comes from
  std::vector<std::vector<Entry>> entries(machine_.states());
  for (u32 state = 0; state < machine_.states(); ++state) {
    for (const MealyMachine::Move& move : machine_.movesFrom(state)) entries[move.to].emplace_back(move.input, state);
  }
  for (std::vector<Entry>& each : entries) std::ranges::sort(each);
  for (std::size_t next = 0; next < pairs_.size() && !separatesAll(); ++next) {
    const std::vector<Entry>& others = entries[pairs_[next].second];
    auto first = others.begin();
    for (const auto& [input, one] : entries[pairs_[next].first]) {
      while (first != others.end() && first->first < input) ++first;
      for (auto other = first; other != others.end() && other->first == input; ++other) {
        if (!separates(one, other->second)) record(one, other->second, input);
      }
    }
  }
}

InputWord StateSeparation::shortestWord(u32 one, u32 other) const {
  for (InputWord word;;) {
    word.push_back(firstInput_[one * machine_.states() + other]);
    const MealyMachine::Move &first = *machine_.move(one, word.back()), &second = *machine_.move(other, word.back());
    if (first.output != second.output) return word;
    one = first.to;
    other = second.to;
  }
}

// The hardest pair goes first, because its long word separates many others on the way.
std::vector<InputWord> StateSeparation::characterisingSet() const {
  std::vector<InputWord> words;
  std::vector<std::vector<u64>> answers(machine_.states());
  u64 work = 0;
  for (auto left = pairs_; !left.empty();) {
    words.push_back(shortestWord(left.back().first, left.back().second));
    left.pop_back();
    work += left.size();
    for (u32 state = 0; state < machine_.states(); ++state) {
      answers[state] = answersTo(machine_, state, words.back());
      work += 8 * (1 + answers[state].size());
      if (work > kMostCharacterisingWork) throw InputError("the machine's characterising set is too large for a suite");
    }
    std::erase_if(left, [&](const auto& pair) {
      const std::vector<u64>&one = answers[pair.first], &other = answers[pair.second];
      const std::size_t shared = std::min(one.size(), other.size());
      return shared > 0 && one[shared - 1] != other[shared - 1];
    });
  }
  return words;
}

}  // namespace micafuzz
