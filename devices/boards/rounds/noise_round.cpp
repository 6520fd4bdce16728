#include "devices/boards/rounds/noise_round.h"

#include <algorithm>

namespace micafuzz {
namespace {

class NoiseRecorder final : public RoundRecorder {
 public:
  using RoundRecorder::RoundRecorder;

  Cycle wokeAt = kNever;
  Cycle sleptAt = kNever;

 private:
  u8 read(u16 address, Cycle time) override {
    const bool isSpi = chip().description.registers[address].unit.kind == Unit::Spi;
    return isSpi ? mote_.mcu().read(address, time) : RoundRecorder::read(address, time);
  }
  void write(u16 address, u8 value, Cycle time) override {
    const McuLayout& at = chip().layout;
    allowing(address == at.spi.SPDR || address == at.system.sleepControl).write(address, value, time);
  }
  void acknowledge(Vector vector) override {
    const SpiLayout& spi = chip().layout.spi;
    allowing(vector == spi.vector && !chip().isSet(spi.SPCR, MSTR)).acknowledge(vector);
  }
  bool sleep() override {
    sleptAt = chip().cpu.now;
    return mote_.mcu().sleep();
  }
  void wake() override { allowing(std::exchange(wokeAt, chip().cpu.now) == kNever).wake(); }
};

}  // namespace

bool NoiseRound::mayBegin(const PlatformState& state) {
  const Deadlines& due = state.mcu.chip.due;
  return state.radio.mode == Cc1000::Mode::Receive && state.cpu.activity == Activity::Sleeping &&
         state.cpu.requests == 0 && due.first() == Slot::Spi;
}

Cycle NoiseRound::nextOtherEvent(const PlatformState& state) {
  Deadlines others = state.mcu.chip.due;
  others.set(Slot::Spi, kNever);
  return others.earliest();
}

std::unique_ptr<MoteRound> NoiseRound::record(Platform& mote, Cycle limit) {
  const PlatformState& state = mote.state();
  const Cycle byteEnd = state.cpu.deadline;
  const Cycle shortestByte = Cycle{8} * state.radio.wholeBitCycles;
  NoiseRecorder recorder(mote);
  recorder.runUntil(std::min(limit, byteEnd + shortestByte - 1));
  NoiseRound round;
  round.tally_ = recorder.finish();
  if (!recorder.isRepeatable() || recorder.wokeAt == kNever || !mayBegin(state)) return nullptr;
  round.wakesAfter_ = recorder.wokeAt - byteEnd;
  round.sleepsAfter_ = recorder.sleptAt - byteEnd;
  if (round.sleepsAfter_ >= shortestByte) return nullptr;

  round.repeat(1, recorder.expected);
  recorder.expected.cpu.now = state.cpu.now;
  return recorder.isAsExpected() ? std::make_unique<NoiseRound>(std::move(round)) : nullptr;
}

void NoiseRound::repeatBefore(Cycle time, Platform& mote) const {
  PlatformState& state = mote.state();
  const Cycle byteEnd = state.cpu.deadline;
  if (time <= byteEnd) return;
  const u64 count = std::min((time - 1 - byteEnd) / state.radio.longestSilentByte(), RadioState::kMostSilentBytes);
  if (count == 0) return;
  repeat(count, state);
  tally_.addBranches(count, mote);
}

void NoiseRound::repeat(u64 count, PlatformState& state) const {
  Deadlines& due = state.mcu.chip.due;
  const Cycle lastByteEnd = due[Slot::Spi] + state.radio.cyclesOfSilentBytes(count - 1);
  due.set(Slot::Spi, due[Slot::Spi] + state.radio.cyclesOfSilentBytes(count));
  state.radio.endSilentBytes(count);

  CpuState& cpu = state.cpu;
  cpu.deadline = due.earliest();
  cpu.wakeAt = lastByteEnd + wakesAfter_;
  cpu.now = lastByteEnd + sleepsAfter_;
  cpu.instructions += count * tally_.instructions;
  // Only the sums count, so all the time awake is put at the end. The SPI runs in no sleep mode but Idle.
  constexpr u8 kIdleMode = 0;
  state.mcu.powerModes.enter(kActive, cpu.now - count * (sleepsAfter_ - wakesAfter_));
  state.mcu.powerModes.enter(kIdleMode, cpu.now);
}

}  // namespace micafuzz
