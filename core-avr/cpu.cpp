#include "core-avr/cpu.h"

#include <algorithm>

#ifdef MICAFUZZ_TRANSLATOR
#include "core-avr/translator/translator.h"
#endif

namespace micafuzz {

#ifndef MICAFUZZ_TRANSLATOR
class Translator {};
#endif

Cpu::Cpu(CpuState& state, const Program& program, Bus& bus, CpuOptions options)
    : state_(state), bus_(bus), interpreter_(state, program, bus, probes_) {
  if (options.countBranches) probes_.branches.resize(program.branchCount());
#ifdef MICAFUZZ_TRANSLATOR
  if (options.engine == Engine::Fast) {
    translator_ = std::make_unique<Translator>(state, program, bus, interpreter_, probes_.branches);
  }
#endif
}

Cpu::~Cpu() = default;

void Cpu::shareTranslations([[maybe_unused]] Cpu& other) {
#ifdef MICAFUZZ_TRANSLATOR
  if (translator_ && other.translator_) translator_->shareWith(*other.translator_);
#endif
}

void Cpu::runUntil(Cycle limit) {
  while (true) {
    if (state_.now >= state_.deadline && state_.activity != Activity::Stopped) bus_.catchUp(state_.now);
    if (state_.now >= limit || state_.activity == Activity::Stopped) return;
    if (state_.activity != Activity::Running) {
      wait(limit);
    } else if (state_.interruptDue()) {
      interpreter_.enterInterrupt();
    } else {
      runCode(limit);
    }
  }
}

void Cpu::stepWatched() {
  const Cycle start = state_.now;
  const u64 before = state_.instructions;
  interpreter_.step();
  if (state_.instructions == before) return;
  for (StepObserver* observer : probes_.steps) observer->executed(state_, start);
}

[[gnu::always_inline]] inline void Cpu::runCode(Cycle limit) {
  if (!probes_.steps.empty()) return stepWatched();
#ifdef MICAFUZZ_TRANSLATOR
  if (translator_) return translator_->run(limit);
#endif
  interpreter_.run(limit);
}

Cycle Cpu::nextActivity() const {
  switch (state_.activity) {
    case Activity::Running: return state_.now;
    case Activity::Sleeping: return (state_.requests & state_.wakeSources) != 0 ? state_.now : state_.deadline;
    case Activity::Waking: return std::min(state_.deadline, state_.wakeAt);
    case Activity::Stopped: break;
  }
  return kNever;
}

[[gnu::always_inline]] inline void Cpu::wait(Cycle limit) {
  if (state_.resetPending) {
    bus_.reset();
    if (probes_.flow != nullptr) probes_.flow->wasReset(state_);
    for (StepObserver* observer : probes_.steps) observer->wasReset(state_);
  } else if (const Cycle next = nextActivity(); next > state_.now) {
    state_.now = std::min(next, limit);
  } else if (state_.activity == Activity::Sleeping) {
    // Datasheet 2467, "Interrupt Response Time": four cycles more, after the sleep mode's start-up time.
    state_.haltUntil(state_.now + state_.wakeCycles + 4);
  } else {
    state_.activity = Activity::Running;
    bus_.wake();
    if (probes_.flow != nullptr) probes_.flow->wokeUp(state_);
    if (probes_.hooks != nullptr) probes_.hooks->wokeUp();
  }
}

}  // namespace micafuzz
