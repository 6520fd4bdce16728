#include "fuzz/campaign/campaign.h"

#include <fmt/format.h>

#include <chrono>
#include <future>
#include <utility>

#include "fuzz/campaign/blind_spots.h"
#include "fuzz/campaign/encoding.h"
#include "fuzz/campaign/planner.h"
#include "fuzz/search/as_given.h"
#include "fuzz/search/conversation.h"
#include "fuzz/search/directed.h"
#include "fuzz/search/evolution.h"
#include "fuzz/search/tuning.h"
#include "sched/cancellation.h"
#include "sched/files/units.h"

namespace micafuzz {
namespace {

// For a failure, past the end of the search.
constexpr double kSecondsToShrink = 0.8;
constexpr double kSecondsToExamine = 1.2;
constexpr double kSecondsBetweenCheckpoints = 2;
constexpr std::chrono::milliseconds kProgressInterval{200};
constexpr std::size_t kMostSamples = 512;

void runBatch(Runner& runner, const Batch& batch) {
  if (batch.kind == Batch::Kind::AsGiven) {
    runAsGiven(runner, batch);
  } else if (batch.kind == Batch::Kind::Converse) {
    converse(runner, batch);
  } else if (batch.kind == Batch::Kind::Evolve) {
    evolve(runner, batch);
  } else if (batch.kind == Batch::Kind::Blind) {
    guessBlindly(runner, batch);
  } else {
    placeInterrupts(runner, batch);
  }
}

class Campaign {
 public:
  Campaign(const CampaignOptions& options, const CampaignHooks& hooks, const Resumption& earlier,
           const Cluster& cluster)
      : options_(options),
        hooks_(hooks),
        cluster_(cluster),
        knowledge_{Coverage(runnerFor(0).simulation())},
        planner_(options, earlier.checkpoint.runs),
        findings_(options, earlier.checkpoint.suppressed),
        runs_(earlier.checkpoint.runs),
        history_(earlier.checkpoint.history),
        obligations_(earlier.checkpoint.obligations),
        lastingDoubts_(earlier.checkpoint.doubts) {
    obligations_.resize(options.given.specification ? options.given.specification->obligations().size() : 0);
    knowledge_.coverage.add(earlier.checkpoint.features);
    knowledge_.account = earlier.checkpoint.account;
    for (const Corpus::Entry& entry : earlier.checkpoint.corpus)
      planner_.corpus().add(entry.candidate, entry.novelty, planner_.random());
    for (const StoredFinding& each : earlier.findings) {
      if (const auto index = findings_.keep(each.finding)) hooks_.onRestored(*index, each);
    }
  }

  CampaignStatus run() {
    if (options_.exhaustive) enumerate();
    for (bool goesOn = !options_.exhaustive; goesOn && runsLeft() > 0 && !isSettled();) goesOn = playRound();
    hasEnded_ = true;
    account_ = statesOf(knowledge_.account, options_.given, findings_.all());
    blindSpots_ = blindSpotsOf(runnerFor(0).simulation(), knowledge_.coverage, polls_, account_, findings_);
    saveCheckpoint(true);
    return status();
  }

 private:
  using WallClock = std::chrono::steady_clock;
  static constexpr double kNoEnd = std::numeric_limits<double>::infinity();

  Runner& runnerFor(std::size_t job) {
    while (runners_.size() <= job) runners_.emplace_back(options_);
    return runners_[job];
  }

  double elapsed() const { return std::chrono::duration<double>(WallClock::now() - started_).count(); }
  bool isOver(double grace) const {
    const bool isCancelled = hooks_.isCancelled();
    if (!isCancelled && !options_.seconds) return false;
    const double now = elapsed();
    if (double never = kNoEnd; isCancelled) cancelledAt_.compare_exchange_strong(never, now);
    return now >= std::min<double>(cancelledAt_, options_.seconds.value_or(kNoEnd)) + grace;
  }
  bool hasEnough() const { return options_.failures && findings_.count(Severity::Failure) >= *options_.failures; }
  bool isDone() const { return isOver(0) || hasEnough(); }
  bool isSettled() const {
    return options_.endsWhenSettled && planner_.hasSwept() && runs_ >= 2 * grewAt_ + kRunsWithoutGrowth;
  }
  u64 runsLeft() const { return options_.runs.value_or(kNever) - std::min(runs_, options_.runs.value_or(kNever)); }

  CampaignStatus status() const {
    const Coverage& coverage = knowledge_.coverage;
    return {runs_,
            elapsed(),
            planner_.corpus().size(),
            coverage.edgesReached(),
            coverage.edgeCount(),
            coverage.strikesReached(),
            findings_.count(Severity::Failure),
            findings_.count(Severity::Warning),
            findings_.suppressed().causes.size(),
            tally_,
            obligations_,
            doubts(),
            account_};
  }

  std::optional<std::string> whyCutShort() const {
    if (!hasEnded_) return std::string(kNotEnded);
    if (tally_ ? tally_->isComplete : isSettled() || (runsLeft() == 0 && !options_.endsWhenSettled))
      return std::nullopt;
    const bool isCancelled = cancelledAt_ < options_.seconds.value_or(kNoEnd);
    if (!isCancelled && !hasEnough() && !options_.runs && !tally_ && !options_.endsWhenSettled) return std::nullopt;
    const char* cause = isCancelled      ? "a signal"
                        : hasEnough()    ? "--max-failures"
                        : runsLeft() > 0 ? "--budget"
                                         : "--runs";
    return fmt::format("the search was cut short by {} after {}{}", cause, counted(runs_, "run"),
                       options_.runs && runsLeft() > 0 ? fmt::format(" of {}", *options_.runs) : "");
  }

  std::vector<std::string> doubts() const {
    std::vector<std::string> doubts;
    if (std::optional<std::string> cut = whyCutShort()) doubts.push_back(*std::move(cut));
    if (leftUnexamined_ > 0)
      doubts.push_back(
          fmt::format("time ran out before {} could be examined", counted(leftUnexamined_, "further failing run")));
    if (hasEnded_) std::ranges::move(findings_.doubts(), std::back_inserter(doubts));
    doubts.insert(doubts.end(), lastingDoubts_.begin(), lastingDoubts_.end());
    doubts.insert(doubts.end(), blindSpots_.begin(), blindSpots_.end());
    return doubts;
  }

  void enumerate() {
    // It merges on this thread, and a failure has more time than the search.
    bool isMerging = false;
    const CancellationScope search([&] { return !isMerging && isOver(0); });
    tally_ = searchExhaustively(runnerFor(0), knowledge_, [&](BatchResult& result) {
      isMerging = true;
      merge(result);
      isMerging = false;
      if (WallClock::now() > nextProgress_) reportProgress();
      if (elapsed() > nextCheckpoint_) saveCheckpoint(false);
      return !isDone() && runsLeft() > 0;
    });
  }

  // Returns whether to go on, the same on every rank.
  bool playRound() {
    // Where the clock ends the campaign, its result depends on the machine anyway.
    const std::size_t widest = std::max(kBatchesPerRound, options_.seconds ? kBatchesPerJob * jobsInAll_ : 0);
    std::vector<Batch> batches = planner_.planRound(widest, runsLeft(), runs_ - grewAt_);
    for (Batch& batch : batches) batch.failures = options_.failures.value_or(kNever);
    RoundShare share{runShare(batches), options_.jobs, isDone()};
    if (cluster_.size > 1) share = joinShares(cluster_.exchange(encode(share)), options_.given);
    jobsInAll_ = share.jobs;
    for (auto& [index, result] : share.results) {
      merge(result);
      planner_.noteDone(batches[index], result);
    }
    if (elapsed() > nextCheckpoint_) saveCheckpoint(false);
    return !share.isDone && (cluster_.size > 1 || !isDone());
  }

  std::map<std::size_t, BatchResult> runShare(const std::vector<Batch>& batches) {
    std::map<std::size_t, BatchResult> results;
    for (std::size_t index = cluster_.rank; index < batches.size(); index += cluster_.size) results[index];
    std::atomic<std::size_t> taken = 0;
    const auto work = [&](Runner* runner) {
      for (std::size_t index; (index = cluster_.rank + cluster_.size * taken++) < batches.size() && !isOver(0);) {
        runner->beginBatch(knowledge_, batches[index]);
        finishesBefore([&] { return isOver(0); }, [&] { runBatch(*runner, batches[index]); });
        results.at(index) = runner->endBatch();
      }
    };
    std::vector<std::future<void>> jobs;
    // A large network's runners take their time to build.
    finishesBefore([&] { return isOver(0); },
                   [&] {
                     while (jobs.size() < std::min<std::size_t>(std::max(options_.jobs, 1U), results.size()))
                       jobs.push_back(std::async(std::launch::async, work, &runnerFor(jobs.size())));
                   });
    for (std::future<void>& job : jobs) {
      while (job.wait_until(nextProgress_) == std::future_status::timeout) reportProgress();
      job.get();
    }
    return results;
  }

  void reportProgress() {
    nextProgress_ = WallClock::now() + kProgressInterval;
    if (cluster_.rank == 0) hooks_.onProgress(status());
  }

  void noteHistory() {
    const Checkpoint::Sample sample{runs_, knowledge_.coverage.edgesReached(), knowledge_.coverage.strikesReached()};
    // The last sample moves along until it is a step beyond the one before.
    const std::size_t count = history_.size();
    if (count >= 2 && history_[count - 1].runs - history_[count - 2].runs <= runs_ / (kMostSamples / 16))
      history_.pop_back();
    history_.push_back(sample);
  }

  void saveCheckpoint(bool isLast) {
    if (cluster_.rank != 0 || !hooks_.onCheckpoint) return;
    const double before = elapsed();
    Checkpoint checkpoint{runs_,
                          {},
                          knowledge_.coverage.features(),
                          history_,
                          obligations_,
                          findings_.suppressed(),
                          lastingDoubts_,
                          knowledge_.account};
    for (const Corpus::Entry* entry : planner_.corpus().entries()) checkpoint.corpus.push_back(*entry);
    hooks_.onCheckpoint(std::move(checkpoint), status(), isLast);
    constexpr double kSearchingToSaving = 50;
    nextCheckpoint_ = elapsed() + std::max(kSecondsBetweenCheckpoints, kSearchingToSaving * (elapsed() - before));
  }

  void merge(BatchResult& result) {
    const u64 runsBefore = std::exchange(runs_, runs_ + result.runs);
    for (const std::string& doubt : result.doubts) lastingDoubts_.insert(doubt + " (in the run as given)");
    for (u8 feature = 0; result.unmodelled >> feature != 0; ++feature) {
      if (bit(result.unmodelled, feature))
        lastingDoubts_.insert(fmt::format("the firmware uses {}, which is not modelled", describe(Feature{feature})));
    }
    std::ranges::transform(result.obligations, obligations_, obligations_.begin(), std::plus{});
    knowledge_.account.add(result.account);
    knowledge_.cues.add(result.cues);
    addChecksums(knowledge_.checksums, result.checksums);
    for (const auto& [index, tries] : result.tries)
      knowledge_.tries[index] = low(std::min(knowledge_.tries[index] + tries, 0xFF));
    std::ranges::copy(result.polls, std::back_inserter(polls_));
    for (BatchResult::Novel& novel : result.novel) {
      const Coverage::Novelty novelty = knowledge_.coverage.add(novel.features);
      if (novelty >= Coverage::Novelty::Flow) grewAt_ = runs_;
      planner_.noteNovel(std::move(novel.candidate), novelty);
    }
    noteHistory();
    for (BatchResult::Failing& failing : result.failing) {
      const auto [met, isNew] = knowledge_.symptoms.try_emplace(failing.failure.symptom, failing.test.level);
      if (!isNew && met->second <= failing.test.level) continue;
      met->second = failing.test.level;
      failing.run += runsBefore;
      if (cluster_.rank == 0) examine(failing);
    }
  }

  void examine(const BatchResult::Failing& failing) {
    const Severity severity = failing.failure.symptom.severity;
    const bool isUrgent = severity != Severity::Warning;
    const auto isTooLate = [&] { return isOver(isUrgent ? kSecondsToExamine : 0); };
    if (hasEnough()) return;
    // However late it is, a campaign that has met a failure reports one.
    if (isTooLate() && (severity != Severity::Failure || findings_.count(Severity::Failure) > 0)) {
      leftUnexamined_ += severity == Severity::Failure;
      return;
    }
    const CancellationScope scope(isTooLate);
    const auto stopShrinking = [&] { return hooks_.isCancelled() || isOver(isUrgent ? kSecondsToShrink : 0); };
    if (const auto index = findings_.add(failing, stopShrinking))
      hooks_.onFinding(*index, findings_.all()[*index], status());
  }

  const CampaignOptions& options_;
  const CampaignHooks& hooks_;
  const Cluster& cluster_;
  WallClock::time_point started_ = WallClock::now();
  WallClock::time_point nextProgress_ = started_ + kProgressInterval;
  mutable std::atomic<double> cancelledAt_ = kNoEnd;  // when that was first noticed
  double nextCheckpoint_ = 0;
  std::deque<Runner> runners_;
  Knowledge knowledge_;
  Planner planner_;
  Findings findings_;
  u64 runs_;
  u64 grewAt_ = runs_;
  std::vector<Checkpoint::Sample> history_;
  std::vector<u64> obligations_;
  std::set<std::string> lastingDoubts_;
  std::vector<Poll> polls_;
  std::vector<std::string> blindSpots_;
  WindowStates account_;
  std::size_t jobsInAll_ = 1;
  std::size_t leftUnexamined_ = 0;
  bool hasEnded_ = false;
  std::optional<ExhaustiveTally> tally_;
};

}  // namespace

CampaignStatus runCampaign(const CampaignOptions& options, const CampaignHooks& hooks, const Resumption& earlier,
                           const Cluster& cluster) {
  // Building a large network may outlast the budget. But no rank may leave the others waiting.
  const auto started = std::chrono::steady_clock::now();
  const auto isTooLate = [&] {
    const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - started;
    return cluster.size == 1 && options.seconds && elapsed.count() > *options.seconds + kSecondsToExamine;
  };
  std::optional<Campaign> campaign;
  if (finishesBefore(isTooLate, [&] { campaign.emplace(options, hooks, earlier, cluster); })) return campaign->run();
  throwIfCancelled();
  return {};
}

}  // namespace micafuzz
