// Running a Simulation.
#include <fmt/format.h>

#include <atomic>

#include "api/published_event.h"
#include "api/simulation_state.h"
#include "sched/files/mote_names.h"
#include "sched/files/part_files.h"
#include "sched/lua_tests.h"

namespace micafuzz::v1 {
namespace {

constexpr Cycle kStride = 1 << 20;
// While it waits for something, so that what the caller does next comes soon after that.
constexpr Cycle kShortStride = 256;
constexpr std::size_t kMostUnreadBytes = 1 << 20;

std::atomic<u64> simulationsMade = 0;

TestCase caseToRun(const Setup& setup) {
  TestCase test = testCaseOf(setup);
  checkSavedParts(test);
  return !setup.test.empty() || (test.isTest() && test.steps.empty()) ? casesOfTests(test, setup.test).front() : test;
}

}  // namespace

struct Snapshot::State {
  u64 owner;
  TestCase test;  // with the inputs that were given since the start
  Trial::Snapshot trial;
  Outputs outputs;
};

Simulation::State::State(const TestCase& test) : trial(test, {}, {}), id(++simulationsMade) {}

Mote& Simulation::State::mote(unsigned node) {
  if (node >= subject().moteCount()) throw Error(fmt::format("there is no node {}", node));
  return subject().mote(node);
}

const MoteSetup& Simulation::State::setup(unsigned node) {
  mote(node);
  return subject().test().motes[node];
}

Cycle Simulation::State::after(Seconds time) {
  return subject().now() + throwingError([&] { return cyclesOf(time, subject().test().clock); });
}

void Simulation::State::lookAtPins(unsigned node, Cycle now) {
  for (WatchedPin& each : watchedPins) {
    if (each.node != node || each.level == mote(node).board().state().mcu.ports.level(each.pin)) continue;
    each.level = !each.level;
    pinEvents.push_back(pinEvent(now, node, each.name, each.pin, each.level));
  }
}

std::vector<Event> Simulation::State::runStride(Cycle until, bool wantsEvents) {
  if (cyclesSinceProgress >= kStride) {
    cyclesSinceProgress = 0;
    if (goesOn && !goesOn(subject().now())) throw Cancelled();
  }
  cyclesSinceProgress += until - subject().now();
  std::vector<Event> events;
  const auto keep = [&](const micafuzz::Event& event) {
    if (wantsEvents || observer) events.push_back(publishedEvent(event, subject()));
    if (event.type == Signal::Type::Part) outputs.partTexts[{event.node, event.channel}] = partTextOf(event.air).text;
    if (event.type != Signal::Type::Uart) return;
    Bytes& unread = outputs.unread[{event.node, event.channel}];
    if (unread.size() == 2 * kMostUnreadBytes) unread.erase(unread.begin(), unread.end() - kMostUnreadBytes);
    unread.push_back(event.value);
  };
  throwingError([&] { trial.runUntil(until, keep); });
  if (!pinEvents.empty()) {
    events.insert(events.begin(), pinEvents.begin(), pinEvents.end());
    pinEvents.clear();
    std::ranges::stable_sort(events, {}, &Event::cycle);
  }
  if (observer) std::ranges::for_each(events, Observer(observer));
  return events;
}

Simulation::Simulation(const Setup& setup)
    : state_(throwingError([&] { return std::make_unique<State>(caseToRun(setup)); })) {}
Simulation::Simulation(Simulation&& other) noexcept = default;
Simulation& Simulation::operator=(Simulation&& other) noexcept = default;
Simulation::~Simulation() = default;

void Simulation::run(const Observer& observer) { runUntil(kNever, observer); }

void Simulation::runFor(Seconds time, const Observer& observer) { runUntil(state_->after(time), observer); }

void Simulation::runUntil(std::uint64_t cycle, const Observer& observer) {
  for (const Event& event : std::exchange(state_->outputs.unseen, {})) {
    if (observer) observer(event);
  }
  while (!finished() && this->cycle() < cycle) {
    for (const Event& event : state_->runStride(std::min(cycle, this->cycle() + kStride), observer != nullptr)) {
      if (observer) observer(event);
    }
  }
}

std::optional<Event> Simulation::runUntilEvent(const std::function<bool(const Event&)>& isWanted, Seconds within) {
  const Cycle end = state_->after(within);
  for (std::deque<Event>& unseen = state_->outputs.unseen; !unseen.empty() || (!finished() && cycle() < end);) {
    if (unseen.empty()) {
      std::ranges::move(state_->runStride(std::min(end, cycle() + kShortStride), true), std::back_inserter(unseen));
      continue;
    }
    Event event = std::move(unseen.front());
    unseen.pop_front();
    if (isWanted(event)) return event;
  }
  return std::nullopt;
}

std::optional<Bytes> Simulation::takeFromUart(const Bytes& ending, Seconds within, unsigned port, unsigned node) {
  const Cycle end = state_->after(within);
  unread(port, node);
  for (std::size_t searched = 0;; state_->runStride(std::min(end, cycle() + kShortStride), false)) {
    Bytes& bytes = state_->outputs.unread[{node, port}];
    if (ending.empty()) return std::exchange(bytes, {});
    // An observer may have taken some meanwhile.
    const std::size_t from = searched > bytes.size() ? 0 : searched - std::min(searched, ending.size() - 1);
    const auto found =
        std::search(bytes.begin() + static_cast<std::ptrdiff_t>(from), bytes.end(), ending.begin(), ending.end());
    if (found != bytes.end()) {
      Bytes taken(bytes.begin(), found + std::ssize(ending));
      bytes.erase(bytes.begin(), found + std::ssize(ending));
      return taken;
    }
    searched = bytes.size();
    if (finished() || cycle() >= end) return std::nullopt;
    state_->outputs.unseen.clear();
  }
}

Bytes Simulation::unread(unsigned port, unsigned node) const {
  throwingError([&] { return checkedSerialPort(port, state_->mote(node).board().chip()); });
  return state_->outputs.unread[{node, port}];
}

void Simulation::observe(Observer observer) { state_->observer = std::move(observer); }
void Simulation::onProgress(std::function<bool(std::uint64_t)> goesOn) { state_->goesOn = std::move(goesOn); }

std::string Simulation::mcu(unsigned node) const { return std::string(state_->mote(node).board().chip().name); }

std::string Simulation::board(unsigned node) const {
  return std::string(kBoardNames[static_cast<std::size_t>(state_->mote(node).board().boardKind())]);
}

std::uint64_t Simulation::cycle() const { return state_->trial.subject().now(); }
std::uint64_t Simulation::cyclesPerSecond() const { return state_->trial.subject().test().clock.hz; }
bool Simulation::finished() const { return state_->trial.finished(); }

std::optional<Failure> Simulation::failure() const {
  const std::optional<micafuzz::Failure> failure = state_->trial.failure();
  return failure ? std::optional(published(*failure)) : std::nullopt;
}

Snapshot Simulation::snapshot() const {
  const Trial& trial = state_->trial;
  return Snapshot(std::make_shared<Snapshot::State>(
      Snapshot::State{state_->id, trial.subject().test(), trial.snapshot(), state_->outputs}));
}

void Simulation::restore(const Snapshot& snapshot) {
  if (!snapshot.state_ || snapshot.state_->owner != state_->id) throw Error("the snapshot is not of this simulation");
  state_->trial.resume(snapshot.state_->test, snapshot.state_->trial);
  state_->outputs = snapshot.state_->outputs;
  for (State::WatchedPin& each : state_->watchedPins)
    each.level = state_->mote(each.node).board().state().mcu.ports.level(each.pin);
}

}  // namespace micafuzz::v1
