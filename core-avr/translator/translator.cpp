#include "core-avr/translator/translator.h"

#include <algorithm>
#include <boost/scope_exit.hpp>
#include <utility>

namespace micafuzz {
namespace {

// Entering and leaving a block costs about as much as interpreting this many cycles.
constexpr Cycle kShortestWorthwhileRun = 4;

}  // namespace

Translator::Translator(CpuState& cpu, const Program& program, Bus& bus, Interpreter& interpreter, Probes& probes)
    : cpu_(cpu),
      program_(program),
      bus_(bus),
      interpreter_(interpreter),
      frame_{0,      program.flash().data(), probes.branches.empty() ? nullptr : probes.branches.data(), this, nullptr,
             nullptr},
      waits_{{{cpu, program, bus, probes, false}, {cpu, program, bus, probes, true}}} {}

void Translator::shareWith(Translator& other) {
  if (!program_.hasSameCodeAs(other.program_)) return;
  if (other.version_ != other.program_.version()) other.followProgram();
  translations_ = other.translations_;
  version_ = program_.version();
  waits_[false].forget();
}

void Translator::followProgram() {
  version_ = program_.version();
  waits_[frame_.log != nullptr].forget();
  if (translations_.use_count() == 1) return translations_->forgetAll(program_);
  translations_ =
      std::make_shared<Translations>(program_, Instrumentation{frame_.branches != nullptr, frame_.log != nullptr});
}

[[gnu::noinline]] void Translator::dateLog() {
  for (; undated_ != frame_.log->next; ++undated_)
    undated_->cycle = cpu_.now + cpu_.cycles((budget_ - undated_->cycle) >> Budget::kCycleShift);
}

inline HostCode Translator::codeToEnter() {
  if (cpu_.isProgrammingFlash || interpreter_.mustRunEveryStep()) return nullptr;
  if (version_ != program_.version()) followProgram();
  const bool interruptFollows = cpu_.justEnabled && cpu_.requests != 0;
  if (interruptFollows || !interpreter_.hasStackInSram()) return nullptr;
  return translations_->codeAt(program_, cpu_.pc);
}

inline Cycle Translator::cyclesLeft() const { return (std::min(limit_, cpu_.deadline) - cpu_.now) >> cpu_.clockShift; }

inline void Translator::spend(u64 budgetLeft) {
  const u64 spent = budget_ - budgetLeft;
  cpu_.now += cpu_.cycles(spent >> Budget::kCycleShift);
  cpu_.instructions += spent & Budget::kMostCycles;
}

inline void Translator::beginAccess(u64 budgetLeft, CodeAddress pc) {
  spend(budgetLeft);
  cpu_.lastPc = pc;
  cpu_.justEnabled = false;
}

inline u64 Translator::renewBudget() {
  const bool goesOn = interpreter_.undisturbedBefore(limit_) && !cpu_.justEnabled && !cpu_.isProgrammingFlash;
  return budget_ = Budget::of(goesOn ? cyclesLeft() : 0);
}

DeviceAnswer readDevice(Translator* translator, u64 budget, DeviceAccess access) noexcept {
  translator->beginAccess(budget, access.pc);
  const u8 value = translator->bus_.read(access.address, translator->cpu_.now - 1);
  return {value, translator->renewBudget()};
}

DeviceAnswer writeDevice(Translator* translator, u64 budget, DeviceAccess access) noexcept {
  translator->beginAccess(budget, access.pc);
  translator->bus_.write(access.address, access.value, translator->cpu_.now);
  return {0, translator->renewBudget()};
}

DeviceAnswer dateLogAndRead(Translator* translator, u64 budget, DeviceAccess access) noexcept {
  translator->dateLog();
  return readDevice(translator, budget, access);
}

DeviceAnswer dateLogAndWrite(Translator* translator, u64 budget, DeviceAccess access) noexcept {
  translator->dateLog();
  return writeDevice(translator, budget, access);
}

template <bool kLogs>
[[gnu::always_inline]] inline void Translator::runCode(Cycle limit) {
  bool isPastTrap = false;
  do {
    const Cycle left = cyclesLeft();
    if (left < kShortestWorthwhileRun) return interpreter_.run(limit_);
    if (const HostCode code =
            std::exchange(isPastTrap, false) ? translations_->codeAfterTrap(cpu_.pc) : codeToEnter()) {
      frame_.stackFloor = stackFloor<kLogs>();
      if constexpr (kLogs) undated_ = frame_.log->next;
      const Exit exit = translations_->gateway()(&cpu_, code, budget_ = Budget::of(left), &frame_);
      if constexpr (kLogs) dateLog();
      spend(exit.budget);
      if (!interpreter_.undisturbedBefore(limit_)) return;
      if (exit.reason == ExitReason::Sleeps) return interpreter_.stepOverSleep();
      if (exit.reason == ExitReason::OutOfTime) return interpreter_.run(std::min(limit_, cpu_.deadline));
      if (exit.reason == ExitReason::NotTranslated) continue;
      if (exit.reason == ExitReason::Trapped) {
        countRounds<kLogs>(limit);
        isPastTrap = true;
        continue;
      }
    }
    interpreter_.step();
  } while (interpreter_.undisturbedBefore(limit_));
}

template <bool kLogs>
[[gnu::noinline]] void Translator::countRounds(Cycle limit) {
  const Cycle before = cpu_.now;
  waits_[kLogs].countRounds(stackFloor<kLogs>(), std::min(limit, cpu_.deadline));
  const Cycle counted = cpu_.now - before;
  runSince_ += counted;
  // It must not pause for a look before the last rounds have run.
  if (counted > 0) limit_ = std::min(limit, cpu_.now + Budget::kMostCycles);
}

template <bool kLogs>
[[gnu::noinline]] void Translator::lookForWait(Cycle limit) {
  WaitCounter& waits = waits_[kLogs];
  const bool mayCount = interpreter_.undisturbedBefore(limit) && !cpu_.isProgrammingFlash &&
                        !interpreter_.mustRunEveryStep() && version_ == program_.version();
  const std::optional<CodeAddress> head =
      waits.look(stackFloor<kLogs>(), mayCount ? std::min(limit, cpu_.deadline) : 0);
  if (head && translations_->prepareTrap(program_, *head)) waits.setTrap(*head);
  if (mayCount && !head && !kLogs) translations_->noteSample(program_, cpu_.pc);
}

template <bool kLogs>
[[gnu::always_inline]] inline void Translator::runUntil(Cycle limit) {
  WaitCounter& waits = waits_[kLogs];
  const bool looks = !kLogs || interpreter_.log()->waits == Waits::AreCounted;
  frame_.traps = waits.traps();
  runSince_ = cpu_.now;
  limit_ = std::min(limit, cpu_.now + (looks ? waits.cyclesUntilLook() : Budget::kMostCycles));
  runCode<kLogs>(limit);
  if (!looks) return;
  waits.noteRun(cpu_.now - runSince_);
  if (waits.cyclesUntilLook() == 0) lookForWait<kLogs>(limit);
}

void Translator::run(Cycle limit) { runUntil<false>(limit); }

void Translator::runLogging(Cycle limit) {
  const auto swapKinds = [&](LogCursor* log) {
    std::swap(translations_, otherTranslations_);
    std::swap(version_, otherVersion_);
    frame_.log = log;
  };
  if (AccessLog& log = *interpreter_.log(); log.waits == Waits::Restart) {
    log.waits = Waits::AreCounted;
    waits_[true].forget();
  }
  swapKinds(interpreter_.log());
  BOOST_SCOPE_EXIT_ALL(&) { swapKinds(nullptr); };  // a hook may be cancelled
  runUntil<true>(limit);
}

}  // namespace micafuzz
