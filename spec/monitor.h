// A specification at work in one simulation.
#pragma once

#include <deque>

#include "sched/simulation.h"
#include "spec/lua_specification.h"
#include "spec/mote_tap.h"

namespace micafuzz {

class Monitor final : public Participant, private MoteTap::Listener {
 public:
  Monitor(const LuaSpecification& specification, Simulation& simulation);

  void start() override;
  void restore(const Participant::State& state) override;
  std::shared_ptr<const Participant::State> snapshot() override;
  void ended(u16 node) override;
  void dropInvariantsFrom(Cycle time) override { sandbox_.call("drop_invariants_from", Json::array({time})); }
  const std::string& violation() const override { return progress_.violation; }
  std::vector<std::string> doubts() override;
  const std::vector<Remark>& deeds() const override { return progress_.deeds; }
  bool hasTestLeft() const override { return simulation_.test().isTest() && progress_.stepsEndedAt == kNever; }
  bool hasChosen() const override { return progress_.hasChosen; }
  const std::vector<u64>& counts() const override { return progress_.counts; }

  // Called at the very moment at which a further step of the case would begin, with the runtime's view of the state.
  std::function<void(const Json& view)> onOutOfSteps;
  // When the case's steps, and all that they must bring about, were over.
  Cycle stepsEndedAt() const { return progress_.stepsEndedAt; }
  const World::State& worldState() const { return progress_.world; }
  // For each `choose` since the last step began: how many answers it had, and the text of the one that it gave.
  Json choices() { return sandbox_.call("choices"); }

 private:
  struct Progress {
    Cycle now = 0;  // of the event in hand
    Cycle latest = 0;
    Cycle alarm = kNever;
    std::size_t stepsTaken = 0;
    std::size_t stepsRead = 0;
    std::size_t seedsUsed = 0;
    std::size_t radioMessagesTold = 0;
    Cycle stepsEndedAt = kNever;
    bool hasChosen = false;
    World::State world;
    std::vector<u64> counts;
    std::vector<Remark> deeds;
    std::string violation;
  };
  struct Snapshot;

  void deliver(MoteTap& tap, Cycle now, const char* entry, Json arguments) override;
  void alarmed(MoteTap& tap, Cycle now) override;
  Cycle alarmFor(const MoteTap& tap) override;
  MoteTap* alarmKeeper();

  Natives natives();
  void addVerdictNatives(Natives& natives);
  void addStepNatives(Natives& natives);

  const LuaSpecification& specification_;
  Simulation& simulation_;
  std::deque<MoteTap> taps_;
  MoteTap* current_ = nullptr;
  Progress progress_;
  Sandbox sandbox_;
  std::shared_ptr<const Participant::State> initial_;
};

// What the runtime does to motes: reading, hooking and inputs. `now` is the time of the event in hand.
void addMoteNatives(Natives& natives, std::deque<MoteTap>& taps, Simulation& simulation, const Cycle& now);
// What tests have beside that: what a UART has sent, pins, parts and the EEPROM.
void addTestNatives(Natives& natives, std::deque<MoteTap>& taps, Simulation& simulation, const Cycle& now);

}  // namespace micafuzz
