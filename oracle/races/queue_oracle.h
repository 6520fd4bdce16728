// A post that finds the task queue full. The task is lost for good unless the poster looks at the result.
#pragma once

#include "oracle/races/race_log.h"
#include "trace/accesses/watch_state.h"

namespace micafuzz {

class QueueOracle {
 public:
  QueueOracle(const WatchState& state, Origins& origins, RaceLog& log) : state_(state), origins_(origins), log_(log) {}

  void clear() { refusal_.reset(); }
  // As the post function returns.
  void refused(const std::string& task, Moment moment);
  void follow(const WatchedStep& step) {
    if (refusal_ && state_.depth() <= refusal_->depth) followResult(step);
  }
  bool isBusy() const { return refusal_.has_value(); }

 private:
  struct Refusal {
    std::string task;
    Moment moment;
    CodeAddress caller;
    std::size_t depth;
    unsigned stepsLeft;
  };

  void followResult(const WatchedStep& step);

  const WatchState& state_;
  Origins& origins_;
  RaceLog& log_;
  std::optional<Refusal> refusal_;
};

}  // namespace micafuzz
