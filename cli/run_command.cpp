#include <thread>

#include "cli/commands.h"
#include "cli/console.h"
#include "cli/hardware_options.h"
#include "cli/inputs.h"
#include "cli/recording.h"
#include "cli/run_output.h"
#include "oracle/trial.h"
#include "sched/cancellation.h"
#include "sched/files/part_files.h"
#include "sched/lua_tests.h"

namespace micafuzz {

ExitStatus runCommand(Arguments& arguments) {
  declareTestCase(arguments);
  declareTestChoice(arguments);
  declareKeep(arguments);
  arguments.declare("seed", "N", "with --spec: seed of its free choices");
  arguments.declare("jobs", "N", "most threads for a network of 20 motes or more (default: one for each core)");
  RunOutput::declareOptions(arguments);
  arguments.declare("expect", "FILE",
                    "fail at the first difference from a trace; runs as long as the trace by default");
  declareComparison(arguments);
  LiveRun::declareOptions(arguments);
  SerialCable::declareOptions(arguments);
  Recording::declareOptions(arguments);
  if (!arguments.parse()) return Clean;

  std::optional<TraceReader> expected;
  std::optional<TraceCheck> check;
  if (const auto file = arguments.text("expect")) {
    ComparisonRules rules = readComparison(arguments, expected.emplace(*file).clock());
    rules.registers = expected->watched();
    check.emplace(*expected, std::move(rules));
  } else if (arguments.has("tolerance") || arguments.has("channels")) {
    throw InputError("--tolerance and --channels go with --expect");
  }

  TestCase test = readTestCase(arguments, expected ? std::optional(expected->duration()) : std::nullopt);
  if (arguments.has("test") || (test.isTest() && test.steps.empty())) {
    const std::vector<TestCase> tests = casesOfTests(test, arguments.text("test").value_or(""));
    test = tests.front();
    if (tests.size() > 1)
      printNote("only the test \"" + testRunBy(test)->name +
                "\" runs; --test chooses another, and `micafuzz test` runs all");
  }
  checkSavedParts(test);
  if (expected) expected->requireSameRegisters(chipsToRecord(test));
  std::vector<u16> watched = readWatch(arguments, test);
  if (expected) std::ranges::copy(expected->watched(), std::back_inserter(watched));
  if (const auto seed = arguments.integer("seed", 0, 0xFFFFFFFF)) {
    if (!test.specification) throw InputError("--seed goes with --spec");
    test.seeds = {{0, static_cast<u32>(*seed)}};
  }
  const unsigned jobs = readJobs(arguments, std::thread::hardware_concurrency());
  Trial trial(
      test, {},
      {.cpu = {.engine = readEngine(arguments)}, .watched = watched, .threads = arguments.has("gdb") ? 1 : jobs});
  trial.subject().fixSchedules();
  RunOutput output(arguments, trial.subject(), watched);
  const Recording recording(arguments);
  LiveRun live(arguments, trial);
  const auto traceFailure = [&]() -> std::optional<Failure> {
    if (!check) return std::nullopt;
    const bool isWhole = trial.finished() && !live.wasInterrupted();
    const std::optional<Difference> found = isWhole ? check->finish() : check->differenceSoFar();
    return found ? std::optional(failureOf(*found, "trace", expected->clock())) : std::nullopt;
  };
  const auto observe = [&](const Event& event) {
    output.add(event);
    if (check && !live.wasInterrupted()) check->add(event);
  };
  if (expected && !arguments.has("time")) {
    live.isEnough = [&] {
      check->readUntil(trial.toldUntil());
      return trial.toldUntil() > expected->cutAt();
    };
  }
  live.run(observe, traceFailure);
  recording.store(trial, live);
  output.finish();
  keepMemories(arguments, trial.subject());
  saveParts(trial.subject());

  const std::optional<Failure> failure = trial.failure();
  const std::optional<Failure> difference = traceFailure();
  if (expected && expected->cutAt() != kNever) printNote(expected->cutWarning());
  const std::string models = expected ? timingModelWarning(expected->timingModel(), kTimingModel) : "";
  if (difference && !models.empty()) printNote(models);
  if (failure) output.report(*failure, nullptr);
  if (difference) output.report(*difference, nullptr);
  if (failure || difference) return FirmwareFailed;
  if (live.wasInterrupted() && (!live.isOpenEnded() || check)) throw Cancelled();
  return Clean;
}

}  // namespace micafuzz
