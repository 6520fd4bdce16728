// One board under a test case: feeds it its inputs and makes its schedule come true.
#pragma once

#include <functional>
#include <vector>

#include "devices/platform.h"
#include "sched/intervention.h"
#include "sched/test_case.h"

namespace micafuzz {

// A specification's presence on one mote.
class MoteHooks : public Hooks {
 public:
  // In the midst of a device's work, so it may only take note.
  virtual void emitted(const Signal& signal) = 0;
  virtual void incoming(unsigned port, u8 byte) = 0;
  // When the time that was given to Mote::setAlarm has come.
  virtual void alarmed(Cycle now) = 0;
};

class Mote final : private Environment {
 public:
  // Inputs that a specification has made as the run went, and that are still to arrive.
  struct Requests {
    Cycle time = 0;
    std::vector<SensorValue> sensors;
    std::vector<PinChange> pins;
    std::vector<PartChange> partChanges;
    std::vector<Vector> interrupts;
    std::array<Bytes, kMostSerialPorts> uart;
    bool resets = false;
    bool wasPinHeld = false;
  };

  // How far the inputs have been used.
  struct Progress {
    std::size_t schedule = 0;
    std::size_t sensors = 0;
    std::size_t pins = 0;
    std::size_t stimuli = 0;
    std::size_t partChanges = 0;
    std::array<std::size_t, kMostSerialPorts> uartMessage{};
    std::array<std::size_t, kMostSerialPorts> uartByte{};
    Level levelNeeded = Level::Physical;

    struct Claim {
      Cycle time = kNever;  // of the entry that the device's own event will fulfil
      bool held = false;
      Cycle horizon = 0;  // entries before this time have already had their say
    };
    std::array<Claim, kMostVectors> claims;
    Requests requests;
    Cycle alarm = kNever;
    Cycle heldUntil = 0;   // the end of the latest hold
    Cycle heldCycles = 0;  // up to then
    InterventionGate::State gate;
  };

  struct Snapshot {
    PlatformState state;
    Platform::Bulk bulk;
    Progress progress;
    std::vector<BranchCount> branches;
  };

  // The hardware, image and id are fixed for good; signals are appended to `signals`.
  Mote(const TestCase& test, u16 node, Medium& medium, std::vector<Signal>& signals, CpuOptions options,
       std::vector<u16> watched);

  // `setup` must outlive the run.
  void start(const MoteSetup& setup, Level level);
  void resume(const MoteSetup& setup, Level level, const Snapshot& snapshot);
  // No other schedule will be tried from its snapshots. So without entries, it need not hear of each event.
  void fixSchedule() { mayHold = !setup_->schedule.empty() || onHoldable != nullptr; }
  // Call it when the setup has got a further input.
  void planInputs();
  Snapshot snapshot() const { return {board_.state(), board_.bulk(), progress_, board_.cpu().probes().branches}; }

  void attach(MoteHooks& hooks) { cpu().probes().hooks = hooks_ = &hooks; }
  // Its changes go to the hooks, whether or not they become signals.
  void hookRegister(u16 address);
  // An event waits for this entry, whose time is yet to come.
  bool isHeldFor(const ScheduleEntry& entry) const {
    const Progress::Claim& claim = progress_.claims[entry.vector];
    return claim.held && claim.time == entry.time && entry.time > cpuState().now && !entry.forced;
  }
  // From the next start or resumption on.
  void watch(const std::vector<u16>& registers) { watched_ = registers; }
  void setAlarm(Cycle time);
  // For the caller to add to. They arrive at `time`, or at once if this mote is past it. Call planInputs afterwards.
  Requests& requestsAt(Cycle time);
  // A specification says what its inputs are.
  bool isDriven() const { return isDriven_; }
  // Something outside it is called as it runs.
  bool isProbed() const;

  Cpu& cpu() { return board_.cpu(); }
  Platform& board() { return board_; }
  const Platform& board() const { return board_; }
  const CpuState& cpuState() const { return board_.state().cpu; }
  const Progress& progress() const { return progress_; }
  Level levelNeeded() const { return progress_.levelNeeded; }
  // For how long, up to `now`, the schedule has held back some event.
  Cycle heldCycles(Cycle now) const {
    return progress_.heldCycles -
           std::min(progress_.heldCycles, progress_.heldUntil - std::min(now, progress_.heldUntil));
  }
  bool mayHaveHeap() const { return hasHeap_; }
  u64 stateHash() const { return board_.stateHash(); }
  // The same for states of one time that have the same future. Without symbols, any firmware may have a heap.
  u64 hashOfLiveState() const;

  // Told of each event of a device as it comes due. A schedule could hold it back if its period is over 1.
  std::function<void(Upcoming event, Cycle now)> onHoldable;

 private:
  void emit(const Signal& signal) override;
  Cycle holdUntil(Upcoming event, Cycle now) override;
  void applyInputs(Cycle now) override;

  void adopt(const MoteSetup& setup, Level level);
  void watchRegisters();
  Cycle nextUartByte(unsigned port) const;
  Cycle nextRequestedByte(unsigned port) const;
  Cycle nextRequest() const;
  void applyRequest(Cycle now);
  void applyRequestedPin(Cycle now);
  void startByte(unsigned port, u8 byte);
  void apply(const Stimulus& stimulus);
  Effect fulfil(const ScheduleEntry& entry);
  void need(Level level) { progress_.levelNeeded = std::max(progress_.levelNeeded, level); }

  Platform board_;
  u16 node_;
  unsigned serialPorts_;
  std::vector<Signal>& signals_;
  std::vector<u16> watched_;
  std::vector<u16> hookedRegisters_;
  MoteHooks* hooks_ = nullptr;
  bool isDriven_;
  bool isTest_;
  bool hasHeap_;
  const MoteSetup* setup_ = nullptr;
  Level level_ = Level::Any;
  std::array<std::vector<Cycle>, kMostVectors> movableTimes_;
  Progress progress_;
  InterventionGate gate_{board_.state().cpu, board_.program(), progress_.gate};
};

}  // namespace micafuzz
