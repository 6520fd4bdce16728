#include "trace/windows/access_record.h"

#include <algorithm>
#include <numeric>

namespace micafuzz {
namespace {

constexpr AccessRecord::Index kRecordedSteps = 8 * AccessRecord::kReach;
// Handlers that never return are forgotten in the end.
constexpr std::size_t kMostOpenIntrusions = 64;

// A stable counting sort of the indices that `forEach` gives with their keys. `starts` must have two more places than
// there are keys.
void sortByKey(auto forEach, std::vector<u32>& sorted, std::vector<u32>& starts) {
  forEach([&](u32 /*index*/, u32 key) { ++starts[key + 2]; });
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  sorted.resize(starts.back());
  forEach([&](u32 index, u32 key) { sorted[starts[key + 1]++] = index; });
}

}  // namespace

AccessRecord::AccessRecord(const CpuState& cpu, const Program& program, const Scheduler& scheduler, Reader reader)
    : cpu_(cpu), program_(program), scheduler_(scheduler), reader_(std::move(reader)), steps_(kReach / 8 + 1) {
  log_.onFull = [this] { slide(); };
}

AccessLog& AccessRecord::begin() {
  log_.next = steps_.data();
  log_.end = &steps_.back();
  log_.waits = Waits::Restart;
  told_ = 0;
  return log_;
}

void AccessRecord::slide() {
  Index kept = size();
  if (kept > kRecordedSteps) {
    tellUpTo(kept - kReach, reader_);
    std::shift_left(steps_.begin(), steps_.end(), kept - 2 * kReach);
    kept = 2 * kReach;
    told_ = kReach;
  } else {
    steps_.resize(2 * kept - 1);
  }
  log_.next = &steps_[kept];
  log_.end = &steps_.back();
}

void AccessRecord::tellUpTo(Index end, const Reader& reader) {
  memory_.clear();
  findOwners();
  std::erase_if(intrusions_, [&](const Intrusion& each) { return each.strike < told_ || each.strike >= end; });
  std::ranges::sort(intrusions_, {}, &Intrusion::strike);
  if (!intrusions_.empty()) sort();
  reader(told_, end);
}

std::span<const u8> AccessRecord::memoryBefore(Index index) const {
  if (memory_.empty()) {
    memory_.assign(cpu_.data.begin(), cpu_.data.begin() + program_.chip().RAMEND + 1);
    memoryAt_ = size();
  }
  const auto set = [&](const LoggedStep& step, u8 value) {
    if (step.kind == LoggedStep::Store && step.address < memory_.size()) memory_[step.address] = value;
  };
  for (; memoryAt_ > index; --memoryAt_) set(steps_[memoryAt_ - 1], steps_[memoryAt_ - 1].before);
  for (; memoryAt_ < index; ++memoryAt_) set(steps_[memoryAt_], steps_[memoryAt_].stored);
  return memory_;
}

bool AccessRecord::loadsSp(const LoggedStep& step) const {
  return (step.address == SPL || step.address == SPH) && step.kind == LoggedStep::Store &&
         !program_.at(step.pc).resizesFrame;
}

// This loop sees every step of a watched run, so it keeps all that it needs in registers.
AccessRecord::Index AccessRecord::nextThatMayChangeOwner(Index from) const {
  const std::span<const u8> roles = scheduler_.roles;
  const LoggedStep* found = std::find_if(steps_.data() + from, steps_.data() + size(), [roles](const LoggedStep& step) {
    return step.kind >= LoggedStep::Return || low16(step.address - SPL) <= SPH - SPL || startsTask(roles, step);
  });
  return static_cast<Index>(found - steps_.data());
}

bool AccessRecord::endsRun(const LoggedStep& step) const {
  if (step.kind == LoggedStep::Return) return step.registers != 0;  // from a handler whose entry is not in the log
  return step.kind >= LoggedStep::Sleep || startsTask(step);
}

void AccessRecord::findOwners() {
  stretches_.assign(1, {0, {}});
  intrusions_.clear();
  isStruck_.assign(1, false);
  struct Open {
    Intrusion intrusion;
    Owner victim;
  };
  std::vector<Open> open;
  Index runStart = 0;
  const auto beginRun = [&](Index index, Vector context) {
    stretches_.push_back({runStart = index + 1, {static_cast<u32>(isStruck_.size()), context}});
    isStruck_.push_back(false);
  };
  const auto makeCompound = [&] {
    for (Open& each : open) each.intrusion.isCompound = true;
  };
  const std::span<const LoggedStep> steps(steps_.data(), size());
  for (Index index = nextThatMayChangeOwner(0); index < steps.size(); index = nextThatMayChangeOwner(index + 1)) {
    const LoggedStep& step = steps[index];
    Owner owner = stretches_.back().owner;
    if (step.kind == LoggedStep::Interrupt) {
      isStruck_[owner.run] = isStruck_[owner.run] || index != runStart;
      std::erase_if(open, [&](const Open& each) { return steps[each.intrusion.strike].sp == step.sp; });
      if (open.size() == kMostOpenIntrusions) open.erase(open.begin());
      makeCompound();
      open.push_back({{index, 0, false}, owner});
      beginRun(index, Vector{low(step.address)});
      continue;
    }
    const auto ended = step.kind != LoggedStep::Return ? open.end() : std::ranges::find_if(open, [&](const Open& each) {
      return steps[each.intrusion.strike].sp == step.sp && steps[each.intrusion.strike].pc == step.pc;
    });
    if (ended != open.end()) {
      intrusions_.push_back({ended->intrusion.strike, index, ended->intrusion.isCompound});
      owner = ended->victim;
      owner.struckFor += step.cycle + program_.interruptEntryCycles() - steps[ended->intrusion.strike].cycle;
      stretches_.push_back({index + 1, owner});
      open.erase(ended);
    } else if (loadsSp(step)) {
      makeCompound();
      beginRun(index, RESET_vect);
    } else if (endsRun(step)) {
      beginRun(index, owner.context);
    }
  }
  underWay_.assign(1, stretches_.back().owner.run);
  openStrikes_.clear();
  for (const Open& each : open) {
    underWay_.push_back(each.victim.run);
    openStrikes_.push_back(each.intrusion.strike);
  }
}

void AccessRecord::sort() {
  u16 highest = 0;
  runStarts_.assign(isStruck_.size() + 2, 0);
  const auto forEachStepOfVictims = [&](auto visit) {
    for (auto stretch = stretches_.begin(); stretch != stretches_.end(); ++stretch) {
      if (!isStruck_[stretch->owner.run]) continue;
      const Index end = stretch + 1 == stretches_.end() ? size() : (stretch + 1)->start;
      for (Index index = stretch->start; index < end && steps_[index].kind != LoggedStep::Interrupt; ++index) {
        highest = std::max(highest, steps_[index].address);
        visit(index, stretch->owner.run);
      }
    }
  };
  sortByKey(forEachStepOfVictims, byRun_, runStarts_);
  const auto forEachAccess = [&](auto visit) {
    for (u32 place = 0; place < byRun_.size(); ++place) {
      if (const LoggedStep& step = steps_[byRun_[place]]; step.isAccess()) visit(place, step.address);
    }
  };
  addressStarts_.assign(highest + 3U, 0);
  sortByKey(forEachAccess, placesByAddress_, addressStarts_);
  byAddress_.resize(placesByAddress_.size());
  std::ranges::transform(placesByAddress_, byAddress_.begin(), [&](u32 place) { return byRun_[place]; });
}

AccessRecord::Indices AccessRecord::accessesOf(u32 run, u16 address) const {
  if (address + 2U >= addressStarts_.size()) return {};
  const auto firstOf = [&](u32 each) {
    const auto place = std::lower_bound(placesByAddress_.begin() + addressStarts_[address],
                                        placesByAddress_.begin() + addressStarts_[address + 1U], runStarts_[each]);
    return byAddress_.data() + (place - placesByAddress_.begin());
  };
  return {firstOf(run), firstOf(run + 1)};
}

}  // namespace micafuzz
