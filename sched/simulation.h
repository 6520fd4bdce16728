// Runs a test case: one mote or a network, with snapshots.
#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "sched/mote.h"
#include "sched/round_counter.h"
#include "sched/thread_team.h"

namespace micafuzz {

enum class Ending : u8 { Time, Halt, Exit, Failure, OtherMoteFailed, TestPassed };
constexpr std::array<std::string_view, 6> kEndingNames{"time", "halt", "exit", "failure", "stopped", "passed"};

struct SimulationOptions {
  CpuOptions cpu;
  std::vector<u16> watched;  // I/O registers whose changes become signals
  // That a network may use, which changes no result. It uses one while a specification or a probe is on a mote.
  unsigned threads = 1;
};

class Simulation {
 public:
  using SignalSink = std::function<void(const Signal&)>;

  // Besides the motes' own.
  struct SharedState {
    Cycle now = 0;
    Medium medium;
    std::size_t radioMessagesSent = 0;  // of the test case's, up to their last byte
    std::vector<Signal> signals;        // not yet passed on, because another mote may still have an earlier one
    std::vector<bool> ended;
  };

  struct Snapshot {
    SharedState shared;
    std::vector<Mote::Snapshot> motes;
    std::shared_ptr<const Participant::State> participant;

    // Whether a run of `other` would have passed through this very state, which a run of `original` reached.
    bool fits(const TestCase& original, const TestCase& other) const;
  };

  Simulation(const TestCase& test, const SimulationOptions& options);
  Simulation(const Simulation&) = delete;
  Simulation& operator=(const Simulation&) = delete;

  // Each takes a sorted case with the same images, ids and specification as the first, and keeps the translated code.
  void start(const TestCase& test);
  void resume(const TestCase& test, const Snapshot& snapshot);
  Snapshot snapshot() const;
  // A promise that no other case will resume from this run's snapshots, which makes it faster.
  void fixSchedules();
  // Between two calls of runUntil.
  // Rounds are not counted on a mote that has a FlowObserver, an onHoldable or a log, unless these may be spared the
  // repeats of a round that they have been told of. Which repeats they miss then depends on where the run pauses.
  void spareObservers(bool spares);
  // In place of those of the options, from the next start or resumption on.
  void watch(const std::vector<u16>& registers);

  // Between two calls of runUntil: bytes, at least one, that begin to arrive now. They become part of test().
  void receive(u16 node, unsigned port, Bytes bytes);
  // Likewise.
  void pulseResetPin(u16 node);
  // Likewise, whatever time they have.
  void apply(u16 node, PinChange change) { addInput(node, test_.motes[node].pins, change); }
  void apply(u16 node, SensorValue value) { addInput(node, test_.motes[node].sensors, value); }
  void apply(u16 node, PartChange change) { addInput(node, test_.motes[node].partChanges, change); }

  // For the specification: puts bytes on the air for all to hear, and gives the time at which they end.
  Cycle broadcast(Cycle start, const Bytes& air);

  // Passes the signals on in order of time. Where a run pauses changes nothing.
  // A network with a specification pauses only between windows, so it may go up to Medium::kLatency past `limit`.
  // Throws Cancelled.
  void runUntil(Cycle limit, const SignalSink& sink = {});
  bool finished() const;
  // No mote does anything of its own before then.
  Cycle nextActivity() const;

  Cycle now() const { return shared_.now; }
  const TestCase& test() const { return test_; }
  std::size_t moteCount() const { return motes_.size(); }
  Mote& mote(std::size_t node) { return *motes_[node]; }
  const Mote& mote(std::size_t node) const { return *motes_[node]; }
  // Null without a specification.
  Participant* participant() const { return participant_.get(); }
  // The first mote that failed.
  std::optional<u16> failedNode() const;
  Level levelNeeded() const;

  // runUntil with this time does not get past the given one, as a network with a specification would.
  Cycle safelyBefore(Cycle time) const { return time - std::min(time, keepsToGrid() ? Medium::kLatency : 0); }

 private:
  // The motes that one thread runs. Only they share translations.
  struct alignas(64) MoteGroup {
    std::vector<RoundCounter> motes;
    std::vector<Signal> signals;
    Cycle pause = 0;  // where the caller wants the motes
    bool hasStops = false;
    bool isBusy = true;  // enough of its motes ran in the last window to be worth a thread

    void runUntil(Cycle end);
  };

  bool keepsToGrid() const { return participant_ && motes_.size() > 1; }
  template <class Input>
  void addInput(u16 node, std::vector<Input>& list, Input input) {
    input.time = std::max(shared_.now, motes_[node]->cpuState().now) + 1;
    list.insert(std::ranges::upper_bound(list, input.time, {}, &Input::time), input);
    motes_[node]->planInputs();
  }
  Cycle nextOnGrid(Cycle time) const;
  Cycle endTime() const;
  void restartCounters();
  void runWindows(Cycle limit, const SignalSink& sink);
  Cycle windowStart(Cycle limit) const;
  // Says whether any mote has stopped.
  bool runWindow(Cycle limit, bool usesThreads);
  void gatherSignals();
  void noteEndings(bool timeIsUp);
  void sendMessages(Cycle end);
  Cycle sendWpan(Cycle start, const Bytes& air);
  void tellListeners();
  void passSignalsOn(const SignalSink& sink);

  TestCase test_;
  Cycle window_;  // in which no mote can hear what another sends in it, so they run one after the other
  SharedState shared_;
  std::vector<MoteGroup> groups_;
  std::vector<std::unique_ptr<Mote>> motes_;
  std::vector<Mote*> listeners_;  // those with a part that hears other motes
  ThreadTeam team_;
  std::unique_ptr<Participant> participant_;
};

}  // namespace micafuzz
