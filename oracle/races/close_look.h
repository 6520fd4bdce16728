// Runs stretches of a run again on the interpreter, with the oracles that have to follow each instruction.
#pragma once

#include "oracle/races/bounds_oracle.h"
#include "oracle/races/queue_oracle.h"
#include "sched/simulation.h"
#include "trace/windows/stray_finder.h"

namespace micafuzz {

class CloseLook final : private AccessListener {
 public:
  CloseLook(Simulation& again, u16 node, const VariableLayout& layout, const Scheduler& scheduler);

  // The simulation must stand before the strays, which are in order.
  std::vector<Race> judge(std::span<const StrayFinder::Stray> strays);

 private:
  void stepped(const WatchState& state, const WatchedStep& step) override;
  void refusedTask(TaskId task) override;
  void startedOver() override;

  Simulation& again_;
  AccessWatcher watcher_;
  RaceLog log_{watcher_.state().cpu};
  BoundsOracle bounds_{watcher_, log_};
  QueueOracle queue_{watcher_.state(), watcher_.origins(), log_};
};

}  // namespace micafuzz
