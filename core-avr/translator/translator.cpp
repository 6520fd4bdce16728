#include "core-avr/translator/translator.h"

#include <algorithm>
#include <boost/scope_exit.hpp>

namespace micafuzz {
namespace {

// Entering and leaving a block costs about as much as interpreting this many cycles.
constexpr Cycle kShortestWorthwhileRun = 4;

}  // namespace

Translator::Translator(CpuState& cpu, const Program& program, Bus& bus, Interpreter& interpreter,
                       std::span<BranchCount> branches)
    : cpu_(cpu),
      program_(program),
      bus_(bus),
      interpreter_(interpreter),
      frame_{0, program.flash().data(), branches.empty() ? nullptr : branches.data(), this, nullptr} {}

void Translator::shareWith(Translator& other) {
  if (!program_.hasSameCodeAs(other.program_)) return;
  if (other.version_ != other.program_.version()) other.followProgram();
  translations_ = other.translations_;
  version_ = program_.version();
}

void Translator::followProgram() {
  version_ = program_.version();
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
[[gnu::always_inline]] inline void Translator::runUntil(Cycle limit) {
  limit_ = limit = std::min(limit, cpu_.now + Budget::kMostCycles);
  do {
    const Cycle left = cyclesLeft();
    if (left < kShortestWorthwhileRun) return interpreter_.run(limit);
    if (const HostCode code = codeToEnter()) {
      frame_.stackFloor = kLogs ? interpreter_.guardedFloor() : interpreter_.stackFloor();
      if constexpr (kLogs) undated_ = frame_.log->next;
      const Exit exit = translations_->gateway()(&cpu_, code, budget_ = Budget::of(left), &frame_);
      if constexpr (kLogs) dateLog();
      spend(exit.budget);
      if (!interpreter_.undisturbedBefore(limit)) return;
      if (exit.reason == ExitReason::Sleeps) return interpreter_.stepOverSleep();
      if (exit.reason == ExitReason::OutOfTime) return interpreter_.run(std::min(limit, cpu_.deadline));
      if (exit.reason == ExitReason::NotTranslated) continue;
    }
    interpreter_.step();
  } while (interpreter_.undisturbedBefore(limit));
}

void Translator::run(Cycle limit) { runUntil<false>(limit); }

void Translator::runLogging(Cycle limit) {
  const auto swapKinds = [&](LogCursor* log) {
    std::swap(translations_, otherTranslations_);
    std::swap(version_, otherVersion_);
    frame_.log = log;
  };
  swapKinds(interpreter_.log());
  BOOST_SCOPE_EXIT_ALL(&) { swapKinds(nullptr); };  // a hook may be cancelled
  runUntil<true>(limit);
}

}  // namespace micafuzz
