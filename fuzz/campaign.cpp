#include "fuzz/campaign.h"

#include <utility>

#include <chrono>
#include <future>

#include "fuzz/directed.h"
#include "fuzz/encoding.h"
#include "fuzz/evolution.h"
#include "fuzz/planner.h"

namespace micafuzz {
namespace {

// A round's batches all start from the same knowledge and are merged in order, so jobs cannot change the result.
constexpr std::size_t kBatchesPerRound = 32;
constexpr std::size_t kBatchesPerJob = 4;
constexpr double kSecondsToFinishShrinking = 3;
constexpr double kSecondsBetweenCheckpoints = 2;
constexpr std::chrono::milliseconds kProgressInterval{200};
constexpr std::size_t kMostSamples = 512;

Harvest runBatch(Runner& runner, const Knowledge& knowledge, const Batch& batch) {
  runner.beginBatch(knowledge, batch);
  if (batch.kind == Batch::Kind::AsGiven) {
    runner.startParent(batch.lead.test, {}, 0);
    if (runner.runUntil(kNever)) runner.judge({{}, 0, 0, 0}, true);
  } else if (batch.kind == Batch::Kind::Evolve) {
    evolve(runner, batch);
  } else if (batch.kind == Batch::Kind::Blind) {
    guessBlindly(runner, batch);
  } else {
    placeInterrupts(runner, batch);
  }
  return runner.endBatch();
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
        findings_(options),
        runs_(earlier.checkpoint.runs),
        history_(earlier.checkpoint.history),
        obligations_(earlier.checkpoint.obligations) {
    obligations_.resize(options.given.specification ? options.given.specification->obligations().size() : 0);
    knowledge_.coverage.add(earlier.checkpoint.features);
    for (const Corpus::Entry& entry : earlier.checkpoint.corpus)
      planner_.corpus().add(entry.lead, entry.novelty, planner_.random());
    for (const EarlierFinding& each : earlier.findings) {
      if (const auto index = findings_.restore(each.stored, each.run))
        hooks_.onRestored(*index, findings_.all()[*index], each);
    }
  }

  CampaignStatus run() {
    if (options_.exhaustive) {
      tally_ = searchExhaustively(runnerFor(0), knowledge_, [&](Harvest& harvest) {
        merge(harvest);
        if (WallClock::now() > nextProgress_) reportProgress();
        return !isDone() && runsLeft() > 0;
      });
    }
    for (bool goesOn = !options_.exhaustive; goesOn && runsLeft() > 0;) goesOn = playRound();
    saveCheckpoint(true);
    return status();
  }

 private:
  using WallClock = std::chrono::steady_clock;

  Runner& runnerFor(std::size_t job) {
    while (runners_.size() <= job) runners_.emplace_back(options_, [this] { return isOver(0); });
    return runners_[job];
  }

  double elapsed() const { return std::chrono::duration<double>(WallClock::now() - started_).count(); }
  bool isOver(double grace) const {
    return hooks_.isCancelled() || (options_.seconds && elapsed() > *options_.seconds + grace);
  }
  bool hasEnough() const { return options_.failures && findings_.count(Severity::Failure) >= *options_.failures; }
  bool isDone() const { return isOver(0) || hasEnough(); }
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
            findings_.suppressed(),
            unmodelled_,
            tally_,
            obligations_};
  }

  // Returns whether to go on, the same on every rank.
  bool playRound() {
    // Where the clock ends the campaign, its result depends on the machine anyway.
    const std::size_t widest = std::max(kBatchesPerRound, options_.seconds ? kBatchesPerJob * jobsInAll_ : 0);
    const std::vector<Batch> batches = planner_.planRound(widest, runsLeft());
    RoundShare share{runShare(batches), options_.jobs, isDone()};
    if (cluster_.size > 1) share = joinShares(cluster_.exchange(encode(share)), options_.given);
    jobsInAll_ = share.jobs;
    for (auto& [index, harvest] : share.harvests) {
      merge(harvest);
      planner_.noteDone(batches[index], harvest);
    }
    if (elapsed() > nextCheckpoint_) saveCheckpoint(false);
    return !share.isDone && (cluster_.size > 1 || !isDone());
  }

  std::map<std::size_t, Harvest> runShare(const std::vector<Batch>& batches) {
    std::map<std::size_t, Harvest> harvests;
    for (std::size_t index = cluster_.rank; index < batches.size(); index += cluster_.size) harvests[index];
    std::atomic<std::size_t> taken = 0;
    const auto work = [&](Runner* runner) {
      for (std::size_t index; (index = cluster_.rank + cluster_.size * taken++) < batches.size() && !isOver(0);) {
        harvests.at(index) = runBatch(*runner, knowledge_, batches[index]);
      }
    };
    std::vector<std::future<void>> jobs;
    while (jobs.size() < std::min<std::size_t>(std::max(options_.jobs, 1U), harvests.size())) {
      jobs.push_back(std::async(std::launch::async, work, &runnerFor(jobs.size())));
    }
    for (std::future<void>& job : jobs) {
      while (job.wait_until(nextProgress_) == std::future_status::timeout) reportProgress();
      job.get();
    }
    return harvests;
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
    Checkpoint checkpoint{runs_, {}, knowledge_.coverage.features(), history_, obligations_};
    for (const Corpus::Entry* entry : planner_.corpus().entries()) checkpoint.corpus.push_back(*entry);
    hooks_.onCheckpoint(std::move(checkpoint), status(), isLast);
    constexpr double kSearchingToSaving = 50;
    nextCheckpoint_ = elapsed() + std::max(kSecondsBetweenCheckpoints, kSearchingToSaving * (elapsed() - before));
  }

  void merge(Harvest& harvest) {
    const u64 runsBefore = std::exchange(runs_, runs_ + harvest.runs);
    unmodelled_ |= harvest.unmodelled;
    std::ranges::transform(harvest.obligations, obligations_, obligations_.begin(), std::plus{});
    for (const auto& [index, tries] : harvest.tries)
      knowledge_.tries[index] = low(std::min(knowledge_.tries[index] + tries, 0xFF));
    for (Harvest::Novel& novel : harvest.novel)
      planner_.noteNovel(std::move(novel.lead), knowledge_.coverage.add(novel.features));
    noteHistory();
    for (Harvest::Failing& failing : harvest.failing) {
      const auto [met, isNew] = knowledge_.symptoms.try_emplace(failing.symptom, failing.test.level);
      if (!isNew && met->second <= failing.test.level) continue;
      met->second = failing.test.level;
      failing.run += runsBefore;
      if (cluster_.rank == 0) examine(std::move(failing));
    }
  }

  void examine(Harvest::Failing failing) {
    const bool isUrgent = failing.symptom.severity != Severity::Warning;
    const auto isLate = [&] { return isOver(isUrgent ? kSecondsToFinishShrinking : 0); };
    // After Ctrl-C a failure is kept as it is; only when time has run out long ago are further ones left.
    const bool isTooLate = isLate() && (!isUrgent || (!hooks_.isCancelled() && findings_.count(Severity::Failure) > 0));
    if (isTooLate || hasEnough()) return;
    if (const auto index = findings_.add(std::move(failing), isLate))
      hooks_.onFinding(*index, findings_.all()[*index], status());
  }

  const CampaignOptions& options_;
  const CampaignHooks& hooks_;
  const Cluster& cluster_;
  WallClock::time_point started_ = WallClock::now();
  WallClock::time_point nextProgress_ = started_ + kProgressInterval;
  double nextCheckpoint_ = 0;
  std::deque<Runner> runners_;
  Knowledge knowledge_;
  Planner planner_;
  Findings findings_;
  u64 runs_;
  std::vector<Checkpoint::Sample> history_;
  std::vector<u64> obligations_;
  std::size_t jobsInAll_ = 1;
  u64 unmodelled_ = 0;
  std::optional<ExhaustiveTally> tally_;
};

}  // namespace

CampaignStatus runCampaign(const CampaignOptions& options, const CampaignHooks& hooks, const Resumption& earlier,
                           const Cluster& cluster) {
  return Campaign(options, hooks, earlier, cluster).run();
}

}  // namespace micafuzz
