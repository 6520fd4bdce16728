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

  // How far a window can surely reach to either side of a strike, in logged steps.
  static constexpr Index kReach = 1 << 13;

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
  // Gets the steps that have enough logged on both sides of them. Each comes once.
  using Reader = std::function<void(Index from, Index end)>;

  AccessRecord(const CpuState& cpu, const Program& program, const Scheduler& scheduler, Reader reader);
  AccessRecord(const AccessRecord&) = delete;
  AccessRecord& operator=(const AccessRecord&) = delete;

  // Gives the empty log.
  AccessLog& begin();
  // The steps that the reader has not had yet. It may still get them.
  void lookAtRest(const Reader& reader) { tellUpTo(size(), reader); }

  // While they are being read:
  // Those that have struck among them, in order.
  std::span<const Intrusion> intrusions() const { return intrusions_; }
  // The strikes of those that are still under way.
  Indices openStrikes() const { return openStrikes_; }
  std::span<const LoggedStep> stepsUpTo(Index end) const { return {steps_.data(), end}; }
  void forEachStep(Index from, Index end, auto visit) const {
    for (auto stretch = stretchAround(from); from < end; ++stretch) {
      const Index last = stretch + 1 == stretches_.end() ? end : std::min(end, (stretch + 1)->start);
      for (; from < last; ++from) visit(from, steps_[from], stretch->owner);
    }
  }
  u32 runCount() const { return static_cast<u32>(isStruck_.size()); }
  const LoggedStep& operator[](Index index) const { return steps_[index]; }
  Index size() const { return static_cast<Index>(log_.next - steps_.data()); }
  // A strike belongs to its victim.
  const Owner& ownerOf(Index index) const { return stretchAround(index)->owner; }
  Cycle ownCycles(Index index) const { return steps_[index].cycle - ownerOf(index).struckFor; }
  // In order, and only for a run that was struck after it had done something.
  Indices stepsOf(u32 run) const { return {byRun_.data() + runStarts_[run], byRun_.data() + runStarts_[run + 1]}; }
  Indices accessesOf(u32 run, u16 address) const;
  bool hasEnded(u32 run) const { return std::ranges::count(underWay_, run) == 0; }
  // Internal SRAM as it was before a step, but for what has been pushed since.
  std::span<const u8> memoryBefore(Index index) const;
  bool loadsSp(const LoggedStep& step) const;
  bool startsTask(const LoggedStep& step) const { return startsTask(scheduler_.roles, step); }
  // An access to a device, or to memory that is not known to be a frame on the stack in use.
  bool mayBeShared(const LoggedStep& step) const {
    if (!step.isAccess()) return false;
    const ChipDescription& chip = program_.chip();
    if (step.address < chip.sramStart) return chip.registers[step.address].unit.kind > Unit::Cpu;
    if (step.address <= step.sp || (step.address > chip.RAMEND && step.sp <= chip.RAMEND)) return true;
    // Above a thread's stack lie variables, and its frames are reached through Y.
    return step.sp < program_.staticEnd() &&
           !(program_.at(step.pc).hasPointer() && program_.at(step.pc).r == kRegisterY);
  }
  const Program& program() const { return program_; }

 private:
  // Steps of one run that follow each other.
  struct Stretch {
    Index start;
    Owner owner;
  };

  std::vector<Stretch>::const_iterator stretchAround(Index index) const {
    return std::prev(std::ranges::upper_bound(stretches_, index, {}, &Stretch::start));
  }
  void slide();
  void tellUpTo(Index end, const Reader& reader);
  void findOwners();
  static bool startsTask(std::span<const u8> roles, const LoggedStep& step) {
    return step.pc < roles.size() && (roles[step.pc] & (Scheduler::DispatchCall | Scheduler::PopDispatch)) != 0;
  }
  Index nextThatMayChangeOwner(Index from) const;
  bool endsRun(const LoggedStep& step) const;
  void sort();

  const CpuState& cpu_;
  const Program& program_;
  const Scheduler& scheduler_;
  Reader reader_;
  std::vector<LoggedStep> steps_;
  AccessLog log_;
  Index told_ = 0;

  mutable Bytes memory_;  // empty until it is asked for
  mutable Index memoryAt_ = 0;
  std::vector<Stretch> stretches_;
  std::vector<Intrusion> intrusions_;
  std::vector<Index> openStrikes_;
  std::vector<u32> underWay_;   // the runs that the end of the log is in
  std::vector<bool> isStruck_;  // by run
  std::vector<Index> byRun_, runStarts_;
  std::vector<Index> byAddress_, addressStarts_;
  std::vector<u32> placesByAddress_;  // of the same steps in `byRun_`
};

}  // namespace micafuzz
