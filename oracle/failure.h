// The ways in which a run fails.
#pragma once

#include <string>

#include "core-avr/image/source_map.h"
#include "oracle/comparison.h"
#include "oracle/races/race.h"
#include "sched/simulation.h"

namespace micafuzz {

// Beside kRaceKindNames.
constexpr std::array<std::string_view, 13> kOtherFailureKinds{
    "abort",          "assertion",      "illegal-instruction", "outside-program",
    "outside-memory", "stack-overflow", "unexpected-reset",    "unhandled-interrupt",
    "flash-busy",     "exit",           "golden-difference",   "specification",
    "protocol"};

// How a run failed, cheap enough to take after every run.
struct Symptom {
  u16 node = 0;
  StopReason reason = StopReason::None;  // None for a race, and for a difference from the golden run
  u32 place = 0;                         // tells two failures for one reason apart
  RaceKind race = RaceKind::None;
  Severity severity = Severity::Failure;

  bool isDifference() const { return reason == StopReason::None && race == RaceKind::None; }
  auto operator<=>(const Symptom&) const = default;
};

struct Failure {
  Symptom symptom;
  Cycle cycle = 0;
  std::string kind;
  std::string summary;  // safe to print
  std::optional<Race> race{};
};

// `cpu` has failed.
Symptom symptomOf(u16 node, const CpuState& cpu);
Symptom symptomOf(const Difference& difference);
Symptom symptomOf(const Race& race);

Failure failureOf(const Simulation& simulation, u16 node);
Failure failureOf(const Race& race);
// `authority` is "golden" or "trace".
Failure failureOf(const Difference& difference, const std::string& authority, Clock clock);

}  // namespace micafuzz
