#include "fuzz/fixes/experiments.h"

#include <algorithm>

namespace micafuzz {
namespace {

// The oracles need to have seen the access that opens a window.
constexpr Cycle kWatchedBeforeIntervention = 4096;

// The firmware or its specification says which check failed, so two of them are two matters.
bool isDeliberate(const Symptom& symptom) {
  return symptom.isDifference() || symptom.reason == StopReason::Aborted ||
         symptom.reason == StopReason::AssertionFailed || symptom.reason == StopReason::Exited ||
         symptom.reason == StopReason::SpecificationBroken || symptom.reason == StopReason::ProtocolBroken;
}

}  // namespace

Experiments::Experiments(WatchedTrial& trial, const TestCase& test, Watch watch, const Failure& failure)
    : trial_(trial), test_(test), watch_{failure.symptom.node, watch.from}, failure_(failure) {
  if (failure.symptom.race == RaceKind::None || isHang()) watch_.from = kNever;
  trial.showLife(isHang());
  if (isHang()) {
    trial.start(test, {});
    stuck_.emplace(trial.trial().subject(), watch_.node, failure.cycle);
  } else if (watch_.from != kNever) {
    for (const Failure& each : failuresOf(test, watch_, nullptr)) others_.insert(each.symptom);
  }
}

TestCase Experiments::caseWith(Intervention intervention, Cycle duration) const {
  TestCase test = test_;
  test.duration = duration;
  test.motes[watch_.node].intervention = std::make_shared<const Intervention>(std::move(intervention));
  return test;
}

Watch Experiments::watchFrom(Cycle from) const {
  if (watch_.from == kNever) return watch_;
  return {watch_.node, std::min(watch_.from, from - std::min(from, kWatchedBeforeIntervention))};
}

void Experiments::startFrom(Cycle time) {
  time = std::min(time, watchFrom(time).from);
  trial_.start(test_, {});
  // A network may overshoot.
  trial_.runUntil(time - std::min(time, Medium::kLatency));
  snapshot_ = trial_.trial().snapshot();
}

Simulation& Experiments::prepare(Intervention intervention, Cycle end) {
  trial_.start(caseWith(std::move(intervention), end), {}, &snapshot_.value());
  return trial_.trial().subject();
}

std::vector<Failure> Experiments::failuresOf(TestCase test, Watch watch, const Trial::Snapshot* snapshot) {
  ++runs_;
  std::vector<Failure> failures;
  if (stuck_) {
    const Cycle settled = stuck_->settledAt() + (test.duration - test_.duration);
    test.duration = settled + stuck_->patience();
    trial_.start(test, watch, snapshot);
    trial_.runUntil(settled);
    if (stuck_->matches(trial_.trial().subject())) failures.push_back(failure_);
  } else {
    trial_.start(test, watch, snapshot);
    trial_.runUntil(kNever);
  }
  for (const Race& race : trial_.races()) failures.push_back(failureOf(race));
  // Its symptom is enough, and wording it reads the debug data.
  if (const std::optional<Symptom> symptom = trial_.trial().symptom()) {
    const Cycle stoppedAt = trial_.trial().subject().mote(symptom->node).cpuState().now;
    failures.push_back({*symptom, symptom->isDifference() ? failure_.cycle : stoppedAt, "", ""});
  }
  return failures;
}

bool Experiments::isRelated(const Failure& other) {
  if (other.symptom.severity != Severity::Failure || others_.contains(other.symptom)) return false;
  if (!other.race || failure_.symptom.race == RaceKind::None)
    return !isDeliberate(other.symptom) || !isDeliberate(failure_.symptom);
  const VariableLayout& layout = trial_.layoutOf(watch_.node);
  return layout.at(other.race->address).variable == layout.at(failure_.race.value().address).variable;
}

Experiments::Result Experiments::resultOf(const std::vector<Failure>& failures) {
  const Outcome outcome = std::ranges::count(failures, failure_.symptom, &Failure::symptom) > 0 ? Outcome::Same
                          : std::ranges::any_of(failures, [&](const Failure& each) { return isRelated(each); })
                              ? Outcome::Related
                              : Outcome::Passes;
  return {outcome, trial_.trial().subject().mote(watch_.node).progress().gate};
}

Experiments::Result Experiments::run(Intervention intervention, Cycle from, Cycle longer) {
  return resultOf(
      failuresOf(caseWith(std::move(intervention), test_.duration + longer), watchFrom(from), &snapshot_.value()));
}

std::optional<Experiments::Result> Experiments::runShifted(Intervention intervention, Cycle time, i64 cycles) {
  const auto distance = static_cast<Cycle>(std::abs(cycles));
  const TestCase unmoved = caseWith(std::move(intervention), test_.duration + 2 * distance);
  TestCase test = unmoved;
  std::vector<ScheduleEntry>& schedule = test.motes[watch_.node].schedule;
  if (const auto later = std::ranges::upper_bound(schedule, time, {}, &ScheduleEntry::time);
      later != schedule.begin()) {
    Cycle& moved = std::prev(later)->time;
    moved = cycles < 0 ? moved - std::min(moved, distance) : moved + distance;
    test.sort();
  } else {
    test = withInputsMoved(std::move(test), cycles);
  }
  if (test == unmoved) return std::nullopt;
  std::vector<Failure> failures = failuresOf(std::move(test), watchFrom(time - std::min(time, distance)), nullptr);
  // The source's later interrupts have moved too, and what they bring about elsewhere is another matter.
  const Cycle latest = failure_.cycle + (failure_.cycle - std::min(failure_.cycle, time)) + 2 * distance;
  std::erase_if(failures, [&](const Failure& each) { return each.cycle > latest; });
  return resultOf(failures);
}

Cycle Experiments::longestWait(Intervention intervention, Cycle end) {
  ++runs_;
  trial_.start(caseWith(std::move(intervention), end), {});
  trial_.runUntil(kNever);
  return trial_.trial().subject().mote(watch_.node).progress().gate.longestWait;
}

Experiments::Outcome Experiments::confirm(Intervention intervention, Cycle longer) {
  ++runs_;
  return resultOf(trial_.judge(caseWith(std::move(intervention), test_.duration + longer), watch_, isHang())).outcome;
}

}  // namespace micafuzz
