#include "fuzz/models/unfolding.h"

#include <algorithm>

namespace micafuzz {
namespace {

// Each state's share of the transitions, so that memory is bounded too.
constexpr std::size_t kTransitionsPerState = 50;

using Move = Automaton::Transition;

class Unfolder {
 public:
  Unfolder(StateSpace& space, const UnfoldingOptions& options) : space_(space), options_(options) {}

  Unfolding run() && {
    arriveAt(0, nullptr, 0);
    for (std::size_t from = 0; from < members_.size() && goesOn(); ++from) {
      for (const Move& move : space_.movesFrom(members_[from])) {
        if (goesOn()) arriveAt(move.to, &move, from);
      }
    }
    return std::move(result_);
  }

 private:
  bool goesOn() const {
    return result_.isComplete && !result_.breach && !(options_.stopsAtPurpose && result_.toPurpose);
  }

  Walk walkEndingWithLast() const {
    const std::vector<Move>& transitions = result_.automaton.transitions;
    Walk walk;
    if (!transitions.empty()) walk.push_back(transitions.size() - 1);
    while (!walk.empty() && transitions[walk.back()].from != 0)
      walk.push_back(reachedBy_[transitions[walk.back()].from]);
    std::ranges::reverse(walk);
    return walk;
  }

  void arriveAt(std::size_t member, const Move* move, std::size_t from) {
    auto& [states, transitions] = result_.automaton;
    const StateSpace::State& state = space_.state(member);
    const auto [number, isNew] = numbers_.emplace(options_.isGrouped ? state.kind : state.text, states.size());
    if ((isNew && states.size() == options_.mostStates) ||
        transitions.size() == options_.mostStates * kTransitionsPerState) {
      result_.isComplete = false;
      return;
    }
    if (isNew) {
      states.push_back({options_.isGrouped ? state.kind : state.label, state.isAccepting});
      members_.push_back(member);
      reachedBy_.push_back(transitions.size());
    }
    if (move != nullptr)
      transitions.push_back({from, number->second, move->step, move->output, move->cost, move->isObservable});
    if (state.meetsPurpose && !result_.toPurpose) result_.toPurpose = walkEndingWithLast();
    if (!state.brokenInvariant.empty())
      result_.breach = {state.brokenInvariant, state.label, stepsOf(result_.automaton, walkEndingWithLast())};
  }

  StateSpace& space_;
  const UnfoldingOptions& options_;
  Unfolding result_;
  std::unordered_map<std::string_view, std::size_t> numbers_;
  std::vector<std::size_t> members_;    // by state: which of the model's stands for it
  std::vector<std::size_t> reachedBy_;  // by state
};

std::string actionOf(const Move& move) { return move.step.substr(0, move.step.find(' ')); }

// Appends the fewest steps that end with a wanted move, and goes there.
bool advance(StateSpace& space, std::size_t& here, Steps& steps, std::size_t mostStates,
             const std::function<bool(const Move&)>& isWanted) {
  std::unordered_map<std::size_t, const Move*> reachedBy{{here, nullptr}};
  std::vector<std::size_t> queue{here};
  for (std::size_t next = 0; next < queue.size() && queue.size() <= mostStates; ++next) {
    for (const Move& move : space.movesFrom(queue[next])) {
      if (reachedBy.emplace(move.to, &move).second) queue.push_back(move.to);
      if (!isWanted(move)) continue;
      const std::ptrdiff_t end = std::ssize(steps);
      for (const Move* each = &move; each != nullptr; each = reachedBy[each->from])
        steps.insert(steps.begin() + end, each->step);
      here = move.to;
      return true;
    }
  }
  return false;
}

}  // namespace

Unfolding unfold(StateSpace& space, const UnfoldingOptions& options) { return Unfolder(space, options).run(); }

Steps stepsOf(const Automaton& automaton, const Walk& walk) {
  Steps steps;
  for (const std::size_t transition : walk) steps.push_back(automaton.transitions[transition].step);
  return steps;
}

Concretion concretise(StateSpace& whole, const Automaton& automaton, const Walk& walk,
                      const UnfoldingOptions& options) {
  const std::size_t mostStates = options.mostStates;
  Concretion result;
  Steps steps;
  std::size_t here = 0;
  const auto endRun = [&] {
    if (!whole.state(here).isAccepting)
      advance(whole, here, steps, mostStates, [&](const Move& move) { return whole.state(move.to).isAccepting; });
    result.runs.push_back(std::move(steps));
  };
  for (const std::size_t index : walk) {
    const Move& wanted = automaton.transitions[index];
    const auto isAlike = [&](const Move& move) {
      return actionOf(move) == actionOf(wanted) && whole.state(move.from).kind == automaton.states[wanted.from].label &&
             whole.state(move.to).kind == automaton.states[wanted.to].label;
    };
    const auto isWanted = [&](const Move& move) { return move.step == wanted.step && isAlike(move); };
    // In another member of a group, the same transition may have other parameters.
    const std::vector<Move>& moves = whole.movesFrom(here);
    const auto alike = std::ranges::find_if(moves, isAlike);
    if (options.isGrouped && alike != moves.end() && std::ranges::none_of(moves, isWanted)) {
      steps.push_back(alike->step);
      here = alike->to;
      continue;
    }
    if (advance(whole, here, steps, mostStates, isWanted)) continue;
    Steps afresh;
    std::size_t there = 0;
    if (!advance(whole, there, afresh, mostStates, isWanted)) {
      ++result.transitionsLeftOut;
      continue;
    }
    endRun();
    steps = std::move(afresh);
    here = there;
  }
  endRun();
  return result;
}

}  // namespace micafuzz
