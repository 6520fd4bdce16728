#include "trace/windows/encounter.h"

#include <algorithm>

#include "trace/accesses/wide_values.h"

namespace micafuzz {

std::vector<u16> bytesOf(Extent extent) {
  std::vector<u16> bytes(extent.size);
  std::iota(bytes.begin(), bytes.end(), extent.start);
  return bytes;
}

Encounter::Encounter(const AccessRecord& record, const AccessRecord::Intrusion& intrusion, const Program& program,
                     const VariableLayout& layout)
    : record(record), intrusion(intrusion), program(program), layout(layout) {
  if (!stepsBefore().empty()) touches_ = gatherTouches();
}

std::vector<Encounter::Touch> Encounter::gatherTouches() const {
  constexpr std::size_t kUsualTouches = 16;
  std::vector<Touch> touches;
  touches.reserve(kUsualTouches);
  for (Index index = intrusion.strike + 1; index < intrusion.resumption; ++index) {
    const LoggedStep& step = record[index];
    const bool isRegister = step.address < chip.sramStart;
    const bool isOwnFrame =
        step.address > step.sp && step.address <= strike().sp && record.ownerOf(index).context != RESET_vect;
    if (!step.isAccess() || isOwnFrame || (isRegister && chip.registers[step.address].unit.kind <= Unit::Cpu)) continue;
    auto touch = std::ranges::lower_bound(touches, step.address, {}, &Touch::address);
    if (touch == touches.end() || touch->address != step.address)
      touch = touches.insert(touch, {step.address, step.before, step.before, index});
    if (step.kind == LoggedStep::Load) {
      touch->loadsOwn |= touch->lastStore.has_value();
      if (!touch->lastStore && !touch->firstLoad) touch->firstLoad = index;
      continue;
    }
    touch->lastStore = index;
    u8 stored = step.stored;
    if (step.kind == LoggedStep::Update)
      setBits(stored = step.before, 1U << program.at(step.pc).b, program.at(step.pc).op == Op::Sbi);
    const RegisterInfo& info = chip.registers[isRegister ? step.address : 0];
    touch->after = blend(touch->before, stored,
                         !isRegister                       ? 0xFF
                         : info.reading == Reading::Stored ? info.writable
                                                           : 0);
  }
  return touches;
}

std::span<const Encounter::Touch> Encounter::touchesIn(Extent extent) const {
  const auto first = std::ranges::lower_bound(touches_, extent.start, {}, &Touch::address);
  return {first,
          std::find_if(first, touches_.end(), [&](const Touch& each) { return !extent.contains(each.address); })};
}

const Encounter::Touch* Encounter::touchOf(u16 address) const {
  const std::span<const Touch> found = touchesIn({address, 1});
  return found.empty() ? nullptr : found.data();
}

bool Encounter::areInOneCall(Index first, Index second) const {
  const Indices steps = record.stepsOf(victim().run);
  return std::none_of(std::ranges::lower_bound(steps, first), std::ranges::lower_bound(steps, second),
                      [&](Index each) { return is(each, LoggedStep::Return) && record[each].sp > record[first].sp; });
}

const PointedObjects& Encounter::pointed() const {
  if (pointed_) return *pointed_;
  return pointed_.emplace(layout, [&](u16 address) {
    const std::span<const u8> memory = record.memoryBefore(intrusion.strike);
    return address + 1U < memory.size() ? word(memory[address + 1U], memory[address]) : u16{0};
  });
}

Extent Encounter::valueAt(Index access) const {
  const LoggedStep& step = record[access];
  if (step.address >= chip.sramStart) {
    const Extent typed = layout.at(step.address).mayBePool() ? pointed().scalarAround(step.address) : Extent{};
    return typed.size != 0 ? typed : valueAround(program, layout, step.pc, step.address);
  }
  const RegisterInfo& info = chip.registers[step.address];
  return info.highByte == info.lowByte + 1 ? Extent{info.lowByte, 2} : Extent{step.address, 1};
}

// The code has gone round to its start. A loop within a pass goes on to further bytes, and one over a number to the
// next.
bool Encounter::startsAgain(const LoggedStep& earlier, const LoggedStep& later, Extent number) const {
  if (later.pc > earlier.pc || later.sp != earlier.sp) return false;
  const bool countsDown = program.at(later.pc).step < 0 ||
                          (later.pc == earlier.pc && later.address + 1 == earlier.address && number.size != 2);
  if (countsDown) return later.address > earlier.address;
  return later.address < earlier.address || (number.size != 0 && later.pc != earlier.pc);
}

// Nothing marks where one pass over a value ends and the next begins. But none takes a byte twice or starts again.
// Within those bounds, neighbours are joined, the closest first.
Encounter::Pass Encounter::passAround(Index access, std::span<const u16> bytes, Extent number) const {
  constexpr std::ptrdiff_t kAccessesToEachSide = 4;
  Pass all;
  all.reserve(2 * kAccessesToEachSide * bytes.size());
  for (const u16 address : bytes) {
    const Indices accesses = record.accessesOf(victim().run, address);
    const auto middle = std::ranges::upper_bound(accesses, access);
    std::copy_if(middle - std::min(middle - accesses.begin(), kAccessesToEachSide),
                 middle + std::min(accesses.end() - middle, kAccessesToEachSide), std::back_inserter(all),
                 [&](Index each) { return is(each, record[access].kind); });
  }
  std::ranges::sort(all);
  // Each gap goes by the access after it.
  std::vector<std::tuple<bool, Cycle, bool, std::size_t>> gaps;
  gaps.reserve(all.size());
  for (std::size_t gap = 1; gap < all.size(); ++gap) {
    const LoggedStep& earlier = record[all[gap - 1]];
    const LoggedStep& later = record[all[gap]];
    if (startsAgain(earlier, later, number)) continue;
    // A loop over the parts comes to one instruction with several addresses. Any other jump back is less likely.
    const bool jumpsBack =
        later.pc <= earlier.pc && later.sp == earlier.sp && std::ranges::none_of(all, [&](Index each) {
          return record[each].pc == later.pc && record[each].address != later.address;
        });
    gaps.emplace_back(jumpsBack, record.ownCycles(all[gap]) - record.ownCycles(all[gap - 1]),
                      is(access, LoggedStep::Load) && later.address != earlier.address + 1, gap);
  }
  std::ranges::sort(gaps);
  std::vector<bool> isJoined(all.size() + 1);
  const auto groupOf = [&](std::size_t member) {
    std::size_t first = member;
    std::size_t end = member + 1;
    while (isJoined[first]) --first;
    while (isJoined[end]) ++end;
    return std::span(all).subspan(first, end - first);
  };
  const auto addressOf = [&](Index index) { return record[index].address; };
  for (const auto& ranked : gaps) {
    const std::size_t gap = std::get<3>(ranked);
    const std::span<Index> left = groupOf(gap - 1);
    isJoined[gap] = std::ranges::find_first_of(left, groupOf(gap), {}, addressOf, addressOf) == left.end();
  }
  const std::span<Index> pass = groupOf(static_cast<std::size_t>(std::ranges::find(all, access) - all.begin()));
  return {pass.begin(), pass.end()};
}

Encounter::Pass Encounter::struckPass(LoggedStep::Kind kind, std::span<const u16> bytes, Extent number) const {
  std::optional<Index> latest;
  bool goesOn = false;
  for (const u16 address : bytes) {
    const Indices earlier = accessesBefore(address);
    const Indices later = accessesAfter(address);
    // A member may have been taken and cleared.
    for (const Index each : earlier.last(std::min<std::size_t>(earlier.size(), number.size == 0 ? 2 : 1))) {
      if (is(each, kind)) latest = std::max(latest.value_or(0), each);
    }
    goesOn |= std::ranges::any_of(later.first(std::min<std::size_t>(later.size(), 2)),
                                  [&](Index each) { return is(each, kind); });
  }
  if (!latest || !goesOn) return {};
  Pass pass = passAround(*latest, bytes, number);
  return pass.back() > intrusion.strike ? pass : Pass{};
}

// For a handler that had not yet let others in, its start. Nothing if the log begins too late to tell.
std::optional<Encounter::Index> Encounter::lastInterruptibleBefore(Index index) const {
  const Bit enable = chip.vectors[strike().address].enable;
  const Indices switches = accessesBefore(enable.address);
  const auto isOn = [&](Index each) { return (record[each].before & enable.mask) != 0; };
  if (const auto next = std::ranges::lower_bound(switches, index); next != switches.end() && !isOn(*next)) {
    const auto lastOn = std::find_if(std::make_reverse_iterator(next), switches.rend(), isOn);
    if (lastOn == switches.rend() && victim().context == RESET_vect) return std::nullopt;
    if (lastOn != switches.rend()) index = *lastOn;
  }
  const Indices steps = stepsBefore();
  auto step = std::ranges::lower_bound(steps, index);
  while (step != steps.begin() && record[*step].I == 0) --step;
  return record[*step].I != 0 || victim().context != RESET_vect ? std::optional(*step) : std::nullopt;
}

Window::Mark Encounter::markOf(Index from, Index index) const {
  Window::Mark mark{record[index].kind, record[index].address, record[index].pc};
  const Indices accesses = record.accessesOf(victim().run, mark.address);
  mark.count = 1 + static_cast<unsigned>(std::count_if(std::ranges::lower_bound(accesses, from),
                                                       std::ranges::lower_bound(accesses, index),
                                                       [&](Index each) { return mark.matches(record[each]); }));
  return mark;
}

Window Encounter::window(Window::Shape shape, Index intruder) const {
  const Moment struck = momentOf(intrusion.strike);
  return {.shape = shape,
          .vector = Vector{low(strike().address)},
          .isCompound = intrusion.isCompound,
          .struckPc = strike().pc,
          .opensAt = strike().cycle,
          .struckAt = strike().cycle,
          .resumedAt = record[intrusion.resumption].cycle,
          .isReentry = isReentry(),
          .isByThread = intruder != intrusion.strike && record.ownerOf(intruder).context == RESET_vect,
          .first = struck,
          .intruder = momentOf(intruder),
          .last = struck};
}

Window Encounter::window(Window::Shape shape, Index first, Index passes, Index intruder, Index last) const {
  Window result = window(shape, intruder);
  const std::optional<Index> opens = lastInterruptibleBefore(first);
  result.opensAt = opens ? record[*opens].cycle : kNever;
  result.passes = markOf(opens.value_or(first), passes);
  // How often a loop goes round on the way may depend on the time.
  if (const Index latest = stepsBefore().back(); latest != passes) result.reaches = markOf(latest, latest);
  result.closes = markOf(intrusion.resumption, last);
  result.isGuarded = record[first].I == 0 && record[last].I == 0;
  result.value = valueAt(first);
  result.first = momentOf(first);
  result.last = momentOf(last);
  return result;
}

Window Encounter::window(Window::Shape shape, const Pass& pass, Index intruder) const {
  return window(shape, pass.front(), *(std::ranges::lower_bound(pass, intrusion.strike) - 1), intruder, pass.back());
}

}  // namespace micafuzz
