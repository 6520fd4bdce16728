#include <fmt/format.h>

#include "cli/commands.h"
#include "cli/console.h"
#include "cli/inputs.h"
#include "cli/recording.h"
#include "cli/run_output.h"
#include "oracle/spec/load.h"
#include "oracle/watched_trial.h"

namespace micafuzz {

ExitStatus replayCommand(Arguments& arguments) {
  RunOutput::declareOptions(arguments);
  arguments.declare("write-scenario", "FILE", "also write the case's inputs as a scenario that `run` takes");
  declareSpecification(arguments, "judge by this specification, in place of the case's own");
  LiveRun::declareOptions(arguments);
  if (!arguments.parse()) return Clean;
  if (arguments.files().size() != 1) throw InputError("name one case file; see --help");

  CaseFile stored = readCaseFile(arguments.files().front(), loadSpecification);
  readSpecification(arguments, stored.test);
  if (stored.timingModel != kTimingModel) {
    printNote(fmt::format("warning: the case was found with timing model {}, and this is {}", stored.timingModel,
                          kTimingModel));
  }
  if (const auto path = arguments.text("write-scenario")) writeScenarioFile(*path, stored.test);

  const std::vector<u16> watched = readWatch(arguments);
  Trial trial(stored.test, stored.golden, {.cpu = {.engine = readEngine(arguments)}, .watched = watched});
  RunOutput output(arguments, trial.subject(), watched);
  LiveRun live(arguments, trial);
  live.run([&](const Event& event) { output.add(event); });
  output.finish();

  std::optional<Failure> failure = trial.failure();
  // The race oracles judge a run of their own, which a debugger cannot move.
  if (stored.watch.from != kNever && !live.wasDisturbed()) {
    const SchedulerNames scheduler =
        stored.scheduler.empty() ? SchedulerNames{} : parseSchedulerNames(stored.scheduler);
    failure = WatchedTrial(stored.test, stored.golden, readEngine(arguments), scheduler)
                  .recall(stored.test, stored.watch, stored.failureKind, stored.failureCycle);
  }
  const bool recurs = failure && failure->kind == stored.failureKind && failure->cycle == stored.failureCycle;
  if (!recurs && !stored.failureKind.empty() && !live.wasDisturbed()) {
    printNote(fmt::format("the stored failure ({} at cycle {}) does not recur", printable(stored.failureKind),
                          stored.failureCycle));
  }
  if (!failure) return Clean;
  // The story comes from a second run, which would lack the debugger's writes.
  const auto story = live.wasChanged() ? std::nullopt : std::optional(investigate(stored.test, *failure));
  output.report(*failure, story ? &*story : nullptr);
  return failure->symptom.severity == Severity::Failure ? FirmwareFailed : Clean;
}

}  // namespace micafuzz
