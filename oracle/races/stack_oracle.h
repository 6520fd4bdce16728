// A thread whose stack grows out of its place: the one that its kernel gave it, or the array or variable that it is in.
#pragma once

#include "core-avr/image/variable_layout.h"
#include "oracle/races/race_log.h"
#include "sched/mote.h"
#include "trace/freertos/tasks.h"

namespace micafuzz {

class StackOracle final : private StackGuard {
 public:
  StackOracle(Mote& mote, const VariableLayout& layout);

  // The mote must write a log meanwhile.
  void begin();
  std::vector<Race> stop();

 private:
  void switched() override;
  void overran(Cycle start, CodeAddress pc, u16 sp) override;

  const CpuState& cpu_;
  Probes& probes_;
  const VariableLayout& layout_;
  RaceLog log_{cpu_};
  FreeRtosTasks tasks_{layout_.image()};
  std::optional<std::string> task_;
};

}  // namespace micafuzz
