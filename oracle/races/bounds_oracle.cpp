#include "oracle/races/bounds_oracle.h"

#include <fmt/format.h>

namespace micafuzz {

BoundsOracle::BoundsOracle(AccessWatcher& watcher, RaceLog& log)
    : watcher_(watcher), state_(watcher.state()), log_(log) {
  watcher.calls().addListener(*this);
}

void BoundsOracle::opened(const CallFrame& frame) { returns_[frame] = {watcher_.step().moment}; }

// Code that loads SP may have filled the stack on purpose, so a store from before that does not count.
bool BoundsOracle::isOverwritten(const ReturnAddress& slot) const {
  return slot.overwritten && slot.overwrittenAt > state_.invocations.front().startedAt;
}

void BoundsOracle::left(const CallFrame& frame) {
  if (!watcher_.calls().returnsAstray(frame)) return;
  const ReturnAddress& slot = returns_[frame];
  if (slot.isGivenUp || !isOverwritten(slot)) return;
  log_.report(RaceKind::ReturnAddress, Severity::Failure, slot.overwritten->pc, [&](Race& race) {
    race.summary = fmt::format("a return address was overwritten: the return went to 0x{:x}, not to 0x{:x}",
                               2 * state_.cpu.pc, 2 * frame.returnTo);
    race.accesses = {{slot.pushed, "pushed the return address"},
                     {*slot.overwritten, "overwrote it"},
                     {watcher_.step().moment, "returned"}};
  });
}

// A pointer's base may lie outside its array, as for table[c - '0']. So the bounds count only once the same
// instruction has kept to them.
void BoundsOracle::judgeArrayStore(const WatchedStep& step) {
  const Origin& pointer = state_.origins.at(step.instruction->r);
  const bool isStartUpCode = state_.cpu.sp == state_.chip.RAMEND;  // it fills all variables in one sweep
  if (pointer.base == 0 || isStartUpCode) return;
  const VariableLayout::Byte& first = state_.layout.at(low16(pointer.base + step.instruction->k));
  if (first.array.size == 0) return;
  // A pointer that walks, or that starts where the struct does, may be meant for all of the struct.
  const Extent bounds = pointer.indexed && first.array.start != first.variable.start ? first.array : first.variable;
  if (bounds.contains(step.address)) {
    storedWithin_[step.moment.pc] = {bounds, step.moment};
    return;
  }
  if (step.address < bounds.start) return;  // a loop may count down from the end of the array before
  const auto within = storedWithin_.find(step.moment.pc);
  const bool isProven = within != storedWithin_.end() && within->second.first == bounds;
  log_.report(RaceKind::ArrayOverrun, isProven ? Severity::Failure : Severity::Hint, step.moment.pc, [&](Race& race) {
    if (!isProven) return;
    race.address = bounds.start;
    race.summary =
        fmt::format("a store went {} bytes into {}, which has {}, and hit {}", step.address - bounds.start,
                    state_.layout.variableNameOf(bounds.start), bounds.size, state_.layout.nameOf(step.address));
    race.accesses = {{within->second.second, "wrote within the array"},
                     {step.moment, fmt::format("wrote 0x{:02x} past its end", state_.cpu.data[step.instruction->d])}};
  });
}

void BoundsOracle::follow(const WatchedStep& step) {
  const Op op = step.instruction->op;
  if (op == Op::StoreIndirect) judgeArrayStore(step);
  if ((op != Op::Store && op != Op::StoreIndirect && op != Op::Push) || step.address <= state_.cpu.sp) return;
  const std::vector<CallFrame>& frames = watcher_.calls().frames();
  for (auto frame = frames.rbegin(); frame->sp < step.address; ++frame) {
    if (!frame->hasReturnAddress()) continue;
    ReturnAddress& slot = returns_[*frame];
    slot.isGivenUp |= op == Op::Push;  // whoever pushes has taken the place over
    if (step.address > frame->sp + state_.chip.returnAddressBytes() || isOverwritten(slot)) continue;
    slot.overwritten = step.moment;
    slot.overwrittenAt = state_.ticks;
  }
}

}  // namespace micafuzz
