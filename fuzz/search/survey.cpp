#include "fuzz/search/survey.h"

#include <algorithm>
#include <utility>

#include "core-avr/random.h"
#include "devices/layout.h"
#include "fuzz/search/tuning.h"

namespace micafuzz {
namespace {

unsigned valueClass(u8 value) { return value == 0 ? 1 : value == 0xFF ? 2 : 0; }

u64 keyOf(const Observations::Window& window, const LoggedStep& step) {
  const u8 value = window.gap.stores ? step.stored : step.before;
  KeyMaker key;
  key.add(step.pc, step.address);
  key.add(step.sp, step.I);
  key.add(2 * valueClass(value) + (value != step.before), static_cast<u64>(window.gap.sequel));
  key.add(window.gap.late, window.gap.changed);
  key.add(window.enabled, window.masked);
  return key.key();
}

}  // namespace

void Survey::prepare(const Mote& mote, const MoteSetup& setup, Records records) {
  mote_ = &mote;
  setup_ = &setup;
  records_ = records;
  recordsEvents_ = false;
  observations = {};
  steps_ = 0;
  everEnabled_ = 0;
}

void Survey::began() {
  recordsEvents_ = records_ == Records::Events || records_ == Records::Everything;
  if (!recordsEvents_) return;
  due_ = {};
  lastEvents_.fill(trigger_ = Observations::kNoEvent);
  dueTimes_.clear();
  duesPassed_ = 0;
  sites_.clear();
  starters_.clear();
  sleeps_ = false;
  everEnabled_ = enabled_ = mote_->board().state().mcu.chip.enabled;
  masked_[RESET_vect] = mote_->cpuState().instructions == 0 ? ~enabled_ : 0;
  lastSp_ = mote_->cpuState().sp;
}

void Survey::forgetSharing() {
  isTouched_.assign(isTouched_.size(), false);
  sharedLocals_ = 0;
}

bool Survey::isFull() const { return steps_ >= kMostSurveyedSteps || observations.windows.size() >= kMostWindows / 2; }

void Survey::cameDue(Upcoming event, Cycle now) {
  if (records_ == Records::Everything) dueTimes_.push_back(now);
  forEachVector(event.vectors,
                [&](Vector vector) { due_[vector] = InterruptEvent::ofDevice(*mote_, vector, now, event.period); });
}

void Survey::entered(const CpuState& cpu, Vector vector) {
  const InterruptEvent entry = InterruptEvent::ofEntry(*mote_, *setup_, vector, cpu.now);
  InterruptEvent& event = observations.events.emplace_back(std::exchange(due_[vector], std::nullopt).value_or(entry));
  event.firedAt = entry.means != InterruptEvent::Means::None ? std::max(event.due, entry.due) : event.due;
  event.servedAt = cpu.now;
  event.woke = mote_->board().program().at(cpu.lastPc).op == Op::Sleep && cpu.pc == cpu.lastPc + 1;
}

u32 Survey::eventServedAt(Cycle time) const {
  const std::vector<InterruptEvent>& events = observations.events;
  return static_cast<u32>(std::ranges::lower_bound(events, time, {}, &InterruptEvent::servedAt) - events.begin());
}

void Survey::read(const AccessRecord& record, const VariableLayout& layout, Index from, Index end) {
  if (records_ < Records::Strikes) return;
  steps_ += end - from;
  std::vector<Encounter> encounters;
  for (const AccessRecord::Intrusion& intrusion : record.intrusions()) {
    Encounter encounter(record, intrusion, record.program(), layout);
    if (records_ == Records::Everything) noteWay(encounter);
    if (std::ranges::any_of(encounter.touches(),
                            [&](const auto& each) { return !encounter.accessesBefore(each.address).empty(); }))
      encounters.push_back(std::move(encounter));
  }
  if (encounters.empty() && records_ != Records::Everything) return;
  gaps_.find(record, layout, isTouched_);
  for (const Encounter& encounter : encounters) noteStrike(encounter);
  if (records_ != Records::Everything) return;
  std::vector<Observations::Window>& windows = observations.windows;
  const std::size_t known = windows.size();
  record.forEachStep(from, end,
                     [&](Index index, const LoggedStep&, const auto& owner) { followStep(record, index, owner); });
  // Few are out of place, and none by far.
  for (auto window = windows.begin() + static_cast<std::ptrdiff_t>(known); window != windows.end(); ++window) {
    if (window == windows.begin() || std::prev(window)->time <= window->time) continue;
    std::rotate(std::ranges::upper_bound(windows.begin(), window, window->time, {}, &Observations::Window::time),
                window, window + 1);
  }
}

// To a thread that is struck, the next thread's turn is part of the interrupt.
void Survey::noteWay(const Encounter& encounter) {
  const LoggedStep& strike = encounter.strike();
  const AccessRecord& record = encounter.record;
  const std::span<const Encounter::Touch> known = encounter.touches();
  std::vector<Encounter::Touch> touches =
      known.empty() ? encounter.gatherTouches() : std::vector(known.begin(), known.end());
  const bool switchesThreads = record.ownerOf(encounter.intrusion.resumption).context == RESET_vect;
  std::erase_if(touches, [&](const Encounter::Touch& each) {
    return switchesThreads && !isTouched_[each.address] && !record.mayBeShared(record[each.first]) &&
           record.ownerOf(each.first).context == RESET_vect;
  });
  std::vector<u64> effects;
  effects.reserve(touches.size());
  for (const Encounter::Touch& touch : touches) {
    const bool wraps = touch.changes() && touch.after == 0 && touch.firstLoad;
    const LoggedStep& last = record[touch.lastStore.value_or(touch.first)];
    effects.push_back(u64{last.pc} << 2 | 2U * touch.changes() | wraps);
    if (isTouched_[touch.address]) continue;
    isTouched_[touch.address] = true;
    sharedLocals_ +=
        touch.address > std::max(strike.sp, encounter.program.staticEnd()) && touch.address <= encounter.chip.RAMEND;
  }
  std::ranges::sort(effects);
  effects.erase(std::unique(effects.begin(), effects.end()), effects.end());
  KeyMaker key;
  key.add(strike.address, 0);
  for (const u64 effect : effects) key.add(effect, 0);
  Observations::Way& way = observations.ways[key.key()];
  way.vector = Vector{low(strike.address)};
  way.events.push_back(eventServedAt(strike.cycle));
  way.footprint.add({encounter.layout, touches});
  if (switchesThreads) {
    record.forEachStep(encounter.intrusion.strike + 1, encounter.intrusion.resumption,
                       [&](Index, const LoggedStep& step, const auto& owner) {
                         if (owner.context == RESET_vect && step.I != 0 && step.sp != strike.sp)
                           way.threadsSps.insert(step.sp);
                       });
  }
  way.changesRegisters |= encounter.changesRegisters();
  way.longest = std::max(way.longest, record[encounter.intrusion.resumption].cycle - strike.cycle);
}

void Survey::noteStrike(const Encounter& encounter) {
  const Footprint intruder(encounter.layout, encounter.touches());
  const Vector vector{low(encounter.strike().address)};
  for (const Footprint::Byte& byte : intruder.bytes()) {
    const u16 address = byte.address;
    const Encounter::Indices earlier = encounter.accessesBefore(address);
    // Its last access may be a store, which has a load of the same pass before it.
    for (const Index access : earlier.last(std::min<std::size_t>(earlier.size(), 2))) {
      const Gap gap = gaps_.gapAfter(encounter.record, access);
      const auto note = [&](Gap::Fit fit, Index next, CodeAddress to) {
        if (fit != Gap::Fit::Exact || next < encounter.intrusion.resumption) return;
        observations.strikes.push_back(
            {encounter.strike().cycle, {0, accountedAddressOf(encounter.layout, address), gap.pc, to, vector}});
      };
      // A store of the value that is there already shows nothing.
      if ((byte.deeds & Footprint::Changes) != 0 || address < encounter.chip.sramStart)
        note(gap.fitOfSequel(intruder), gaps_.linksOf(access).sequel, gap.sequelPc);
      note(gap.fitOfParts(intruder), gaps_.linksOf(access).nextPart, gap.nextPartPc);
    }
  }
}

void Survey::followEntry(const LoggedStep& step) {
  const ChipDescription& chip = setup_->chip();
  const u32 index = lastEvents_[step.address] = eventServedAt(step.cycle);
  InterruptEvent& event = observations.events.at(index);
  const auto starter = starters_.find(chip.registers[chip.vectors[step.address].enable.address].unit);
  if (starter != starters_.end() && starter->second != Observations::kNoEvent) event.starter = starter->second;
  masked_[step.address] = 0;
  sleeps_ |= event.woke;
  if (event.woke || !sleeps_) trigger_ = index;
  ++turn_;
}

void Survey::followRegister(const AccessRecord& record, const LoggedStep& step, Vector context, u32 trigger) {
  const ChipDescription& chip = setup_->chip();
  const RegisterInfo& info = chip.registers[step.address];
  if (step.kind == LoggedStep::Load) {
    if (info.unit.kind == Unit::Adc && info.role == RegisterInfo::Role::Data && step.address == info.highByte)
      observations.samples.push_back(step.cycle + 2);
    if ((info.unit.kind == Unit::Timer || info.unit.kind == Unit::TimerInterrupts) && step.I == 0) {
      open({.time = step.cycle,
            .key = mix(step.pc),
            .kind = Observations::Window::Kind::MaskedLook,
            .trigger = trigger,
            .enabled = enabled_,
            .gap = {.pc = step.pc, .address = step.address}},
           true);
    }
    return;
  }
  if (info.unit.kind > Unit::TimerInterrupts) starters_[info.unit] = trigger;
  const Instruction& instruction = record.program().at(step.pc);
  const u8 written = step.kind == LoggedStep::Store ? 0xFF : low(1U << instruction.b);
  const u8 value = step.kind == LoggedStep::Store ? step.stored : instruction.op == Op::Sbi ? written : 0;
  forEachVector(layoutOf(chip).enabledFrom[step.address], [&](Vector vector) {
    const u8 mask = chip.vectors[vector].enable.mask & written;
    if (mask == 0 || ((value & mask) != 0) == ((enabled_ & only(vector)) != 0)) return;
    enabled_ ^= only(vector);
    for (VectorSet& each : masked_) each &= ~only(vector);
    if ((value & mask) == 0) masked_[context] |= only(vector);
  });
  everEnabled_ |= enabled_;
}

void Survey::followStep(const AccessRecord& record, Index index, const AccessRecord::Owner& owner) {
  using Kind = Observations::Window::Kind;
  const LoggedStep& step = record[index];
  for (; duesPassed_ < dueTimes_.size() && dueTimes_[duesPassed_] <= step.cycle; ++duesPassed_) ++turn_;
  if (step.kind == LoggedStep::Interrupt) return followEntry(step);
  const u32 trigger = owner.context != RESET_vect ? lastEvents_[owner.context] : trigger_;
  if (step.isAccess() && setup_->chip().isIo(step.address)) followRegister(record, step, owner.context, trigger);

  // A function that only computes shows in its return.
  const bool returns = step.kind == LoggedStep::Return;
  const u16 sp = low16(step.sp - (returns ? setup_->chip().returnAddressBytes() : 0));
  const bool isDeeper = sp < std::exchange(lastSp_, step.sp);
  const Index lastClosed = gaps_.linksOf(index).lastClosed;
  const bool isShared = step.isAccess() && isTouched_[step.address];
  const auto storesSp = [](const LoggedStep& each) {
    return each.kind == LoggedStep::Store && (each.address == SPL || each.address == SPH);
  };
  const bool opens = isShared || record.mayBeShared(step);
  if (lastClosed == GapFinder::kNone || !(opens || isDeeper || storesSp(step))) return;
  Observations::Window window{record[lastClosed].cycle + 1,
                              0,
                              Kind::Access,
                              owner.context,
                              sp,
                              trigger,
                              enabled_,
                              masked_[owner.context],
                              {.pc = step.pc}};
  if (storesSp(step) && step.I != 0 && index + 1 < record.size() && storesSp(record[index + 1])) {
    window.kind = Kind::HalfOfSp;
    window.key = mix(step.pc, step.sp, window.kind);
    return open(window, true);
  }
  if (isDeeper) {
    Observations::Window deep = window;
    deep.kind = Kind::DeepStack;
    deep.key = mix(u64{step.pc} << 16 | sp, deep.kind);
    deep.time -= returns && lastClosed == index;
    open(deep, true);
  }
  if (!opens) return;
  window.gap = gaps_.gapAfter(record, index);
  window.isGuarded = step.I == 0;
  window.key = keyOf(window, step);
  open(window, isShared || step.address < setup_->chip().sramStart);
}

// Of the rounds of a loop, the first in each turn is enough.
void Survey::open(const Observations::Window& window, bool isShared) {
  Site& site = sites_[window.key];
  if ((site.windows > 0 && site.turn == turn_) || (!isShared && site.windows >= kWindowsOfUnshared) ||
      observations.windows.size() == kMostWindows) {
    return;
  }
  site = {turn_, site.windows + 1};
  observations.windows.push_back(window);
}

}  // namespace micafuzz
