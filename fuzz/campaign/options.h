// What a user asks of a campaign.
#pragma once

#include <optional>

#include "core-avr/cpu.h"
#include "fuzz/campaign/suppressions.h"
#include "sched/files/case_file.h"
#include "trace/tinyos/scheduler.h"

namespace micafuzz {

// Guided is the directed and the evolutionary search together.
enum class Strategy : u8 { Guided, Random };

struct ExhaustiveScope {
  unsigned preemptions = 1;
  u16 node = 0;
  Cycle from = 0;
  Cycle until = kNever;
  std::vector<bool> function;  // its code, by word address; empty for all code
};

constexpr i64 kFastestPinRate = 32'000'000;  // an edge in each cycle of the fastest clock

struct CampaignOptions {
  TestCase given;                   // sorted
  std::vector<TestCase> seedCases;  // sorted, with the images and specification of `given`
  bool mutatesMessages = false;     // see settleSeeds
  std::optional<u64> pinRate;       // edges a second, for each vector; else as EdgeRate has it
  Golden golden;
  SchedulerNames scheduler;
  Suppressions suppressions;
  Level level = Level::Shifted;
  Strategy strategy = Strategy::Guided;
  std::optional<ExhaustiveScope> exhaustive;  // in place of the strategy
  Engine engine = Engine::Fast;
  bool looksForFixes = true;  // and joins the failures that one fix removes
  u64 seed = 1;
  unsigned jobs = 1;
  // Whichever is reached first. Without `seconds`, the result depends on neither the machine nor `jobs`.
  std::optional<double> seconds;
  std::optional<u64> runs;
  std::optional<u64> failures;
  bool endsWhenSettled = false;  // when nothing is untried, and coverage has stopped growing
  bool isStrict = false;         // a doubt or an untried window counts as a failure
};

}  // namespace micafuzz
