// Follows one mote instruction by instruction, for as long as it is attached: its accesses to shared bytes, and where
// the values came from. It judges nothing. The race oracles and the search both listen to it.
//
// It starts from nothing, so it can begin at any point of a run, and no snapshot has to hold its state.
#pragma once

#include <utility>

#include "sched/mote.h"
#include "trace/accesses/watch_state.h"
#include "trace/accesses/wide_values.h"
#include "trace/calls/call_tracker.h"

namespace micafuzz {

class AccessListener {
 public:
  virtual ~AccessListener() = default;

  // Before the origins and the calls follow the step.
  virtual void stepped(const WatchState& state, const WatchedStep& step) = 0;
  // The handler's invocation is the current one.
  virtual void entered(const WatchState& /*state*/) {}
  virtual void leaving(const WatchState& /*state*/) {}
  virtual void startedTask(TaskId /*task*/) {}
  virtual void refusedTask(TaskId /*task*/) {}
  // What was under way belongs to other code now, as after a reset, a longjmp or a switch of threads.
  virtual void startedOver() {}

  // Else it hears only of the steps that access memory or sleep.
  bool wantsEveryStep = true;
  // Else the fast engine counts most rounds of a loop that only waits.
  bool wantsEveryRound = true;
};

class AccessWatcher final : private StepObserver, private CallListener {
 public:
  AccessWatcher(Mote& mote, SharedImage image, const VariableLayout& layout, const Scheduler& scheduler);
  AccessWatcher(const AccessWatcher&) = delete;
  AccessWatcher& operator=(const AccessWatcher&) = delete;
  ~AccessWatcher() override { detach(); }

  void attach(AccessListener& listener);
  void detach();

  // Those that it has followed since the last call. Counted rounds are not among them.
  u64 takeSteps() { return std::exchange(steps_, 0); }
  const WatchState& state() const { return state_; }
  // The one in hand. Of an interrupt's entry, only the moment counts.
  const WatchedStep& step() const { return step_; }
  Origins& origins() { return state_.origins; }
  CallTracker& calls() { return calls_; }
  std::string taskName(TaskId task) const { return scheduler_.taskName(*image_, task); }

 private:
  void accessed(const CpuState& cpu, u16 address, bool isStore) override;
  void executed(const CpuState& cpu, Cycle start) override;
  void entered(const CpuState& cpu, Vector vector, Cycle start) override;
  void wasReset(const CpuState& /*cpu*/) override { forgetAll(); }
  void wasDiverted(const CpuState& /*cpu*/) override { forgetAll(); }
  void missed(Cycle cycles) override { state_.invocations.back().cycles += cycles; }

  void opened(const CallFrame& frame) override;
  void left(const CallFrame& frame) override;
  void refused(TaskId task) override;

  void followAccess(const CpuState& cpu);
  void forgetAll();
  void startOver();
  void prepareStep();

  Mote& mote_;
  SharedImage image_;
  WatchState state_;
  const Scheduler& scheduler_;
  CallTracker calls_;
  ValueFinder values_;
  AccessListener* listener_ = nullptr;
  WatchedStep step_;
  u64 steps_ = 0;
};

}  // namespace micafuzz
