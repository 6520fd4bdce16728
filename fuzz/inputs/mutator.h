// Makes a new case from one whose run has been profiled.
#pragma once

#include <vector>

#include "fuzz/inputs/messages.h"
#include "fuzz/inputs/pin_limit.h"
#include "fuzz/search/profile.h"
#include "sched/test_case.h"

namespace micafuzz {

struct Mutant {
  TestCase test;  // sorted
  u16 node = 0;   // the one that was changed
  Cycle firstChange = kNever;
  Cycle lastChange = 0;
  bool hasNewInput = false;
  bool hasNewChoices = false;  // of a specification
};

// What the user's own case gives is kept: its sensor channels keep their values, and its messages only move in time.
class Mutator {
 public:
  Mutator(const TestCase& given, const PinLimit& pinLimit, const std::vector<Profile>& profiles, Random& random)
      : given_(given), pinLimit_(pinLimit), profiles_(profiles), random_(random) {}

  Mutant mutate(const TestCase& parent, std::span<const ComparedValue> comparisons);
  // Adds interrupts and inputs at times that are all equally likely.
  Mutant guess(const TestCase& parent);

 private:
  // Each says whether it applied.
  bool holdEvent();
  bool holdManyEvents();
  bool strike();
  bool strikeInBurst();
  bool dropEntries();
  bool changeSensor();
  bool sendUartBytes();
  bool sendRadioMessage();
  bool changeMessage();
  bool loseMessage();
  bool moveMessage();
  bool changeChoices();
  bool changePart();
  bool changePhase();

  void begin(const TestCase& parent, std::span<const ComparedValue> comparisons);
  MoteSetup& mote() { return test().motes[mutant_.node]; }
  TestCase& test() { return mutant_.test; }
  const MoteSetup& givenMote() const { return given_.motes[mutant_.node]; }
  const Profile& profile() const { return profiles_[mutant_.node]; }
  MessageMaker messages(std::span<const ComparedValue> comparisons);
  u16 reading();
  Cycle moment();
  Cycle near(Cycle time, Cycle furthest);
  std::optional<Vector> pickVector();
  std::optional<Profile::Holdable> pickEventInReach();
  bool isInReach(Cycle time) const;
  bool schedule(Vector vector, Cycle time);
  void settleSchedule();
  void queueMessages();
  bool changedAt(Cycle time);
  bool sentAt(Cycle start, Cycle length);

  const TestCase& given_;
  const PinLimit& pinLimit_;
  const std::vector<Profile>& profiles_;
  Random& random_;
  Mutant mutant_;
  std::span<const ComparedValue> comparisons_;
  Cycle reach_ = 0;  // how far held events may lie from the other changes
  bool isBlind_ = false;
};

}  // namespace micafuzz
