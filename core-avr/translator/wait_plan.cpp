#include "core-avr/translator/wait_plan.h"

#include <algorithm>

#include "core-avr/waits/operands.h"

namespace micafuzz {
namespace {

constexpr std::size_t kWidestCounter = 4;

// No round depends on what the one before it left, or reads what changes before the next deadline. So all are alike.
bool onlyPolls(const Block& block) {
  Operands round;
  for (const Block::Step& step : block.steps) {
    const std::optional<Operands> operands = operandsOf(step.instruction);
    if (!operands || callsDevice(step.instruction)) return false;
    round.read |= operands->read & ~round.written;
    round.written |= operands->written;
  }
  return (round.read & round.written) == 0;
}

// The registers that each round counts down by one, if it does nothing else and the loop ends at zero.
Bytes counterOf(const Block& block) {
  std::vector<Instruction> body;
  for (const Block::Step& step : block.steps) {
    if (step.instruction.op != Op::Nop) body.push_back(step.instruction);
  }
  if (body.back().op != Op::Brbc || body.back().b != Z || body.size() == 1) return {};
  body.pop_back();
  const Instruction& first = body.front();
  if (body.size() == 1 && first.op == Op::Dec) return {first.d};
  if (body.size() == 1 && first.op == Op::Sbiw && first.k == 1) return {first.d, low(first.d + 1)};
  Bytes counter;
  for (const Instruction& each : body) {
    const bool borrows = !counter.empty();
    const bool countsDown = each.op == (borrows ? Op::Sbc : Op::Sub) && each.immediate && each.k == (borrows ? 0 : 1);
    if (!countsDown || std::ranges::count(counter, each.d) != 0 || counter.size() == kWidestCounter) return {};
    counter.push_back(each.d);
  }
  return counter;
}

}  // namespace

void planWait(Block& block) {
  const Instruction& last = block.steps.back().instruction;
  if ((!last.isConditional() && last.op != Op::Jump) || last.k != block.steps.front().pc) return;
  Block::Wait wait{counterOf(block), std::max(last.takenCycles, last.cycles) - unsigned{last.cycles}};
  if (wait.counter.empty() && !onlyPolls(block)) return;
  for (const Block::Step& step : block.steps) wait.roundCycles += step.instruction.cycles;
  block.wait = std::move(wait);
}

}  // namespace micafuzz
