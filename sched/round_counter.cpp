#include "sched/round_counter.h"

#include <algorithm>

#include "devices/boards/rounds/calibration_round.h"
#include "devices/boards/rounds/noise_round.h"

namespace micafuzz {
namespace {

// Recording a round costs about as much as running this many.
constexpr u64 kFewestRoundsToCount = 8;
constexpr u32 kMostPatience = 256;
constexpr u64 kBytesBetweenLooks = 4;
constexpr Cycle kLongestBetweenLooks = 1 << 17;

}  // namespace

void RoundCounter::restart() {
  round_.reset();
  patience_ = 1;
  nextTry_ = countsRounds_ ? 0 : kNever;
}

void RoundCounter::spareObservers(bool spares) {
  if (std::exchange(sparesObservers_, spares) != spares) restart();
}

bool RoundCounter::isObserved() const {
  const Probes& probes = mote_.cpu().probes();
  if (!sparesObservers_ && (probes.flow != nullptr || mote_.onHoldable != nullptr || probes.log != nullptr))
    return true;
  return !probes.steps.empty() || probes.hooks != nullptr || probes.gate != nullptr || probes.threadFloor != 0 ||
         !mote_.board().mcu().onSettled.empty();
}

void RoundCounter::runCounting(Cycle end, Cycle pause) {
  const CpuState& cpu = mote_.cpuState();
  while (true) {
    if (round_) {
      if (staysBehind(end, pause)) return keepDevicesUp(end);
      const Cycle until = std::min({end, roundsEnd_, medium_.silentUntil(node_, silentSince_)});
      round_->repeatBefore(until, mote_.board());
      round_.reset();
      tryAgainAfter(std::max(until, cpu.now), 1);
    }
    if (nextTry_ > cpu.now) {
      if (!isWorthAPause(end)) break;
      mote_.cpu().runUntil(nextTry_);
    }
    if (cpu.now >= end || hasStopped()) break;
    tryToRecord(end, pause);
  }
  mote_.cpu().runUntil(end);
}

// A mote is likeliest to be asleep just before a byte ends.
void RoundCounter::tryAgainAfter(Cycle time, u64 bytes) {
  const PlatformState& state = mote_.board().state();
  const Cycle period = state.radio.longestSilentByte();
  const Cycle byteEnd = state.mcu.chip.due[Slot::Spi];
  if (byteEnd == kNever || state.radio.mode == Cc1000::Mode::Off) {
    nextTry_ = time + bytes * Medium::kLatency;
  } else {
    nextTry_ = byteEnd - 1 + ((time - std::min(time, byteEnd)) / period + bytes) * period;
  }
}

void RoundCounter::tryToRecord(Cycle end, Cycle pause) {
  const PlatformState& state = mote_.board().state();
  const Cycle now = state.cpu.now;
  const Cycle nextActivity = std::clamp(mote_.cpu().nextActivity(), now, end);
  if (isObserved()) {
    nextTry_ = nextActivity + kLongestBetweenLooks;
    return;
  }
  // Firmware that uses the radio at all mostly sets it up soon.
  if (state.radio.wholeBitCycles == 0) {
    const Cycle age = now - std::min(now, state.mcu.chip.poweredOnAt);
    nextTry_ = nextActivity + std::clamp(age / 2, Medium::kLatency, kLongestBetweenLooks);
    return;
  }
  if (std::min(CalibrationRound::lastsUntil(mote_.board()), pause) >
      now + kFewestRoundsToCount * CalibrationRound::kLongest) {
    record(CalibrationRound::record, end);
    roundsEnd_ = CalibrationRound::lastsUntil(mote_.board());
    silentSince_ = kNever;
  } else if (NoiseRound::mayBegin(state)) {
    tryNoise(end, pause);
  } else {
    tryAgainAfter(nextActivity, kBytesBetweenLooks);
  }
}

void RoundCounter::tryNoise(Cycle end, Cycle pause) {
  const PlatformState& state = mote_.board().state();
  const Cycle now = state.cpu.now;
  const Cycle worthwhile = now + kFewestRoundsToCount * state.radio.longestSilentByte();
  if (pause < worthwhile || medium_.silentUntil(node_, now) < worthwhile) return tryAgainAfter(now, kBytesBetweenLooks);
  roundsEnd_ = NoiseRound::nextOtherEvent(state);
  if (roundsEnd_ < worthwhile) return tryAgainAfter(roundsEnd_, 1);
  if (state.cpu.deadline >= end) {
    nextTry_ = end;
    return;
  }
  silentSince_ = now;
  record(NoiseRound::record, end);
}

void RoundCounter::record(std::unique_ptr<MoteRound> (*recordRound)(Platform&, Cycle), Cycle end) {
  const std::size_t signalCount = signals_.size();
  round_ = recordRound(mote_.board(), end);
  if (signals_.size() != signalCount) round_.reset();
  if (!round_) tryAgainAfter(mote_.cpuState().now, patience_);
  patience_ = round_ ? 1 : std::min(2 * patience_, kMostPatience);
}

}  // namespace micafuzz
