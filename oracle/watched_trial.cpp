#include "oracle/watched_trial.h"

#include <algorithm>
#include <boost/scope_exit.hpp>
#include <span>
#include <utility>

namespace micafuzz {
namespace {

constexpr std::size_t kMostIdleWatchers = 16;

}  // namespace

std::optional<Failure> principalFailure(const std::vector<Failure>& failures, std::string_view kind) {
  const auto first = [&](const auto& fits) {
    const auto found = std::ranges::find_if(failures, fits);
    return found == failures.end() ? std::nullopt : std::optional(*found);
  };
  const auto fails = [](const Failure& each) { return each.symptom.severity == Severity::Failure; };
  const auto isWanted = [&](const Failure& each) { return each.race && each.kind == kind; };
  if (auto wanted = first([&](const Failure& each) { return isWanted(each) && fails(each); })) return wanted;
  if (auto wanted = first(isWanted)) return wanted;
  if (failures.empty() || failures.back().race) return first(fails);

  Failure crash = failures.back();
  for (const Failure& each : std::span(failures).first(failures.size() - 1)) {
    const RaceKind race = each.symptom.race;
    if (race == RaceKind::ArrayOverrun || race == RaceKind::ReturnAddress || race == RaceKind::StackOverflow)
      return kind == crash.kind ? crash : each;
    if (isOfWindow(race) && race != RaceKind::LostWakeup && fails(each)) crash.race = each.race;
  }
  return crash;
}

WatchedTrial::WatchedTrial(const TestCase& given, const Golden& golden, Engine engine, SchedulerNames scheduler)
    : given_(given),
      engine_(engine),
      scheduler_(std::move(scheduler)),
      trial_(given, golden, showingLife(given, engine)) {}

void WatchedTrial::showLife(bool shows) {
  trial_.watch(shows ? showingLife(given_, engine_).watched : std::vector<u16>{});
}

HangOracle& WatchedTrial::hangs() {
  if (!hangs_) hangs_ = std::make_unique<HangOracle>(given_, engine_);
  return *hangs_;
}

const VariableLayout& WatchedTrial::layoutOf(u16 node) {
  const SharedImage& image = given_.motes[node].image;
  return layouts_.try_emplace(image, image).first->second;
}

void WatchedTrial::start(const TestCase& test, Watch watch, const Trial::Snapshot* snapshot) {
  stopListening();
  if (oracle_ != nullptr) std::exchange(oracle_, nullptr)->stop();
  races_.clear();
  watch_ = watch;
  snapshot != nullptr ? trial_.resume(test, *snapshot) : trial_.start(test);
}

void WatchedTrial::beginWatch() {
  const u16 node = watch_.node;
  if (!watchers_.contains(node) && watchers_.size() == kMostIdleWatchers) watchers_.clear();
  Watcher& watcher =
      watchers_.try_emplace(node, trial_.subject(), node, engine_, layoutOf(node), scheduler_).first->second;
  (oracle_ = &watcher.oracle)->begin(reader);
  if (listener != nullptr) (accesses_ = &watcher.accesses)->attach(*listener);
  watch_.from = kNever;
}

void WatchedTrial::stopListening() {
  watch_.from = kNever;
  if (accesses_ != nullptr) std::exchange(accesses_, nullptr)->detach();
}

void WatchedTrial::judgeWatch() {
  stopListening();
  if (oracle_ == nullptr) return;
  const auto spare = [&]() -> Simulation& {
    if (!spare_)
      spare_ = std::make_unique<Simulation>(given_, SimulationOptions{.cpu = {.engine = engine_}, .watched = {}});
    return *spare_;
  };
  const auto filter = [&](RaceKind kind, CodeAddress place) {
    return !isWanted || isWanted({watch_.node, StopReason::None, place, kind});
  };
  races_ = std::exchange(oracle_, nullptr)->finish({spare, filter, looksBriefly}, replayedSteps_);
  for (Race& race : races_) race.node = watch_.node;
  std::ranges::stable_sort(races_, {}, &Race::cycle);
}

void WatchedTrial::runUntil(Cycle limit, const EventSink& sink) {
  if (watch_.from < limit) {
    trial_.runUntil(watch_.from, sink);
    beginWatch();
  }
  trial_.runUntil(limit, sink);
  if (accesses_ != nullptr) listenedSteps_ += accesses_->takeSteps();
  if (trial_.finished()) judgeWatch();
}

std::vector<Failure> WatchedTrial::judge(const TestCase& test, Watch watch, bool judgeHang) {
  start(test, watch);
  runUntil(kNever);
  levelNeeded_ = trial_.levelNeeded();
  if (const std::optional<Race> hang = judgeHang ? hangs().judge(test, watch.node) : std::nullopt)
    races_.push_back(*hang);
  std::vector<Failure> failures;
  for (const Race& race : races_) {
    if (race.severity != Severity::Hint) failures.push_back(failureOf(race));
  }
  if (std::optional<Failure> failure = trial_.failure()) failures.push_back(*std::move(failure));
  return failures;
}

std::optional<Failure> WatchedTrial::recall(const TestCase& test, Watch watch, std::string_view kind, Cycle cycle) {
  const std::vector<Failure> failures =
      judge(test, watch, kind == kRaceKindNames[static_cast<std::size_t>(RaceKind::Hang)]);
  const auto same = std::ranges::find_if(
      failures, [&](const Failure& each) { return each.race && each.kind == kind && each.cycle == cycle; });
  return same != failures.end() ? *same : principalFailure(failures, kind);
}

std::optional<Failure> WatchedTrial::reproduce(const TestCase& test, Watch watch, Symptom symptom) {
  const bool isHang = symptom.race == RaceKind::Hang;
  if (isHang || symptom.race == RaceKind::None) watch.from = kNever;
  auto wanted = std::exchange(isWanted, [=](Symptom each) { return each.place == symptom.place; });
  BOOST_SCOPE_EXIT_ALL(&) { isWanted = std::move(wanted); };
  for (Failure& failure : judge(test, watch, isHang)) {
    if (failure.symptom != symptom) continue;
    return symptom.isDifference() && !trial_.confirmsDifference() ? std::nullopt : std::optional(std::move(failure));
  }
  return std::nullopt;
}

}  // namespace micafuzz
