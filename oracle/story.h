// Why a case fails: which interrupt struck which function and line, and what broke.
#pragma once

#include <string>
#include <vector>

#include "oracle/failure.h"
#include "oracle/fix.h"

namespace micafuzz {

struct Story {
  struct Step {
    Cycle cycle;
    u16 node;
    std::string text;                // all of it safe to print
    std::vector<std::string> stack;  // innermost first; a line stands for the outer frames of a deep one
    SourcePlace place{};             // empty for an input
  };

  std::vector<Step> steps;  // in order of time; the last is the failure, or the output that shows its harm
  // The same for failures that one fault in one firmware brought about, however it ended.
  std::string cause;
  std::vector<SourcePlace> places;  // of the racing accesses, else of the failure; the one to fix comes first
  std::string variable;             // that was raced for; may be empty
  Cycle window = 0;
  std::vector<std::string> names;  // all that a user may call the variable and the functions of the places
  std::optional<Fix> fix{};
  bool lacksFix = false;  // one was looked for in vain
  // Of a failure that goes with any change of timing, so that no fix can be proven: the code that was struck.
  std::optional<Fix> unprovenFix{};
};

// Runs the case again, on the reference engine, up to the failure that it is known to have.
// `failure.race` may also be one that led up to a crash.
// `strikes` are the cycles of the unscheduled interrupts that matter. If that is not known, the last few are told.
Story investigate(const TestCase& test, const Failure& failure, Engine engine = Engine::Reference,
                  const std::optional<std::vector<Cycle>>& strikes = std::nullopt);

// What can be said without a run. `lastPc` is that of the mote as it failed; a race does not need it.
Story outline(const TestCase& test, const Failure& failure, CodeAddress lastPc);

// For people, and safe to print.
std::vector<std::string> storyLines(const Story& story, const TestCase& test);

}  // namespace micafuzz
