// What a chip's peripherals share: their registers, the deadline slots, and the way to the outside.
//
// A peripheral is a plain struct whose functions take the Chip. None ticks: each works out its state when it is
// touched, and asks for a deadline only when something must happen without the firmware's doing.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <utility>

#include "core-avr/cpu_state.h"
#include "devices/board.h"
#include "devices/bulk_state.h"
#include "devices/clock.h"
#include "devices/layout.h"
#include "devices/signal.h"

namespace micafuzz {

// Of two events in the same cycle, the one listed first is served first.
// clang-format off
enum class Slot : u8 {
  Timers, CrystalLatch = Timers + kMostTimers, Synchroniser,
  Usarts, Spi = Usarts + 2 * kMostSerialPorts, SpiSlaveStart, Twi,
  Adc, Eeprom, SelfProgramming, VectorChange, Watchdog, PllLock, UsbFrame, UsbTransfer,
  Parts, Outside  // not on the chip, so a reset leaves them
};
// clang-format on
constexpr std::size_t kSlotCount = static_cast<std::size_t>(Slot::Outside) + 1;

static_assert(kSlotCount <= 32, "Deadlines has a bit for each");

constexpr Slot timerSlot(unsigned number) { return Slot{low(static_cast<unsigned>(Slot::Timers) + number)}; }
constexpr Slot transmitSlot(unsigned port) { return Slot{low(static_cast<unsigned>(Slot::Usarts) + 2 * port)}; }
constexpr Slot receiveSlot(unsigned port) { return Slot{low(static_cast<unsigned>(Slot::Usarts) + 2 * port + 1)}; }

struct SlotTimes {
  std::array<Cycle, kSlotCount> times;

  constexpr SlotTimes() : times() { times.fill(kNever); }
  constexpr Cycle& operator[](Slot slot) { return times[static_cast<std::size_t>(slot)]; }
  constexpr Cycle operator[](Slot slot) const { return times[static_cast<std::size_t>(slot)]; }
};

// The earliest is asked for after every access, so it is kept at hand.
class Deadlines {
 public:
  constexpr Cycle operator[](Slot slot) const { return times_[slot]; }
  constexpr Cycle earliest() const { return earliest_; }
  constexpr u32 slotsInUse() const { return inUse_; }
  constexpr Slot first() const { return Slot{low(first_)}; }

  constexpr void set(Slot slot, Cycle time) {
    const auto index = static_cast<u32>(slot);
    if (std::exchange(times_[slot], time) == time) return;
    setBits(inUse_, 1U << index, time != kNever);
    if (time < earliest_ || (time == earliest_ && index < first_)) {
      earliest_ = time;
      first_ = index;
    } else if (index == first_) {
      findFirst();
    }
  }

 private:
  constexpr void findFirst() {
    earliest_ = kNever;
    first_ = 0;
    for (u32 left = inUse_; left != 0; left &= left - 1) {
      const auto index = static_cast<u32>(std::countr_zero(left));
      if (times_.times[index] < earliest_) earliest_ = times_.times[first_ = index];
    }
  }

  SlotTimes times_;
  Cycle earliest_ = kNever;
  u32 first_ = 0;
  u32 inUse_ = 0;  // a bit for each slot
};

// What a running source will do at its deadline, as a schedule needs to know it.
struct Upcoming {
  VectorSet vectors = 0;
  Cycle period = 0;  // the length of one period or operation of this source
};

// The test case around a mote.
class Environment {
 public:
  virtual ~Environment() = default;

  virtual void emit(const Signal& signal) = 0;
  // An event is due `now`. Returns when it shall happen instead: from `now` to just under a period later.
  virtual Cycle holdUntil(Upcoming event, Cycle now) = 0;
  // The deadline in Slot::Outside has come.
  virtual void applyInputs(Cycle now) = 0;

  bool mayHold = true;  // else holdUntil is not asked
};

// The ways from one peripheral to others.
class Wiring {
 public:
  virtual ~Wiring() = default;

  virtual void pinsChanged(Port port, u8 mask) = 0;
  // Before the flag of a vector in ChipState::followed is set.
  virtual void raising(Vector vector) = 0;
};

struct ChipState {
  Deadlines due;
  Clock clock;
  Crystal crystal;
  Cycle poweredOnAt = 0;
  VectorSet enabled = 0;
  VectorSet levelRequests = 0;  // from pins held low
  VectorSet forced = 0;         // by a schedule, for vectors that have no flag to set
  VectorSet followed = 0;       // their events start the ADC or clock the USI
  u64 warned = 0;               // by Feature
  bool ioClockStopped = false;
  bool IVCE = false;  // interrupts wait
  Vector adcTrigger = RESET_vect;
  std::array<u8, kPortCount> heardPins{};  // some peripheral listens to them now
  std::array<u8, 1> reserved{};
};

class Harness;
class Ports;
class AnalogInputs;

struct Chip {
  const ChipDescription& description;
  const McuLayout& layout;
  CpuState& cpu;
  ChipState& state;
  BulkState& bulk;
  Ports& ports;
  AnalogInputs& analog;
  Wiring& wiring;
  Environment& environment;
  Board* board = nullptr;
  Harness* parts = nullptr;
  Cycle now = 0;  // of the access or event in hand, which need not be the CPU's time

  u8& operator[](u16 address) { return cpu.data[address]; }
  bool isSet(u16 address, unsigned index) const { return bit(cpu.data[address], index); }
  void set(u16 address, unsigned index, bool on) { setBits(cpu.data[address], 1U << index, on); }
  bool isSet(Bit bit) const { return (cpu.data[bit.address] & bit.mask) != 0; }
  void set(Bit bit, bool on) { setBits(cpu.data[bit.address], bit.mask, on); }
  template <std::size_t kWidth>
  unsigned valueOf(const BitField<kWidth>& field) const {
    unsigned value = 0;
    for (std::size_t i = 0; i < kWidth; ++i) value |= unsigned{isSet(field[i])} << i;
    return value;
  }
  // An ordinary write: reserved and read-only bits stay, and a one clears a flag.
  void store(u16 address, u8 value) {
    const RegisterInfo& info = description.registers[address];
    cpu.data[address] = low(blend(cpu.data[address], value, info.writable) & ~(value & info.strobes));
  }

  void raise(Vector vector) {
    if ((state.followed & only(vector)) != 0) wiring.raising(vector);
    set({layout.flags[vector].address, layout.flags[vector].mask}, true);
  }
  // Neither sleep nor its bit in PRR has stopped a peripheral's clock.
  bool isClocked(Bit stop) const { return !state.ioClockStopped && !isSet(stop); }
  bool isEnabled(Vector vector) const { return (state.enabled & only(vector)) != 0; }

  void dueAt(Slot slot, Cycle time) { state.due.set(slot, time); }
  void dueIn(Slot slot, Cycle cycles) { dueAt(slot, now + cycles); }
  // Cycles of the CPU and the I/O clock.
  Cycle cycles(Cycle count) const { return cpu.cycles(count); }
  void cancel(Slot slot) { dueAt(slot, kNever); }
  bool isDue(Slot slot) const { return state.due[slot] != kNever; }

  Cycle microseconds(u64 count) const { return state.clock.microseconds(count); }
  u64 crystalEdgesAt(Cycle time) const { return state.crystal.edgesAt(time, state.clock); }
  Cycle timeOfCrystalEdge(u64 edge) const { return state.crystal.timeOfEdge(edge, state.clock); }
  Cycle nextCrystalEdge() const { return timeOfCrystalEdge(crystalEdgesAt(now) + 1); }

  void emit(Signal::Type type, unsigned channel, u8 value, u8 detail = 0) {
    environment.emit({now, type, low16(channel), value, 0, detail, &description});
  }

  // Says so once a run.
  void warnIf(bool used, Feature feature) {
    const auto index = static_cast<unsigned>(feature);
    if (!used || bit(state.warned, index)) return;
    state.warned |= u64{1} << index;
    emit(Signal::Type::Unmodelled, index, 0);
  }
};

}  // namespace micafuzz
