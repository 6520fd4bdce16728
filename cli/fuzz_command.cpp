#include <fmt/format.h>

#include <cerrno>
#include <chrono>
#include <thread>

#include "cli/commands.h"
#include "cli/console.h"
#include "cli/fuzz_options.h"
#include "cli/mpi_cluster.h"
#include "cli/specification_output.h"
#include "cli/stop_request.h"
#include "cli/verdict_output.h"
#include "fuzz/campaign/campaign_file.h"
#include "fuzz/campaign/seeds.h"
#include "report/account_text.h"
#include "report/campaign_text.h"
#include "report/html/page.h"
#include "report/report.h"
#include "sched/cancellation.h"
#include "sched/files/case_file.h"
#include "sched/files/units.h"
#include "sched/lua_tests.h"
#include "spec/load.h"

namespace micafuzz {
namespace {

constexpr std::size_t kMostPrintedWindows = 12;

void printExhaustive(const ExhaustiveTally& tally, const CampaignOptions& options) {
  std::ranges::for_each(exhaustiveLines(tally, options), printResult);
  if (tally.instructions == 0)
    printNote("warning: nothing in this scope ran with interrupts on, so the search shows little");
}

void printFindings(const Report& report, const CampaignStatus& status) {
  const auto caseOf = [&](const Report::Entry* entry) {
    return printable((report.folder() / entry->caseName).string());
  };
  for (const Report::Entry* entry : report.entries(Severity::Warning)) {
    const Finding& finding = entry->finding;
    printResult(fmt::format("{} {} in {}: {} ({})", coloured(Colour::Yellow, "warning:"), finding.failure.kind,
                            finding.story.places.front().text(), finding.failure.summary, caseOf(entry)));
  }
  for (const Report::Entry* entry : report.entries(Severity::Failure)) {
    const Finding& finding = entry->finding;
    printResult(fmt::format("{} {} (assumes {})", coloured(Colour::Red, "failure:"), finding.failure.kind,
                            nameOf(finding.test.level)));
    if (const Specification::Test* test = testRunBy(finding.test)) printResult("  in the test \"" + test->name + '"');
    for (const std::string& line : storyLines(finding.story, finding.test)) printResult(line);
    printResult(fmt::format("  case: {}\n", caseOf(entry)));
  }
  const auto jumpsToReset = [](const Report::Entry* entry) {
    return entry->finding.failure.symptom.reason == StopReason::JumpToReset;
  };
  if (std::ranges::any_of(report.entries(Severity::Failure), jumpsToReset))
    printNote("if the firmware jumps to its reset vector on purpose, give --resets restart");
  if (status.suppressed > 0) printResult(counted(status.suppressed, "finding") + " suppressed");
}

std::filesystem::path outputFolderOf(const Arguments& arguments) {
  return arguments.text("out").value_or("micafuzz-out");
}

ExitStatus runAsFirstRank(const Arguments& arguments, const CampaignOptions& options, CampaignHooks hooks,
                          const Cluster& cluster) try {
  const VerdictFiles files(arguments, {outputFolderOf(arguments)});
  Report report(outputFolderOf(arguments), options);
  const bool startsAfresh = arguments.has("restart") || options.exhaustive;
  const auto [resumed, obstacle] = report.begin(startsAfresh              ? Resume::Never
                                                : arguments.has("resume") ? Resume::Always
                                                                          : Resume::Auto);
  if (!obstacle.empty()) printNote("beginning afresh: the folder's campaign cannot go on, as " + obstacle);
  const Resumption& earlier = resumed ? *resumed : Resumption{};
  if (resumed) printNote(fmt::format("resuming the campaign after {}", counted(earlier.checkpoint.runs, "run")));
  if (cluster.size > 1) cluster.exchange(encode(earlier.checkpoint));

  Checkpoint last;
  hooks.onProgress = [&](const CampaignStatus& status) { showProgress(progressLine(status, earlier.checkpoint.runs)); };
  hooks.onFinding = std::bind_front(&Report::add, &report);
  hooks.onRestored = std::bind_front(&Report::restore, &report);
  hooks.onCheckpoint = [&](Checkpoint checkpoint, const CampaignStatus& status, bool isLast) {
    report.save(checkpoint, status, isLast && !isStopRequested());
    if (isLast) last = std::move(checkpoint);
  };
  const auto started = std::chrono::steady_clock::now();
  const CampaignStatus status = runCampaign(options, hooks, earlier, cluster);
  showProgress("");
  const auto print = [&] {
    if (options.given.specification) printRequirements(*options.given.specification, status.obligations);
    printFindings(report, status);
    std::ranges::for_each(accountLines(status.account, options.given.motes.size() > 1, kMostPrintedWindows),
                          printResult);
    if (status.exhaustive) printExhaustive(*status.exhaustive, options);
    printResult(progressLine(status, earlier.checkpoint.runs));
    if (hasMessages(options.given) && !options.exhaustive && !options.given.isDriven())
      printNote("the case's messages were only moved in time; --mutate-messages also changes what they say");
    for (const std::string& doubt : status.doubts) printNote("warning: " + doubt);
  };
  if (status.runs == 0) {
    throw InputError(isStopRequested() ? "the search was cut short by a signal before one run had finished"
                                       : "not even one run finished; give a larger --budget or a shorter --time");
  }
  // The files come first, as a reader such as `head` ends the process. If they fail, the findings are still shown.
  try {
    files.write(std::filesystem::path(options.given.motes.front().image->name).filename(), report.verdicts(status));
    const CancellationScope budget([&] {
      return options.seconds && std::chrono::steady_clock::now() - started >
                                    std::chrono::duration<double>(*options.seconds + kSecondsToEnd);
    });
    writeHtmlReport(report, options, status, last, program_invocation_name);
  } catch (const InputError&) {
    print();
    throw;
  }
  print();
  flushResults();
  if (status.findings > 0) {
    printNote(fmt::format("{} shows the source; `micafuzz replay {} --firmware NEW.elf` checks a fix",
                          (report.folder() / "report.html").string(), report.folder().string()));
  }
  const bool isRefused = options.isStrict && status.leavesQuestions();
  if (isRefused) printNote("--strict allows no doubt and no untried window");
  return status.findings > 0 || isRefused ? FirmwareFailed : Clean;
} catch (const MistakeInRun& mistake) {
  const std::filesystem::path path = outputFolderOf(arguments) / "mistake.case";
  writeCaseFile(path, {*mistake.test, {}, "", 0});
  throw InputError(fmt::format("{}; `micafuzz replay {}` shows the run that led there", mistake.what(), path.string()));
}

}  // namespace

ExitStatus fuzzCommand(Arguments& arguments) {
  declareCampaignOptions(arguments);
  arguments.declare("out", "DIR", "folder for the reports and the cases (default: micafuzz-out)");
  arguments.declareSwitch("resume", "go on with the folder's campaign even if it has finished");
  arguments.declareSwitch("restart", "begin afresh even if the folder's campaign was cut short");
  VerdictFiles::declareOptions(arguments);
  if (!arguments.parse()) return Clean;
  if (arguments.has("resume") && (arguments.has("restart") || arguments.has("exhaustive"))) {
    throw InputError("--resume goes with neither --restart nor --exhaustive");
  }
  const MpiCluster mpi;
  const Cluster& cluster = mpi.cluster();
  const CampaignOptions options =
      readCampaignOptions(arguments, cluster.size > 1 ? 1 : std::thread::hardware_concurrency());
  if (options.exhaustive && cluster.size > 1) throw InputError("--exhaustive runs in one process");

  catchStopRequests();
  CampaignHooks hooks;
  hooks.isCancelled = isStopRequested;
  ExitStatus status = Clean;
  if (cluster.rank == 0) {
    status = runAsFirstRank(arguments, options, hooks, cluster);
  } else {
    runCampaign(options, hooks, {decodeCheckpoint(cluster.exchange("").front(), options.given), {}}, cluster);
  }
  flushResults();
  mpi.leave();
  return status;
}

}  // namespace micafuzz
