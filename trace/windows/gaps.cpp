#include "trace/windows/gaps.h"

#include <utility>

#include "trace/windows/find_windows.h"

namespace micafuzz {
namespace {

// A pass goes forwards through the code, or round a loop to the next byte.
bool goesOn(const LoggedStep& earlier, const LoggedStep& later) {
  const int step = later.address - earlier.address;
  return later.pc > earlier.pc || step == 1 || (later.pc == earlier.pc && step == -1);
}

}  // namespace

Gap::Fit Gap::fitOfSequel(const Footprint& intruder) const {
  const u8 needed = sequel == Sequel::Scratch ? Footprint::Scratches : Footprint::Stores;
  return sequel != Sequel::None && (intruder.at(address) & needed) != 0 ? Fit::Exact : Fit::None;
}

Gap::Fit Gap::fitOfParts(const Footprint& intruder) const {
  if (late == 0) return Fit::None;
  const auto spans = [&](u64 bytes) { return (bytes & early) != 0 && (bytes & late) != 0; };
  const u64 stored = intruder.around(address, Footprint::Stores | Footprint::Spoils);
  const u64 loaded = stores ? intruder.around(address, Footprint::Loads) : 0;
  if (!spans(stored | loaded)) return Fit::None;
  const u64 harmful = intruder.around(address, Footprint::Changes | Footprint::Spoils) | ((stored | loaded) & changed);
  return spans(harmful) ? Fit::Exact : Fit::WithOtherValues;
}

void GapFinder::find(const AccessRecord& record, const VariableLayout& layout, const std::vector<bool>& isShared) {
  links_.assign(record.size(), {});
  isInHandler_.assign(record.runCount(), false);
  passes_.assign(1, {});
  findPasses(record, layout, isShared);
  findSequels(record);
}

void GapFinder::findPasses(const AccessRecord& record, const VariableLayout& layout,
                           const std::vector<bool>& isShared) {
  // The last accesses of the passes under way, the latest first: of loads and of stores, outside and inside handlers.
  constexpr std::size_t kPassesAtOnce = 8;
  std::array<std::vector<Index>, 4> open;
  const ChipDescription& chip = record.program().chip();
  record.forEachStep(0, record.size(), [&](Index index, const LoggedStep& step, const AccessRecord::Owner& owner) {
    Links& links = links_[index];
    links.run = owner.run;
    isInHandler_[owner.run] = owner.context != RESET_vect;
    if (step.kind > LoggedStep::Store || !(record.mayBeShared(step) || isShared[step.address])) return;
    std::vector<Index>& latest = open[2U * step.kind + isInHandler_[owner.run]];
    auto before = std::ranges::find_if(latest, [&](Index each) {
      return links_[each].run == owner.run && areOfOneThing(layout, record[each].address, step.address);
    });
    const u64 byte = Footprint::bitOf(step.address);
    if (before != latest.end() && (links_[*before].early & byte) == 0 && goesOn(record[*before], step)) {
      links_[*before].nextPart = index;
      links.pass = links_[*before].pass;
    } else {
      links.pass = static_cast<u32>(passes_.size());
      passes_.emplace_back();
    }
    links.early = passes_[links.pass].bytes |= byte;
    if (step.kind == LoggedStep::Store && (step.stored != step.before || step.address < chip.sramStart))
      passes_[links.pass].changed |= byte;
    if (before == latest.end()) before = latest.size() < kPassesAtOnce ? latest.insert(before, index) : before - 1;
    *before = index;
    std::rotate(latest.begin(), before, before + 1);
  });
}

void GapFinder::findSequels(const AccessRecord& record) {
  struct Future {
    bool isOpenNext = false;
    Index lastClosed = kNone;
    Index sleep = kNone;
  };
  std::vector<Future> futures(record.runCount());
  for (std::vector<Index>& table : nextAccess_) table.resize(0x10000);
  for (Index index = record.size(); index-- > 0;) {
    const LoggedStep& step = record[index];
    Links& links = links_[index];
    Future& future = futures[links.run];
    // The instruction after SEI cannot be struck.
    const bool isOpen =
        step.I != 0 && !(step.kind == LoggedStep::Sleep && record.program().at(step.pc - 1).op == Op::Bset);
    if (isOpen || future.isOpenNext) future.lastClosed = index;
    future.isOpenNext = isOpen;
    links.lastClosed = future.lastClosed;
    if (step.kind == LoggedStep::Sleep) future.sleep = index;
    if (!step.isAccess()) continue;
    // What an earlier stretch of the log has left in the table cannot pass this test.
    const Index next = std::exchange(nextAccess_[isInHandler_[links.run]][step.address], index);
    const bool isSequel = next > index && next < record.size() && links_[next].run == links.run &&
                          record[next].address == step.address && record[next].isAccess();
    links.sequel = isSequel ? next : future.sleep;
  }
}

Gap GapFinder::gapAfter(const AccessRecord& record, Index access) const {
  const LoggedStep& step = record[access];
  const Links& links = links_[access];
  Gap gap{.pc = step.pc, .address = step.address, .stores = step.kind != LoggedStep::Load};
  if (links.sequel != kNone && links.lastClosed < links.sequel) {
    const LoggedStep& next = record[links.sequel];
    const bool loads = step.kind == LoggedStep::Load;
    const bool sleeps = loads && next.kind == LoggedStep::Sleep && step.address >= record.program().chip().sramStart &&
                        record.ownCycles(links.sequel) - record.ownCycles(access) <= kLongestWayToSleep;
    gap.sequel = sleeps                                    ? Gap::Sequel::Sleep
                 : loads && next.kind == LoggedStep::Store ? Gap::Sequel::Update
                 : !loads && next.kind == LoggedStep::Load ? Gap::Sequel::Scratch
                                                           : Gap::Sequel::None;
    if (gap.sequel != Gap::Sequel::None) gap.sequelPc = next.pc;
  }
  if (links.nextPart != kNone && links.lastClosed < links.nextPart) {
    gap.nextPartPc = record[links.nextPart].pc;
    gap.early = links.early;
    gap.late = passes_[links.pass].bytes & ~links.early;
    gap.changed = passes_[links.pass].changed;
  }
  return gap;
}

}  // namespace micafuzz
