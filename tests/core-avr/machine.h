// A CPU without peripherals: I/O registers are plain memory, and the test says when requests come.
#pragma once

#include <map>
#include <tuple>
#include <vector>

#include "core-avr/cpu.h"
#include "tests/support/atmega128.h"

namespace micafuzz::testing {

class Machine final : public Bus {
 public:
  Machine(const SharedImage& image, Engine engine)
      : program(*image), cpu(state, program, *this, {.engine = engine, .countBranches = true}) {
    state.sp = chip().RAMEND;
  }

  const ChipDescription& chip() const { return program.chip(); }

  void requestAt(Cycle time, Vector vector) {
    upcoming.emplace(time, vector);
    state.deadline = upcoming.begin()->first;
  }

  void catchUp(Cycle time) override {
    for (; !upcoming.empty() && upcoming.begin()->first <= time; upcoming.erase(upcoming.begin())) {
      state.requests |= only(upcoming.begin()->second);
    }
    state.deadline = upcoming.empty() ? kNever : upcoming.begin()->first;
  }

  // Like a counter, a computed register gives away the time of the read.
  u8 read(u16 address, Cycle time) override {
    if (chip().registers[address].reading == Reading::Stored) return state.data[address];
    ++computedReads;
    return low(time >> countShift);
  }

  Outlook foresee(u16 address) const override {
    const Cycle count = state.now >> countShift;
    if (address != TCNT0_) return {};
    return {((count | 0xFF) + 1) << countShift, low(count), (count + 1) << countShift, countShift};
  }

  void write(u16 address, u8 value, Cycle time) override {
    writes.emplace_back(time, address, value);
    const bool extendsZ = address == chip().RAMPZ || address == chip().EIND;
    state.data[address] = extendsZ ? value & 1 : value;
    if (address == CLKPR_) state.clockShift = value & 3;
    if (address == kRequestRegister) requestAt(time + value % 8, INT0_vect);
    if (address == kDelayingRegister) state.justEnabled = true;
  }

  void acknowledge(Vector vector) override {
    if (!levelTriggered) state.requests &= ~only(vector);
  }

  bool sleep() override {
    state.wakeSources = ~VectorSet{0};
    return true;
  }
  void wake() override {}
  void resetWatchdog() override {}
  void storeProgramMemory() override {}
  u8 loadProgramMemory(u32 address) override { return program.flash()[address]; }
  u8* accessExternal(u16 /*address*/) override { return nullptr; }
  void reset() override {}
  bool awaitsReset() const override { return false; }
  bool allowsJumpToReset() const override { return false; }

  // A write to it raises INT0 within 8 cycles. On other chips than the ATmega128 it has other names, or none.
  static constexpr u16 kRequestRegister = PORTA;
  // After a write to it one more instruction runs before an interrupt, as after one to IVSEL.
  static constexpr u16 kDelayingRegister = MCUCR;

  CpuState state;
  Program program;
  Cpu cpu;
  std::multimap<Cycle, Vector> upcoming;
  std::vector<std::tuple<Cycle, u16, u8>> writes;
  bool levelTriggered = false;
  u8 countShift = 0;
  u64 computedReads = 0;

 private:
  u16 TCNT0_ = chip().addressOf("TCNT0");
  u16 CLKPR_ = chip().addressOf("CLKPR");  // here it needs no timed sequence
};

}  // namespace micafuzz::testing
