// The verdict on a window: its run is a race if it ends unlike those with the intruder before and after it.
// See docs/oracles.md.
#pragma once

#include "oracle/races/race.h"
#include "trace/windows/window_replay.h"

namespace micafuzz {

class WindowVerdict {
 public:
  // `rewind` puts the mote where the window opens. `isNamedByLoad` has the addresses that some LDS in the code loads.
  WindowVerdict(const Window& window, const VariableLayout& layout, const std::vector<bool>& isNamedByLoad,
                TimelessMote& mote, std::function<void()> rewind)
      : window_(window), layout_(layout), isNamedByLoad_(isNamedByLoad), mote_(mote), rewind_(std::move(rewind)) {}

  std::optional<Race> judge();
  u64 steps() const { return steps_; }

 private:
  using Order = ReplayPlan::Order;
  using Shape = Window::Shape;
  using Values = ReplayPlan::Values;

  ReplayOutcome replay(ReplayPlan plan);
  ReplayOutcome seek(ReplayPlan plan, const ReplayOutcome& other);
  std::vector<ReplayPlan> wholeValuePlans() const;
  bool findWriteOnly();
  bool isSerial();
  bool isLost();
  bool neverEnds();
  bool isReset();
  bool isNoticed();
  bool differsInOneValue(ReplayPlan one, ReplayPlan other);
  bool mixesMembers();
  bool isTimeFarOff();
  std::optional<Race> judgeDamage();
  std::optional<Race> judgeAlarm();
  std::optional<Race> judgeSequence();
  std::optional<Race> judgeWakeup();
  std::optional<unsigned> countsAhead();

  const Window& window_;
  const VariableLayout& layout_;
  const std::vector<bool>& isNamedByLoad_;
  TimelessMote& mote_;
  std::function<void()> rewind_;
  Horizon horizon_{};
  bool isGlance_ = false;
  bool needsForerunners_ = false;
  ReplayOutcome inside_;
  std::vector<u16> writeOnly_;
  u64 steps_ = 0;
};

}  // namespace micafuzz
