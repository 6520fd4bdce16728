#include "fuzz/search/evolution.h"

#include <utility>

#include "fuzz/inputs/mutator.h"
#include "fuzz/search/answering.h"
#include "fuzz/search/tuning.h"

namespace micafuzz {
namespace {

// Runs on from `from` for a bounded amount of work.
std::vector<Profile> profile(Runner& runner, const TestCase& parent, Cycle from, u64 work) {
  runner.startParent(parent, {}, from, {});
  runner.leadUpTo(from);
  std::vector<Profile> profiles(parent.motes.size());
  const EventSink noteSent = [&](const Event& event) {
    if (event.type == Signal::Type::Radio) profiles[event.node].sent(event, runner.random());
  };
  const u64 workBefore = runner.work();
  const u64 lastWork = workBefore + work * parent.motes.size();
  const Cycle longestPause = parent.duration / 48 + 1;
  runner.profiles = &profiles;
  for (Cycle pause = kFirstPause; !runner.isOver() && runner.work() < lastWork; pause += pause / 4) {
    runner.takeSnapshot();
    runner.runUntil(runner.simulation().now() + std::min(pause, longestPause), noteSent);
  }
  runner.profiles = nullptr;
  for (std::size_t node = 0; node < profiles.size(); ++node) {
    profiles[node].work = runner.work() - workBefore;
    profiles[node].hasChosen = runner.hasChosen();
    profiles[node].finish(runner.simulation().mote(node), runner.options().given.motes[node],
                          std::min(from, runner.simulation().now()));
  }
  runner.judge({{}, 0, from, from}, false);
  return profiles;
}

// Where a candidate was new, the firmware may have looked for more.
std::vector<ComparedValue> comparisonsOf(Runner& runner, const Candidate& candidate) {
  if (runner.isSpent()) return {};
  runner.start(candidate.test, {candidate.node, candidate.from}, {.listener = &runner.comparisons()});
  runner.watchUntil(candidate.from + kAfterChange, kStepsForInput);
  std::vector<ComparedValue> met = runner.comparisons().take();
  runner.judge({{}, candidate.node, candidate.from, candidate.from}, false);
  return met;
}

// It takes the interpreter, so it is done ever more seldom for as long as no new code is reached.
bool isTimeToAnswer(Runner& runner, const Batch& batch) {
  const u64 key = mix(runner.accountedNode(batch.candidate.node), runner.knowledge().coverage.edgesReached());
  const u64 batches = kBatchesPerAnswering * (1 + runner.tries(key) / kAnsweringsAtFullRate);
  if (batch.seed % std::min(batches, kMostBatchesPerAnswering) != 0) return false;
  runner.noteTry(key);
  return true;
}

}  // namespace

void evolve(Runner& runner, const Batch& batch) {
  Random& random = runner.random();
  if (isTimeToAnswer(runner, batch)) supplyAnswers(runner, batch);
  if (runner.isSpent()) return;
  const std::vector<Profile> profiles = profile(runner, batch.candidate.test, batch.candidate.from,
                                                random.logBetween(kWorkOfProfile / 16, kWorkOfProfile));
  Mutator mutator(runner.options().given, runner.pinLimit(), profiles, random);
  // A mutant that gets further is built on at once, with the comparisons that it met.
  TestCase best = batch.candidate.test;
  std::vector<ComparedValue> comparisons = comparisonsOf(runner, batch.candidate);
  bool mayCompareMore = true;
  while (!runner.isSpent()) {
    const Mutant mutant = mutator.mutate(random.oneIn(4) ? batch.candidate.test : best, comparisons);
    const Cycle from = mutant.firstChange - std::min(mutant.firstChange, kBeforeChange);
    const Cycle span = std::max(profiles.front().end - std::min(from, profiles.front().end), kShortestTail);
    // Following comparisons takes the interpreter, and they are mostly those of the case before.
    const bool hasNews = mutant.hasNewInput || mutant.hasNewChoices;
    const bool compares = hasNews && (std::exchange(mayCompareMore, false) || random.oneIn(kOddsOfComparing));
    runner.start(mutant.test, {mutant.node, from}, {.listener = compares ? &runner.comparisons() : nullptr});
    // Most harm shows quickly, so long tails are the exception.
    const u64 fewestSteps = mutant.hasNewInput ? kStepsForInput : kFewestWatchedSteps;
    const u64 steps = random.logBetween(fewestSteps, 4 * fewestSteps);
    const bool hasLongTail = random.oneIn(kOddsOfLongTail);
    const Cycle tail =
        random.logBetween(kShortestTail, hasLongTail ? batch.candidate.test.duration + kShortestTail : 2 * span);
    if (!hasLongTail) runner.mayRejoinFrom(mutant.lastChange);
    runner.watchUntil(mutant.lastChange + random.logBetween(kAfterChange / 64, kAfterChange), steps);
    if (mutant.test.isTest()) {
      runner.runUntil(kNever);
    } else {
      if (random.oneIn(kOddsOfWatchedTail)) runner.runOn(mutant.lastChange + tail, kWorkOfWatchedTail);
      runner.runThroughWindow(mutant.lastChange);
      runner.endWatch();
      runner.runOn(mutant.lastChange + tail);
    }
    std::vector<ComparedValue> met = runner.comparisons().take();
    const Candidate asCandidate{{}, mutant.node, from, mutant.lastChange + kAfterChange};
    const bool gotFurther = runner.judge(asCandidate, random.oneIn(kOddsOfLookForHang)) >= Coverage::Novelty::Edge;
    if (gotFurther) best = mutant.test;
    mayCompareMore |= gotFurther;
    if (gotFurther && hasNews && !compares) met = comparisonsOf(runner, {best, mutant.node, from});
    if (!met.empty() && (gotFurther || comparisons.empty() || random.oneIn(16))) comparisons = std::move(met);
  }
}

void guessBlindly(Runner& runner, const Batch& batch) {
  const std::vector<Profile> profiles = profile(runner, batch.candidate.test, 0, kWorkOfProfile);
  Mutator mutator(runner.options().given, runner.pinLimit(), profiles, runner.random());
  // Its runs are long, and a batch that ended early would spend more of them on the profile.
  while (runner.result().runs < batch.runs) {
    const Mutant guess = mutator.guess(batch.candidate.test);
    runner.start(guess.test, {guess.node, guess.firstChange - std::min(guess.firstChange, kBeforeChange)}, {});
    runner.watchUntil(kNever, kNever / 2);
    runner.judge({}, true);
  }
}

}  // namespace micafuzz
