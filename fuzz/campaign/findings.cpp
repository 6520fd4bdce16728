#include "fuzz/campaign/findings.h"

#include <fmt/format.h>

#include <algorithm>

#include "core-avr/input.h"
#include "fuzz/campaign/verdict.h"
#include "fuzz/fixes/full_story.h"
#include "fuzz/inputs/answers.h"
#include "fuzz/search/shrinker.h"
#include "sched/cancellation.h"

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

// A race for which no fix could be proven, in the lines of another's on the same variable.
bool liesInFixOf(const Story& one, const Story& other) {
  if (one.fix || !other.fix || one.variable.empty() || one.variable != other.variable || one.places.empty())
    return false;
  const SourcePlace& place = one.places.front();
  const Fix::Stretch line{place.path, "", place.line, place.line};
  return place.line != 0 && std::ranges::any_of(other.fix->stretches, std::bind_front(&Fix::Stretch::overlaps, &line));
}

// At least one of them has proven it.
bool haveOneFix(const Story& one, const Story& other) {
  if (liesInFixOf(one, other) || liesInFixOf(other, one)) return true;
  const std::optional<Fix>& ours = one.fix ? one.fix : one.unprovenFix;
  const std::optional<Fix>& theirs = other.fix ? other.fix : other.unprovenFix;
  return (one.fix || other.fix) && ours && theirs && ours->isOneWith(*theirs);
}

// Holding an event stands for another phase, but it also stretches a pulse or a period, which hardware does not. A race
// has a fix, or a narrow window. A check that has only noticed the delay goes on failing on one side of its schedule.
bool noticesOnlyDelay(const Finding& finding, const CampaignOptions& options, WatchedTrial& trial) {
  const bool judgesTime =
      finding.failure.kind == "protocol" || (finding.failure.kind == "specification" && finding.test.isTest());
  if (!judgesTime || options.level != Level::Shifted || finding.test.level != Level::Shifted ||
      entriesOf(options.given) > 0 || !finding.story.lacksFix)
    return false;
  const auto failsShiftedBy = [&](i64 cycles) {
    TestCase test = finding.test;
    for (MoteSetup& mote : test.motes) {
      for (ScheduleEntry& entry : mote.schedule)
        entry.time = static_cast<Cycle>(std::max<i64>(static_cast<i64>(entry.time) + cycles, 0));
    }
    return trial.reproduce(test, finding.watch, finding.failure.symptom).has_value();
  };
  return std::ranges::all_of(std::array{61, 241, 487}, failsShiftedBy) ||
         std::ranges::all_of(std::array{-61, -241, -487}, failsShiftedBy);
}

std::string doubtAboutDelay(const Finding& finding) {
  std::set<std::string> vectors;
  for (const MoteSetup& mote : finding.test.motes) {
    for (const ScheduleEntry& entry : mote.schedule) vectors.emplace(mote.chip().vectors[entry.vector].name);
  }
  return fmt::format("a check measures time, and so was not judged under other schedules: if {} is held back, {}",
                     fmt::join(vectors, " or "), finding.failure.summary);
}

Watch watchFor(const TestCase& test, Watch watch, Symptom symptom) {
  if (symptom.race == RaceKind::Hang) return {symptom.node, test.duration};
  return symptom.race != RaceKind::None ? watch : Watch{};
}

Finding unexamined(const BatchResult::Failing& failing) {
  return {failing.test, watchFor(failing.test, failing.watch, failing.failure.symptom), failing.failure,
          outline(failing.test, failing.failure, failing.lastPc)};
}

}  // namespace

Findings::Findings(const CampaignOptions& options, Suppressed earlier)
    : options_(options), suppressed_(std::move(earlier)) {}

std::size_t Findings::count(Severity severity) const {
  return static_cast<std::size_t>(
      std::ranges::count(findings_, severity, [](const Finding& each) { return each.failure.symptom.severity; }));
}

bool Findings::suppressesDoubt(std::string_view name) {
  Story about;
  about.names.emplace_back(name);
  const std::set<std::string> rules = options_.suppressions.covering(Suppressions::kDoubt, about);
  suppressed_.rules.insert(rules.begin(), rules.end());
  return !rules.empty();
}

std::vector<std::string> Findings::doubts() const {
  std::vector<std::string> doubts;
  for (const auto& [cause, doubt] : delayDoubts_) doubts.push_back(doubt);
  const auto noteCap = [&](Severity severity, std::size_t most, std::string_view what) {
    if (count(severity) == most)
      doubts.push_back(fmt::format("the cap of {} {} was reached, so further ones are left out", most, what));
  };
  noteCap(Severity::Failure, kMostFailures, "failures");
  noteCap(Severity::Warning, kMostWarnings, "warnings");
  if (std::ranges::any_of(findings_, [](const Finding& each) { return !each.isShrunk && !each.isWarning(); }))
    doubts.emplace_back(
        "time ran out before every failure was shrunk and explained; `micafuzz replay` explains a case");
  for (const std::string& rule : options_.suppressions.all()) {
    if (!suppressed_.rules.contains(rule)) doubts.push_back(fmt::format("the suppression `{}` matched nothing", rule));
  }
  return doubts;
}

Finding Findings::explained(TestCase test, Watch watch, Failure failure) {
  test.level = trial_->levelNeeded();
  Story story = investigate(test, failure, options_.engine);
  return {std::move(test), watch, std::move(failure), std::move(story)};
}

std::optional<Finding> Findings::examine(const TestCase& test, Watch watch, Symptom symptom) {
  std::optional<Failure> failure = trial_->reproduce(test, watch, symptom);
  if (!failure) return std::nullopt;
  if (symptom.reason == StopReason::None) return explained(test, watchFor(test, watch, symptom), *failure);
  // A crash may have a race behind it.
  watch = {symptom.node, failure->cycle - std::min(failure->cycle, kBeforeCrash)};
  failure = principalFailure(trial_->judge(test, watch, false), "");
  return explained(test, failure->race ? watch : Watch{}, *failure);
}

std::optional<std::size_t> Findings::placeFor(const Finding& finding) {
  if (std::set<std::string> rules = options_.suppressions.covering(finding.failure.kind, finding.story);
      !rules.empty()) {
    suppressed_.causes.insert(printable(finding.story.cause));
    suppressed_.rules.merge(rules);
    return std::nullopt;
  }
  const auto joined = joined_.find(finding.story.cause);
  if (joined != joined_.end() && joined->second <= finding.test.level) return std::nullopt;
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

std::optional<std::size_t> Findings::placeOfFix(const Finding& finding) const {
  const auto imageOf = [](const Finding& each) { return each.test.motes[each.failure.symptom.node].image; };
  const auto same = std::ranges::find_if(findings_, [&](const Finding& each) {
    return imageOf(each) == imageOf(finding) && haveOneFix(each.story, finding.story);
  });
  return same != findings_.end() ? std::optional<std::size_t>(same - findings_.begin()) : std::nullopt;
}

// The case that needs the weaker level stands for both, and else one that has proven the fix.
std::size_t Findings::join(std::size_t place, Finding finding) {
  Finding& kept = findings_[place];
  finding.run = kept.run;
  if (std::pair(finding.test.level, !finding.story.fix) < std::pair(kept.test.level, !kept.story.fix))
    std::swap(kept, finding);
  joined_[finding.story.cause] = finding.test.level;
  if (!kept.story.fix) kept.story.fix.swap(finding.story.fix);
  kept.story.lacksFix = false;
  Fix& fix = kept.story.fix.value();
  if (finding.story.fix) fix.join(*finding.story.fix);
  fix.alsoRemoves.insert(titleOf(finding));
  fix.alsoRemoves.erase(titleOf(kept));
  return place;
}

std::optional<Finding> Findings::shrunk(const Finding& finding, const std::function<bool()>& stopShrinking) {
  const Symptom symptom = finding.failure.symptom;
  Watch watch = finding.watch;
  if (const std::optional<Race>& race = finding.failure.race; race && !race->accesses.empty()) {
    const Cycle first = race->accesses.front().moment.cycle;
    const Watch shorter{watch.node, std::max(watch.from, first - std::min(first, kBeforeFirstAccess))};
    if (symptom.race != RaceKind::Hang && trial_->reproduce(finding.test, shorter, symptom)) watch = shorter;
  }
  return examine(shrink(finding.test, watch, symptom, options_.given, *trial_, stopShrinking), watch, symptom);
}

std::optional<std::size_t> Findings::add(const BatchResult::Failing& failing,
                                         const std::function<bool()>& stopShrinking) {
  Symptom symptom = failing.failure.symptom;
  if (symptom.severity == Severity::Warning && count(Severity::Warning) == kMostWarnings) return std::nullopt;
  if (symptom.severity == Severity::Hint) symptom.severity = Severity::Failure;
  std::optional<Finding> finding;
  try {
    if (!trial_) trial_.emplace(options_.given, options_.golden, options_.engine, options_.scheduler).showLife(false);
    finding = examine(failing.test, failing.watch, symptom);
    if (!finding || !placeFor(*finding)) return std::nullopt;
    finding = shrunk(*finding, stopShrinking).value_or(*finding);
    finding->isShrunk = !stopShrinking();
    if (options_.looksForFixes && !finding->isWarning() && finding->isShrunk) {
      const CancellationScope scope(stopShrinking);
      const CaseFile stored = caseFileOf(*finding, options_.golden, options_.scheduler.text());
      finding->story = fullStory(stored, finding->failure, options_.engine);
      if (noticesOnlyDelay(*finding, options_, *trial_)) {
        delayDoubts_.emplace(finding->story.cause, doubtAboutDelay(*finding));
        return std::nullopt;
      }
    }
  } catch (const Cancelled&) {
    if (!finding && failing.failure.symptom.severity != Severity::Failure) return std::nullopt;
    if (!finding) finding = unexamined(failing);
    finding->isShrunk = false;
  }
  finding->run = failing.run;
  tellAnswers(finding->story, finding->test, options_);
  const std::optional<std::size_t> own = placeFor(*finding);
  if (!own) return std::nullopt;
  if (const std::optional<std::size_t> place = placeOfFix(*finding)) return join(*place, *std::move(finding));
  // The case that it replaces may stand for others, which must not go with it.
  const bool inheritsFix = *own < findings_.size() && findings_[*own].story.fix &&
                           (!finding->isShrunk || !findings_[*own].story.fix->alsoRemoves.empty());
  return inheritsFix ? join(*own, *std::move(finding)) : keep(*std::move(finding));
}

}  // namespace micafuzz
