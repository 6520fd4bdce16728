#include <algorithm>

#include "devices/layout.h"
#include "trace/windows/find_windows.h"

namespace micafuzz {
namespace {

using StepIndex = Encounter::Index;

struct Neighbours {
  std::optional<StepIndex> earlier, later;
};

// The victim's nearest accesses to a unit, on each side of the strike, of those that count.
Neighbours neighboursIn(const Encounter& at, Unit unit, auto counts) {
  Neighbours nearest;
  for (u16 address = kIoStart; address < at.chip.sramStart; ++address) {
    if (at.chip.registers[address].unit != unit) continue;
    const auto isCounted = [&](StepIndex each) { return counts(at.record[each], at.chip.registers[address]); };
    const Encounter::Indices earlier = at.accessesBefore(address);
    const Encounter::Indices later = at.accessesAfter(address);
    if (const auto last = std::find_if(earlier.rbegin(), earlier.rend(), isCounted); last != earlier.rend())
      nearest.earlier = std::max(nearest.earlier.value_or(0), *last);
    if (const auto next = std::ranges::find_if(later, isCounted); next != later.end())
      nearest.later = std::min(nearest.later.value_or(*next), *next);
  }
  return nearest;
}

// Datasheet 2467, "Accessing 16-bit Registers": a compare register is read without TEMP.
bool passesThroughTemp(const LoggedStep& step, const RegisterInfo& info) {
  return info.usesTemp && info.lowByte != 0 && (step.kind == LoggedStep::Store || info.reading != Reading::Stored);
}

void findTemp(const Encounter& at, StepIndex intruder, std::vector<Window>& windows) {
  const Unit timer = at.chip.registers[at.record[intruder].address].unit;
  const auto [earlier, later] = neighboursIn(at, timer, passesThroughTemp);
  if (!earlier || !later) return;
  const LoggedStep& first = at.record[*earlier];
  const RegisterInfo& info = at.chip.registers[first.address];
  const bool writes = first.kind == LoggedStep::Store;
  if (first.address != (writes ? info.highByte : info.lowByte) || !at.is(*later, first.kind) ||
      at.record[*later].address != (writes ? info.lowByte : info.highByte)) {
    return;
  }
  Window& window = windows.emplace_back(at.window(Window::Shape::Temp, {*earlier, *later}, intruder));
  window.unit = timer;
  window.place = {info.lowByte, info.highByte};
  window.before = first.stored;
  if (const LoggedStep& other = at.record[intruder]; other.kind == LoggedStep::Store && writes)
    window.written = other.stored;
}

// The victim has set a device up, and the intruder does an operation of its own before the victim has its result.
void findOperation(const Encounter& at, u16 result, std::vector<Window>& windows) {
  const Unit unit = at.chip.registers[result].unit;
  const auto isResult = [](const LoggedStep& step, const RegisterInfo& info) {
    return step.kind == LoggedStep::Load && info.role == RegisterInfo::Role::Data;
  };
  const Neighbours results = neighboursIn(at, unit, isResult);
  std::optional<StepIndex> first;
  StepIndex intruder = 0;
  StepIndex nextSetUp = at.record.size();
  std::vector<u16> place;
  for (const Encounter::Touch& touch : at.touches()) {
    if (!at.chip.isIo(touch.address) || at.chip.registers[touch.address].unit != unit || !touch.lastStore) continue;
    const bool isData = at.chip.registers[touch.address].role == RegisterInfo::Role::Data;
    const Encounter::Indices earlier = at.accessesBefore(touch.address);
    const auto isStore = [&](StepIndex each) { return at.is(each, LoggedStep::Store); };
    const auto setUp = std::find_if(earlier.rbegin(), earlier.rend(), isStore);
    if (setUp == earlier.rend() || *setUp < results.earlier || (!touch.changes() && !isData)) continue;
    if (!first || *setUp < *first) intruder = *touch.lastStore;
    first = std::min(first.value_or(*setUp), *setUp);
    const Encounter::Indices later = at.accessesAfter(touch.address);
    if (const auto again = std::ranges::find_if(later, isStore); again != later.end())
      nextSetUp = std::min(nextSetUp, *again);
    place.push_back(touch.address);
  }
  if (!first) return;

  // An operation without a result ends with its last store.
  const bool hasResult = results.later && *results.later < nextSetUp;
  std::optional<StepIndex> last;
  std::vector<u16> scratch;
  for (u16 address = kIoStart; address < at.chip.sramStart; ++address) {
    const RegisterInfo& info = at.chip.registers[address];
    if (info.unit != unit) continue;
    if (info.role != RegisterInfo::Role::Data) scratch.push_back(address);
    for (const StepIndex each : at.accessesAfter(address)) {
      if (each >= nextSetUp) break;
      if (hasResult ? !isResult(at.record[each], info) : at.is(each, LoggedStep::Load)) continue;
      last = std::max(last.value_or(0), each);
      if (hasResult) break;
    }
  }
  const StepIndex latest = at.record.stepsOf(at.victim().run).back();
  const bool isStuck = !last && latest > at.intrusion.resumption && at.is(latest, LoggedStep::Load) &&
                       std::ranges::binary_search(scratch, at.record[latest].address);
  if (isStuck) last = at.accessesAfter(at.record[latest].address).front();
  if (!last) return;
  Window& window = windows.emplace_back(at.window(Window::Shape::Scratch, {*first, *last}, intruder));
  if (isStuck) window.closes = {LoggedStep::Load, result, Window::Mark::kAnywhere, 1};
  const Encounter::Touch& touch = *at.touchOf(at.record[*first].address);
  window.unit = unit;
  window.place = std::move(place);
  window.scratch = std::move(scratch);
  window.value = {touch.address, 1};
  window.before = at.record[*first].stored;
  window.after = at.record[intruder].stored;
}

// Any intruder will do, since it only has to take time.
void findAlarm(const Encounter& at, const TimerLayout& timer, std::vector<Window>& windows) {
  const Encounter::Indices counts = at.accessesBefore(timer.TCNT);
  if (counts.empty() || !at.is(counts.back(), LoggedStep::Load)) return;
  const Encounter::Indices laterCounts = at.accessesAfter(timer.TCNT);
  for (const TimerLayout::CompareUnit& compare : std::span(timer.compare).first(timer.channels)) {
    const Encounter::Indices later = at.accessesAfter(compare.OCR);
    const auto store = std::ranges::find_if(later, [&](StepIndex each) { return at.is(each, LoggedStep::Store); });
    if (store == later.end() || (!laterCounts.empty() && laterCounts.front() < *store)) continue;
    Window& window =
        windows.emplace_back(at.window(Window::Shape::Alarm, {counts.back(), *store}, at.intrusion.strike));
    window.unit = at.chip.registers[timer.TCNT].unit;
    window.place = {timer.TCNT, compare.OCR};
    window.value = at.valueAt(*store);
  }
}

// Here too any intruder will do. The replay shows whether the first store has set a bit that clears itself.
void findSequence(const Encounter& at, std::vector<Window>& windows) {
  constexpr Cycle kLongestSequence = 6;  // from the start of a store of two cycles
  const StepIndex first = at.stepsBefore().back();
  const LoggedStep& step = at.record[first];
  if (!step.isAccess() || !at.chip.isIo(step.address) || at.touchOf(step.address) != nullptr) return;
  const Unit unit = at.chip.registers[step.address].unit;
  if (unit.kind != Unit::Eeprom && unit.kind != Unit::Watchdog && unit.kind != Unit::System) return;
  const auto isStore = [&](StepIndex each) { return !at.is(each, LoggedStep::Load); };
  const Encounter::Indices earlier = at.accessesBefore(step.address);
  const Encounter::Indices later = at.accessesAfter(step.address);
  const auto opens = std::find_if(earlier.rbegin(), earlier.rend(), isStore);
  const auto closes = std::ranges::find_if(later, isStore);
  if (opens == earlier.rend() || closes == later.end() ||
      at.record.ownCycles(*closes) - at.record.ownCycles(*opens) > kLongestSequence)
    return;
  Window& window =
      windows.emplace_back(at.window(Window::Shape::Sequence, *opens, first, at.intrusion.strike, *closes));
  window.unit = unit;
  window.place = {step.address};
}

// The timer's own handler has come between the victim's loads of the two, in either order.
void findClock(const Encounter& at, const TimerLayout& timer, std::vector<Window>& windows) {
  const auto nearest = [&](Neighbours& loads, u16 address) {
    const Encounter::Indices earlier = at.accessesBefore(address);
    const Encounter::Indices later = at.accessesAfter(address);
    if (!earlier.empty() && at.is(earlier.back(), LoggedStep::Load))
      loads.earlier = std::max(loads.earlier.value_or(0), earlier.back());
    if (!later.empty() && at.is(later.front(), LoggedStep::Load))
      loads.later = std::min(loads.later.value_or(later.front()), later.front());
  };
  Neighbours counts;
  Neighbours wraps;
  nearest(counts, timer.TCNT);
  if (!counts.earlier && !counts.later) return;
  for (const Encounter::Touch& touch : at.touches()) {
    if (touch.address >= at.chip.sramStart && touch.firstLoad && touch.changes()) nearest(wraps, touch.address);
  }
  const std::optional<StepIndex> first = std::max(counts.earlier, wraps.earlier);
  const std::optional<StepIndex> last = first == counts.earlier ? wraps.later : counts.later;
  const std::optional<StepIndex> again = first == counts.earlier ? counts.later : wraps.later;
  if (!first || !last || (again && again < last) || !at.areInOneCall(*first, *last)) return;
  const StepIndex count = first == counts.earlier ? *last : *first;
  const Encounter::Pass rest = at.passAround(*last, at.valueAt(*last));
  Window& window = windows.emplace_back(
      at.window(Window::Shape::Clock, *first, *first, *at.touchOf(at.record[count].address)->lastStore, rest.back()));
  window.unit = at.chip.registers[timer.TCNT].unit;
  window.place = bytesOf(at.valueAt(*first));
  window.earlyBytes = window.place.size();
  std::ranges::copy(bytesOf(at.valueAt(*last)), std::back_inserter(window.place));
  window.value = at.valueAt(count);
}

}  // namespace

void findDeviceWindows(const Encounter& encounter, std::vector<Window>& windows) {
  if (encounter.stepsBefore().empty()) return;
  const ChipDescription& chip = encounter.chip;
  u32 setUp = 0;  // a bit for each unit
  u32 done = 0;
  for (StepIndex index = encounter.intrusion.strike + 1; index < encounter.intrusion.resumption; ++index) {
    const LoggedStep& step = encounter.record[index];
    if (!step.isAccess() || !chip.isIo(step.address)) continue;
    const RegisterInfo& info = chip.registers[step.address];
    const bool usesTemp = passesThroughTemp(step, info);
    if (!usesTemp && step.kind == LoggedStep::Load && info.role != RegisterInfo::Role::Data) continue;
    const u32 unit = 1U << chip.indexOf(info.unit);
    // What a USART receives has nothing to do with what it sends.
    const bool operates = step.kind == LoggedStep::Load && (setUp & unit) != 0 && info.unit.kind != Unit::Usart;
    if (step.kind != LoggedStep::Load) setUp |= unit;
    if ((done & unit) != 0 || (!usesTemp && !operates)) continue;
    done |= unit;
    usesTemp ? findTemp(encounter, index, windows) : findOperation(encounter, step.address, windows);
  }
  findSequence(encounter, windows);
  const McuLayout& layout = layoutOf(chip);
  for (const u8 number : layout.timerNumbers) findAlarm(encounter, layout.timers[number], windows);
  if (const VectorInfo& vector = chip.vectors[encounter.strike().address]; vector.cause == VectorInfo::Cause::Timer)
    findClock(encounter, layout.timers[vector.number], windows);
}

}  // namespace micafuzz
