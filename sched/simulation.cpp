#include "sched/simulation.h"

#include <algorithm>

#include "radio/wpan_frames.h"
#include "sched/cancellation.h"
#include "sched/prefetch.h"

namespace micafuzz {
namespace {

static_assert(kMostMotes <= kMostSenders);

constexpr Cycle kNetworkWindow = Medium::kLatency - Cpu::kLongestOverrun;
// A lone mote pauses only so that its signals do not pile up.
constexpr Cycle kLoneWindow = 1 << 17;
constexpr u32 kOutsiderBitCycles = kCyclesPerSecond / 19'200;
constexpr Cycle kOutsiderByteCycles = Cycle{8} * kOutsiderBitCycles;

bool hasWires(const TestCase& test) {
  return std::ranges::any_of(test.motes, [](const MoteSetup& mote) {
    return std::ranges::any_of(mote.parts, [](const SharedPart& part) { return part->cable != 0; });
  });
}

// Half of a wire's latency is left for the last instruction, on a clock that may be divided by eight.
Cycle windowOf(const TestCase& test) {
  if (hasWires(test)) return Cables::kLatency / 2;
  return test.hasMicaz() ? Medium::kWpanLatency - Cpu::kLongestOverrun : kNetworkWindow;
}

Ending endingOf(const CpuState& cpu, Cycle duration) {
  switch (cpu.stopReason) {
    case StopReason::None: return cpu.now >= duration ? Ending::Time : Ending::OtherMoteFailed;
    case StopReason::Halted: return Ending::Halt;
    case StopReason::TestPassed: return Ending::TestPassed;
    case StopReason::Exited: return Ending::Exit;
    default: return Ending::Failure;
  }
}

Medium mediumOf(const TestCase& test) {
  std::vector<u16> ids;
  for (const MoteSetup& mote : test.motes) ids.push_back(mote.id.value_or(ids.size()));
  return Medium(test.motes.size(), test.topology, ids);
}

std::size_t groupCount(const TestCase& test, unsigned threads) {
  constexpr std::size_t kFewestMotesOfAThread = 10;  // with fewer, the threads mostly wait for each other
  if (test.specification || windowOf(test) != kNetworkWindow) return 1;
  return std::clamp<std::size_t>(test.motes.size() / kFewestMotesOfAThread, 1, threads);
}

// A store would take the line from the other threads' caches.
template <class T>
void storeIfChanged(T& target, T value) {
  if (target != value) target = value;
}

Cycle firstDifference(const auto& ours, const auto& theirs) {
  const auto [one, other] = std::ranges::mismatch(ours, theirs);
  return std::min(one == ours.end() ? kNever : one->time, other == theirs.end() ? kNever : other->time);
}

bool moteFits(const Mote::Snapshot& snapshot, const MoteSetup& original, const MoteSetup& other) {
  const Cycle now = snapshot.state.cpu.now;
  if (original.bootTime != other.bootTime || original.crystal != other.crystal || original.memories != other.memories ||
      original.twiDevices != other.twiDevices ||
      std::min({firstDifference(original.sensors, other.sensors), firstDifference(original.pins, other.pins),
                firstDifference(original.schedule, other.schedule), firstDifference(original.stimuli, other.stimuli),
                firstDifference(original.partChanges, other.partChanges)}) <= now) {
    return false;
  }
  for (std::size_t port = 0; port < kMostSerialPorts; ++port) {
    if (firstDifference(original.uart[port], other.uart[port]) <= now) return false;
  }
  // An entry in the future may already have held an event back, or have failed to.
  std::vector<ScheduleEntry> changed;
  std::ranges::set_symmetric_difference(original.schedule, other.schedule, std::back_inserter(changed));
  return std::ranges::all_of(changed, [&](const ScheduleEntry& entry) {
    return entry.forced || entry.time >= snapshot.progress.claims[entry.vector].horizon;
  });
}

bool participantFits(const Participant::State& state, Cycle now, const TestCase& original, const TestCase& other) {
  const auto [ours, theirs] = std::ranges::mismatch(original.steps, other.steps);
  const bool sameSteps = ours == original.steps.end() && theirs == other.steps.end();
  return (sameSteps || (static_cast<std::size_t>(ours - original.steps.begin()) >= state.stepsRead)) &&
         std::min(firstDifference(original.seeds, other.seeds), firstDifference(original.radio, other.radio)) >
             now + Cpu::kLongestOverrun;
}

}  // namespace

bool Simulation::Snapshot::fits(const TestCase& original, const TestCase& other) const {
  if (other.duration <= shared.now || original.level != other.level || original.topology != other.topology ||
      firstDifference(original.radio, other.radio) < shared.now) {
    return false;
  }
  for (std::size_t node = 0; node < motes.size(); ++node) {
    if (!moteFits(motes[node], original.motes[node], other.motes[node])) return false;
  }
  return !participant || participantFits(*participant, shared.now, original, other);
}

Simulation::Simulation(const TestCase& test, const SimulationOptions& options)
    : test_(test), window_(windowOf(test)), groups_(groupCount(test, options.threads)), team_(groups_.size()) {
  shared_.medium = mediumOf(test);
  std::map<std::pair<MoteGroup*, SharedImage>, Mote*> firstWith;
  for (std::size_t node = 0; node < test.motes.size(); ++node) {
    throwIfCancelled();
    MoteGroup& group = groups_[node * groups_.size() / test.motes.size()];
    std::vector<Signal>& signals = &group == &groups_.front() ? shared_.signals : group.signals;
    Mote& mote = *motes_.emplace_back(
        std::make_unique<Mote>(test, low16(node), shared_.medium, signals, options.cpu, options.watched));
    const bool listens = mote.board().parts().hearsOtherMotes();
    if (listens) listeners_.push_back(&mote);
    // A wire or a specification could reach a mote that has stayed behind.
    const bool countsRounds = options.cpu.engine == Engine::Fast && test.motes[node].board == BoardKind::Mica2 &&
                              !listens && !test.specification;
    group.motes.emplace_back(mote, low16(node), shared_.medium, signals, countsRounds);
    const auto [first, isNew] = firstWith.try_emplace({&group, test.motes[node].image}, &mote);
    if (!isNew) mote.cpu().shareTranslations(first->second->cpu());
  }
  if (test.specification) participant_ = test.specification->join(*this);
  start(test);
}

void Simulation::start(const TestCase& test) {
  // Working the links out takes long for a large network.
  Medium medium = test.topology == test_.topology ? std::move(shared_.medium) : mediumOf(test);
  medium.clear();
  test_ = test;
  shared_ = {.medium = std::move(medium), .signals = {}, .ended = std::vector<bool>(motes_.size())};
  for (std::size_t node = 0; node < motes_.size(); ++node) motes_[node]->start(test_.motes[node], test_.level);
  restartCounters();
  gatherSignals();
  if (participant_) participant_->start();
}

void Simulation::resume(const TestCase& test, const Snapshot& snapshot) {
  test_ = test;
  shared_ = snapshot.shared;
  for (std::size_t node = 0; node < motes_.size(); ++node) {
    motes_[node]->resume(test_.motes[node], test_.level, snapshot.motes[node]);
  }
  restartCounters();
  if (participant_) participant_->restore(*snapshot.participant);
}

void Simulation::restartCounters() {
  for (MoteGroup& group : groups_) std::ranges::for_each(group.motes, &RoundCounter::restart);
}

void Simulation::fixSchedules() {
  for (const auto& mote : motes_) mote->fixSchedule();
}

void Simulation::spareObservers(bool spares) {
  for (MoteGroup& group : groups_) {
    for (RoundCounter& mote : group.motes) mote.spareObservers(spares);
  }
}

void Simulation::watch(const std::vector<u16>& registers) {
  for (const auto& mote : motes_) mote->watch(registers);
}

Cycle Simulation::sendWpan(Cycle start, const Bytes& air) {
  const auto timeOf = [&](std::size_t index) {
    return start + test_.clock.microseconds(index * kWpanByteMicroseconds);
  };
  const std::size_t delimiter = air.size() - wpanFrameIn(air).value().size() - 2;
  for (std::size_t index = 0; index < air.size(); ++index)
    shared_.medium.sendWpan(
        {timeOf(index), timeOf(index + 1), Medium::kOutsider, kEveryChannel, air[index], index == delimiter});
  tellListeners();
  return timeOf(air.size());
}

void Simulation::tellListeners() {
  if (listeners_.empty() || !shared_.medium.takeNews()) return;
  for (Mote* mote : listeners_) mote->board().mcu().planToHear();
}

Cycle Simulation::broadcast(Cycle start, const Bytes& air) {
  if (test_.hasMicaz() && wpanFrameIn(air)) return sendWpan(start, air);
  for (const u8 byte : air) {
    shared_.medium.send({start, kOutsiderBitCycles, Medium::kOutsider, byte});
    start += kOutsiderByteCycles;
  }
  return start;
}

void Simulation::receive(u16 node, unsigned port, Bytes bytes) {
  std::vector<Transmission>& line = test_.motes[node].uart[port];
  const Cycle time = std::max(shared_.now, motes_[node]->cpuState().now) + 1;
  line.push_back({std::max(time, line.empty() ? 0 : line.back().time), std::move(bytes)});
  motes_[node]->planInputs();
}

void Simulation::pulseResetPin(u16 node) {
  addInput(node, test_.motes[node].stimuli, Stimulus{0, Stimulus::Kind::ResetPin, {}});
}

Simulation::Snapshot Simulation::snapshot() const {
  Snapshot result{shared_, {}, participant_ ? participant_->snapshot() : nullptr};
  for (const auto& mote : motes_) result.motes.push_back(mote->snapshot());
  return result;
}

std::optional<u16> Simulation::failedNode() const {
  std::optional<u16> first;
  for (std::size_t node = 0; node < motes_.size(); ++node) {
    const CpuState& cpu = motes_[node]->cpuState();
    if (cpu.hasFailed() && (!first || cpu.now < motes_[*first]->cpuState().now)) first = low16(node);
  }
  return first;
}

Level Simulation::levelNeeded() const {
  Level level = Level::Physical;
  for (const auto& mote : motes_) level = std::max(level, mote->levelNeeded());
  return level;
}

// A specification sees the motes of a window one after the other, so windows must not depend on where a run pauses.
Cycle Simulation::nextOnGrid(Cycle time) const {
  return time > kLongestTime ? time : (time + window_ - 1) / window_ * window_;
}

// Other motes may be up to a window ahead of one that fails, so all go on to a time that no window could have passed.
Cycle Simulation::endTime() const {
  const std::optional<u16> failed = failedNode();
  return failed ? std::min(test_.duration, motes_[*failed]->cpuState().now + Medium::kLatency) : test_.duration;
}

bool Simulation::finished() const { return std::ranges::find(shared_.ended, false) == shared_.ended.end(); }

Cycle Simulation::nextActivity() const {
  Cycle first = kNever;
  for (const auto& mote : motes_) first = std::min(first, mote->cpu().nextActivity());
  return first;
}

void Simulation::runUntil(Cycle limit, const SignalSink& sink) {
  try {
    runWindows(keepsToGrid() ? nextOnGrid(limit) : limit, sink);
  } catch (...) {
    for (MoteGroup& group : groups_) {
      for (RoundCounter& mote : group.motes) mote.arriveAt(shared_.now);
    }
    throw;
  }
}

void Simulation::runWindows(Cycle limit, const SignalSink& sink) {
  Cycle end = endTime();
  const bool usesThreads = groups_.size() > 1 && std::ranges::none_of(motes_, &Mote::isProbed);
  while (!finished() && shared_.now < limit) {
    throwIfCancelled();
    if (runWindow(std::min(limit, end), usesThreads) || shared_.now >= end) {
      end = endTime();
      noteEndings(shared_.now >= end);
      end = endTime();  // a specification may fail a mote as it ends
    }
    passSignalsOn(sink);
  }
}

void Simulation::noteEndings(bool timeIsUp) {
  for (std::size_t node = 0; node < motes_.size(); ++node) {
    const CpuState& cpu = motes_[node]->cpuState();
    if (shared_.ended[node] || (cpu.activity != Activity::Stopped && !timeIsUp)) continue;
    shared_.ended[node] = true;
    if (participant_ && cpu.activity == Activity::Stopped && !failedNode()) participant_->ended(low16(node));
    shared_.signals.push_back(
        {cpu.now, Signal::Type::End, 0, static_cast<u8>(endingOf(cpu, test_.duration)), low16(node)});
  }
}

void Simulation::MoteGroup::runUntil(Cycle end) {
  constexpr std::size_t kFewestBusyMotes = 4;
  const std::size_t prefetched = motes.size() >= kFewestMotesToPrefetch ? motes.size() : 0;
  bool stops = false;
  std::size_t running = 0;
  for (std::size_t index = 0; RoundCounter & mote : motes) {
    if (++index + 1 < prefetched && !motes[index].isBehind()) {
      prefetchFar(motes[index].mote());
      prefetchNear(motes[index + 1].mote());
    }
    mote.runUntil(end, pause);
    if (mote.isBehind()) continue;
    ++running;
    stops |= mote.hasStopped();
  }
  storeIfChanged(hasStops, stops);
  storeIfChanged(isBusy, running >= kFewestBusyMotes);
}

void Simulation::gatherSignals() {
  for (MoteGroup& group : groups_) {
    if (group.signals.empty()) continue;
    shared_.signals.insert(shared_.signals.end(), group.signals.begin(), group.signals.end());
    group.signals.clear();
  }
}

// It leaps only over a time in which nothing happens that is at least a window long.
Cycle Simulation::windowStart(Cycle limit) const {
  const std::size_t sent = shared_.radioMessagesSent;
  Cycle start = std::min(limit, sent < test_.radio.size() ? test_.radio[sent].time : kNever);
  for (const MoteGroup& group : groups_) {
    for (const RoundCounter& mote : group.motes) {
      start = std::min(start, mote.nextActivity());
      if (start < shared_.now + window_) return shared_.now;
    }
  }
  return start;
}

bool Simulation::runWindow(Cycle limit, bool usesThreads) {
  const Cycle start = windowStart(limit);
  const Cycle end =
      std::min(limit, keepsToGrid() ? nextOnGrid(start + 1) : start + (motes_.size() == 1 ? kLoneWindow : window_));

  sendMessages(end);
  for (MoteGroup& group : groups_) storeIfChanged(group.pause, limit);
  if (usesThreads && std::ranges::any_of(groups_, &MoteGroup::isBusy)) {
    shared_.medium.holdSendings();
    team_.run([groups = groups_.data(), end](std::size_t group) { groups[group].runUntil(end); });
    shared_.medium.deliverSendings();
  } else {
    for (MoteGroup& group : groups_) group.runUntil(end);
  }
  tellListeners();
  gatherSignals();
  shared_.now = end;
  shared_.medium.forgetBefore(end);
  return std::ranges::any_of(groups_, &MoteGroup::hasStops);
}

// Puts on the air those bytes of the test case's messages that start in this window.
void Simulation::sendMessages(Cycle end) {
  std::size_t& sent = shared_.radioMessagesSent;
  for (std::size_t index = sent; index < test_.radio.size() && test_.radio[index].time < end; ++index) {
    const auto& [time, bytes] = test_.radio[index];
    if (test_.hasMicaz() && wpanFrameIn(bytes)) {
      if (time >= shared_.now) sendWpan(time, bytes);
      sent += index == sent;
      continue;
    }
    std::size_t next = (std::max(shared_.now, time) - time + kOutsiderByteCycles - 1) / kOutsiderByteCycles;
    for (; next < bytes.size() && time + next * kOutsiderByteCycles < end; ++next) {
      shared_.medium.send({time + next * kOutsiderByteCycles, kOutsiderBitCycles, Medium::kOutsider, bytes[next]});
    }
    if (index == sent && next >= bytes.size()) ++sent;
  }
}

void Simulation::passSignalsOn(const SignalSink& sink) {
  std::vector<Signal>& signals = shared_.signals;
  if (motes_.size() > 1) {
    std::ranges::stable_sort(signals, {}, [](const Signal& signal) { return std::pair(signal.cycle, signal.node); });
  }
  const auto end = finished() ? signals.end() : std::ranges::lower_bound(signals, shared_.now, {}, &Signal::cycle);
  if (sink) std::for_each(signals.begin(), end, std::cref(sink));
  signals.erase(signals.begin(), end);
}

}  // namespace micafuzz
