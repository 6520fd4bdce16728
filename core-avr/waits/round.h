// One round of a loop that only waits, from its head back to its head: it changes nothing that decides a later round.
#pragma once

#include <boost/container/static_vector.hpp>

#include "core-avr/cpu_state.h"
#include "core-avr/probes.h"
#include "core-avr/waits/lanes.h"

namespace micafuzz {

struct Round {
  // An address in data space, or a flag.
  using Location = u16;
  static constexpr Location kFirstFlag = 0xFFF8;

  struct Input {
    Location location;
    u8 value;
    bool isWritten;
  };
  // It keeps a byte of a counter for the next round, as `last = TCNT1` does.
  struct Echo {
    Location location;
    LanePlan::Slot slot = 0;
    u16 read = 0;  // an index into `reads`
    bool isHighByte = false;
  };
  struct Branch {
    u16 index;
    bool fallsThrough;
  };

  // How many rounds in a row will go just like this one and end before `end`. The CPU must be at the head.
  u64 countAlike(const CpuState& cpu, const Bus& bus, u16 stackFloor, Cycle end);
  // Makes parameters of the inputs that have changed, so that the next Round may outlast such a change.
  void loosen(const CpuState& cpu);
  // As if so many had run. Those that must run last then bring the state up to date.
  void pass(u64 rounds, CpuState& cpu, std::span<BranchCount> counts) const;
  // The first puts right what the second reads of it.
  u64 roundsToRunLast() const { return leftovers.empty() ? 1 : 2; }

  Cycle cycles = 0;  // 0 if no round is known
  u32 instructions = 0;
  u16 sp = 0;
  u16 lowestSp = 0;
  u8 clockShift = 0;
  bool hasInterruptsOn = false;  // at some point
  std::vector<Input> inputs;     // read before they are written, and left as they were
  // Also read first, but different in each round, as the flags that `in r0, SREG` saves. They decide nothing.
  std::vector<Location> leftovers;
  // Only read, and may have any value that passes the lanes' guards, as a count of milliseconds.
  boost::container::static_vector<Location, 24> parameters;
  bool mayHaveParameters = true;
  boost::container::static_vector<Echo, 8> echoes;
  std::vector<Branch> branches;
  Cycle start = 0;  // to which the times of the reads belong
  std::vector<LanePlan::Read> reads;
  LanePlan lanes;
};

}  // namespace micafuzz
