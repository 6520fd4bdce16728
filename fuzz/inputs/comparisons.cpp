#include "fuzz/inputs/comparisons.h"

#include <algorithm>

namespace micafuzz {
namespace {

constexpr std::size_t kMostComparisons = 128;
constexpr unsigned kLongestStreak = 16;

bool compares(Op op) {
  return op == Op::Cp || op == Op::Cpc || op == Op::Cpse || op == Op::Sbiw || op == Op::Sub || op == Op::Sbc;
}

}  // namespace

const ComparedValue& pickComparison(std::span<const ComparedValue> comparisons, Random& random) {
  const auto late = [&] { return &comparisons[comparisons.size() - random.logBetween(1, comparisons.size())]; };
  const std::array drawn{late(), late(), &random.pick(comparisons)};
  return **std::ranges::min_element(drawn, {}, [&](const ComparedValue* each) {
    return std::ranges::count(comparisons, each->pc, &ComparedValue::pc);
  });
}

void Comparisons::begin() {
  unequal_.clear();
  streak_ = {};
  lowBytes_ = {};
}

void Comparisons::stepped(const WatchState& state, const WatchedStep& step) {
  if (compares(step.instruction->op)) noteComparison(state, step);
}

[[gnu::noinline]] void Comparisons::noteComparison(const WatchState& state, const WatchedStep& step) {
  const Instruction& instruction = *step.instruction;
  const bool isWord = instruction.op == Op::Sbiw;
  const bool leftIsInput = state.origins.at(instruction.d).isInput();
  const bool rightIsInput = !instruction.immediate && !isWord && state.origins.at(instruction.r).isInput();
  ComparedValue compared{step.destinationBefore,
                         low16(instruction.immediate ? instruction.k : state.cpu.data[instruction.r]), false};
  const unsigned matched = streak_.pc == step.moment.pc ? std::exchange(streak_.length, 0) : 0;
  if (!leftIsInput && !rightIsInput) {
    // The firmware has written the string's end itself.
    if (matched > 0) noteUnequal({streak_.lastValue, std::max(compared.seen, compared.wanted), false, true}, step);
    return;
  }
  if (isWord) compared = {low16(state.cpu.pair(instruction.d) + instruction.k), low16(instruction.k), true};
  if (!leftIsInput) std::swap(compared.seen, compared.wanted);
  const bool agree = compared.seen == compared.wanted;
  if (agree) streak_ = {step.moment.pc, std::min(matched + 1, kLongestStreak), compared.seen};
  // Two inputs agree in ever new values, which is no progress. A string is matched letter by letter.
  if (agree && (!leftIsInput || !rightIsInput)) {
    onMatch_(mix(step.moment.pc, compared.seen, instruction.immediate ? 0 : streak_.length), step.moment.cycle);
  }
  if (instruction.op == Op::Cpc || instruction.op == Op::Sbc) {
    compared = {word(low(compared.seen), low(lowBytes_.seen)), word(low(compared.wanted), low(lowBytes_.wanted)), true};
  }
  lowBytes_ = {high(compared.seen << (compared.isWide ? 0 : 8)), high(compared.wanted << (compared.isWide ? 0 : 8)),
               false};
  if (compared.seen != compared.wanted) noteUnequal(compared, step);
}

void Comparisons::noteUnequal(ComparedValue compared, const WatchedStep& step) {
  std::vector<ComparedValue>& all = unequal_;
  compared.pc = step.moment.pc;
  compared.time = step.moment.cycle;
  if (std::ranges::any_of(all, [&](const ComparedValue& each) { return each.repeats(compared); })) return;
  if (all.size() == kMostComparisons) all.erase(all.begin(), all.begin() + kMostComparisons / 2);
  all.push_back(compared);
}

}  // namespace micafuzz
