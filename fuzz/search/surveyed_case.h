// A candidate whose run has been surveyed, and the runs that strike it.
#pragma once

#include "fuzz/search/runner.h"

namespace micafuzz {

class SurveyedCase {
 public:
  // The batch's runs limit all that it does.
  SurveyedCase(Runner& runner, const Batch& batch, Candidate candidate, u64 mostSteps);

  // Each surveys again if it has to. Noise is not added where no free sensor is read.
  void learnFreeSources();
  bool addNoise();
  void takeFreeSourcesOf(const SurveyedCase& other);

  bool hasRunsLeft() const { return runner_.result().runs < batch_.runs; }
  bool mayHold() const { return candidate.test.level >= Level::Shifted; }
  // For a new event of a free source, which is to meet an access to that address, or any.
  u8 byteFor(Vector vector, u16 address);
  u8 anyByte();

  // Puts off an event of the survey in `test`.
  void move(const InterruptEvent& event, Cycle time, TestCase& test) const;
  // The oracles watch from `from`. What a probe has begun is finished, unless the runs are used up.
  void runStrike(const TestCase& test, Cycle from, Cycle time, bool isRemote, Runner::Look look);
  // The stretch that follows a strike.
  Candidate after(TestCase test, Cycle time, Cycle length) const;

  Candidate candidate;
  TestCase parent;  // at the level that runs use
  Observations observations;
  FreeSources sources;
  std::map<Vector, Observations::Way> freeWays;  // all that a new event of each free source may do
  Cycle end = 0;
  bool isCutShort = false;  // the run goes on beyond `end`, within the candidate
  bool stackIsTight = false;

 private:
  void survey();
  void learnHandler(Vector vector);

  Runner& runner_;
  const Batch& batch_;
  Random& random_ = runner_.random();
  u16 accountedNode_ = runner_.accountedNode(candidate.node);
  const MoteSetup& given_ = runner_.options().given.motes[candidate.node];
  u64 mostSteps_;
  std::vector<ComparedValue> compared_;  // by the handlers of free sources
  std::vector<u8> channels_;
  Cycle cyclesPerStep_ = 1;
  Cycle longestHold_ = 0;
  Cycle failsAt_ = kNever;  // without a strike
};

}  // namespace micafuzz
