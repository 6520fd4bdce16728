#include "fuzz/models/discovery.h"

#include <map>

namespace micafuzz {

Discovery discover(Stepper& stepper, std::size_t mostStates) {
  Discovery result;
  Automaton& automaton = result.automaton;
  std::map<std::string, std::size_t> numbers;
  std::deque<std::pair<std::size_t, Stepper::Point>> frontier;

  const auto numberOf = [&](Stepper::Point& point) -> std::optional<std::size_t> {
    const std::string label = point.view.is_null() ? "(stopped)" : point.view.at("state").get<std::string>();
    if (const auto known = numbers.find(label); known != numbers.end()) return known->second;
    result.isComplete &= automaton.states.size() < mostStates;
    if (!result.isComplete) return std::nullopt;
    if (!point.view.is_null()) {
      stepper.keep(point);
      frontier.emplace_back(automaton.states.size(), point);
    }
    automaton.states.push_back({label});
    return numbers[label] = automaton.states.size() - 1;
  };
  const auto take = [&](std::size_t from, const Stepper::Point& start, const std::string& step) {
    stepper.take(start, step, [&](Stepper::Point& point) {
      // Booting is a transition only if its outcome depends on answers.
      if (automaton.states.empty() && point.answers.empty()) return static_cast<void>(numberOf(point));
      if (automaton.states.empty()) automaton.states.push_back({"(off)"});
      if (const auto to = numberOf(point)) automaton.transitions.push_back({from, *to, step, point.answers});
    });
  };

  take(0, stepper.origin(), "begin");
  for (; !frontier.empty() && !stepper.counterexample(); frontier.pop_front()) {
    const auto& [from, start] = frontier.front();
    for (const Json& step : start.view.at("steps")) take(from, start, step);
  }
  result.isComplete &= !stepper.counterexample();
  return result;
}

}  // namespace micafuzz
