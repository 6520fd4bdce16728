#include "core-avr/cpu.h"

#include <algorithm>

#include "core-avr/waits/observed_run.h"

#ifdef MICAFUZZ_TRANSLATOR
#include "core-avr/translator/translator.h"
#endif

namespace micafuzz {

#ifndef MICAFUZZ_TRANSLATOR
class Translator {};
#endif

Cpu::Cpu(CpuState& state, const Program& program, Bus& bus, CpuOptions options)
    : state_(state), program_(program), bus_(bus), interpreter_(state, program, bus, probes_) {
  if (options.countBranches) probes_.branches.resize(program.branchCount());
#ifdef MICAFUZZ_TRANSLATOR
  if (options.engine == Engine::Fast) {
    translator_ = std::make_unique<Translator>(state, program, bus, interpreter_, probes_);
  }
#endif
}

Cpu::~Cpu() = default;

void Cpu::shareTranslations([[maybe_unused]] Cpu& other) {
#ifdef MICAFUZZ_TRANSLATOR
  if (translator_ && other.translator_) translator_->shareWith(*other.translator_);
#endif
}

// Waking, entering a handler and running it follow each other so often that one turn of the loop does all three.
void Cpu::runUntil(Cycle limit) {
  const auto goesOn = [&] {
    return state_.now < std::min(limit, state_.deadline) && state_.activity == Activity::Running;
  };
  while (true) {
    if (state_.now >= state_.deadline && state_.activity != Activity::Stopped) bus_.catchUp(state_.now);
    if (state_.now >= limit || state_.activity == Activity::Stopped) return;
    if (state_.activity != Activity::Running) {
      wait(limit);
      if (!goesOn()) continue;
    }
    if (state_.interruptDue()) {
      probes_.gate == nullptr ? interpreter_.enterInterrupt() : passGate();
      if (!goesOn() || state_.interruptDue()) continue;
    }
    runCode(limit);
  }
}

[[gnu::noinline]] void Cpu::passGate() {
  const VectorSet waiting = state_.requests & ~probes_.gate->admit();
  if (waiting == state_.requests) return interpreter_.step();
  state_.requests &= ~waiting;
  interpreter_.enterInterrupt();
  state_.requests |= waiting;
}

[[gnu::always_inline]] inline void Cpu::runCode(Cycle limit) {
#ifdef MICAFUZZ_TRANSLATOR
  if (translator_ && probes_.steps.empty())
    return probes_.log == nullptr ? translator_->run(limit) : translator_->runLogging(limit);
#endif
  translator_ ? runObserved(limit) : interpreter_.run(limit);
}

[[gnu::noinline]] void Cpu::runObserved(Cycle limit) {
  if (!observedRun_) observedRun_ = std::make_unique<ObservedRun>(state_, program_, bus_, interpreter_, probes_);
  observedRun_->run(limit);
}

void Cpu::runStretch(Cycle limit) { runCode(limit); }

Cycle Cpu::nextActivity() const {
  switch (state_.activity) {
    case Activity::Running: return state_.now;
    case Activity::Sleeping: return (state_.requests & state_.wakeSources) != 0 ? state_.now : state_.deadline;
    case Activity::Waking: return std::min(state_.deadline, state_.wakeAt);
    case Activity::Stopped: break;
  }
  return kNever;
}

[[gnu::noinline]] void Cpu::reset() {
  if (probes_.log != nullptr) probes_.log->add({.cycle = state_.now, .kind = LoggedStep::Reset});
  bus_.reset();
  if (probes_.flow != nullptr) probes_.flow->wasReset(state_);
  for (StepObserver* observer : probes_.steps) observer->wasReset(state_);
}

// Up to the next deadline, and on from there if that wakes the CPU.
[[gnu::always_inline]] inline void Cpu::wait(Cycle limit) {
  const auto isWoken = [&] { return (state_.requests & state_.wakeSources) != 0; };
  if (state_.resetPending) return reset();
  if (state_.activity == Activity::Sleeping) {
    if (!isWoken()) {
      state_.now = std::min(state_.deadline, limit);
      if (state_.now == limit) return;
      bus_.catchUp(state_.now);
      if (!isWoken() || state_.activity != Activity::Sleeping || state_.resetPending) return;
    }
    // "Interrupt Response Time": as long again as the entry, after the sleep mode's start-up time.
    state_.haltUntil(state_.now + state_.wakeCycles + state_.cycles(interpreter_.entryCycles()));
  }
  const Cycle pause = std::min(state_.deadline, limit);
  state_.now = std::max(state_.now, std::min(state_.wakeAt, pause));
  if (state_.now >= pause) return;
  state_.activity = Activity::Running;
  bus_.wake();
  if (probes_.flow != nullptr) probes_.flow->wokeUp(state_);
  if (probes_.hooks != nullptr) probes_.hooks->wokeUp();
}

}  // namespace micafuzz
