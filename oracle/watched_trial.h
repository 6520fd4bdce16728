// A trial with the oracles that need no specification. They judge from where the watch begins to the end of the run.
#pragma once

#include <map>

#include "oracle/hangs/hang_oracle.h"
#include "oracle/races/race_oracle.h"
#include "oracle/trial.h"

namespace micafuzz {

// Of what `judge` gave, the one to report: a race of this kind, else what wrecked memory, else the run's own failure
// with the race that led up to it, else the first race that is a failure.
std::optional<Failure> principalFailure(const std::vector<Failure>& failures, std::string_view kind);

class WatchedTrial {
 public:
  WatchedTrial(const TestCase& given, const Golden& golden, Engine engine, SchedulerNames scheduler);

  // `snapshot`, if there is one, must not be later than the watch begins.
  void start(const TestCase& test, Watch watch, const Trial::Snapshot* snapshot = nullptr);
  void runUntil(Cycle limit, const EventSink& sink = {});
  bool mayHaveOpenWindow(Cycle struckAt) { return oracle_ != nullptr && oracle_->isOpen(struckAt); }
  // The run goes on at full speed without the listener.
  void stopListening();
  // Ends the watch, and fills races(). The end of the run does it too.
  void judgeWatch();
  // That listeners have heard of, in all runs.
  u64 listenedSteps() const { return listenedSteps_; }
  u64 takeReplayedSteps() { return std::exchange(replayedSteps_, 0); }
  const std::vector<Race>& races() const { return races_; }

  // Runs the whole case, and gives what the oracles find, then its own failure. A difference is not yet confirmed.
  std::vector<Failure> judge(const TestCase& test, Watch watch, bool judgeHang);
  // The same, for one symptom. A difference is confirmed.
  std::optional<Failure> reproduce(const TestCase& test, Watch watch, Symptom symptom);
  // The same, for a stored case that failed, or was warned of, with this kind at this cycle.
  std::optional<Failure> recall(const TestCase& test, Watch watch, std::string_view kind, Cycle cycle);
  // Of the last call of any of these.
  Level levelNeeded() const { return levelNeeded_; }

  // Whether the ports signal their changes, which only a look for a hang needs, from the next start on. At first they
  // do.
  void showLife(bool shows);

  Trial& trial() { return trial_; }
  const Trial& trial() const { return trial_; }
  HangOracle& hangs();
  const VariableLayout& layoutOf(u16 node);

  // Hears of each instruction from where the watch begins, on the interpreter.
  AccessListener* listener = nullptr;
  LogReader* reader = nullptr;
  // As of the oracle's request.
  bool looksBriefly = false;
  // If it is set, a window or a stray step is judged only if this wants the failure that it would be.
  std::function<bool(Symptom)> isWanted;

 private:
  struct Watcher {
    Watcher(Simulation& run, u16 node, Engine engine, const VariableLayout& layout, const SchedulerNames& names)
        : scheduler(layout.image(), run.mote(node).board().program(), names),
          accesses(run.mote(node), run.test().motes[node].image, layout, scheduler),
          oracle(run, node, engine, layout, scheduler) {}

    Scheduler scheduler;
    AccessWatcher accesses;
    RaceOracle oracle;
  };

  void beginWatch();

  const TestCase& given_;
  Engine engine_;
  SchedulerNames scheduler_;
  Trial trial_;
  std::map<SharedImage, VariableLayout> layouts_;
  std::unique_ptr<Simulation> spare_;
  std::map<u16, Watcher> watchers_;
  std::unique_ptr<HangOracle> hangs_;
  Watch watch_;
  AccessWatcher* accesses_ = nullptr;  // while it is attached
  RaceOracle* oracle_ = nullptr;       // likewise
  u64 listenedSteps_ = 0;
  u64 replayedSteps_ = 0;
  std::vector<Race> races_;
  Level levelNeeded_ = Level::Physical;
};

}  // namespace micafuzz
