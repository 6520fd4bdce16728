#include "trace/windows/find_windows.h"

namespace micafuzz {
namespace {

void findChangedRegisters(const Encounter& at, std::vector<Window>& windows) {
  if (!at.changesRegisters()) return;
  Window& window = windows.emplace_back(at.window(Window::Shape::Registers, at.intrusion.resumption));
  const CodeAddress entry = window.vector * at.chip.wordsPerVector();
  window.intruder.pc = at.program.at(entry).op == Op::Jump ? at.program.at(entry).k : entry;
  window.place = bytesOf({0, kIoStart});
  window.place.push_back(SREG);
}

void findTornStackPointer(const Encounter& at, std::vector<Window>& windows) {
  constexpr CodeAddress kMostWordsBetweenHalves = 3;
  const auto [strike, resumption, isCompound] = at.intrusion;
  if (strike == 0 || resumption + 1 == at.record.size()) return;
  const LoggedStep& first = at.record[strike - 1];
  const LoggedStep& second = at.record[resumption + 1];
  if (first.kind != LoggedStep::Store || second.kind != LoggedStep::Store ||
      first.address + second.address != SPL + SPH || (first.address != SPL && first.address != SPH) ||
      second.pc - first.pc > kMostWordsBetweenHalves) {
    return;
  }
  Window window = at.window(Window::Shape::StackPointer, strike);
  window.before = first.sp;
  window.seen = at.strike().sp;
  window.after = first.address == SPL ? word(second.stored, first.stored) : word(first.stored, second.stored);
  if (window.seen == window.before || window.seen == window.after) return;
  window.opensAt = first.cycle;
  window.passes = {first.kind, first.address, first.pc, 1};
  window.closes = {second.kind, second.address, second.pc, 1};
  window.first = at.momentOf(strike - 1);
  window.last = {second.cycle, window.first.ownCycles + (at.strike().cycle - first.cycle), second.pc};
  window.value = {SPL, 2};
  windows.push_back(std::move(window));
}

// The return that has given up `target`, since the pointer to it was last stored.
std::optional<Encounter::Index> returnSince(const Encounter& at, u16 pointerAt, u16 target) {
  for (Encounter::Index index = at.intrusion.strike; index-- > 0;) {
    const LoggedStep& step = at.record[index];
    if ((step.kind == LoggedStep::Store && step.address == pointerAt) || at.record.loadsSp(step)) break;
    if (step.kind == LoggedStep::Return && step.sp >= target) return index;
  }
  return std::nullopt;
}

// The loads of the pointers that may have led the intruder to the target of this store, without its own copies of them.
std::vector<Encounter::Index> pointersBehind(const Encounter& at, Encounter::Index store) {
  std::vector<Encounter::Index> loads;
  for (Encounter::Index load = at.intrusion.strike + 1; load + 1 < store; ++load) {
    const LoggedStep& lowByte = at.record[load];
    const LoggedStep& highByte = at.record[load + 1];
    const bool isOwn = lowByte.address > lowByte.sp && lowByte.address <= at.strike().sp;
    if (!isOwn && lowByte.kind == LoggedStep::Load && highByte.kind == LoggedStep::Load &&
        highByte.address == lowByte.address + 1 &&
        Extent{word(highByte.before, lowByte.before), kPointerReach}.contains(at.record[store].address)) {
      loads.push_back(load);
    }
  }
  return loads;
}

void findDeadFrame(const Encounter& at, std::vector<Window>& windows) {
  const auto [strike, resumption, isCompound] = at.intrusion;
  const u16 sp = at.strike().sp;
  if (isCompound || sp < at.program.staticEnd()) return;
  const auto hitsFrame = [sp, RAMEND = at.chip.RAMEND](const LoggedStep& step) {
    return step.address > sp && step.address <= RAMEND && step.kind == LoggedStep::Store;
  };
  const std::span<const LoggedStep> steps = at.record.stepsUpTo(resumption);
  const auto store =
      static_cast<Encounter::Index>(std::find_if(steps.begin() + strike + 1, steps.end(), hitsFrame) - steps.begin());
  if (store == resumption) return;
  const u16 target = at.record[store].address;
  const std::vector<Encounter::Index> pointers = pointersBehind(at, store);
  const auto returnFor = [&](Encounter::Index load) { return returnSince(at, at.record[load].address, target); };
  if (pointers.empty() ||
      !std::ranges::all_of(pointers, [&](Encounter::Index each) { return returnFor(each).has_value(); }))
    return;
  const Encounter::Index load = pointers.front();
  const u16 start = word(at.record[load + 1].before, at.record[load].before);
  Window& window = windows.emplace_back(at.window(Window::Shape::DeadFrame, store));
  window.place = bytesOf({start, std::min(kPointerReach, low16(at.chip.RAMEND + 1 - start))});
  window.value = {at.record[load].address, 2};
  window.first = at.momentOf(returnFor(load).value());
  window.seen = target;
}

void findWakeups(const Encounter& at, std::vector<Window>& windows) {
  if (at.touches().empty() || at.stepsAfter().empty() || !at.is(at.stepsAfter().back(), LoggedStep::Sleep)) return;
  const Encounter::Index sleep = at.stepsAfter().back();
  const bool hasWoken = sleep + 1 < at.record.size();
  if (hasWoken && at.record[sleep + 1].kind < LoggedStep::Interrupt) return;
  for (const Encounter::Touch& touch : at.touches()) {
    const Encounter::Indices looks = at.accessesBefore(touch.address);
    if (!touch.changes() || touch.address < at.chip.sramStart || looks.empty() ||
        !at.is(looks.back(), LoggedStep::Load) || !at.accessesAfter(touch.address).empty() ||
        at.record.ownCycles(sleep) - at.record.ownCycles(looks.back()) > kLongestWayToSleep) {
      continue;
    }
    Window& window = windows.emplace_back(at.window(Window::Shape::Wakeup, {looks.back(), sleep}, *touch.lastStore));
    window.place = bytesOf(window.value);
    window.value = {touch.address, 1};
    window.before = at.record[looks.back()].before;
    window.after = touch.after;
    if (hasWoken) window.wokeAt = at.record[sleep + 1].cycle;
  }
}

}  // namespace

void findCpuWindows(const Encounter& encounter, std::vector<Window>& windows) {
  findChangedRegisters(encounter, windows);
  findTornStackPointer(encounter, windows);
  findDeadFrame(encounter, windows);
  findWakeups(encounter, windows);
}

}  // namespace micafuzz
