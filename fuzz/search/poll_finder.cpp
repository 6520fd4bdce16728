#include "fuzz/search/poll_finder.h"

namespace micafuzz {

void PollFinder::stepped(const WatchState& state, const WatchedStep& step) {
  const Instruction& instruction = *step.instruction;
  if (state.depth() > 0) return;
  executed_.insert(step.moment.pc);
  works_ |= step.stores && step.isShared && state.chip.isSram(step.address) &&
            state.cpu.data[step.address] != step.memoryBefore;
  if (!instruction.isConditional()) return;
  const bool testsRegister = instruction.op == Op::Sbic || instruction.op == Op::Sbis;
  Poll poll{step.moment.pc, state.cpu.pc == instruction.k,
            testsRegister ? u16{instruction.r} : state.origins.ofDecision(instruction).sources.front()};
  if (!state.chip.isIo(poll.address)) return;
  // A timer's flag comes by itself.
  const Unit::Kind unit = state.chip.registers[poll.address].unit.kind;
  if (unit == Unit::Timer || unit == Unit::TimerInterrupts) return;
  if (testsRegister || instruction.op == Op::Sbrc || instruction.op == Op::Sbrs) poll.bit = instruction.b;
  Tally& tally = tallies_.try_emplace(poll.pc, Tally{poll}).first->second;
  works_ |= tally.poll.isTaken != poll.isTaken;
  ++tally.count;
}

// A device that is always ready is polled the same way each time too, but the other way only goes round again.
bool PollFinder::leadsOut(const Program& program, const Poll& poll) const {
  const CodeAddress other = poll.isTaken ? program.after(poll.pc) : program.at(poll.pc).k;
  return !executed_.contains(program.at(other).op == Op::Jump ? program.at(other).k : other);
}

std::vector<Poll> PollFinder::polls(const Program& program) const {
  constexpr unsigned kFewestRounds = 3;
  std::vector<Poll> polls;
  for (const auto& [pc, tally] : tallies_) {
    if (!works_ && tally.count >= kFewestRounds && leadsOut(program, tally.poll)) polls.push_back(tally.poll);
  }
  return polls;
}

}  // namespace micafuzz
