#include "oracle/races/queue_oracle.h"

namespace micafuzz {
namespace {

constexpr unsigned kStepsToUseResult = 200;
// Stands for the result among the sources of a value; no shared byte has this address.
constexpr u16 kRefusalSource = kResultRegister;

}  // namespace

void QueueOracle::refused(const std::string& task, Moment moment) {
  if (refusal_) return;
  refusal_ = {task, moment, state_.cpu.pc, state_.depth(), kStepsToUseResult};
  origins_.mark(kResultRegister, kRefusalSource);
}

void QueueOracle::followResult(const WatchedStep& step) {
  const Instruction& instruction = *step.instruction;
  const bool isUsed = instruction.isConditional()
                          ? origins_.ofDecision(instruction).comesFrom(kRefusalSource)
                          : step.stores && step.isShared && origins_.at(instruction.d).comesFrom(kRefusalSource);
  if (!isUsed && --refusal_->stepsLeft > 0 && instruction.op != Op::Reti && instruction.op != Op::Sleep) return;
  log_.report(RaceKind::TaskQueueOverflow, isUsed ? Severity::Warning : Severity::Failure, refusal_->caller,
              [&](Race& race) {
                race.summary = "the task queue was full when " + refusal_->task + " was posted, and the result was " +
                               (isUsed ? "looked at" : "ignored");
                race.accesses = {{refusal_->moment, "refused the task"}};
              });
  refusal_.reset();
}

}  // namespace micafuzz
