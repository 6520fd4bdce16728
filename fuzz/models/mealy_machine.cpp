#include "fuzz/models/mealy_machine.h"

#include <fmt/format.h>

#include <algorithm>
#include <unordered_map>

#include "core-avr/input.h"

namespace micafuzz {

MealyMachine::MealyMachine(const Automaton& automaton) : moves_(automaton.states.size()) {
  std::unordered_map<std::string_view, u32> inputs, outputs;
  for (std::size_t index = 0; const Automaton::Transition& each : automaton.transitions) {
    if (each.isObservable) {
      throw InputError(fmt::format("this method must choose every step, but {} in state {} is observable",
                                   quote(each.step), quote(automaton.states[each.from].label)));
    }
    const auto [input, isNew] = inputs.try_emplace(each.step, static_cast<u32>(inputs.size()));
    if (isNew) steps_.push_back(each.step);
    const u32 output = outputs.try_emplace(each.output, static_cast<u32>(outputs.size())).first->second;
    moves_[each.from].push_back({input->second, output, static_cast<u32>(each.to), index++});
  }
  for (u32 state = 0; state < states(); ++state) {
    std::ranges::sort(moves_[state], {}, &Move::input);
    if (const auto twice = std::ranges::adjacent_find(moves_[state], {}, &Move::input); twice != moves_[state].end()) {
      throw InputError(fmt::format("this method needs a deterministic machine, but state {} has two transitions for {}",
                                   quote(automaton.states[state].label), quote(steps_[twice->input])));
    }
  }
}

bool MealyMachine::isComplete() const {
  return std::ranges::all_of(moves_, [&](const auto& moves) { return moves.size() == steps_.size(); });
}

const MealyMachine::Move* MealyMachine::move(u32 state, u32 input) const {
  const std::vector<Move>& moves = moves_[state];
  if (moves.size() == steps_.size()) return &moves[input];
  const auto found = std::ranges::lower_bound(moves, input, {}, &Move::input);
  return found != moves.end() && found->input == input ? &*found : nullptr;
}

}  // namespace micafuzz
