// A node for the restart joins the accepting states to the initial one. A cheapest flow says how often each arc must be
// repeated for every node to be left as often as it is entered; an Euler circuit, cut at the restarts, is the tour.
#include "fuzz/models/tour.h"

#include <fmt/format.h>

#include <algorithm>

#include "core-avr/input.h"
#include "fuzz/models/cheapest_flow.h"

namespace micafuzz {
namespace {

constexpr i64 kMostTourSteps = 10'000'000;

std::vector<bool> statesThatCanFinish(const Automaton& automaton) {
  std::vector<std::vector<std::size_t>> before(automaton.states.size());
  for (const auto& each : automaton.transitions) before[each.to].push_back(each.from);
  std::vector<bool> canFinish(before.size());
  std::vector<std::size_t> waiting;
  for (std::size_t state = 0; state < before.size(); ++state) {
    if (automaton.states[state].isAccepting) waiting.push_back(state);
  }
  while (!waiting.empty()) {
    const std::size_t state = waiting.back();
    waiting.pop_back();
    if (!canFinish[state]) waiting.insert(waiting.end(), before[state].begin(), before[state].end());
    canFinish[state] = true;
  }
  return canFinish;
}

// Hierholzer's algorithm. The circuit starts with the arc `first` and takes each arc as often as `uses` says.
std::vector<std::size_t> eulerCircuit(const std::vector<PricedArc>& arcs, std::vector<i64> uses, std::size_t nodes,
                                      std::size_t first) {
  std::vector<std::vector<std::size_t>> unused(nodes);
  --uses[first];
  for (std::size_t arc = arcs.size(); arc-- > 0;) {
    if (uses[arc] > 0) unused[arcs[arc].from].push_back(arc);
  }
  std::vector<std::size_t> circuit, trail{first};
  while (!trail.empty()) {
    std::vector<std::size_t>& exits = unused[arcs[trail.back()].to];
    if (exits.empty()) {
      circuit.push_back(trail.back());
      trail.pop_back();
    } else {
      trail.push_back(exits.back());
      if (--uses[exits.back()] == 0) exits.pop_back();
    }
  }
  std::ranges::reverse(circuit);
  return circuit;
}

}  // namespace

Tour transitionTour(const Automaton& automaton) {
  const std::vector<bool> canFinish = statesThatCanFinish(automaton);
  std::vector<std::size_t> wanted;
  std::vector<PricedArc> arcs;
  for (std::size_t index = 0; index < automaton.transitions.size(); ++index) {
    const Automaton::Transition& each = automaton.transitions[index];
    if (!canFinish[each.to]) continue;
    wanted.push_back(index);
    // A flow is cheapest if no simple cycle improves it, and such a cycle restarts at most once. With costs doubled, a
    // restart at 1 therefore only breaks ties.
    arcs.push_back({each.from, each.to, 2 * static_cast<i64>(each.cost)});
  }
  Tour tour{.walks = {}, .deadEnds = automaton.transitions.size() - wanted.size()};
  if (wanted.empty()) return tour;

  const std::size_t restartNode = automaton.states.size(), restartArc = arcs.size();
  arcs.push_back({restartNode, 0, 1});
  std::vector<i64> surplus(restartNode + 1);
  for (const PricedArc& arc : arcs) {
    --surplus[arc.from];
    ++surplus[arc.to];
  }
  for (std::size_t state = 0; state < restartNode; ++state) {
    if (automaton.states[state].isAccepting) arcs.push_back({state, restartNode, 0});
  }

  std::vector<i64> uses = cheapestFlow(arcs, std::move(surplus));
  ++uses[restartArc];
  i64 steps = 0;
  for (std::size_t arc = 0; arc < restartArc; ++arc) steps += ++uses[arc];
  if (steps > kMostTourSteps) {
    throw InputError(fmt::format("the cheapest tour has {} steps; the limit is {}", steps, kMostTourSteps));
  }

  for (const std::size_t arc : eulerCircuit(arcs, std::move(uses), restartNode + 1, restartArc)) {
    if (arc == restartArc) tour.walks.emplace_back();
    if (arc >= restartArc) continue;
    tour.walks.back().push_back(wanted[arc]);
    tour.cost += automaton.transitions[wanted[arc]].cost;
  }
  return tour;
}

}  // namespace micafuzz
