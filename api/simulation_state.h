// What stands behind a public Simulation.
#pragma once

#include <deque>

#include "api/boundary.h"
#include "oracle/trial.h"

namespace micafuzz::v1 {

// What the motes have put out, and the caller may still ask for.
struct Outputs {
  std::map<std::pair<unsigned, unsigned>, Bytes> unread;           // by node and port
  std::map<std::pair<unsigned, unsigned>, std::string> partTexts;  // by node and part
  std::deque<Event> unseen;                                        // by runUntilEvent
};

struct Simulation::State {
  struct WatchedPin {
    unsigned node;
    std::string name;
    Pin pin;
    bool level;
  };

  explicit State(const TestCase& test);

  micafuzz::Simulation& subject() { return trial.subject(); }
  Mote& mote(unsigned node);
  const MoteSetup& setup(unsigned node);
  Cycle after(Seconds time);

  // Observers are called between strides, so one that throws or calls back finds the simulation whole.
  std::vector<Event> runStride(Cycle until, bool wantsEvents);
  void lookAtPins(unsigned node, Cycle now);

  Trial trial;
  u64 id;
  Outputs outputs;
  Observer observer;
  std::function<bool(std::uint64_t)> goesOn;
  u64 cyclesSinceProgress = 0;
  std::vector<WatchedPin> watchedPins;
  std::vector<Event> pinEvents;
};

}  // namespace micafuzz::v1
