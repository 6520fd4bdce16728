// If a stretch of a mote's life leaves its whole state as it was, but for the time, and nothing in it depends on the
// time, then the same stretch follows. Such rounds can be counted, not run.
//
// A round is recorded by running it once. What counting it would have given is then compared with the state, byte for
// byte, so an effect that nobody has thought of makes the recording fail.
#pragma once

#include <utility>
#include <vector>

#include "devices/platform.h"

namespace micafuzz {

// What the CPU's counters gain in a round.
struct RoundTally {
  u64 instructions = 0;
  std::vector<std::pair<std::size_t, BranchCount>> branches;

  void addBranches(u64 rounds, Platform& mote) const;
};

class MoteRound {
 public:
  virtual ~MoteRound() = default;

  // From where the recording left the mote. They must last until `time`. The last of them is left to be run.
  virtual void repeatBefore(Cycle time, Platform& mote) const = 0;
};

// Runs a mote on the interpreter, and sees all that the CPU asks of the devices.
class RoundRecorder : protected Bus {
 public:
  // One at a time on a thread. The mote's CPU may have branch counters, a FlowObserver and a log, but no thread's
  // floor.
  explicit RoundRecorder(Platform& mote);

  void runUntil(Cycle limit) { cpu_.runUntil(limit); }
  // Call it once, and in any case: it passes the branch counts on to the mote.
  RoundTally finish();
  bool isRepeatable() const { return isRepeatable_; }

  // At first the state before the round. It lacks the data space above the chip's RAMEND, which is half of all.
  PlatformState& expected;
  bool isAsExpected() const;

 protected:
  // As they stand, these allow only the reading of registers that hold what was stored.
  u8 read(u16 address, Cycle time) override;
  void write(u16 address, u8 value, Cycle time) override { allowing(false).write(address, value, time); }
  void acknowledge(Vector vector) override { allowing(false).acknowledge(vector); }
  bool sleep() override { return allowing(false).sleep(); }
  void wake() override { allowing(false).wake(); }

  Mcu& allowing(bool isRepeatable) {
    isRepeatable_ &= isRepeatable;
    return mote_.mcu();
  }
  const Chip& chip() const { return mote_.mcu().chip(); }

  Platform& mote_;

 private:
  void catchUp(Cycle time) override { mote_.mcu().catchUp(time); }
  void resetWatchdog() override { allowing(false).resetWatchdog(); }
  void storeProgramMemory() override { allowing(false).storeProgramMemory(); }
  u8 loadProgramMemory(u32 address) override { return allowing(false).loadProgramMemory(address); }
  u8* accessExternal(u16 address) override { return allowing(false).accessExternal(address); }
  void reset() override { allowing(false).reset(); }
  bool awaitsReset() const override { return mote_.mcu().awaitsReset(); }
  bool allowsJumpToReset() const override { return mote_.mcu().allowsJumpToReset(); }

  Cpu cpu_;
  u64 partHistory_;
  bool isRepeatable_ = true;
};

}  // namespace micafuzz
