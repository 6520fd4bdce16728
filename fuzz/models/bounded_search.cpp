#include "fuzz/models/bounded_search.h"

#include <set>
#include <span>

namespace micafuzz {
namespace {

constexpr std::size_t kMostInputsInStep = 10'000;

using SequenceRange = std::span<const std::vector<World::Values>>;

// The sequences are sorted, and agree in their first `depth` steps.
void followSequences(Stepper& stepper, const World& world, Stepper::Point& from, SequenceRange sequences,
                     std::size_t depth) {
  if (from.view.is_null() || sequences.empty() || depth == sequences.front().size()) return;
  stepper.keep(from);
  while (!sequences.empty() && !stepper.counterexample()) {
    const World::Values& inputs = sequences.front()[depth];
    const auto end = std::ranges::find_if(sequences, [&](const auto& other) { return other[depth] != inputs; });
    if (world.allows(from.world, inputs)) {
      stepper.take(from, world.stepFor(inputs), [&](Stepper::Point& point) {
        followSequences(stepper, world, point, {sequences.begin(), end}, depth + 1);
      });
    }
    sequences = {end, sequences.end()};
  }
}

}  // namespace

SearchTally searchAllInputs(Stepper& stepper, const World& world, unsigned length, std::size_t mostStates) {
  SearchTally tally;
  std::vector<Stepper::Point> frontier;
  std::set<std::tuple<u64, std::deque<World::Values>, std::size_t>> known;  // of one depth, as time is part of a state
  bool isLast = false;
  const auto arrive = [&](Stepper::Point& point) {
    if (point.view.is_null()) return;
    const bool isComparable = point.stateHash && point.view.contains("state");
    if (isComparable &&
        !known.emplace(*point.stateHash, point.world.past, std::hash<Json>{}(point.view["state"])).second) {
      ++tally.merged;
      return;
    }
    ++tally.states;
    if (isLast || frontier.size() > mostStates) return;
    stepper.keep(point);
    frontier.push_back(std::move(point));
  };

  stepper.take(stepper.origin(), "begin", arrive);
  for (; tally.length < length && frontier.size() <= mostStates; ++tally.length) {
    isLast = tally.length + 1 == length;
    known.clear();
    for (const Stepper::Point& from : std::exchange(frontier, {})) {
      for (const World::Values& inputs : world.allowed(from.world, kMostInputsInStep))
        stepper.take(from, world.stepFor(inputs), arrive);
      if (stepper.counterexample()) return tally;
    }
  }
  return tally;
}

void searchSequences(Stepper& stepper, const World& world, InputSequences sequences) {
  std::ranges::sort(sequences);
  stepper.take(stepper.origin(), "begin",
               [&](Stepper::Point& point) { followSequences(stepper, world, point, sequences, 0); });
}

}  // namespace micafuzz
