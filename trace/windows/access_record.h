// A mote's access log, sorted by who made each step. It holds the last tens of thousands of them.
//
// A run is one stretch of one context: it ends when that sleeps, starts a task or gives up its stack. An intrusion is
// all that happens from an interrupt until the struck run goes on, so it may hold other handlers and other threads.
#pragma once

#include <algorithm>
#include <span>

#include "core-avr/access_log.h"
#include "trace/tinyos/scheduler.h"

namespace micafuzz {

class AccessRecord {
 public:
  using Index = u32;
  using Indices = std::span<const Index>;

  struct Owner {
    u32 run = 0;
    Vector context = RESET_vect;  // of a handler on the stack that it struck
    Cycle struckFor = 0;          // so far
  };
  struct Intrusion {
    Index strike;
    Index resumption;
    bool isCompound;  // further interrupts came in it, or another stack was used
  };
  using Listener = std::function<void(const Intrusion&)>;
  // Gets what the record holds, and the first of those steps that it has not had before.
  using Reader = std::function<void(std::span<const LoggedStep>, std::size_t firstNew)>;

  AccessRecord(const CpuState& cpu, const Program& program, const Scheduler& scheduler, Listener onIntrusion, Reader reader);
  AccessRecord(const AccessRecord&) = delete;
  AccessRecord& operator=(const AccessRecord&) = delete;

  // Gives the empty log. Intrusions are told when enough has been logged after them.
  AccessLog& begin();
  // The others are told now, and again on the next call.
  void lookAtRest(const Listener& listener) { tellUpTo(size(), listener); }
  void handToReader();

  // While an intrusion is being told:
  const LoggedStep& operator[](Index index) const { return steps_[index]; }
  Index size() const { return static_cast<Index>(log_.next - steps_.data()); }
  // A strike belongs to its victim.
  const Owner& ownerOf(Index index) const {
    return std::prev(std::ranges::upper_bound(stretches_, index, {}, &Stretch::start))->owner;
  }
  Cycle ownCycles(Index index) const { return steps_[index].cycle - ownerOf(index).struckFor; }
  // In order, and only for a run that was struck after it had done something.
  Indices stepsOf(u32 run) const { return {byRun_.data() + runStarts_[run], byRun_.data() + runStarts_[run + 1]}; }
  Indices accessesOf(u32 run, u16 address) const;
  bool hasEnded(u32 run) const { return std::ranges::count(underWay_, run) == 0; }
  // Internal SRAM as it was before a step, but for what has been pushed since.
  std::span<const u8> memoryBefore(Index index) const;
  bool loadsSp(const LoggedStep& step) const;

 private:
  // Steps of one run that follow each other.
  struct Stretch {
    Index start;
    Owner owner;
  };

  void slide();
  void tellUpTo(Index end, const Listener& listener);
  void findOwners();
  bool startsTask(const LoggedStep& step) const;
  bool mayChangeOwner(const LoggedStep& step) const;
  bool endsRun(const LoggedStep& step) const;
  void sort();

  const CpuState& cpu_;
  const Program& program_;
  const Scheduler& scheduler_;
  Listener onIntrusion_;
  Reader reader_;
  std::vector<LoggedStep> steps_;
  AccessLog log_;
  Index told_ = 0;
  Index read_ = 0;

  mutable Bytes memory_;  // empty until it is asked for
  mutable Index memoryAt_ = 0;
  std::vector<Stretch> stretches_;
  std::vector<Intrusion> intrusions_;
  std::vector<u32> underWay_;   // the runs that the end of the log is in
  std::vector<bool> isStruck_;  // by run
  std::vector<Index> byRun_, runStarts_;
  std::vector<Index> byAddress_, addressStarts_;
  std::vector<u32> placesByAddress_;  // of the same steps in `byRun_`
};

}  // namespace micafuzz
