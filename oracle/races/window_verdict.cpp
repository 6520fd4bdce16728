#include "oracle/races/window_verdict.h"

#include <algorithm>
#include <bit>

#include "devices/layout.h"
#include "oracle/races/window_text.h"
#include "trace/windows/encounter.h"

namespace micafuzz {
namespace {

// Most harmless windows end in the very same state at once, registers and all. The others get long enough to send a
// line, or to use a value in later interrupts.
constexpr Horizon kGlance{128, 1, 1 << 12};
constexpr Horizon kFullLook{8192, 128, 1 << 22};

ReplayPlan::Values differing(const ReplayPlan::Values& values, const ReplayPlan::Values& from) {
  ReplayPlan::Values result;
  std::ranges::set_difference(values, from, std::inserter(result, result.end()));
  return result;
}

// C code keeps a variable in one of r2 to r17 if it is told to, and assembly in any. Nothing then saves that register.
bool mayBeVariable(u16 address, const Program& program, bool isCompiled) {
  const auto saves = [&](const Instruction& each) { return each.op == Op::Push && each.d == address; };
  return address != SREG && (!isCompiled || (address >= 2 && address <= 17)) &&
         std::ranges::none_of(program.code(), saves);
}

// Where the two serial runs line up with each other, the run inside has a value that neither has.
bool hasOwnValue(const ReplayOutcome& inside, const ReplayOutcome& before, const ReplayOutcome& after) {
  const bool endAlike = inside.endPc == before.endPc && inside.endPc == after.endPc;
  const auto seriesOf = [](const ReplayOutcome& run, u32 key) {
    const auto found = run.effects.outputs.find(key);
    return found == run.effects.outputs.end() ? std::span<const u16>() : std::span(found->second);
  };
  const auto valueOf = [](const ReplayOutcome& run, u16 address, u8 initial) {
    const auto found = run.effects.memory.find(address);
    return found == run.effects.memory.end() ? initial : found->second.value;
  };
  for (const ReplayOutcome* run : {&inside, &before}) {
    for (const auto& [key, values] : run->effects.outputs) {
      const std::span own = seriesOf(inside, key);
      const std::span one = seriesOf(before, key);
      const std::span other = seriesOf(after, key);
      if ((key & Effects::kOfBits) != 0 ? !std::ranges::equal(one, other) : one.size() != other.size()) continue;
      if (own.size() != one.size() && endAlike) return true;
      for (std::size_t i = 0; i < own.size() && own.size() == one.size(); ++i) {
        if (own[i] != one[i] && own[i] != other[i]) return true;
      }
    }
    if (!endAlike || before.effects.stores != after.effects.stores) continue;
    for (const auto& [address, cell] : run->effects.memory) {
      const u8 own = valueOf(inside, address, cell.initial);
      if (own != valueOf(before, address, cell.initial) && own != valueOf(after, address, cell.initial)) return true;
    }
  }
  return false;
}

}  // namespace

ReplayOutcome WindowVerdict::replay(ReplayPlan plan) {
  rewind_();
  plan.writeOnly = writeOnly_;
  plan.hasForerunners = needsForerunners_;
  if (plan.order == Order::Before) plan.restsInWindow = inside_.restsInWindow;
  ReplayOutcome outcome = replayWindow(window_, std::move(plan), layout_, mote_);
  steps_ += outcome.steps;
  return outcome;
}

// It may take longer to get there.
ReplayOutcome WindowVerdict::seek(ReplayPlan plan, const ReplayOutcome& other) {
  plan.horizon = {2 * horizon_.steps, 2 * horizon_.rests, 2 * horizon_.instructions};
  plan.sought = other.end;
  plan.seeksRegisters = isGlance_;
  return replay(std::move(plan));
}

// A window may hold other dealings of the two that are no fault, such as a second look at a clock. So these leave the
// intruder where it struck, and give only the place the values that it has in the serial runs.
std::vector<ReplayPlan> WindowVerdict::wholeValuePlans() const {
  const Values changed = differing(inside_.afterIntruder, inside_.beforeIntruder);
  const ReplayPlan asBefore{.early = changed, .intruder = differing(inside_.atOpen, inside_.beforeIntruder)};
  const ReplayPlan asAfter{.intruder = differing(inside_.atClose, inside_.afterIntruder),
                           .late = differing(inside_.beforeIntruder, inside_.afterIntruder)};
  if (window_.unit.kind != Unit::None) return {};
  switch (window_.shape) {
    case Shape::Update: return {{.early = changed}};
    case Shape::Scratch:
    case Shape::Reentry: return {{.late = asAfter.late}};
    case Shape::TornRead:
    case Shape::MemberReads: return {asBefore, asAfter};
    default: return changed.empty() ? std::vector{asBefore, asAfter} : std::vector<ReplayPlan>{};
  }
}

// Among what the run inside has stored. Says whether they are others than that run took for such.
bool WindowVerdict::findWriteOnly() {
  const Program& program = mote_.board().program();
  const auto isLoaded = [&](u16 address) { return inside_.effects.isLoaded[address] || isNamedByLoad_[address]; };
  const std::vector<u16> assumed = std::exchange(writeOnly_, {});
  for (const auto& [address, cell] : inside_.effects.memory) {
    const Extent variable = layout_.at(address).variable;
    if (address >= program.chip().sramStart && address < program.staticEnd() && !isLoaded(address) &&
        std::ranges::count(window_.place, address) == 0 && std::ranges::none_of(bytesOf(variable), isLoaded)) {
      writeOnly_.push_back(address);
    }
  }
  std::ranges::sort(writeOnly_);
  return writeOnly_ != assumed;
}

bool WindowVerdict::isSerial() {
  const ReplayOutcome before = seek({.order = Order::Before}, inside_);
  // If the intruder leaves the place alone when it comes first, the victim has handed it over within the window.
  const bool isHandedOver = !before.touchedPlace && !window_.place.empty() && window_.shape != Shape::Temp;
  if (before.hasFound || (before.isComplete && isHandedOver)) return true;
  // If the victim cannot get through the window without the intruder, it is waiting for it.
  const ReplayOutcome after = seek({.order = Order::After}, inside_);
  if (after.hasFound || !after.isComplete) return true;
  return !isGlance_ && std::ranges::any_of(wholeValuePlans(), [&](const ReplayPlan& plan) {
    const ReplayOutcome whole = seek(plan, inside_);
    return whole.hasFound && whole.substituted;
  });
}

// The intruder's change has no effect at all. A victim that loads the place again may well take it into account.
bool WindowVerdict::isLost() {
  const ReplayOutcome blind = seek({.late = differing(inside_.beforeIntruder, inside_.afterIntruder)}, inside_);
  return blind.isComplete && blind.atClose == inside_.atClose && (isGlance_ || blind.hasFound);
}

// The store starts a count again, and means to drop what it held. One that takes the count depends on the load, or
// always follows it and leaves all bits alike.
bool WindowVerdict::isReset() {
  const bool clears = window_.seen == 0 || std::popcount(window_.seen) == 8 * window_.value.size;
  if (clears && window_.storeFollowsAlways && !inside_.skipsStore && !window_.hasStored) return false;
  return std::ranges::all_of(std::array{inside_.afterIntruder, inside_.atClose}, [&](const Values& loaded) {
    const ReplayOutcome other = replay({.early = loaded});
    return other.isComplete && other.atClose == inside_.atClose;
  });
}

// The firmware sees that it was disturbed, whatever the value, and sends nothing of the value that it has kept.
bool WindowVerdict::isNoticed() {
  return std::ranges::any_of(wholeValuePlans(), [&](ReplayPlan plan) {
    plan.horizon = horizon_;
    const ReplayOutcome whole = replay(std::move(plan));
    return whole.isComplete && whole.substituted && whole.effects.outputsHash == inside_.effects.outputsHash &&
           !seek({.order = Order::Before}, whole).hasFound && !seek({.order = Order::After}, whole).hasFound;
  });
}

// The three runs are compared as far as all of them get.
bool WindowVerdict::differsInOneValue(ReplayPlan one, ReplayPlan other) {
  const auto all = [&](Horizon horizon) {
    one.horizon = other.horizon = horizon;
    return std::array{replay({.horizon = horizon}), replay(one), replay(other)};
  };
  std::array runs = all(horizon_);
  const auto [fewest, most] = std::minmax({runs[0].rests, runs[1].rests, runs[2].rests});
  if (fewest > 0 && (fewest != most || most <= horizon_.rests))
    runs = all({horizon_.steps, fewest - 1, horizon_.instructions});
  return runs[1].isComplete && runs[2].isComplete && hasOwnValue(runs[0], runs[1], runs[2]);
}

// Where both sides change the members in atomic sections of their own, each section is an operation by itself.
bool WindowVerdict::mixesMembers() {
  const std::vector<ReplayPlan> whole = wholeValuePlans();
  return replay({.horizon = horizon_, .followsMembers = true}).mixedMembers &&
         (whole.empty() ? !window_.isGuarded : differsInOneValue(whole.front(), whole.back())) &&
         differsInOneValue({.order = Order::Before}, {.order = Order::After});
}

// The two parts are one clock if the serial runs make nearly the same number of them, though each part differs.
bool WindowVerdict::isTimeFarOff() {
  constexpr u64 kFarToNear = 8;
  const auto timeIn = [&](Order order) {
    return replay({.order = order, .horizon = kGlance, .followsClock = true}).time;
  };
  const std::optional<WideNumber> inside = timeIn(Order::Inside);
  const std::optional<WideNumber> before = timeIn(Order::Before);
  const std::optional<WideNumber> after = timeIn(Order::After);
  return inside && before && after && before->size == inside->size && after->size == inside->size &&
         std::min(inside->distanceTo(*before), inside->distanceTo(*after)) / kFarToNear > before->distanceTo(*after);
}

// The intruder has changed what is not its own. That does harm if the run ends otherwise when it is put back.
std::optional<Race> WindowVerdict::judgeDamage() {
  const ReplayOutcome struck = replay({});
  Values damaged = differing(struck.beforeIntruder, struck.afterIntruder);
  if (window_.shape == Shape::Registers) {
    const bool isCompiled = layout_.image().symbols.code("main") != nullptr;
    std::erase_if(damaged,
                  [&](const auto& each) { return mayBeVariable(each.first, mote_.board().program(), isCompiled); });
  }
  if (damaged.empty() || struck.afterIntruder.empty()) return std::nullopt;
  horizon_ = kFullLook;
  const ReplayOutcome undone = seek({.restored = damaged}, replay({.horizon = horizon_}));
  if (undone.hasFound || !undone.isComplete) return std::nullopt;
  return describeDamage(window_, layout_, damaged);
}

// How many counts the alarm is away, as the mote stands; nothing if it is not waited for.
std::optional<unsigned> WindowVerdict::countsAhead() {
  const TimerLayout& timer = layoutOf(mote_.board().chip()).timers[window_.unit.number];
  const u16 OCR = window_.place.back();
  const auto channel = std::ranges::find(timer.compare, OCR, &TimerLayout::CompareUnit::OCR) - timer.compare.begin();
  const Vector vector = timer.vectors[static_cast<std::size_t>(channel)];
  if (!mote_.isEnabled(vector) || (mote_.requests() & only(vector)) != 0) return std::nullopt;
  const auto valueAt = [&](u16 address) {
    return word(timer.is16Bit() ? mote_.peek(low16(address + 1)) : 0, mote_.peek(address));
  };
  return (valueAt(OCR) - valueAt(timer.TCNT)) & (timer.is16Bit() ? 0xFFFF : 0xFF);
}

// The compare value is made from the count. It lies just behind the count when the firmware comes to rest, and would
// have lain ahead of it had the intruder waited.
std::optional<Race> WindowVerdict::judgeAlarm() {
  const u16 TCNT = window_.place.front();
  const u16 OCR = window_.place.back();
  const unsigned halfWrap = window_.value.size == 2 ? 0x8000 : 0x80;
  const Horizon toRest{kFullLook.steps, 0, kFullLook.instructions};
  const ReplayOutcome inside = replay({.horizon = toRest});
  const std::optional<unsigned> late = countsAhead();
  if (!inside.isComplete || inside.rests == 0 || late.value_or(0) < halfWrap ||
      mote_.peek(OCR) != inside.atClose.at(OCR))
    return std::nullopt;
  const ReplayOutcome otherCount = replay({.early = {{TCNT, low(~inside.atOpen.at(TCNT))}}});
  if (!otherCount.isComplete || otherCount.atClose.at(OCR) == inside.atClose.at(OCR)) return std::nullopt;
  const ReplayOutcome after = replay({Order::After, toRest});
  if (!after.isComplete || countsAhead().value_or(0) >= halfWrap) return std::nullopt;
  return describeAlarm(window_, layout_, 2 * halfWrap - *late);
}

// The first store sets a bit that the least delay clears. That does harm unless the firmware tries again.
std::optional<Race> WindowVerdict::judgeSequence() {
  const u16 address = window_.place.front();
  const ReplayOutcome inside = replay({});
  if (!inside.isComplete) return std::nullopt;
  const u8 expired =
      inside.beforeIntruder.at(address) & low(~(inside.atOpen.at(address) | inside.afterIntruder.at(address)));
  const EepromLayout& eeprom = layoutOf(mote_.board().chip()).eeprom;
  const bool isEeprom = window_.unit.kind == Unit::Eeprom;
  const u16 cell = isEeprom ? word(mote_.peek(low16(eeprom.EEARL + 1)), mote_.peek(eeprom.EEARL)) : u16{0};
  const u8 data = isEeprom ? mote_.peek(eeprom.EEDR) : u8{0};
  const ReplayOutcome after = replay({.order = Order::After});
  if (expired == 0 || !after.isComplete || ((after.atClose.at(address) ^ inside.atClose.at(address)) & ~expired) == 0)
    return std::nullopt;
  replay({.horizon = kFullLook});
  const auto& contents = mote_.board().state().mcu.eeprom.contents;
  const bool isMadeGood = isEeprom ? contents[cell % mote_.board().chip().eepromBytes] == data
                                   : ((mote_.peek(address) ^ after.atClose.at(address)) & ~expired) == 0;
  return isMadeGood ? std::nullopt : std::optional(describeSequence(window_));
}

// There is work if a CPU that wakes at once goes another way from its look than it does without the change. A loop that
// then looks again, and finds no more, means to sleep only when there is none.
std::optional<Race> WindowVerdict::judgeWakeup() {
  // Waking up and serving a handler take about as long.
  constexpr Cycle kHarmlessDelay = 1000;
  // A loop that sleeps after each pass without looking again accepts that work waits for a tick, even of 100 ms.
  constexpr u64 kMostAcceptedMicroseconds = 101'700;
  if (window_.sleptFor <= kHarmlessDelay) return std::nullopt;
  const ReplayOutcome posted = replay({.horizon = kFullLook, .wakesAtOnce = true});
  const ReplayOutcome idle = replay({.horizon = kFullLook, .restored = posted.beforeIntruder, .wakesAtOnce = true});
  if (posted.ways.empty() || idle.ways.empty()) return std::nullopt;
  // The work may be done before the loop is back at its look, which then only decides whether to sleep.
  const auto lookDecides = [&] { return replay({.early = posted.afterIntruder}).steps != replay({}).steps; };
  if (posted.ways.front() == idle.ways.front() && (posted.wayToLook == idle.wayToLook || !lookDecides()))
    return std::nullopt;
  const bool harms = posted.ways.back() == idle.ways.back() ||
                     window_.sleptFor > mote_.board().state().mcu.chip.clock.microseconds(kMostAcceptedMicroseconds);
  return describeWakeup(window_, layout_, harms ? Severity::Failure : Severity::Warning);
}

// The intruder has taken the victim's result, which would have come otherwise.
bool WindowVerdict::neverEnds() {
  const ReplayOutcome inside = replay({});
  return !inside.isComplete && !inside.afterIntruder.empty() && replay({.order = Order::After}).isComplete;
}

std::optional<Race> WindowVerdict::judge() {
  if (window_.shape == Shape::Alarm) return judgeAlarm();
  if (window_.shape == Shape::Sequence) return judgeSequence();
  if (window_.shape == Shape::Wakeup) return judgeWakeup();
  if (window_.shape >= Shape::Registers) return judgeDamage();
  if (window_.isStuck())
    return neverEnds() ? std::optional(describeRace(window_, layout_, Severity::Failure)) : std::nullopt;
  if (!window_.forerunners.empty()) {
    const ReplayOutcome alone = replay({});
    needsForerunners_ = alone.isComplete && alone.afterIntruder == alone.beforeIntruder;
  }
  for (const bool isGlance : {true, false}) {
    isGlance_ = isGlance;
    horizon_ = isGlance ? kGlance : kFullLook;
    inside_ = replay({.horizon = horizon_});
    if (findWriteOnly()) inside_ = replay({.horizon = horizon_});
    if (!inside_.isComplete || (window_.shape == Shape::Update && !isLost()) || isSerial()) return std::nullopt;
  }
  // A number may only look like a pointer to what is stored next.
  if (window_.shape == Shape::Update && !window_.value.contains(window_.closes.address) &&
      replay({.early = inside_.afterIntruder}).isComplete)
    return std::nullopt;
  if (window_.shape == Shape::Clock && (window_.isGuarded || !isTimeFarOff())) return std::nullopt;
  const bool isOfMembers = window_.shape == Shape::MemberReads || window_.shape == Shape::MemberWrites;
  const bool isDoubtful = window_.shape == Shape::Update ? isReset() : (isOfMembers && !mixesMembers()) || isNoticed();
  if (isDoubtful && (window_.hasStored || window_.isGuarded)) return std::nullopt;
  return describeRace(window_, layout_, isDoubtful ? Severity::Warning : Severity::Failure);
}

}  // namespace micafuzz
