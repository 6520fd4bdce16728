#include <fmt/format.h>

#include <atomic>
#include <thread>

#include "api/boundary.h"
#include "fuzz/campaign/seeds.h"
#include "fuzz/regression/older_case.h"
#include "fuzz/regression/replay.h"
#include "fuzz/regression/test_run.h"
#include "report/html/page.h"
#include "report/report.h"
#include "report/verdict_files.h"
#include "sched/files/schedule_file.h"
#include "sched/lua_tests.h"
#include "spec/load.h"

namespace micafuzz::v1 {
namespace {

constexpr double kDefaultBudgetSeconds = 30;
constexpr unsigned kMostJobs = 1024;

CampaignOptions campaignOf(const Setup& setup, const FuzzOptions& given) {
  if (given.runs == 0U || given.maxFailures == 0U || (given.budget && !(given.budget->count() > 0)))
    throw InputError("runs, budget and maxFailures must be more than 0");
  if (given.jobs > kMostJobs) throw InputError("jobs must be at most " + std::to_string(kMostJobs));
  if (given.pinRate == 0U || given.pinRate > u64{kFastestPinRate})
    throw InputError("pinRate must be from 1 to " + std::to_string(kFastestPinRate));
  CampaignOptions options;
  options.given = testCaseOf(setup);
  if (!given.seeds.empty()) options.seedCases = readSeedCases(given.seeds, options.given);
  options.mutatesMessages = given.mutateMessages;
  settleSeeds(options);
  takeTests(options, setup.test);
  options.pinRate = given.pinRate;
  for (const std::filesystem::path& file : given.suppressions)
    options.suppressions.parse(file.string(), readFile(file));
  options.level = parseLevel(given.assume);
  options.seed = given.seed;
  options.jobs = given.jobs != 0 ? given.jobs : std::thread::hardware_concurrency();
  options.runs = given.runs;
  options.failures = given.maxFailures;
  options.endsWhenSettled = given.untilSettled;
  if (given.budget || (!given.runs && !given.untilSettled))
    options.seconds = given.budget.value_or(Seconds(kDefaultBudgetSeconds)).count();
  return options;
}

Finding publishedFinding(const micafuzz::Finding& found, const std::filesystem::path& caseFile) {
  const SourcePlace place = found.story.places.empty() ? SourcePlace{} : found.story.places.front();
  const Specification::Test* test = testRunBy(found.test);
  return {published(found.failure),
          std::string(nameOf(found.test.level)),
          found.story.variable,
          place.path,
          place.line,
          caseFile,
          found.story.fix ? found.story.fix->text() : "",
          fmt::format("{}", fmt::join(storyLines(found.story, found.test), "\n")),
          test != nullptr ? test->name : ""};
}

std::vector<Finding> findingsIn(const Report& report, Severity severity) {
  std::vector<Finding> findings;
  for (const Report::Entry* entry : report.entries(severity))
    findings.push_back(publishedFinding(entry->finding, report.folder() / entry->caseName));
  return findings;
}

std::vector<OpenWindow> windowsIn(const WindowStates& account) {
  std::vector<OpenWindow> windows;
  windows.reserve(account.windows.size());
  for (const auto& [state, node, variable, from, to, against, reason] : account.windows)
    windows.push_back({variable, from, to, std::string(against), std::string(nameOf(state)), std::string(reason)});
  return windows;
}

// The caller's function must not throw while the search's threads are at work.
class ProgressRelay {
 public:
  explicit ProgressRelay(const FuzzOptions& options) : options_(options) {}

  void tell(const CampaignStatus& status) try {
    if (isCancelled() || !options_.onProgress) return;
    isCancelled_ = !options_.onProgress(
        {status.runs, Seconds(status.seconds), status.edgesReached, status.edges, status.findings});
  } catch (...) {
    error_ = std::current_exception();
    isCancelled_ = true;
  }
  bool isCancelled() const { return isCancelled_; }
  void rethrow() const {
    if (error_) std::rethrow_exception(error_);
  }

 private:
  const FuzzOptions& options_;
  std::atomic<bool> isCancelled_ = false;
  std::exception_ptr error_;
};

}  // namespace

std::vector<TestResult> runTests(const Setup& setup) {
  return throwingError([&] {
    std::vector<TestResult> results;
    for (const TestCase& test : casesOfTests(testCaseOf(setup), setup.test)) {
      const Verdict verdict = runTest(test, Engine::Fast);
      TestResult& result = results.emplace_back(TestResult{verdict.name});
      if (verdict.isFailure())
        result.failure =
            verdict.finding ? published(verdict.finding->failure) : Failure{"specification", verdict.summary};
    }
    return results;
  });
}

FuzzResult fuzz(const Setup& setup, const FuzzOptions& options) {
  return throwingError([&] {
    const CampaignOptions campaign = campaignOf(setup, options);
    Report report(options.out, campaign);
    report.begin(Resume::Never);
    CampaignHooks hooks;
    hooks.onFinding = std::bind_front(&Report::add, &report);
    Checkpoint last;
    hooks.onCheckpoint = [&](Checkpoint checkpoint, const CampaignStatus& status, bool isLast) {
      report.save(checkpoint, status, isLast);
      if (isLast) last = std::move(checkpoint);
    };
    ProgressRelay progress(options);
    hooks.onProgress = std::bind_front(&ProgressRelay::tell, &progress);
    hooks.isCancelled = std::bind_front(&ProgressRelay::isCancelled, &progress);
    const CampaignStatus status = runCampaign(campaign, hooks);
    progress.rethrow();
    if (status.runs == 0 && progress.isCancelled()) throw Cancelled();
    if (status.runs == 0) throw InputError("not even one run finished; give a larger budget or a shorter time");
    const std::string suite = std::filesystem::path(campaign.given.motes.front().image->name).filename();
    if (!options.junit.empty()) writeJunitFile(options.junit, suite, report.verdicts(status));
    if (!options.sarif.empty()) writeSarifFile(options.sarif, report.verdicts(status), version());
    if (options.writesPage) writeHtmlReport(report, campaign, status, last, "micafuzz");
    return FuzzResult{status.runs, findingsIn(report, Severity::Failure), findingsIn(report, Severity::Warning),
                      status.doubts, windowsIn(status.account)};
  });
}

std::optional<Finding> replay(const std::filesystem::path& caseFile) {
  const std::optional<micafuzz::Finding> found = throwingError([&] {
    return micafuzz::replay(renewed(readCaseFile(caseFile, kLua), Engine::Fast).current, Engine::Fast).finding;
  });
  return found && !found->isWarning() ? std::optional(publishedFinding(*found, caseFile)) : std::nullopt;
}

}  // namespace micafuzz::v1
