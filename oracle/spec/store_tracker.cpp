#include "oracle/spec/store_tracker.h"

#include <algorithm>

namespace micafuzz {
namespace {

// In instructions. A copy loop takes five or so a byte; a number may be put together from a slow bus.
constexpr u32 kPauseBetweenMembers = 16;
constexpr u32 kPauseWithinNumber = 1024;
constexpr u32 kLongestInterruption = 1 << 20;  // a handler that switches threads may never come back
constexpr u16 kWidestNumber = 8;

Extent variableAt(u16 address, const VariableLayout& layout) {
  const Extent variable = layout.at(address).variable;
  return variable.size > 0 ? variable : Extent{address, 1};
}

bool covers(const StoreTracker::ByteSet& bytes, Extent extent) {
  for (u16 address = extent.start; address < extent.end(); ++address) {
    if (!bytes[address]) return false;
  }
  return true;
}

Extent spanning(Extent extent, u16 address) {
  if (extent.size == 0) return {address, 1};
  const u16 start = std::min(extent.start, address);
  return {start, low16(std::max<int>(extent.end(), address + 1) - start)};
}

}  // namespace

Extent StoreTracker::track(u16 address, const VariableLayout& layout) {
  const Extent variable = variableAt(address, layout);
  for (u16 each = variable.start; each < variable.end(); ++each) tracked_.set(each);
  return variable;
}

void StoreTracker::takeInterest(u16 address) {
  interesting_.set(address);
  for (Store& store : open_) {
    if (store.variable.contains(address)) store.changed = spanning(store.changed, address);
  }
}

bool StoreTracker::isHalfway(u16 address) const {
  return std::ranges::any_of(open_, [&](const Store& store) { return store.variable.contains(address); });
}

void StoreTracker::closeIf(const std::function<bool(const Store&)>& isOver, const OnOver& onOver) {
  for (auto over = std::ranges::find_if(open_, isOver); over != open_.end();
       over = std::ranges::find_if(open_, isOver)) {
    const Store store = *over;
    open_.erase(over);
    if (store.changed.size > 0) onOver(store);
  }
}

void StoreTracker::storing(const CpuState& cpu, u16 address, u8 value, const VariableLayout& layout,
                           const OnOver& onOver) {
  if (!tracked_[address]) return;
  closeIf([&](const Store& store) { return store.resumesAtSp == 0 && store.written[address]; }, onOver);
  const auto found = std::ranges::find_if(
      open_, [&](const Store& store) { return store.resumesAtSp == 0 && store.variable.contains(address); });
  Store& store = found != open_.end() ? *found : open_.emplace_back(Store{variableAt(address, layout)});
  store.written.set(address);
  store.pc = cpu.lastPc;
  if (interesting_[address] && cpu.data[address] != value) store.changed = spanning(store.changed, address);

  const VariableLayout::Byte& byte = layout.at(address);
  const bool mayBeOneNumber = byte.scalar.size == 0 && byte.array.size == 0 && store.variable.size <= kWidestNumber &&
                              std::has_single_bit(store.variable.size);
  const bool isNumberWhole = covers(store.written, mayBeOneNumber ? store.variable : byte.scalar);
  store.patience = !isNumberWhole                          ? kPauseWithinNumber
                   : covers(store.written, store.variable) ? 1
                                                           : kPauseBetweenMembers;
}

void StoreTracker::stepped(const CpuState& cpu, const OnOver& onOver) {
  for (Store& store : open_) {
    if (store.resumesAtSp != 0 && cpu.sp >= store.resumesAtSp) {
      store.resumesAtSp = 0;
    } else if (store.resumesAtSp == 0) {
      --store.patience;
    } else if (++store.stepsInterrupted == kLongestInterruption) {
      store.patience = 0;
    }
  }
  closeIf([](const Store& store) { return store.patience == 0; }, onOver);
}

void StoreTracker::interrupted(const CpuState& cpu) {
  for (Store& store : open_) {
    if (store.resumesAtSp == 0) store.resumesAtSp = low16(cpu.sp + 2);
  }
}

void StoreTracker::paused(const OnOver& onOver) {
  closeIf([](const Store& store) { return store.resumesAtSp == 0; }, onOver);
}

}  // namespace micafuzz
