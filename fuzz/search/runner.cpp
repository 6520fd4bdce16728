#include "fuzz/search/runner.h"

#include <algorithm>
#include <boost/scope_exit.hpp>
#include <utility>

#include "fuzz/search/tuning.h"
#include "sched/lua_tests.h"

namespace micafuzz {
namespace {

const Trial::Snapshot* lastFitting(const std::vector<Trial::Snapshot>& snapshots, const TestCase& original,
                                   const TestCase& test, Cycle notAfter) {
  const auto unfit = std::ranges::partition_point(snapshots, [&](const Trial::Snapshot& snapshot) {
    return snapshot.subject.shared.now <= notAfter && snapshot.fits(original, test);
  });
  return unfit == snapshots.begin() ? nullptr : &*std::prev(unfit);
}

std::size_t mostSnapshots(const TestCase& test) { return std::max<std::size_t>(kMoteSnapshots / test.motes.size(), 2); }
Cycle spacingOfSnapshots(const TestCase& test) { return test.duration / mostSnapshots(test) + 1; }

}  // namespace

Runner::MoteSensor::MoteSensor(Runner& runner, u16 node)
    : runner_(runner), node_(node), mote_(runner.simulation().mote(node)) {
  mote_.cpu().probes().flow = this;
  mote_.onHoldable = [this](Upcoming event, Cycle now) {
    if (runner_.watch_.node == node_ && runner_.survey_.recordsEvents()) runner_.survey_.cameDue(event, now);
    if (runner_.profiles != nullptr && event.period > 1)
      (*runner_.profiles)[node_].holdable(event, now, runner_.random_);
  };
}

void Runner::MoteSensor::noteDevices() {
  if (runner_.profiles != nullptr) (*runner_.profiles)[node_].noteDevices(mote_);
  if (runner_.watch_.node == node_ && runner_.survey_.recordsEvents()) sources.note(mote_);
}

void Runner::MoteSensor::interrupted(const CpuState& cpu, Vector vector) {
  runner_.work_ += kWorkPerInterrupt;
  if (runner_.watch_.node == node_ && runner_.survey_.recordsEvents()) runner_.survey_.entered(cpu, vector);
  runner_.noteFeature(runner_.coverage_.strikeFeature(node_, vector, cpu.pc));
  if (runner_.profiles != nullptr) (*runner_.profiles)[node_].interrupted(vector, cpu.now, runner_.random_);
  noteDevices();
}

void Runner::MoteSensor::fellAsleep(const CpuState& cpu) {
  if (runner_.profiles != nullptr && awakeSince)
    (*runner_.profiles)[node_].awake({*awakeSince, cpu.now}, runner_.random_);
  awakeSince.reset();
  noteDevices();
  runner_.noteSleep(mote_);
}

void Runner::noteSleep(const Mote& mote) {
  if (isParent_) return parentsStates_.add(mote, simulation().test());
  if (hasRejoined_ || mote.cpuState().now < rejoinsFrom_) return;
  // Most runs rejoin soon or never.
  if (++sleepsApart_ > kSleepsCompared && sleepsApart_ % kSleepsCompared != 0) return;
  hasRejoined_ = parentsStates_.contain(mote, simulation().test());
}

void Runner::mayRejoinFrom(Cycle time) { rejoinsFrom_ = mayRejoin_ ? time : kNever; }

Runner::Runner(const CampaignOptions& options)
    : options_(options),
      root_(options.given),
      trial_(options.given, options.golden, options.engine, options.scheduler),
      traits_(std::bind_front(&Runner::noteTrait, this)),
      comparisons_(std::bind_front(&Runner::noteTrait, this, Coverage::Trait::ComparedValue)),
      coverage_(simulation()) {
  root_.level = std::max(options.level, Level::Shifted);
  simulation().spareObservers(true);
  trial_.showLife(false);
  trial_.reader = this;
  trial_.looksBriefly = true;
  trial_.isWanted = [this](Symptom symptom) { return isNews(symptom, trial_.trial().levelNeeded()); };
  for (std::size_t node = 0; node < root_.motes.size(); ++node) sensors_.emplace_back(*this, low16(node));
}

void Runner::beginBatch(const Knowledge& knowledge, const Batch& batch) {
  knowledge_ = &knowledge;
  coverage_ = knowledge.coverage;
  symptoms_ = knowledge.symptoms;
  random_ = Random(batch.seed);
  result_ = {};
  mayHaveTried_.reset();
  mostRuns_ = batch.runs;
  work_ = 0;
  mostWork_ = kWorkPerBatch * batch.length;
  profiles = nullptr;
  failuresWanted_ = batch.failures;
  snapshots_.clear();
  parentsStates_.clear();
  survey_.forgetSharing();
  for (MoteSensor& sensor : sensors_) sensor.sources = {};
}

// However long the firmware's runs are, a batch makes a few.
bool Runner::isSpent() const {
  constexpr u64 kFewestRuns = 4;
  const auto fails = [](const BatchResult::Failing& each) {
    return each.failure.symptom.severity == Severity::Failure;
  };
  if (std::cmp_greater_equal(std::ranges::count_if(result_.failing, fails), failuresWanted_)) return true;
  return result_.runs >= mostRuns_ || (work_ > mostWork_ && result_.runs >= kFewestRuns);
}

void Runner::noteFeature(u64 feature) {
  if (!coverage_.has(feature) && std::ranges::find(newFeatures_, feature) == newFeatures_.end()) {
    newFeatures_.push_back(feature);
  }
}

void Runner::noteTrait(Coverage::Trait trait, u64 value, Cycle time) {
  const u64 feature = coverage_.traitFeature(watch_.node, trait, value);
  if (coverage_.has(feature)) return;
  if (firstNewTraitAt_ == 0 || time < firstNewTraitAt_) firstNewTraitAt_ = time;
  noteFeature(feature);
}

void Runner::began() {
  survey_.began();
  traits_.began();
}

void Runner::read(const AccessRecord& record, const VariableLayout& layout, AccessRecord::Index from,
                  AccessRecord::Index end) {
  work_ += kWorkPerLoggedStep * (end - from);
  survey_.read(record, layout, from, end);
  traits_.read(record, layout, from, end);
}

u16 Runner::accountedNode(u16 node) const {
  return low16(std::ranges::find(root_.motes, root_.motes[node].image, &MoteSetup::image) - root_.motes.begin());
}

bool Runner::hasStruck(const WindowId& window) const {
  return std::ranges::any_of(std::array{&knowledge_->account, &result_.account}, [&](const Account* account) {
    const auto found = account->facts.find(window);
    return found != account->facts.end() && found->second >= Account::Struck;
  });
}

// What one test lets pass, another may check.
u32 Runner::indexOfTry(u64 key) const {
  if (const Specification::Test* test = testRunBy(parent_))
    key = mix(key, test - parent_.specification->tests().data());
  return static_cast<u32>(key % Knowledge::kPlacements);
}

unsigned Runner::tries(u64 key) const {
  const u32 index = indexOfTry(key);
  return knowledge_->tries[index] + (mayHaveTried_[index % mayHaveTried_.size()] && result_.tries.contains(index));
}

void Runner::noteTry(u64 key) {
  const u32 index = indexOfTry(key);
  result_.tries[index] = 1;
  mayHaveTried_.set(index % mayHaveTried_.size());
}

// They are made as they are needed, which changes no result: a run from a snapshot is the same run.
void Runner::extendRootSnapshots(Cycle until) {
  const Cycle spacing = spacingOfSnapshots(root_);
  const auto next = [&] { return (rootSnapshots_.size() + 1) * spacing; };
  if (rootHasEnded_ || next() > until) return;
  const u64 workBefore = work_;
  std::vector<Profile>* const profiled = std::exchange(profiles, nullptr);
  survey_.stop();
  trial_.start(root_, watch_ = {}, rootSnapshots_.empty() ? nullptr : &rootSnapshots_.back());
  while (!rootHasEnded_ && next() <= until) {
    runUntil(next());
    rootHasEnded_ = isOver();
    if (!rootHasEnded_) rootSnapshots_.push_back(trial_.trial().snapshot());
  }
  profiles = profiled;
  work_ = workBefore;
}

const Trial::Snapshot* Runner::snapshotFor(const TestCase& test, Cycle notAfter) {
  if (const Trial::Snapshot* ofParent = lastFitting(snapshots_, parent_, test, notAfter)) return ofParent;
  extendRootSnapshots(std::min(notAfter, test.duration));
  return lastFitting(rootSnapshots_, root_, test, notAfter);
}

void Runner::start(const TestCase& test, Watch watch, Cycle notAfter, Look look) {
  isParent_ = hasRejoined_ = false;
  rejoinsFrom_ = kNever;
  sleepsApart_ = 0;
  const Trial::Snapshot* snapshot = snapshotFor(test, notAfter);
  trial_.start(test, watch_ = watch, snapshot);
  trial_.listener = look.listener;
  comparisons_.begin();
  survey_.prepare(simulation().mote(watch.node), simulation().test().motes[watch.node], look.records);
  newFeatures_.clear();
  firstNewTraitAt_ = 0;
  aimedAt_ = kNever;
  for (MoteSensor& sensor : sensors_) sensor.awakeSince.reset();
  work_ += kWorkPerStart * test.motes.size();
}

void Runner::start(const TestCase& test, Watch watch, Look look) { start(test, watch, watch.from, look); }

void Runner::startParent(const TestCase& test, Watch watch, Cycle notAfter, Look look) {
  snapshots_.clear();
  parent_ = test;
  start(test, watch, notAfter, look);
  parentsStates_.clear();
  isParent_ = mayRejoin_;
}

// When there are too many, every other one goes.
void Runner::takeSnapshot() {
  if (isOver()) return;
  if (snapshots_.size() >= mostSnapshots(root_)) {
    std::size_t index = 0;
    std::erase_if(snapshots_, [&](const auto&) { return index++ % 2 == 1; });
  }
  snapshots_.push_back(trial_.trial().snapshot());
}

void Runner::leadUpTo(Cycle time) {
  const Cycle start = simulation().now();
  const Cycle stride = std::max(spacingOfSnapshots(root_), (time - std::min(time, start)) / kSnapshotsOfLeadIn);
  for (Cycle next = start + stride; next < time && !isOver(); next += stride) {
    runUntil(next);
    takeSnapshot();
  }
  runUntil(time);
}

// A run that has not quite ended can still be prolonged, to see whether it hangs.
Cycle Runner::lastCycle() {
  const Cycle duration = simulation().test().duration;
  return options_.golden.images.empty() && duration > 1 ? duration - 1 : kNever;
}

u64 Runner::instructions() {
  u64 sum = 0;
  for (std::size_t node = 0; node < sensors_.size(); ++node) sum += simulation().mote(node).cpuState().instructions;
  return sum;
}

void Runner::runUntil(Cycle limit, const EventSink& sink) {
  limit = std::min(limit, lastCycle());
  const auto workSoFar = [&] { return instructions() + kWorkPerWatchedStep * trial_.listenedSteps(); };
  const u64 before = workSoFar();
  if (simulation().now() < limit && !trial_.trial().finished()) {
    trial_.runUntil(limit, sink);
    // Its clock stands still from here on, so a golden run must not be left halfway.
    if (simulation().finished() && !trial_.trial().finished()) trial_.runUntil(kNever, sink);
  }
  work_ += workSoFar() - before;
}

void Runner::watchUntil(Cycle until, u64 mostSteps, bool takesSnapshots) {
  runUntil(watch_.from);
  Mote& mote = simulation().mote(watch_.node);
  const CpuState& cpu = mote.cpuState();
  const u64 before = cpu.instructions;
  const auto steps = [&] { return cpu.instructions - before; };
  const auto goesOn = [&] {
    if (isOver() || hasRejoined_ || cpu.activity == Activity::Stopped) return false;
    return simulation().now() < until && steps() < mostSteps && !survey_.isFull();
  };
  for (u64 nextSnapshot = 0; goesOn();) {
    if (takesSnapshots && steps() >= nextSnapshot) {
      takeSnapshot();
      nextSnapshot = steps() + std::max(kStepsBetweenSnapshots, steps() / kSnapshotsPerDoubling);
    }
    // In a network another mote may wake this one.
    const Cycle now = simulation().now();
    const Cycle idleUntil = std::clamp(mote.cpu().nextActivity(), now, now + kLongerLook);
    const Cycle end = idleUntil + std::max(kWatchedStride, steps() / kSnapshotsPerDoubling);
    runUntil(std::min(end, until));
  }
  sensors_[watch_.node].sources.note(mote);
  trial_.stopListening();
}

void Runner::runThroughWindow(Cycle struckAt) {
  while (!isOver() && simulation().now() < struckAt + kLongerLook && trial_.mayHaveOpenWindow(struckAt))
    runUntil(simulation().now() + 3 * (simulation().now() - struckAt) + kWatchedStride);
}

void Runner::endWatch() {
  trial_.judgeWatch();
  survey_.stop();
}

void Runner::runOnUnwatched(Cycle until, u64 mostSteps) {
  endWatch();
  if (root_.isTest()) return runUntil(kNever);  // its checks may come much later
  const u64 last = instructions() + mostSteps;
  const auto goesOn = [&] { return !isOver() && !hasRejoined_ && simulation().now() < until && instructions() < last; };
  for (Cycle stride = std::min(mostSteps / 2, kFirstPause); goesOn(); stride *= 2)
    runUntil(std::min(until, simulation().now() + stride));
}

void Runner::runOn(Cycle until, u64 mostWork) {
  const u64 before = work_;
  const auto goesOn = [&] {
    return !isOver() && !hasRejoined_ && simulation().now() < until && work_ - before < mostWork;
  };
  for (Cycle stride = kFirstPause; goesOn(); stride += stride / 2)
    runUntil(std::min(until, simulation().now() + stride));
}

std::optional<Cycle> Runner::runOnSeekingNews(Cycle until) {
  std::optional<Cycle> last;
  for (std::size_t edges = coverage_.countNewEdges(simulation()); !isOver() && simulation().now() < until;) {
    const Cycle from = simulation().now();
    runUntil(std::min(until, from + kBeforeNovelty));
    if (simulation().now() == from) break;
    const std::size_t before = std::exchange(edges, coverage_.countNewEdges(simulation()));
    if (edges > before) last = from;
  }
  return last;
}

bool Runner::isNews(Symptom symptom, Level level) const {
  const auto met = symptoms_.find(symptom);
  if (met != symptoms_.end() && met->second <= level) return false;
  symptom.severity = Severity::Failure;
  const auto proven = symptoms_.find(symptom);
  return proven == symptoms_.end() || proven->second > level;
}

void Runner::addFailing(TestCase test, Watch watch, Failure failure, CodeAddress lastPc) {
  symptoms_[failure.symptom] = test.level;
  result_.failing.push_back({std::move(test), watch, std::move(failure), lastPc, result_.runs});
}

void Runner::judgeRaces(const TestCase& test, Level level) {
  for (const Race& race : trial_.races()) {
    if (!isNews(symptomOf(race), level)) continue;
    TestCase failing = test;
    failing.level = level;
    failing.duration = std::min(test.duration, std::max(race.cycle, simulation().now()) + 1);
    // What a hint lacks lies in the past.
    const Cycle lookBack = race.severity == Severity::Hint ? std::min(watch_.from, kLongerLook) : 0;
    addFailing(std::move(failing), {watch_.node, watch_.from - lookBack}, failureOf(race));
  }
}

void Runner::noteAccount(bool hasFailed) {
  const u16 node = accountedNode(watch_.node);
  const std::vector<Observations::Strike>& strikes = survey_.observations.strikes;
  const auto aimed = std::ranges::lower_bound(strikes, aimedAt_, {}, &Observations::Strike::time);
  for (auto [time, window] : strikes) {
    window.node = node;
    if (!hasFailed || (aimed != strikes.end() && time == aimed->time))
      result_.account.facts[window] |= hasFailed ? Account::Failed : Account::Struck;
  }
  for (const Race& race : trial_.races()) {
    if (race.against == RESET_vect || race.address == 0 || race.accesses.size() < 3 || race.severity == Severity::Hint)
      continue;
    const WindowId window{node, accountedAddressOf(trial_.layoutOf(node), race.address),
                          race.accesses.front().moment.pc, race.accesses.back().moment.pc, race.against};
    result_.account.facts[window] |=
        Account::Open | (race.severity == Severity::Failure ? Account::Failed : Account::Warned);
  }
}

void Runner::judgeHang(const TestCase& test) {
  work_ += kWorkPerBatch / 8;
  const std::optional<Race> hang = trial_.hangs().judge(test, watch_.node);
  if (hang && isNews(symptomOf(*hang), test.level)) addFailing(test, watch_, failureOf(*hang));
}

void Runner::lookForHang(TestCase test, bool isNew) {
  // A slow channel is dear to wait for, and a fault that stops it mostly shows as something new.
  constexpr u64 kRunsPerThoroughLook = 16;
  using enum HangOracle::Look;
  const HangOracle::Look look = test == options_.given                              ? AtGivenCase
                                : isNew || result_.runs % kRunsPerThoroughLook == 0 ? Thorough
                                                                                    : Brief;
  const Cycle givenDuration = test.duration;
  test.duration = simulation().now() + HangOracle::reachOf(test);
  trial_.showLife(true);
  BOOST_SCOPE_EXIT_ALL(&) { trial_.showLife(false); };
  trial_.trial().resume(test, trial_.trial().snapshot());
  if (Participant* specification = simulation().participant()) specification->dropInvariantsFrom(givenDuration);
  const u64 before = instructions();
  const std::optional<CodeAddress> place = trial_.hangs().suspect(simulation(), watch_.node, look);
  work_ += instructions() - before;
  test.level = simulation().levelNeeded();
  if (test.level > options_.level) return;
  if (const std::optional<u16> node = simulation().failedNode()) {
    const CpuState& cpu = simulation().mote(*node).cpuState();
    test.duration = givenDuration;
    if (cpu.now < givenDuration && isNews(symptomOf(*node, cpu), test.level))
      addFailing(test, watch_, failureOf(simulation(), *node), cpu.lastPc);
    return;
  }
  // Once it is known to hang, only another waiting loop is news, and it is deaf as well.
  const bool hasHung = std::ranges::any_of(symptoms_, [&](const auto& known) {
    return known.first.race == RaceKind::Hang && known.first.node == watch_.node && known.second <= test.level;
  });
  if (place && (*place != 0 || !hasHung) && isNews({watch_.node, StopReason::None, *place, RaceKind::Hang}, test.level))
    judgeHang(test);
  if (std::optional<TestCase> asking = hasHung ? std::nullopt : trial_.hangs().suspectDeafness(simulation(), work_)) {
    asking->level = test.level;
    judgeHang(*asking);
  }
}

Coverage::Novelty Runner::judge(Candidate asCandidate, bool looksForHang) {
  ++result_.runs;
  // A state on the way to a failure is none to end a run in.
  if (std::exchange(isParent_, false) && trial_.trial().symptom()) parentsStates_.clear();
  endWatch();
  sensors_[watch_.node].sources.everEnabled |= simulation().mote(watch_.node).isDriven() ? 0 : survey_.everEnabled();
  work_ += kWorkPerReplayedStep * trial_.takeReplayedSteps();
  Trial& trial = trial_.trial();
  const Simulation& run = simulation();
  const Level level = trial.levelNeeded();
  // The user's own schedule stands, whatever level it needs.
  if (level > options_.level && run.test() != options_.given) return Coverage::Novelty::None;
  if (!pinLimit_.allows(run.test())) return Coverage::Novelty::None;
  // Under wilder schedules it is mostly corrupted firmware that strays into other registers.
  for (std::size_t node = 0; level <= Level::Shifted && node < run.moteCount(); ++node) {
    result_.unmodelled |= run.mote(node).board().state().mcu.chip.warned;
  }
  if (Participant* participant = run.participant()) {
    if (isOver() && !run.failedNode() && run.test() == options_.given) result_.doubts = participant->doubts();
    const std::vector<u64>& counts = participant->counts();
    result_.obligations.resize(counts.size());
    for (std::size_t index = 0; index < counts.size(); ++index) {
      if (counts[index] == 0) continue;
      ++result_.obligations[index];
      noteFeature(coverage_.traitFeature(0, Coverage::Trait::ComparedValue, mix(~index)));
    }
  }
  judgeRaces(run.test(), level);
  noteAccount(trial.symptom().has_value());
  if (const std::optional<Symptom> symptom = trial.symptom()) {
    if (!isNews(*symptom, level)) return Coverage::Novelty::None;
    TestCase failing = run.test();
    failing.level = level;
    if (!trial.finished()) failing.duration = std::min(failing.duration, run.now());
    Failure failure = trial.failure().value();
    const CodeAddress lastPc = run.mote(symptom->node).cpuState().lastPc;
    if (symptom->isDifference()) trial_.start(failing, {});
    if (!symptom->isDifference() || trial.confirmsDifference())
      addFailing(std::move(failing), watch_, std::move(failure), lastPc);
    return Coverage::Novelty::None;
  }
  coverage_.appendNewBranchFeatures(run, newFeatures_);
  const Coverage::Novelty novelty = coverage_.add(newFeatures_);
  if (novelty != Coverage::Novelty::None) {
    // After a long input, the candidate begins near what was new.
    if (firstNewTraitAt_ > asCandidate.from + kBeforeNovelty && firstNewTraitAt_ < asCandidate.until)
      asCandidate.from = firstNewTraitAt_ - kBeforeNovelty;
    asCandidate.test = run.test();
    asCandidate.test.level = std::min(asCandidate.test.level, options_.level);
    result_.novel.push_back({std::move(asCandidate), newFeatures_});
  }
  const bool isNew = novelty >= Coverage::Novelty::Flow;
  const std::size_t failingBefore = result_.failing.size();
  looksForHang &= !hasRejoined_ || result_.runs % kRejoinedRunsPerLookForHang == 0;
  if ((looksForHang || isNew) && !trial.finished()) lookForHang(run.test(), isNew);
  if (result_.failing.size() > failingBefore) noteAccount(true);
  return novelty;
}

}  // namespace micafuzz
