#include "oracle/trial.h"

#include <algorithm>

namespace micafuzz {
namespace {

// Neither run gets further ahead than this, so few events wait for a partner.
constexpr Cycle kStride = 1 << 19;

SimulationOptions alsoWatching(SimulationOptions options, const std::vector<u16>& registers) {
  options.watched.insert(options.watched.end(), registers.begin(), registers.end());
  return options;
}

}  // namespace

bool Trial::Snapshot::fits(const TestCase& original, const TestCase& other) const {
  return subject.fits(original, other) && (!golden || golden->fits(original, other));
}

Trial::Trial(const TestCase& test, Golden golden, SimulationOptions options)
    : golden_(std::move(golden)), subject_(test, alsoWatching(options, golden_.registers)) {
  if (golden_.images.empty()) return;
  options.cpu.countBranches = false;
  options.watched = golden_.registers;
  goldenRun_ = std::make_unique<Simulation>(withGoldenImages(test), options);
  start(test);
}

TestCase Trial::withGoldenImages(TestCase test) const {
  for (std::size_t node = 0; node < golden_.images.size(); ++node) {
    test.motes[node].image = golden_.images[node];
    test.motes[node].intervention.reset();
  }
  return test;
}

void Trial::start(const TestCase& test, const TestCase& goldenTest) {
  subject_.start(test);
  if (goldenRun_) goldenRun_->start(withGoldenImages(goldenTest));
  ComparisonRules rules;
  rules.tolerance = golden_.tolerance;
  rules.registers = golden_.registers;
  oracle_ = {{}, Comparison(std::move(rules))};
}

void Trial::resume(const TestCase& test, const Snapshot& snapshot) {
  subject_.resume(test, snapshot.subject);
  if (snapshot.golden) goldenRun_->resume(withGoldenImages(test), *snapshot.golden);
  oracle_ = snapshot.oracle;
}

Trial::Snapshot Trial::snapshot() const {
  return {subject_.snapshot(), goldenRun_ ? std::optional(goldenRun_->snapshot()) : std::nullopt, oracle_};
}

void Trial::watch(std::vector<u16> registers) {
  subject_.watch(alsoWatching({.cpu = {}, .watched = std::move(registers)}, golden_.registers).watched);
}

bool Trial::finished() const { return subject_.finished() && (!goldenRun_ || goldenRun_->finished()); }

void Trial::advance(Simulation& simulation, Comparison::Side side, Cycle limit, const EventSink& sink) {
  const EventSink pass = [&](const Event& event) {
    // Where the run's end falls in a transmission is an accident of timing.
    if (goldenRun_ && !event.cut) oracle_.comparison.add(side, event);
    if (sink) sink(event);
  };
  simulation.runUntil(limit, [&](const Signal& signal) { oracle_.assemblers[side].add(signal, pass); });
}

void Trial::runUntil(Cycle limit, const EventSink& sink) {
  if (!goldenRun_) return sink ? advance(subject_, Comparison::Actual, limit, sink) : subject_.runUntil(limit);
  for (Cycle now = std::max(subject_.now(), goldenRun_->now()); now < limit && !finished();) {
    now = std::min(limit, now + kStride);
    advance(subject_, Comparison::Actual, now, sink);
    advance(*goldenRun_, Comparison::Expected, now, {});
    oracle_.comparison.advanceTo(
        std::min({now, oracle_.assemblers[0].waitingSince(), oracle_.assemblers[1].waitingSince()}));
  }
  if (finished()) oracle_.comparison.finish(subject_.test().duration);
}

Level Trial::levelNeeded() const {
  const bool goldenCounts = goldenRun_ && !subject_.failedNode();
  return std::max(subject_.levelNeeded(), goldenCounts ? goldenRun_->levelNeeded() : Level::Physical);
}

// A golden firmware that fails itself is no authority.
const Difference* Trial::difference() const {
  const std::optional<Difference>& found = oracle_.comparison.difference();
  return found && !goldenRun_->failedNode() ? &*found : nullptr;
}

std::optional<Symptom> Trial::symptom() const {
  if (const std::optional<u16> node = subject_.failedNode()) return symptomOf(*node, subject_.mote(*node).cpuState());
  return difference() != nullptr ? std::optional(symptomOf(*difference())) : std::nullopt;
}

std::optional<Failure> Trial::failure() const {
  if (const std::optional<u16> node = subject_.failedNode()) return failureOf(subject_, *node);
  return difference() != nullptr ? std::optional(failureOf(*difference(), "golden", subject_.test().clock))
                                 : std::nullopt;
}

bool Trial::confirmsDifference() {
  const TestCase test = subject_.test();
  std::vector<TestCase> variants{test};
  for (MoteSetup& mote : variants.front().motes) mote.schedule.clear();
  for (const i64 cycles : {8, -8, 64, -64, 512, -512, 4096, -4096}) variants.push_back(withInputsMoved(test, cycles));
  return std::ranges::all_of(variants, [&](const TestCase& variant) {
    if (variant == test) return true;
    start(test, variant);
    runUntil(kNever);
    return oracle_.comparison.difference().has_value();
  });
}

}  // namespace micafuzz
