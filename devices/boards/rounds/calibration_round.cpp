#include "devices/boards/rounds/calibration_round.h"

#include <algorithm>

#include "devices/comparator.h"

namespace micafuzz {
namespace {

constexpr std::array kByteSlots{Slot::Spi, Slot::SpiSlaveStart};

class PortRecorder final : public RoundRecorder {
 public:
  using RoundRecorder::RoundRecorder;

 private:
  u8 read(u16 address, Cycle time) override {
    const RegisterInfo& info = chip().description.registers[address];
    if (info.unit.kind != Unit::Ports) return RoundRecorder::read(address, time);
    return allowing(mote_.mcu().pinLevels(info.port, time).steadyUntil == kNever).read(address, time);
  }

  // An edge may go through the synchroniser, but must set no other device going.
  void write(u16 address, u8 value, Cycle time) override {
    allowing(chip().description.registers[address].unit.kind == Unit::Ports).write(address, value, time);
    const u32 started = chip().state.due.slotsInUse() & ~expected.mcu.chip.due.slotsInUse();
    allowing((started & ~(1U << static_cast<unsigned>(Slot::Synchroniser))) == 0);
  }
};

bool hasSameRegisters(const CpuState& one, const CpuState& other) {
  constexpr std::ptrdiff_t kRegisters = 32;
  return one.pc == other.pc && one.sp == other.sp &&
         std::equal(one.data.begin(), one.data.begin() + kRegisters, other.data.begin());
}

}  // namespace

Cycle CalibrationRound::lastsUntil(const Platform& mote) {
  const PlatformState& state = mote.state();
  const Cycle end = state.radio.chip.calibratedAt();
  if (end == kNever || end <= state.cpu.now || state.cpu.activity != Activity::Running) return 0;
  const Chip& chip = mote.mcu().chip();
  const SpiLayout& spi = chip.layout.spi;
  const bool byteWouldRequest = chip.isEnabled(spi.vector) && (state.cpu.requests & only(spi.vector)) == 0;
  if (byteWouldRequest || chip.isSet(spi.SPCR, MSTR)) return std::min(end, state.cpu.deadline);
  Deadlines others = state.mcu.chip.due;
  for (const Slot slot : kByteSlots) others.set(slot, kNever);
  return std::min(end, others.earliest());
}

std::unique_ptr<MoteRound> CalibrationRound::record(Platform& mote, Cycle limit) {
  const PlatformState& state = mote.state();
  // An event would spoil the comparison.
  for (const Slot slot : kByteSlots) {
    const Cycle due = state.mcu.chip.due[slot];
    if (due < state.cpu.now + kLongest) mote.cpu().runUntil(std::min(due, limit));
  }
  if (state.cpu.now >= limit) return nullptr;
  // A timer might count the edges, and at each of them the comparator might look at the RSSI.
  if (std::ranges::any_of(state.mcu.timers, &Timer::countsPin) || Comparator::mayBorrowMultiplexer(mote.mcu().chip()))
    return nullptr;

  PortRecorder recorder(mote);
  const CpuState& before = recorder.expected.cpu;
  limit = std::min(limit, before.now + kLongest);
  do {
    recorder.runUntil(state.cpu.now + 1);
  } while (!hasSameRegisters(state.cpu, before) && state.cpu.now < limit && recorder.isRepeatable() &&
           state.cpu.activity == Activity::Running);
  CalibrationRound round;
  round.tally_ = recorder.finish();
  round.cycles_ = state.cpu.now - before.now;
  if (!recorder.isRepeatable() || round.cycles_ == 0) return nullptr;

  round.repeat(1, recorder.expected);
  // PALE is on ICP1. No round reads what it captures, and the last one, which is run, leaves the timer as it must be.
  recorder.expected.mcu.timers = state.mcu.timers;
  return recorder.isAsExpected() ? std::make_unique<CalibrationRound>(std::move(round)) : nullptr;
}

void CalibrationRound::repeatBefore(Cycle time, Platform& mote) const {
  PlatformState& state = mote.state();
  if (time <= state.cpu.now + 2 * cycles_) return;
  const u64 count = (time - 1 - state.cpu.now) / cycles_ - 1;
  repeat(count, state);
  tally_.addBranches(count, mote);
}

void CalibrationRound::repeat(u64 count, PlatformState& state) const {
  state.mcu.ports.postponeChanges(state.cpu.now - std::min(state.cpu.now, cycles_), count * cycles_);
  state.cpu.now += count * cycles_;
  state.cpu.instructions += count * tally_.instructions;
}

}  // namespace micafuzz
