#include "fuzz/regression/test_run.h"

#include <fmt/format.h>

#include "oracle/trial.h"
#include "sched/files/units.h"
#include "sched/lua_tests.h"

namespace micafuzz {

Verdict runTest(const TestCase& test, Engine engine) {
  constexpr std::size_t kMostNotes = 100;
  Verdict verdict{testRunBy(test)->name};
  const auto note = [&](Cycle time, const std::string& text) {
    if (verdict.notes.size() < kMostNotes) verdict.notes.push_back(formatMoment(time, test.clock) + text);
  };
  Trial trial(test, {}, {.cpu = {.engine = engine}, .watched = {}});
  Simulation& simulation = trial.subject();
  simulation.fixSchedules();
  simulation.participant()->onPrint = [&](const Participant::Remark& remark) { note(remark.cycle, remark.text); };
  trial.runUntil(kNever, [&](const Event& event) {
    if (event.type == Signal::Type::Unmodelled)
      verdict.doubts.push_back(
          fmt::format("the firmware uses {}, which is not modelled", describe(Feature{low(event.channel)})));
  });
  if (const std::optional<Failure> failure = trial.failure()) {
    verdict.outcome = Verdict::Outcome::Failed;
    verdict.summary = failure->summary;
    const CodeAddress lastPc = simulation.mote(failure->symptom.node).cpuState().lastPc;
    verdict.finding = Finding{test, {}, *failure, outline(test, *failure, lastPc)};
    std::vector<Story::Step>& steps = verdict.finding->story.steps;
    for (const auto& [cycle, text] : simulation.participant()->deeds())
      steps.insert(steps.end() - 1, {cycle, 0, text, {}});
    return verdict;
  }
  const Mote& first = simulation.mote(0);
  verdict.summary = "in " + formatTime(first.cpuState().now, test.clock);
  // Only a schedule's holds can put the test's own limit beyond the end of the run.
  if (simulation.participant()->hasTestLeft()) {
    verdict.outcome = Verdict::Outcome::Failed;
    verdict.summary = "it had not finished when the run ended";
  }
  return verdict;
}

}  // namespace micafuzz
