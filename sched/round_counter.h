// Takes a mote through a simulation's windows, and looks for rounds that can be counted instead of run.
#pragma once

#include <memory>

#include "devices/boards/rounds/mote_round.h"
#include "sched/mote.h"

namespace micafuzz {

class RoundCounter {
 public:
  // `signals` are those that the mote appends to.
  RoundCounter(Mote& mote, u16 node, const Medium& medium, const std::vector<Signal>& signals, bool countsRounds)
      : mote_(mote), medium_(medium), signals_(signals), node_(node), countsRounds_(countsRounds) {}

  // The mote's state has been replaced.
  void restart();
  // As in Simulation.
  void spareObservers(bool spares);

  // A mote that goes round stays behind, since no other can tell. But it arrives when `end` is the `pause`.
  void runUntil(Cycle end, Cycle pause) {
    if (staysBehind(end, pause)) return keepDevicesUp(end);
    if (round_ || nextTry_ <= mote_.cpuState().now || isWorthAPause(end)) return runCounting(end, pause);
    mote_.cpu().runUntil(end);
  }
  // If it has stayed behind.
  void arriveAt(Cycle time) {
    if (round_) runCounting(time, time);
  }

  // It does nothing before then that could be seen from outside, unless something is sent.
  Cycle nextActivity() const {
    if (!goesRound()) return mote_.cpu().nextActivity();
    return servesBytes() ? std::min(roundsEnd_, mote_.cpuState().deadline) : roundsEnd_;
  }
  bool isBehind() const { return round_ != nullptr; }
  const Mote& mote() const { return mote_; }
  bool hasStopped() const { return mote_.cpuState().activity == Activity::Stopped; }

 private:
  // A round either needs silence and takes the radio's bytes in, or has nothing to do with them.
  bool servesBytes() const { return silentSince_ == kNever; }
  void keepDevicesUp(Cycle end) {
    if (servesBytes()) mote_.board().mcu().catchUp(end - 1);
  }
  bool goesRound() const { return round_ && medium_.isSilent(node_, silentSince_); }
  bool staysBehind(Cycle end, Cycle pause) const { return goesRound() && end <= roundsEnd_ && end < pause; }
  // A try that is due shortly before the end of a window waits for it.
  bool isWorthAPause(Cycle end) const { return nextTry_ < end && end - nextTry_ > Medium::kLatency; }
  bool isObserved() const;
  void runCounting(Cycle end, Cycle pause);
  void tryToRecord(Cycle end, Cycle pause);
  void tryNoise(Cycle end, Cycle pause);
  void record(std::unique_ptr<MoteRound> (*recordRound)(Platform&, Cycle), Cycle end);
  void tryAgainAfter(Cycle time, u64 bytes);

  Mote& mote_;
  const Medium& medium_;
  const std::vector<Signal>& signals_;
  u16 node_;
  bool countsRounds_;
  bool sparesObservers_ = false;
  u32 patience_ = 1;  // in bytes of the radio, until the next try if a recording fails
  Cycle nextTry_ = kNever;
  std::unique_ptr<MoteRound> round_;
  Cycle roundsEnd_ = 0;
  Cycle silentSince_ = kNever;
};

}  // namespace micafuzz
