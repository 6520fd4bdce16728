#include "fuzz/search/as_given.h"

#include <boost/scope_exit.hpp>

#include "fuzz/inputs/interrupt_event.h"
#include "fuzz/search/tuning.h"

namespace micafuzz {
namespace {

std::size_t edgesTakenBy(const Mote& mote) {
  std::size_t edges = 0;
  for (const auto& [reached, fellThrough] : mote.board().cpu().probes().branches)
    edges += std::size_t{fellThrough != 0} + std::size_t{reached != fellThrough};
  return edges;
}

bool canBeInterrupted(const Mote& mote) {
  FreeSources sources;
  sources.note(mote);
  return sources.everEnabled != 0 || sources.frameCycles != FreeSources{}.frameCycles;
}

}  // namespace

void runAsGiven(Runner& runner, const Batch& batch) {
  const TestCase& test = batch.candidate.test;
  PollFinder polls;
  const bool seeksPolls = test.motes.size() == 1 && test == runner.options().given;
  const Cycle pollsFrom = seeksPolls ? test.duration - std::min(test.duration / 2, kCyclesOfLastLoop) : kNever;
  runner.startParent(test, {0, pollsFrom}, 0, {.listener = &polls});
  BOOST_SCOPE_EXIT_ALL(&) { runner.trial().stopListening(); };
  // A shorter run is profiled from its start to its end anyway.
  const Cycle stride = std::max(kShortestStride, test.duration / kMostStrides);
  std::vector<std::size_t> edges(test.motes.size());
  for (Cycle from = 0; test.duration > kWorkOfProfile && !runner.isOver() && from < test.duration; from += stride) {
    runner.runUntil(from + stride);
    bool isEventful = false;
    for (std::size_t node = 0; node < edges.size(); ++node) {
      const Mote& mote = runner.simulation().mote(node);
      const std::size_t before = std::exchange(edges[node], edgesTakenBy(mote));
      isEventful |= edges[node] > before && canBeInterrupted(mote);
    }
    if (isEventful) runner.result().eventful.push_back(from);
  }
  runner.runUntil(kNever);
  runner.judge({{}, 0, 0, 0}, true);
  runner.result().polls = polls.polls(runner.simulation().mote(0).board().program());
}

}  // namespace micafuzz
