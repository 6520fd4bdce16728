// Looks ahead of the CPU without changing it, to find a loop that only waits and to learn its Round.
//
// Beside each value it keeps where that came from. It gives up at whatever has an effect outside registers and SRAM.
#pragma once

#include <boost/container/static_vector.hpp>
#include <optional>

#include "core-avr/program.h"
#include "core-avr/waits/round.h"

namespace micafuzz {

class Walker {
 public:
  // It stays before `end`. What it learns goes into `round`, whose leftovers are its first guess.
  Walker(const CpuState& cpu, const Program& program, const Bus& bus, u16 stackFloor, Cycle end, Round& round);

  // Goes on to the head of the outermost loop that it has gone round, if there is one.
  bool findHead();
  // From here. After `Retry` it is back at the head, and has a better guess at the leftovers.
  enum class Outcome : u8 { Learned, Retry, Failed };
  Outcome learnRound();

  CodeAddress pc() const { return pc_; }
  unsigned steps() const { return steps_; }

 private:
  using Location = Round::Location;
  using Slot = LanePlan::Slot;

  struct Origin {
    enum Kind : u8 {
      Steady,    // the same in each round
      Lanes,     // computed from parameters, or this round's reads of a counter; `index` is its slot
      Leftover,  // of an earlier round
      Flags      // a copy of SREG in which not all are steady; `index` is into savedFlags_
    } kind = Steady;
    u16 index = 0;
  };
  struct Value {
    u8 value = 0;
    Origin origin{};
  };
  struct Cell {
    u16 address;
    Value now;
    u8 atHead = 0;
    bool isInput = false;
    bool isWritten = false;
  };

  static constexpr unsigned kFlagBits = 32;  // in a set of registers and flags

  // walker.cpp
  void beginRound();
  void setOrigin(Location location, Origin origin);
  Outcome endRound();
  bool keepsGuess(Location location, u8 before, Value after, bool isWritten);
  std::optional<Round::Echo> echoIn(Location location, Value value) const;
  void step();
  void execute(const Instruction& instruction);
  void branch(const Instruction& instruction, bool taken);
  void call(CodeAddress target);
  void push(Value value);
  Value pop();
  u16 pointer(unsigned first);
  u16 indirectAddress(const Instruction& instruction);
  Cell& cellAt(u16 address);
  Value load(u16 address);
  Value readDevice(u16 address);
  void store(u16 address, Value value, bool resizesFrame);

  // walker_values.cpp
  Value get(unsigned index);
  void set(unsigned index, Value value);
  Value saveFlags();
  void restoreFlags(Value value);
  // The way depends on these bits of it.
  u8 decide(Value value, u8 mask = 0xFF);
  bool flagIsSet(unsigned flag);
  bool areEqual(unsigned d, unsigned r);
  Slot slotOf(unsigned index);
  void compute(const Instruction& instruction);
  bool computeInLanes(const Instruction& instruction, u64 read);
  void pin(u64 set);
  bool hasAny(u64 set, Origin::Kind kind) const;
  void noteResult(unsigned index, Slot slot);
  void noteFlags(FlagSet flags, Slot result);

  const CpuState& cpu_;
  const Program& program_;
  const ChipDescription& chip_;
  const Bus& bus_;
  u16 stackFloor_;
  Cycle end_;
  Round& round_;

  Cycle now_;
  CodeAddress pc_;
  u16 sp_;
  unsigned steps_ = 0;
  bool hasFailed_ = false;
  bool usesLeftover_ = false;
  std::array<u8, 32> registers_{};
  std::array<u8, 8> flags_;
  boost::container::static_vector<Cell, 96> cells_;

  // Since the head. The sets have a bit for each register and flag.
  std::array<u8, kFlagBits + 8> atHead_{};
  std::array<Origin, kFlagBits + 8> origins_{};  // of those in `unsteady_`
  u64 unsteady_ = 0;
  u64 inputs_ = 0;
  u64 written_ = 0;
  boost::container::static_vector<std::array<Value, 8>, 8> savedFlags_;
};

}  // namespace micafuzz
