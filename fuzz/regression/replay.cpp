#include "fuzz/regression/replay.h"

#include <fmt/format.h>

#include "core-avr/input.h"

namespace micafuzz {

Replay replay(const CaseFile& stored, Engine engine) {
  WatchedTrial trial(stored.test, stored.golden, engine, parseSchedulerNames(stored.scheduler));
  std::optional<Failure> failure = trial.recall(stored.test, stored.watch, stored.failureKind, stored.failureCycle);
  Replay result{std::nullopt, trial.levelNeeded()};
  if (Participant* participant = trial.trial().subject().participant(); participant != nullptr && !failure)
    result.doubts = participant->doubts();
  if (!failure) return result;
  Story story = investigate(stored.test, *failure, engine);
  result.finding = {stored.test, stored.watch, *std::move(failure), std::move(story)};
  result.finding->test.level = result.level;
  return result;
}

Verdict replayVerdict(const CaseFile& stored, Engine engine) {
  const Replay replayed = replay(stored, engine);
  Verdict verdict =
      replayed.finding ? verdictOn("", *replayed.finding, "") : Verdict{"", Verdict::Outcome::Passed, "no failure"};
  verdict.notes = doubtsAbout(stored, replayed.failure());
  verdict.doubts = replayed.doubts;
  return verdict;
}

std::vector<std::string> doubtsAbout(const CaseFile& stored, const Failure* failure) {
  std::vector<std::string> doubts;
  if (stored.timingModel != kTimingModel) {
    doubts.push_back(fmt::format("warning: the case was found with timing model {}, and this is {}", stored.timingModel,
                                 kTimingModel));
  }
  // A race has no one cycle, and releases differ in which they store.
  const bool recurs = failure != nullptr && failure->kind == stored.failureKind &&
                      (failure->cycle == stored.failureCycle || isOfWindow(failure->symptom.race));
  if (!recurs && !stored.failureKind.empty()) {
    doubts.push_back(fmt::format("the stored failure ({} at cycle {}) does not recur", printable(stored.failureKind),
                                 stored.failureCycle));
  }
  return doubts;
}

}  // namespace micafuzz
