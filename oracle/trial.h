// A run under judgement: the firmware, and beside it the golden firmware if there is one.
#pragma once

#include <memory>

#include "oracle/failure.h"
#include "sched/files/case_file.h"

namespace micafuzz {

class Trial {
 public:
  struct OracleState {
    std::array<EventAssembler, 2> assemblers;  // by Comparison::Side
    Comparison comparison;
  };

  struct Snapshot {
    Simulation::Snapshot subject;
    std::optional<Simulation::Snapshot> golden;
    OracleState oracle;

    bool fits(const TestCase& original, const TestCase& other) const;
  };

  Trial(const TestCase& test, Golden golden, SimulationOptions options);

  void start(const TestCase& test) { start(test, test); }
  void resume(const TestCase& test, const Snapshot& snapshot);
  Snapshot snapshot() const;
  // As in Simulation. Those that are compared with a golden firmware stay watched.
  void watch(std::vector<u16> registers);

  // `sink` gets the events of the firmware under test. Give it on every call of a run, or on none.
  void runUntil(Cycle limit, const EventSink& sink = {});
  bool finished() const;
  // A sink has had all events before then.
  Cycle toldUntil() const { return std::min(subject_.now(), oracle_.assemblers[Comparison::Actual].waitingSince()); }

  // Of a finished run. A crash takes precedence over a difference.
  std::optional<Symptom> symptom() const;
  std::optional<Failure> failure() const;
  // The case runs just the same at this level.
  Level levelNeeded() const;

  // Two builds never have quite the same timing. So a difference counts only if the golden firmware also behaves
  // otherwise when the inputs come a little earlier or later, and without the schedule. This uses up the run.
  bool confirmsDifference();

  Simulation& subject() { return subject_; }
  const Simulation& subject() const { return subject_; }

 private:
  void start(const TestCase& test, const TestCase& goldenTest);
  TestCase withGoldenImages(TestCase test) const;
  void advance(Simulation& simulation, Comparison::Side side, Cycle limit, const EventSink& sink);
  const Difference* difference() const;

  Golden golden_;
  Simulation subject_;
  std::unique_ptr<Simulation> goldenRun_;
  OracleState oracle_;
};

}  // namespace micafuzz
