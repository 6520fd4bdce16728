#include "fuzz/regression/recheck.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "core-avr/input.h"
#include "fuzz/regression/aim.h"
#include "fuzz/regression/replay.h"
#include "fuzz/search/directed.h"
#include "sched/cancellation.h"
#include "sched/files/units.h"

namespace micafuzz {
namespace {

// Work is counted as a Runner does, so that the result does not depend on the machine.
constexpr u64 kWorkOfAimedRuns = 300'000'000;
constexpr unsigned kBatchesAround = 16;
constexpr u64 kRunsPerBatchAround = 128;
constexpr unsigned kMostFurtherStrikes = 3;
constexpr unsigned kMostFailuresExamined = 16;
constexpr unsigned kOtherChoices = 128;
constexpr Cycle kLastChoices = 1 << 20;
constexpr Cycle kAroundStrike = 1 << 13;
constexpr Cycle kAroundPlace = 1 << 17;
constexpr Cycle kSlowestBuild = 4;  // times as slow as another

Cycle earlierBy(Cycle time, Cycle margin) { return time - std::min(time, margin); }

class Recheck {
 public:
  Recheck(const CaseFile& stored, Finding earlier, const CampaignOptions& options)
      : stored_(stored),
        earlier_(std::move(earlier)),
        options_(options),
        node_(earlier_.failure.symptom.node),
        runner_(options),
        aimer_(stored.test, runner_.root(), node_, earlier_.failure.cycle, options.engine),
        knowledge_{Coverage(runner_.simulation())},
        findings_(options) {}

  Verdict run() {
    runner_.beginBatch(knowledge_, {Batch::Kind::Revisit, {}, 0, kNever});
    tryAimed();
    if (!same_ && hasChosen_) tryOtherChoices();
    learn(runner_.endBatch());
    if (!same_) searchAround();
    return verdict();
  }

 private:
  bool isSame(const Finding& later) {
    const Failure& before = earlier_.failure;
    const SourceMatch& match = aimer_.matchOn(node_);
    const bool hasNames = match.detail() != SourceMatch::Detail::Nothing;
    if (hasNames && !earlier_.story.variable.empty() && !later.story.variable.empty())
      return variableOf(earlier_) == variableOf(later);
    if (later.failure.kind != before.kind) return false;
    if (earlier_.story.places.empty()) return true;
    if (before.symptom.reason == StopReason::SpecificationBroken) return titleOf(later) == titleOf(earlier_);
    if (!blamesItsPlace(before))
      return later.failure.symptom.reason == before.symptom.reason &&
             later.failure.symptom.place == before.symptom.place;
    const auto distances = match.distancesFrom(earlier_.story.places.front());
    const std::size_t pc = later.story.places.front().address / 2;
    return pc < distances.size() && distances[pc];
  }

  void examine(const BatchResult::Failing& failing) {
    const Symptom& symptom = failing.failure.symptom;
    knowledge_.symptoms.try_emplace(symptom, failing.test.level);
    if (same_ || symptom.severity == Severity::Warning || examined_++ >= kMostFailuresExamined) return;
    const std::optional<std::size_t> index = findings_.add(failing, [] { return false; });
    throwIfCancelled();
    if (!index || findings_.all()[*index].isWarning()) return;
    const Finding& finding = findings_.all()[*index];
    if (isSame(finding)) {
      same_ = finding;
    } else {
      // Past the case's end its inputs have run out, and the firmware may be right to fail for that.
      std::optional<Finding>& kept = finding.failure.cycle <= withEnd(aimer_.best()).duration ? other_ : late_;
      kept = kept.value_or(finding);
    }
  }

  // Slower code takes longer from the last strike to the failure.
  TestCase withEnd(const Aimer::AimedCase& aimed) const {
    const Cycle lastStrike = aimer_.strikes().empty() ? earlier_.failure.cycle : aimer_.strikes().back().time;
    TestCase test = aimed.test;
    test.duration =
        aimer_.timeIn(aimed, stored_.test.duration) + (earlier_.failure.cycle - lastStrike) / 2 + kAroundPlace;
    return test;
  }

  TestCase prolonged(Aimer::AimedCase aimed) const {
    aimed.test.duration = kSlowestBuild * withEnd(aimer_.best()).duration;
    return std::move(aimed.test);
  }

  void tryShot(const TestCase& test, const Aimer::AimedCase& aimed, Cycle margin) {
    if (same_) return;
    const std::optional<Race>& race = earlier_.failure.race;
    const bool wasHang = earlier_.failure.symptom.race == RaceKind::Hang;
    Cycle from = aimer_.strikes().empty() ? earlier_.failure.cycle : aimer_.strikes().back().time;
    Cycle until = from;
    if (earlier_.failure.symptom.race != RaceKind::None && !wasHang) {
      from = std::min(from, stored_.watch.from);
      for (const Race::Access& access : race.value().accesses) until = std::max(until, access.moment.cycle);
    }
    const Cycle end = aimer_.timeIn(aimed, until) + (until - from) + margin;
    runner_.start(test, {node_, earlierBy(aimer_.timeIn(aimed, from), margin)}, {});
    runner_.watchUntil(end, kNever / 2);
    runner_.runUntil(wasHang ? end : kNever);
    hasChosen_ |= runner_.hasChosen();
    runner_.judge({}, true);
    for (const BatchResult::Failing& failing : std::exchange(runner_.result().failing, {})) examine(failing);
    // A Runner compares with the given inputs, and here those may be the very ones that hang.
    if (!wasHang || same_ || !stored_.test.motes[node_].schedule.empty()) return;
    if (const std::optional<Race> hang = runner_.trial().hangs().judge(test, node_))
      examine({test, {}, failureOf(*hang)});
  }

  // All strikes take their second choice before any takes its third.
  void tryAimed() {
    const Aimer::AimedCase& best = aimer_.best();
    tryShot(runner_.root(), {}, kAroundPlace);
    tryShot(withEnd(best), best, kAroundPlace);
    tryShot(prolonged(best), best, kAroundPlace);

    const std::vector<Aimer::Strike>& strikes = aimer_.strikes();
    runner_.startParent(best.test, {}, 0, {});
    for (std::size_t index = 0; index < strikes.size() && !same_; ++index) {
      runner_.runUntil(earlierBy(dueOf(index), 2 * kAroundStrike));
      runner_.takeSnapshot();
    }
    const u64 limit = runner_.work() + aimer_.work() + kWorkOfAimedRuns;
    for (std::size_t choice = 1, tried = 1; tried > 0; ++choice) {
      tried = 0;
      for (std::size_t index = strikes.size(); index-- > 0;) {
        if (same_ || runner_.work() + aimer_.work() > limit) return;
        if (choice >= strikes[index].choices.size()) continue;
        const Aimer::AimedCase aimed = aimer_.varied(index, strikes[index].choices[choice]);
        tryShot(withEnd(aimed), aimed, kAroundStrike);
        ++tried;
      }
    }
  }

  // A specification's choices follow seeds that are set at given cycles, so in another build they fall otherwise. The
  // last seeds are tried at other times, and others in their place.
  void tryOtherChoices() {
    const Aimer::AimedCase& best = aimer_.best();
    const Cycle from = earlierBy(earlier_.failure.cycle, kLastChoices);
    TestCase parent = withEnd(best);
    std::erase_if(parent.seeds, [&](const Reseed& each) { return each.time >= from; });
    std::vector<Reseed> last(best.test.seeds.begin() + std::ssize(parent.seeds), best.test.seeds.end());
    const bool hasOwn = !last.empty();
    if (!hasOwn) last.push_back({from, 0});
    runner_.startParent(parent, {}, 0, {});
    runner_.runUntil(earlierBy(aimer_.timeIn(best, last.front().time), kAroundPlace));
    runner_.takeSnapshot();
    Random& random = runner_.random();
    for (unsigned attempt = 0; attempt < kOtherChoices && !same_; ++attempt) {
      const Cycle offset = random.logBetween(1, kAroundPlace);
      const bool isEarlier = random.oneIn(2);
      TestCase test = parent;
      for (const auto& [earlierTime, seed] : last) {
        const Cycle time = aimer_.timeIn(best, earlierTime);
        test.seeds.push_back({isEarlier ? earlierBy(time, offset) : time + offset,
                              hasOwn && attempt % 2 == 0 ? seed : static_cast<u32>(random.next())});
      }
      test.sort();
      tryShot(test, best, kAroundStrike);
    }
  }

  Cycle dueOf(std::size_t index) const {
    const Aimer::Strike& strike = aimer_.strikes()[index];
    return earlierBy(aimer_.best().times[index], strike.time - strike.event.due);
  }

  void learn(BatchResult result) {
    runs_ += result.runs;
    for (const auto& [index, tries] : result.tries) knowledge_.tries[index] = low(knowledge_.tries[index] + tries);
    for (const BatchResult::Failing& failing : result.failing) examine(failing);
    for (BatchResult::Novel& novel : result.novel) {
      const Coverage::Novelty novelty = knowledge_.coverage.add(novel.features);
      if (novelty < Coverage::Novelty::Flow || novel.candidate.from >= novel.candidate.until) continue;
      if (novel.candidate.depth >= kMostFurtherStrikes) continue;
      // Of the strikes that reach new code or a deeper stack, the latest has got furthest.
      const bool isUrgent = novel.candidate.depth > 0 && novelty == Coverage::Novelty::Edge;
      candidates_.insert(isUrgent ? candidates_.begin() : candidates_.end(), std::move(novel.candidate));
    }
  }

  // From the event behind a strike to a little after it, on the run that the earlier ones give. After the last strike
  // comes the failure.
  Candidate candidateAt(std::size_t index) const {
    const Aimer::AimedCase aimed = aimer_.firstOfBest(index);
    const bool isStrike = index < aimer_.strikes().size();
    const Cycle last = isStrike ? aimer_.best().times[index] : aimer_.timeIn(aimed, earlier_.failure.cycle);
    const Cycle first = isStrike ? dueOf(index) : earlierBy(last, kAroundPlace);
    Candidate candidate{prolonged(aimed), isStrike ? aimer_.strikes()[index].node : node_,
                        earlierBy(first, kAroundStrike), last + kAroundPlace, index};
    candidate.test.level = options_.level;
    candidate.lookBack = kAroundPlace;
    return candidate;
  }

  // The directed search takes over at each of those, follows what is new, and then goes over them again.
  void searchAround() {
    const std::size_t starts = aimer_.strikes().size() + 1;
    for (u64 number = 0; number < starts + kBatchesAround && !same_; ++number) {
      Batch batch{number < starts ? Batch::Kind::Sweep : Batch::Kind::Revisit, {}, number, kRunsPerBatchAround};
      if (number < starts || candidates_.empty()) {
        batch.candidate = candidateAt(starts - 1 - number % starts);
      } else {
        batch.kind = Batch::Kind::Follow;
        batch.candidate = std::move(candidates_.front());
        candidates_.pop_front();
      }
      runner_.beginBatch(knowledge_, batch);
      placeInterrupts(runner_, batch);
      if (runner_.result().leftUntried) candidates_.push_back(batch.candidate);
      learn(runner_.endBatch());
    }
  }

  std::string noteOn(const Aimer::Strike& strike) {
    const SourceMatch& match = aimer_.matchOn(strike.node);
    const std::string struck =
        fmt::format("{}{} had struck {}", stored_.test.motes.size() > 1 ? fmt::format("node {}: ", strike.node) : "",
                    stored_.test.motes[strike.node].chip().vectors[strike.event.vector].name,
                    match.earlierPlace(strike.struck.value().pc).text());
    if (!strike.hasSource) return struck + "; in the new build that interrupt does not come";
    if (!strike.reachedPc) return struck + "; the new build did not get there";
    return fmt::format("{}; aimed at {}", struck, match.laterPlace(*strike.reachedPc).text());
  }

  Verdict verdict() {
    Verdict verdict;
    const SourceMatch& match = aimer_.matchOn(node_);
    if (match.detail() != SourceMatch::Detail::Lines) {
      verdict.notes.push_back(fmt::format("the {} firmware has no {}; use an ELF file built with -gdwarf-4",
                                          match.isLimitedByLater() ? "new" : "case's",
                                          match.detail() == SourceMatch::Detail::Nothing
                                              ? "symbols or debug information, so places are matched by time alone"
                                              : "debug information, so places are matched by function alone"));
    }
    const Aimer::Strike* last = nullptr;
    for (const Aimer::Strike& strike : aimer_.strikes()) {
      if (strike.struck) last = &strike;
      if (strike.struck && (strike.reachedPc || !same_)) verdict.notes.push_back(noteOn(strike));
    }
    bool isReached = last == nullptr || last->reachedPc;
    if (last == nullptr && !earlier_.story.places.empty() && blamesItsPlace(earlier_.failure)) {
      const SourcePlace& place = earlier_.story.places.front();
      isReached = std::ranges::any_of(match.distancesFrom(place), [](const auto& each) { return each.has_value(); });
      if (!isReached) verdict.notes.push_back(fmt::format("the new build has nothing like {}", place.text()));
    }
    if (late_) {
      verdict.notes.push_back(fmt::format("warning: after the case's end, at {}: {}; fuzz the new build",
                                          formatTime(late_->failure.cycle, stored_.test.clock), titleOf(*late_)));
    }
    if (const std::size_t suppressed = findings_.suppressed().causes.size(); suppressed > 0)
      verdict.notes.push_back(fmt::format("suppressed: {}", suppressed));

    const std::string title = earlier_.story.places.empty() ? earlier_.failure.kind : titleOf(earlier_);
    if (same_ || other_) {
      verdict.finding = same_ ? same_ : other_;
      verdict.outcome = same_ ? Verdict::Outcome::StillFails : Verdict::Outcome::FailsOtherwise;
      verdict.summary = verdictOn("", *verdict.finding, "").summary + (same_ ? "" : ", where the case had " + title);
    } else {
      verdict.outcome = isReached ? Verdict::Outcome::Gone : Verdict::Outcome::NotReached;
      verdict.summary = isReached ? fmt::format("no {} in {} runs", title, runs_)
                                  : fmt::format("the {} could not be tried on this firmware", title);
    }
    return verdict;
  }

  const CaseFile& stored_;
  Finding earlier_;
  const CampaignOptions& options_;
  u16 node_;
  Runner runner_;
  Aimer aimer_;
  Knowledge knowledge_;
  Findings findings_;
  std::deque<Candidate> candidates_;
  std::optional<Finding> same_, other_, late_;
  unsigned examined_ = 0;
  bool hasChosen_ = false;  // the specification, in any of the aimed runs
  u64 runs_ = 0;
};

}  // namespace

Verdict recheck(const CaseFile& stored, const TestCase& later, const RecheckOptions& options) {
  const Replay replayed = replay(stored, options.engine);
  std::optional<Finding> earlier = replayed.finding;
  // Under an older timing model the run may have taken another way, to a finding that says nothing of the stored one.
  const bool isStray = earlier && stored.timingModel < kTimingModel && earlier->failure.cycle != stored.failureCycle &&
                       (earlier->isWarning() || earlier->failure.kind != stored.failureKind);
  if ((!earlier || isStray) && !stored.failureKind.empty()) {
    earlier.emplace().failure = {
        {stored.watch.node}, std::min(stored.failureCycle, stored.test.duration), printable(stored.failureKind), ""};
  }
  if (!earlier || earlier->isWarning()) {
    CaseFile moved = stored;
    moved.test = later;
    std::optional<Finding> finding = replay(moved, options.engine).finding;
    if (finding && !options.suppressions.cover(finding->failure.kind, finding->story))
      return verdictOn("", *std::move(finding), "");
    return {"", Verdict::Outcome::Passed, "it had no failure, and has none"};
  }

  CampaignOptions campaign;
  campaign.level = options.level.value_or(std::max(replayed.level, Level::Shifted));
  campaign.given = later;
  campaign.given.level = campaign.level;
  campaign.golden = stored.golden;
  campaign.scheduler = parseSchedulerNames(stored.scheduler);
  campaign.suppressions = options.suppressions;
  campaign.engine = options.engine;
  campaign.looksForFixes = false;
  Verdict verdict = Recheck(stored, *std::move(earlier), campaign).run();
  const std::vector<std::string> doubts = doubtsAbout(stored, replayed.failure());
  verdict.notes.insert(verdict.notes.begin(), doubts.begin(), doubts.end());
  return verdict;
}

}  // namespace micafuzz
