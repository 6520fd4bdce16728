// Stores that go astray: over a return address, or past the end of a static array that DWARF describes.
#pragma once

#include <map>

#include "oracle/races/race_log.h"
#include "trace/accesses/access_watcher.h"

namespace micafuzz {

class BoundsOracle final : private CallListener {
 public:
  BoundsOracle(AccessWatcher& watcher, RaceLog& log);

  void clear() { storedWithin_.clear(); }
  // Before the origins follow a step that has stored.
  void follow(const WatchedStep& step);

 private:
  struct ReturnAddress {
    Moment pushed;
    std::optional<Moment> overwritten{};
    u64 overwrittenAt = 0;  // in ticks
    bool isGivenUp = false;
  };

  void opened(const CallFrame& frame) override;
  void left(const CallFrame& frame) override;
  bool isOverwritten(const ReturnAddress& slot) const;
  void judgeArrayStore(const WatchedStep& step);

  AccessWatcher& watcher_;
  const WatchState& state_;
  RaceLog& log_;
  PerFrame<ReturnAddress> returns_;
  // For each storing instruction, the array that it last hit as its pointer's base said it would.
  std::map<CodeAddress, std::pair<Extent, Moment>> storedWithin_;
};

}  // namespace micafuzz
