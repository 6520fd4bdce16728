#include "oracle/races/race_oracle.h"

#include <algorithm>
#include <set>

#include "core-avr/random.h"
#include "oracle/races/window_text.h"
#include "oracle/races/window_verdict.h"
#include "sched/cancellation.h"
#include "trace/windows/find_windows.h"

namespace micafuzz {
namespace {

// In one run. A window that is harmless with some values may not be with others.
constexpr unsigned kMostVerdictsOnWindow = 4;

}  // namespace

RaceOracle::RaceOracle(Simulation& run, u16 node, Engine engine, const VariableLayout& layout,
                       const Scheduler& scheduler)
    : run_(run),
      node_(node),
      engine_(engine),
      layout_(layout),
      scheduler_(scheduler),
      record_(run.mote(node).cpuState(), program_, scheduler, std::bind_front(&RaceOracle::read, this)) {
  for (const Instruction& each : program_.code()) {
    if (each.op == Op::Load) isNamedByLoad_[each.address()] = true;
  }
}

void RaceOracle::begin(LogReader* reader) {
  reader_ = reader;
  if (reader != nullptr) reader->began();
  start_ = run_.snapshot();
  windows_.clear();
  timesFound_.clear();
  run_.mote(node_).cpu().probes().log = &record_.begin();
  strays_.clear();
  stacks_.begin();
}

std::vector<Race> RaceOracle::stop() {
  run_.mote(node_).cpu().probes().log = nullptr;
  return stacks_.stop();
}

void RaceOracle::read(AccessRecord::Index from, AccessRecord::Index end) {
  strays_.read(record_.stepsUpTo(end), from);
  for (const AccessRecord::Intrusion& intrusion : record_.intrusions()) findWindows(intrusion);
  if (reader_ != nullptr) reader_->read(record_, layout_, from, end);
}

void RaceOracle::findWindows(const AccessRecord::Intrusion& intrusion) {
  const Encounter encounter(record_, intrusion, program_, layout_);
  std::vector<Window> found;
  findMemoryWindows(encounter, found);
  findDeviceWindows(encounter, found);
  findCpuWindows(encounter, found);
  for (Window& window : found) {
    window.sleptFor = window.wokeAt.value_or(run_.mote(node_).cpuState().now) - window.last.cycle;
    const u64 key = mix(window.shape, window.vector, window.passes.pc, window.culprit());
    if (window.opensAt == kNever || ++timesFound_[key] > kMostVerdictsOnWindow) continue;
    window.name = encounter.nameOf(window.value.start);
    window.firstPart = encounter.nameOf(window.place.empty() ? 0 : window.place.front());
    window.lastPart = encounter.nameOf(window.place.empty() ? 0 : window.place.back());
    windows_.push_back(std::move(window));
  }
}

bool RaceOracle::isOpen(Cycle struckAt) {
  bool isOpen = false;
  record_.lookAtRest([&](auto... /*range*/) {
    const auto isLate = [&](AccessRecord::Index strike) { return record_[strike].cycle >= struckAt; };
    const std::span ended = record_.intrusions();
    const auto first = std::ranges::find_if(ended, isLate, &AccessRecord::Intrusion::strike);
    isOpen = std::ranges::any_of(record_.openStrikes(), [&](AccessRecord::Index strike) {
      return isLate(strike) && (first == ended.end() || strike < first->strike);
    });
    isOpen = isOpen || (first != ended.end() && mayCloseLater({record_, *first, program_, layout_}));
  });
  return isOpen;
}

std::vector<Race> RaceOracle::finish(const Request& request, u64& steps) {
  std::vector<Race> races = stop();
  record_.lookAtRest(std::bind_front(&RaceOracle::read, this));
  std::ranges::move(judgeStrays(request), std::back_inserter(races));
  std::ranges::move(judgeWindows(request, steps), std::back_inserter(races));
  return races;
}

std::vector<Race> RaceOracle::judgeStrays(const Request& request) {
  constexpr std::array kKinds{RaceKind::ArrayOverrun, RaceKind::ReturnAddress, RaceKind::TaskQueueOverflow};
  std::vector<StrayFinder::Stray> strays = strays_.strays();
  std::erase_if(strays, [&](const StrayFinder::Stray& stray) {
    return !request.isWanted(kKinds[static_cast<std::size_t>(stray.kind)], stray.pc);
  });
  if (strays.empty()) return {};
  for (StrayFinder::Stray& stray : strays) stray.from *= request.looksBriefly;
  Simulation& again = request.spare();
  if (!closeLook_) closeLook_.emplace(again, node_, layout_, scheduler_);
  again.resume(run_.test(), start_);
  return closeLook_->judge(strays);
}

std::vector<Race> RaceOracle::judgeWindows(const Request& request, u64& steps) {
  // After a store into a frame that has returned, whatever else goes wrong may come of that.
  const auto wrecks = std::ranges::find(windows_, Window::Shape::DeadFrame, &Window::shape);
  const Cycle wreckedAt = wrecks != windows_.end() ? wrecks->struckAt : kNever;
  std::erase_if(windows_, [&](const Window& window) {
    return window.struckAt >= wreckedAt && window.shape != Window::Shape::DeadFrame;
  });
  std::erase_if(windows_, [&](const Window& window) { return !request.isWanted(kindOf(window), window.culprit()); });
  if (windows_.empty()) return {};
  std::ranges::stable_sort(windows_, {}, &Window::opensAt);
  const TestCase& test = run_.test();
  if (!replayed_) replayed_.emplace(test, node_, engine_);
  Simulation& again = request.spare();
  again.resume(test, start_);
  std::vector<Race> races;
  std::set<std::pair<Cycle, u16>> guiltyStrikes;  // one that loses an update may also tear it
  for (const Window& window : windows_) {
    throwIfCancelled();
    const auto isAtPlace = [&](const Race& race) { return race.place == window.culprit(); };
    const auto isProven = [&](const Race& race) {
      return isAtPlace(race) && race.kind == kindOf(window) && race.severity == Severity::Failure;
    };
    const auto isKnown = [&](u16 address) { return guiltyStrikes.contains({window.struckAt, address}); };
    if (std::ranges::any_of(races, isProven) || std::ranges::any_of(window.place, isKnown)) continue;
    again.runUntil(again.safelyBefore(window.opensAt));
    const Simulation::Snapshot open = again.snapshot();
    WindowVerdict verdict(window, layout_, isNamedByLoad_, *replayed_,
                          [&] { replayed_->resume(test, open, window.opensAt); });
    std::optional<Race> race = verdict.judge();
    steps += verdict.steps();
    if (race && race->severity == Severity::Failure && window.lacksPast && request.looksBriefly)
      race->severity = Severity::Hint;
    for (const u16 address : window.place) {
      if (race && race->severity == Severity::Failure) guiltyStrikes.insert({window.struckAt, address});
    }
    if (race && (race->severity == Severity::Failure || std::ranges::none_of(races, isAtPlace)))
      races.push_back(*std::move(race));
  }
  return races;
}

}  // namespace micafuzz
