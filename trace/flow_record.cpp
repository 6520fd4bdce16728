#include "trace/flow_record.h"

#include <fmt/format.h>

#include <algorithm>

namespace micafuzz {

FlowRecord::FlowRecord(Mote& mote, const MoteSetup& setup)
    : cpu_(mote.cpuState()), program_(mote.board().program()), image_(*setup.image), calls_(cpu_, program_, {}) {
  for (const ScheduleEntry& entry : setup.schedule) entryTimes_[entry.vector].push_back(entry.time);
  mote.cpu().probes().flow = this;
  waits = Waits::Restart;
  mote.cpu().probes().steps.push_back(this);
  calls_.addListener(*this);
  mote.onHoldable = [this](Upcoming event, Cycle now) {
    forEachVector(event.vectors, [&](Vector vector) {
      const auto next = std::ranges::lower_bound(entryTimes_[vector], now);
      if (next != entryTimes_[vector].end()) naturalTimes_[{*next, vector}] = now;
    });
  };
}

const FlowRecord::Strike* FlowRecord::strikeFor(const ScheduleEntry& entry) const {
  const auto found = scheduledStrikes_.find({entry.time, entry.vector});
  return found == scheduledStrikes_.end() ? nullptr : &found->second;
}

Cycle FlowRecord::naturalTimeOf(const ScheduleEntry& entry) const {
  const auto found = naturalTimes_.find({entry.time, entry.vector});
  return found == naturalTimes_.end() ? entry.time : found->second;
}

std::vector<FlowRecord::Frame> FlowRecord::stack() const {
  std::vector<Frame> frames;
  if (const Function root = calls_.frames().front().function; root.kind == Function::Kind::Thread)
    frames.push_back({~CodeAddress{0}, RESET_vect, threadNames_.at(root.at)});
  for (const CallFrame& frame : calls_.frames()) {
    if (frame.hasReturnAddress()) frames.push_back({frame.from.pc, frame.hasCaller() ? RESET_vect : frame.run.context});
  }
  if (failedEntry_) frames.push_back(*failedEntry_);
  return frames;
}

void FlowRecord::interrupted(const CpuState& cpu, Vector vector) {
  const Strike strike{cpu.now, vector, cpu.pc, program_.at(cpu.lastPc).op == Op::Sleep, stack()};
  const std::vector<Cycle>& times = entryTimes_[vector];
  for (std::size_t& served = entriesServed_[vector]; served < times.size() && times[served] <= cpu.now; ++served) {
    scheduledStrikes_[{times[served], vector}] = strike;
  }
  if (!strike.asleep) lastStrikes_[vector] = strike;
  failedEntry_ = {cpu.pc, vector};
}

void FlowRecord::entered(const CpuState& cpu, Vector vector, Cycle /*start*/) {
  if (cpu.activity == Activity::Stopped) return;
  failedEntry_.reset();
  calls_.entered(vector);
}

bool FlowRecord::startsFunction(CodeAddress pc) {
  const auto [known, isNew] = functionStarts_.try_emplace(pc);
  if (isNew) {
    const Symbol* symbol = image_.symbols.codeAround(pc);
    const bool insideFunction = symbol != nullptr && symbol->size > 0 && symbol->address != 2U * pc;
    known->second = pc >= program_.chip().vectorCount() * program_.chip().wordsPerVector() &&
                    program_.at(pc).isExecutable() && !insideFunction;
  }
  return known->second;
}

void FlowRecord::opened(const CallFrame& frame) {
  if (frame.cause == CallFrame::Cause::Root && frame.function.kind == Function::Kind::Thread) {
    const auto task = tasks_.switchedInAt(low16(frame.function.at), cpu_);
    threadNames_[frame.function.at] = task ? "task " + task->name : fmt::format("thread 0x{:x}", frame.function.at);
  }
  const bool isIndirect = frame.cause == CallFrame::Cause::Call && program_.at(frame.from.pc).op == Op::Icall;
  if (isIndirect && !wildJump_ && !startsFunction(cpu_.pc)) wildJump_ = {cpu_.now, cpu_.lastPc, cpu_.pc, false};
}

void FlowRecord::left(const CallFrame& frame) {
  if (!wildJump_ && calls_.returnsAstray(frame)) wildJump_ = {cpu_.now, cpu_.lastPc, cpu_.pc, true};
}

}  // namespace micafuzz
