#include "fuzz/findings.h"

#include <algorithm>

#include "fuzz/shrinker.h"

namespace micafuzz {
namespace {

constexpr Cycle kBeforeCrash = 1 << 21;
constexpr Cycle kBeforeFirstAccess = 4096;

std::size_t entriesOf(const TestCase& test) {
  std::size_t entries = 0;
  for (const MoteSetup& mote : test.motes) entries += mote.schedule.size();
  return entries;
}

// Many causes can break one requirement, so a weaker level does not drive out a simpler case.
bool isWorthKeepingBeside(const Finding& earlier, const Finding& later) {
  return earlier.failure.kind == "specification" && earlier.test.level > later.test.level &&
         entriesOf(earlier.test) < entriesOf(later.test);
}

}  // namespace

Findings::Findings(const CampaignOptions& options)
    : options_(options), trial_(options.given, options.golden, options.engine, options.scheduler) {}

std::size_t Findings::count(Severity severity) const {
  return static_cast<std::size_t>(
      std::ranges::count(findings_, severity, [](const Finding& each) { return each.failure.symptom.severity; }));
}

Finding Findings::explained(TestCase test, Watch watch, Failure failure) {
  test.level = trial_.levelNeeded();
  Story story = investigate(test, failure);
  return {std::move(test), watch, std::move(failure), std::move(story)};
}

std::optional<Finding> Findings::examine(const TestCase& test, Watch watch, Symptom symptom) {
  std::optional<Failure> failure = trial_.reproduce(test, watch, symptom);
  if (!failure) return std::nullopt;
  if (symptom.race == RaceKind::Hang) return explained(test, {symptom.node, test.duration}, *failure);
  if (symptom.race != RaceKind::None) return explained(test, watch, *failure);
  if (symptom.isDifference()) return explained(test, {}, *failure);
  // A crash may have a race behind it.
  watch = {symptom.node, failure->cycle - std::min(failure->cycle, kBeforeCrash)};
  failure = principalFailure(trial_.judge(test, watch, false), "");
  return explained(test, failure->race ? watch : Watch{}, *failure);
}

std::optional<std::size_t> Findings::placeFor(const Finding& finding) {
  if (options_.suppressions.cover(finding.failure.kind, finding.story)) {
    suppressed_.insert(finding.story.cause);
    return std::nullopt;
  }
  const Severity severity = finding.failure.symptom.severity;
  const auto same = std::ranges::find_if(findings_, [&](const Finding& each) {
    return each.story.cause == finding.story.cause && each.failure.symptom.severity == severity &&
           !isWorthKeepingBeside(each, finding);
  });
  const bool isFull = count(severity) == (finding.isWarning() ? kMostWarnings : kMostFailures);
  if (same == findings_.end() ? isFull : same->test.level <= finding.test.level) return std::nullopt;
  return same - findings_.begin();
}

std::optional<std::size_t> Findings::keep(Finding finding) {
  const std::optional<std::size_t> place = placeFor(finding);
  if (!place) return std::nullopt;
  if (*place < findings_.size()) finding.run = findings_[*place].run;
  findings_.resize(std::max(findings_.size(), *place + 1));
  findings_[*place] = std::move(finding);
  return place;
}

std::optional<std::size_t> Findings::add(Harvest::Failing failing, const std::function<bool()>& stopShrinking) {
  if (failing.symptom.severity == Severity::Hint) failing.symptom.severity = Severity::Failure;
  if (failing.symptom.severity == Severity::Warning && count(Severity::Warning) == kMostWarnings) return std::nullopt;
  std::optional<Finding> finding = examine(failing.test, failing.watch, failing.symptom);
  if (!finding || !placeFor(*finding)) return std::nullopt;

  const Symptom symptom = finding->failure.symptom;
  Watch watch = finding->watch;
  if (const std::optional<Race>& race = finding->failure.race; race && !race->accesses.empty()) {
    const Cycle first = race->accesses.front().moment.cycle;
    const Watch shorter{watch.node, std::max(watch.from, first - std::min(first, kBeforeFirstAccess))};
    if (symptom.race != RaceKind::Hang && trial_.reproduce(finding->test, shorter, symptom)) watch = shorter;
  }
  finding = examine(shrink(finding->test, watch, symptom, options_.given, trial_, stopShrinking), watch, symptom);
  if (!finding) return std::nullopt;
  finding->run = failing.run;
  return keep(*std::move(finding));
}

std::optional<std::size_t> Findings::restore(const CaseFile& stored, u64 run) {
  TestCase test = stored.test;
  test.specification = options_.given.specification;
  for (std::size_t node = 0; node < test.motes.size(); ++node)
    test.motes[node].image = options_.given.motes[node].image;
  const std::optional<Failure> failure = trial_.recall(test, stored.watch, stored.failureKind, stored.failureCycle);
  if (!failure) return std::nullopt;
  Finding finding = explained(std::move(test), stored.watch, *failure);
  finding.run = run;
  return keep(std::move(finding));
}

}  // namespace micafuzz
