#include "trace/windows/window_replay.h"

#include <algorithm>
#include <set>
#include <string_view>

#include "core-avr/random.h"
#include "trace/windows/mixture_finder.h"
#include "trace/windows/rest_finder.h"

namespace micafuzz {
namespace {

// For the window and the intruder. A replay that needs more gives no verdict.
constexpr Horizon kLongestWindow{1 << 17, 64, 1 << 23};
// The entry and RETI alone take so long.
constexpr Cycle kShortestInterrupt = 8;
// Code that logs nothing is looked at after so many cycles, and then ever more rarely.
constexpr Cycle kFirstSilence = 64;
constexpr Cycle kLongestSilence = 1 << 18;

class Replay {
 public:
  Replay(const Window& window, ReplayPlan plan, const VariableLayout& layout, TimelessMote& mote)
      : window_(window), plan_(std::move(plan)), layout_(layout), mote_(mote), cpu_(mote.cpu) {}

  ReplayOutcome run() {
    allow(kLongestWindow);
    outcome_.effects.writeOnly = std::move(plan_.writeOnly);
    mote_.observe(plan_.followsMembers ? &mixture_.emplace(mote_.board().program()) : nullptr);
    if (plan_.followsClock) mote_.observe(&clock_.emplace(mote_.board().program()));
    outcome_.isComplete = crossWindow();
    if (outcome_.isComplete) plan_.wakesAtOnce ? goRound() : goOn();
    outcome_.mixedMembers = mixture_ && mixture_->hasMixed();
    if (clock_) outcome_.time = clock_->number();
    mote_.observe(nullptr);
    return std::move(outcome_);
  }

 private:
  using Order = ReplayPlan::Order;
  enum class Phase : u8 { Early, Intruder, Late, Over };
  struct Interrupted {
    u16 sp;
    CodeAddress pc;
  };

  ReplayPlan::Values place() {
    ReplayPlan::Values values;
    for (const u16 address : window_.place) values[address] = mote_.peek(address);
    return values;
  }

  // The devices wait for the intruder's event first, so that the victim sees one time in all orders. But a device that
  // is itself the place has to be set going at the right time.
  bool crossWindow() {
    outcome_.atOpen = place();
    if (window_.unit.kind == Unit::None) mote_.letTimePassUntil(window_.struckAt);
    if (plan_.order != Order::Before && !reachStrike()) return false;
    const bool wrapsLater = window_.shape == Window::Shape::Clock && plan_.order == Order::After;
    if (!wrapsLater)
      mote_.letTimePassUntil(window_.shape == Window::Shape::Temp ? window_.intruder.cycle : window_.struckAt);
    const bool isEnabled = mote_.isEnabled(window_.vector);
    if (plan_.order != Order::After && !intrude()) return false;
    if (plan_.order == Order::Before) return true;
    phase_ = Phase::Late;
    if (!reach(window_.closes)) return false;
    outcome_.atClose = place();
    phase_ = Phase::Over;
    // An alarm is not set until its flag is cleared and its interrupt is on, so the intruder waits for the rest.
    if (plan_.order != Order::After || window_.shape == Window::Shape::Alarm) return true;
    // If the victim has turned it off, it comes when it is turned on again, as any other.
    const auto mayCome = [&] { return mote_.isInterruptible() && (mote_.isEnabled(window_.vector) || !isEnabled); };
    if (wrapsLater) mote_.letTimePassUntil(window_.struckAt);
    return !stepUntil(mayCome, kLongestWayToStrike) || intrude();
  }

  bool reachStrike() {
    return reach(window_.passes) && reach(window_.reaches) &&
           stepUntil([&] { return cpu_.pc == window_.struckPc && mote_.isInterruptible(); }, kLongestWayToStrike);
  }

  bool reach(const Window::Mark& mark) {
    for (unsigned left = mark.count; left > 0;) {
      if (isSpent()) return false;
      const bool isVictims = interrupted_.empty();
      const std::optional<LoggedStep> step = advance();
      if (!step || !isVictims) continue;
      left -= mark.matches(*step);
      // A victim that loads the value anew has left the window.
      if (phase_ == Phase::Late && window_.shape == Window::Shape::Update && window_.passes.matches(*step))
        return false;
    }
    return true;
  }

  bool stepUntil(auto isThere, u64 mostInstructions) {
    for (const u64 last = cpu_.instructions + mostInstructions; !isThere(); step(1)) {
      if (cpu_.instructions >= last || mote_.hasEnded() || mote_.isAsleep()) return false;
    }
    return true;
  }

  bool intrude() {
    const Phase before = std::exchange(phase_, Phase::Intruder);
    const std::size_t depth = interrupted_.size();
    const u8 wasOn = cpu_.flags[I];
    outcome_.beforeIntruder = place();
    if (window_.shape == Window::Shape::Sequence)
      mote_.letTimePassUntil(mote_.time() + cpu_.cycles(kShortestInterrupt));
    std::vector<Vector> vectors = plan_.hasForerunners ? window_.forerunners : std::vector<Vector>{};
    vectors.push_back(window_.vector);
    const bool takesTime = window_.isCompound || window_.shape == Window::Shape::Alarm;
    for (const Vector vector : vectors) {
      enter(vector);
      while (interrupted_.size() > depth && !isSpent()) takesTime ? advanceWithTime() : static_cast<void>(advance());
      if (interrupted_.size() > depth) return mote_.hasEnded();
    }
    cpu_.flags[I] &= wasOn;
    outcome_.afterIntruder = place();
    for (const auto& [address, value] : plan_.restored)
      address == SREG ? cpu_.setSreg(value) : static_cast<void>(cpu_.data[address] = value);
    phase_ = before;
    return true;
  }

  void goOn() {
    phase_ = Phase::Over;
    allow(plan_.horizon);
    outcome_.restsInWindow = std::max(outcome_.rests, plan_.restsInWindow);
    last_.rests = outcome_.restsInWindow + plan_.horizon.rests;
    while (!(outcome_.hasFound = isAtSought()) && !isSpent()) advance();
    outcome_.rests -= std::min(outcome_.rests, outcome_.restsInWindow);
    outcome_.end = {effectsHash(), registersHash()};
  }

  void goRound() {
    allow(plan_.horizon);
    mote_.wakeUp();
    isAtRest_ = false;
    while (!isSpent()) {
      const bool isVictims = interrupted_.empty();
      const std::optional<LoggedStep> step = advance();
      if (!step || !isVictims) continue;
      if (window_.passes.matches(*step)) outcome_.ways.emplace_back();
      u64& way = outcome_.ways.empty() ? outcome_.wayToLook : outcome_.ways.back();
      way = mix(way, step->pc);
      if (window_.closes.matches(*step)) return;
    }
  }

  void allow(Horizon horizon) {
    last_ = {outcome_.steps + horizon.steps, outcome_.rests + horizon.rests, cpu_.instructions + horizon.instructions};
  }
  bool isSpent() const {
    return isStill_ || mote_.hasEnded() || outcome_.steps >= last_.steps || outcome_.rests > last_.rests ||
           cpu_.instructions >= last_.instructions;
  }

  // A count that has lost one is no count that is merely late, so the interrupts and the stores to it are numbered.
  u64 effectsHash() const {
    const Effects& effects = outcome_.effects;
    return mix(mote_.hasEnded() ? 0 : outcome_.endPc, cpu_.stopReason, effects.outputsHash,
               effects.memoryHash ^ eepromHash_, interrupts_, placeStores_);
  }
  u64 registersHash() const {
    const std::string_view data(reinterpret_cast<const char*>(cpu_.data.data()), mote_.board().chip().RAMEND + 1U);
    const std::hash<std::string_view> hash;
    return mix(hash(data.substr(0, kIoStart)), hash(data.substr(std::min<std::size_t>(cpu_.sp + 1U, data.size()))),
               cpu_.sreg());
  }
  bool isAtSought() const {
    return plan_.sought && plan_.sought->effects == effectsHash() &&
           (!plan_.seeksRegisters || plan_.sought->registers == registersHash());
  }

  void enter(Vector vector) {
    interrupted_.push_back({cpu_.sp, cpu_.pc});
    ++interrupts_;
    mote_.interrupt(vector);
    finder_ = RestFinder(mote_.board().chip());
  }

  std::optional<LoggedStep> advance() {
    if (isAtRest_) {
      endRest();
      return std::nullopt;
    }
    const std::optional<LoggedStep> logged = step(silence_);
    silence_ = logged ? kFirstSilence : std::min(2 * silence_, kLongestSilence);
    outcome_.steps += !logged;
    outcome_.endPc = logged ? cpu_.pc : 0;
    if (mote_.isAsleep() ||
        finder_.isAtRest(cpu_, logged, outcome_.effects.outputsHash ^ outcome_.effects.memoryHash ^ placeChanges_))
      beginRest();
    return logged;
  }

  bool isPastWindow() const { return phase_ == Phase::Over && outcome_.rests > plan_.restsInWindow; }

  void beginRest() {
    isAtRest_ = true;
    ++outcome_.rests;
    if (isPastWindow() && !std::exchange(hasRested_, true)) placeStores_ = 0;
    if (window_.unit.kind != Unit::Eeprom) return;
    const auto& eeprom = mote_.board().state().mcu.eeprom.contents;
    eepromHash_ = std::hash<std::string_view>{}({reinterpret_cast<const char*>(eeprom.data()), eeprom.size()});
  }

  // A loop that polls a counter has no event to wait for. It gets ever longer steps.
  void endRest() {
    constexpr Cycle kShortestWait = 256;
    const RestFinder loop = std::exchange(finder_, RestFinder(mote_.board().chip()));
    const VectorSet due = mote_.requests() & (isPastWindow() ? ~VectorSet{0} : ~only(window_.vector));
    const auto mayCome = [&] { return mote_.isInterruptible(); };
    isAtRest_ = false;
    if (due != 0 && (mote_.isAsleep() || (loop.allowsInterrupts() && stepUntil(mayCome, loop.instructions()))))
      return enter(Vector{low(std::countr_zero(due))});
    Cycle until = mote_.nextEvent();
    if (loop.readsComputedRegister() && !mote_.isAsleep())
      until = std::min(until, mote_.time() + std::max(kShortestWait, (mote_.time() - window_.opensAt) / 2));
    isStill_ = until > kLongestTime;
    if (!isStill_) mote_.letTimePassUntil(until);
  }

  // Other threads, and handlers that let others in, run as they would.
  void advanceWithTime() {
    const Cycle start = cpu_.now;
    const Cycle untilEvent =
        std::clamp<Cycle>((mote_.nextEvent() - mote_.time()) >> cpu_.clockShift, 1, kLongestSilence);
    outcome_.steps += !step(mote_.requests() != 0 ? kFirstSilence / 8 : untilEvent);
    const bool waits = mote_.isAsleep() && mote_.requests() == 0;
    mote_.letTimePassUntil(waits ? mote_.nextEvent() : mote_.time() + (cpu_.now - start));
    if (mote_.requests() != 0 && (mote_.isInterruptible() || mote_.isAsleep()) && !interrupted_.empty() &&
        !mote_.hasEnded())
      enter(Vector{low(std::countr_zero(mote_.requests()))});
  }

  std::optional<LoggedStep> step(Cycle mostCycles) {
    const std::optional<LoggedStep> logged = mote_.step(mostCycles);
    if (!logged) return logged;
    ++outcome_.steps;
    if (logged->kind == LoggedStep::Return) followReturn(*logged);
    if (!logged->isAccess()) return logged;
    outcome_.effects.note(*logged, phase_ == Phase::Intruder, window_, layout_, mote_);
    if (std::ranges::count(window_.place, logged->address) != 0) followPlace(*logged);
    return logged;
  }

  void followReturn(const LoggedStep& step) {
    const auto resumed = std::ranges::find_if(
        interrupted_, [&](const Interrupted& each) { return each.sp == step.sp && each.pc == step.pc; });
    interrupted_.erase(resumed, interrupted_.end());
  }

  // Where both have written, the mixture stays for whoever comes later.
  void markMember(const LoggedStep& load) {
    const bool meetsMixture = window_.shape != Window::Shape::MemberWrites
                                  ? phase_ == Phase::Early || phase_ == Phase::Late
                                  : phase_ == Phase::Intruder || outcome_.afterIntruder != outcome_.beforeIntruder;
    const auto position =
        static_cast<std::size_t>(std::ranges::find(window_.place, load.address) - window_.place.begin());
    if (meetsMixture) mixture_->mark(mote_.board().program().at(load.pc).d, position < window_.earlyBytes);
  }

  // A victim that reads again uses values that are none of the window's.
  void markClock(const LoggedStep& load) {
    const auto position =
        static_cast<std::size_t>(std::ranges::find(window_.place, load.address) - window_.place.begin());
    if (markedParts_.insert(position).second)
      clock_->mark(mote_.board().program().at(load.pc).d, position < window_.earlyBytes);
  }

  void followPlace(const LoggedStep& step) {
    const bool isIntruders = phase_ == Phase::Intruder;
    outcome_.touchedPlace |= isIntruders;
    if (mixture_ && step.kind == LoggedStep::Load) markMember(step);
    if (clock_ && step.kind == LoggedStep::Load && interrupted_.empty()) markClock(step);
    if (window_.passes.matches(step))
      outcome_.skipsStore |= std::exchange(loadedAtDepth_, interrupted_.size()).has_value();
    if (step.kind != LoggedStep::Load && loadedAtDepth_ == interrupted_.size()) loadedAtDepth_.reset();
    placeChanges_ += step.kind == LoggedStep::Store && step.before != step.stored;
    if (step.kind != LoggedStep::Load && !isIntruders) placeStores_ += !hasRested_ || step.before != step.stored;
    if (phase_ == Phase::Over || (!isIntruders && !interrupted_.empty())) return;
    ReplayPlan::Values& substitutes = isIntruders ? plan_.intruder : phase_ == Phase::Early ? plan_.early : plan_.late;
    const auto substitute = substitutes.find(step.address);
    const Instruction& instruction = mote_.board().program().at(step.pc);
    if (substitute == substitutes.end() || instruction.isConditional()) return;
    if (step.kind != LoggedStep::Load) return static_cast<void>(substitutes.erase(substitute));
    cpu_.data[instruction.d] = substitute->second;
    outcome_.substituted = true;
  }

  // In instructions, between two logged steps or to the end of an atomic section.
  static constexpr u64 kLongestWayToStrike = 4096;

  const Window& window_;
  ReplayPlan plan_;
  const VariableLayout& layout_;
  TimelessMote& mote_;
  CpuState& cpu_;
  ReplayOutcome outcome_;
  Phase phase_ = Phase::Early;
  Horizon last_{};
  std::vector<Interrupted> interrupted_;
  RestFinder finder_{mote_.board().chip()};
  std::optional<MixtureFinder> mixture_;
  std::optional<NumberFinder> clock_;
  std::set<std::size_t> markedParts_;  // of the clock
  Cycle silence_ = kFirstSilence;
  bool isAtRest_ = false;
  bool hasRested_ = false;                    // since the window
  bool isStill_ = false;                      // nothing more can happen
  std::optional<std::size_t> loadedAtDepth_;  // until a store follows
  u64 interrupts_ = 0;
  u64 placeStores_ = 0;
  u64 placeChanges_ = 0;  // a loop that counts the place round and round is not at rest
  u64 eepromHash_ = 0;
};

}  // namespace

ReplayOutcome replayWindow(const Window& window, ReplayPlan plan, const VariableLayout& layout, TimelessMote& mote) {
  return Replay(window, std::move(plan), layout, mote).run();
}

}  // namespace micafuzz
