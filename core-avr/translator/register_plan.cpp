#include "core-avr/translator/register_plan.h"

#include <algorithm>
#include <numeric>

#include "core-avr/waits/operands.h"

namespace micafuzz {
namespace {

constexpr u64 kSamplesOfFirstReview = 24;
constexpr u64 kWeightOfSample = 1 << 10;

// A bit for each register.
Operands registersOf(const Instruction& instruction) {
  if (const std::optional<Operands> operands = operandsOf(instruction)) return *operands;
  const u64 d = u64{1} << instruction.d;
  const u64 pointer = u64{3} << instruction.r % 32;
  if (instruction.hasPointer() || instruction.op == Op::Lpm) return {d | pointer, instruction.step != 0 ? pointer : 0};
  return {instruction.op == Op::Store || instruction.op == Op::Push || instruction.op == Op::Pop ? d : 0, 0};
}

}  // namespace

// avr-gcc passes arguments and keeps temporaries in r18-r25, and Z is its first choice of pointer.
RegisterPlan::RegisterPlan(std::size_t count)
    : inHost_{18, 19, 20, 21, 22, 23, 24, 25, 30, 31, 26, 27, 28, 29, 16, 17}, nextReview_(kSamplesOfFirstReview) {
  inHost_.resize(std::min(count, inHost_.size()));
}

bool RegisterPlan::noteSample(const Block& block) {
  for (const Block::Step& step : block.steps) {
    const auto [read, written] = registersOf(step.instruction);
    for (unsigned number = 0; number < uses_.size(); ++number)
      uses_[number] += (u64{bit(read, number)} + bit(written, number)) * kWeightOfSample / block.steps.size();
  }
  if (++samples_ < nextReview_) return false;
  nextReview_ *= 8;
  Bytes busiest(uses_.size());
  std::iota(busiest.begin(), busiest.end(), 0);
  std::ranges::stable_sort(busiest, std::greater{}, [&](u8 number) { return uses_[number]; });
  busiest.resize(inHost_.size());
  const auto usesOf = [&](const Bytes& numbers) {
    return std::accumulate(numbers.begin(), numbers.end(), u64{0},
                           [&](u64 sum, u8 number) { return sum + uses_[number]; });
  };
  // All code must be translated again.
  if (usesOf(busiest) <= usesOf(inHost_) / 8 * 9) return false;
  inHost_ = std::move(busiest);
  return true;
}

}  // namespace micafuzz
