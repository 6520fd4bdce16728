#include "trace/accesses/access_watcher.h"

namespace micafuzz {
namespace {

bool usesStack(Op op) {
  return op == Op::Push || op == Op::Pop || op == Op::Call || op == Op::Icall || op == Op::Ret || op == Op::Reti;
}

}  // namespace

AccessWatcher::AccessWatcher(Mote& mote, SharedImage image, const VariableLayout& layout, const Scheduler& scheduler)
    : mote_(mote),
      image_(std::move(image)),
      state_{mote.cpuState(), mote.board().program(), layout, mote.board().state().mcu.chip.clock},
      scheduler_(scheduler),
      calls_(state_.cpu, state_.program, {.scheduler = &scheduler_}) {
  calls_.addListener(*this);
}

void AccessWatcher::attach(AccessListener& listener) {
  listener_ = &listener;
  steps_ = 0;
  waits = listener.wantsEveryRound ? Waits::AreRun : Waits::Restart;
  forgetAll();
  mote_.cpu().probes().steps.push_back(this);
}

void AccessWatcher::detach() { std::erase(mote_.cpu().probes().steps, static_cast<StepObserver*>(this)); }

void AccessWatcher::forgetAll() {
  calls_.reset();
  startOver();
}

[[gnu::noinline]] void AccessWatcher::startOver() {
  state_.invocations.assign(1, {.startedAt = ++state_.ticks});
  state_.origins.clear();
  listener_->startedOver();
  prepareStep();
}

void AccessWatcher::prepareStep() {
  step_.loads = step_.stores = step_.isShared = false;
  step_.destinationBefore = state_.cpu.data[state_.program.at(state_.cpu.pc).d];
}

void AccessWatcher::accessed(const CpuState& cpu, u16 address, bool isStore) {
  step_.address = address;
  (isStore ? step_.stores : step_.loads) = true;
  step_.memoryBefore = address <= state_.chip.RAMEND ? cpu.data[address] : 0;
}

void AccessWatcher::entered(const CpuState& /*cpu*/, Vector vector, Cycle start) {
  step_.moment = {start, 0, state_.returnAddress().value_or(0)};
  calls_.entered(vector);
  state_.invocations.push_back({vector, calls_.run().origin, ++state_.ticks});
  listener_->entered(state_);
  prepareStep();
}

void AccessWatcher::opened(const CallFrame& frame) {
  if (frame.cause != CallFrame::Cause::Task) return;
  listener_->startedTask(frame.run.routine.id);
}

void AccessWatcher::left(const CallFrame& frame) {
  if (frame.cause != CallFrame::Cause::Interrupt || frame.run.origin != state_.current().origin) return;
  if (!calls_.isReturning()) return state_.invocations.pop_back();
  listener_->leaving(state_);
  state_.invocations.pop_back();
}

void AccessWatcher::refused(TaskId task) { listener_->refusedTask(task); }

void AccessWatcher::executed(const CpuState& cpu, Cycle start) {
  const Instruction& instruction = state_.program.at(cpu.lastPc);
  Invocation& invocation = state_.invocations.back();
  ++state_.ticks;
  ++steps_;
  step_.instruction = &instruction;
  step_.moment = {start, invocation.cycles, cpu.lastPc};
  invocation.cycles += cpu.now - start;
  if (step_.loads || step_.stores || instruction.op == Op::Sleep) return followAccess(cpu);

  // Most steps touch only registers.
  if (listener_->wantsEveryStep) listener_->stepped(state_, step_);
  state_.origins.follow(cpu, step_);
  calls_.executed();
  prepareStep();
}

[[gnu::noinline]] void AccessWatcher::followAccess(const CpuState& cpu) {
  const Instruction& instruction = *step_.instruction;
  step_.isShared = (step_.loads || step_.stores) && !usesStack(instruction.op) && state_.isShared(step_.address);
  if (step_.isShared && step_.address >= state_.chip.sramStart)
    step_.value = values_.around(state_.program, state_.layout, cpu.lastPc, step_.address);

  listener_->stepped(state_, step_);
  state_.origins.follow(cpu, step_);
  // The watch began inside that handler, or the handler has switched threads.
  const bool endsUnseenHandler = instruction.op == Op::Reti && state_.depth() == 0;
  calls_.executed();
  const bool loadsSp = step_.stores && (step_.address == SPL || step_.address == SPH) && !instruction.resizesFrame;
  if (endsUnseenHandler || loadsSp) startOver();
  prepareStep();
}

}  // namespace micafuzz
