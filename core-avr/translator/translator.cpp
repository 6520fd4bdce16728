#include "core-avr/translator/translator.h"

#include <algorithm>

#include "core-avr/translator/emitter.h"
#include "core-avr/translator/flag_plan.h"

namespace micafuzz {
namespace {

constexpr std::size_t kCodeBytes = 16 << 20;
constexpr std::size_t kMostBlocksInRegion = 96;
constexpr std::size_t kMostBytesInRegion = 1 << 20;  // over 400 for each instruction

// Entering and leaving a block costs about as much as interpreting this many cycles.
constexpr Cycle kShortestWorthwhileRun = 4;

}  // namespace

Translator::Translator(CpuState& cpu, const Program& program, Interpreter& interpreter, std::span<BranchCount> branches)
    : cpu_(cpu), program_(program), interpreter_(interpreter), branches_(branches), memory_(kCodeBytes) {
  forgetAll();
}

Translator::~Translator() = default;

void Translator::forgetAll() {
  version_ = program_.version();
  entries_.assign(program_.words(), nullptr);
  interpreted_.assign(program_.words(), false);
  memory_.makeWritableFrom(0);
  emitter_ = std::make_unique<Emitter>(std::span(memory_.data(), memory_.size()), program_, entries_, branches_);
  enter_ = emitter_->emitGateway();
}

// A region is what branches and jumps reach from `start`: about one function.
void Translator::translateRegion(u16 start) {
  if (emitter_->bytesUsed() + kMostBytesInRegion > memory_.size()) forgetAll();
  std::vector<u16> starts{start};
  const auto include = [&](u16 pc) {
    if (starts.size() < kMostBlocksInRegion && entries_[pc] == nullptr && isTranslatable(program_, pc) &&
        std::ranges::find(starts, pc) == starts.end()) {
      starts.push_back(pc);
    }
  };
  std::vector<Block> blocks;
  while (blocks.size() < starts.size()) {
    Block& block = blocks.emplace_back(selectBlock(program_, starts[blocks.size()]));
    planFlags(program_, block);
    for (const Block::Step& step : block.steps) {
      if (step.instruction.isConditional() || step.instruction.op == Op::Jump) include(step.instruction.k);
    }
    if (block.fallsInto) include(*block.fallsInto);
  }
  memory_.makeWritableFrom(emitter_->bytesUsed());
  emitter_->emitRegion(blocks);
  memory_.makeExecutableUpTo(emitter_->bytesUsed());
}

const u8* Translator::codeToEnter() {
  if (cpu_.isProgrammingFlash() || interpreter_.mustRunEveryStep()) return nullptr;
  if (version_ != program_.version()) forgetAll();
  const u16 pc = cpu_.pc;
  const bool interruptFollows = cpu_.justEnabled && cpu_.requests != 0;
  if (interruptFollows || cpu_.sp + 1 < kSramStart || cpu_.sp > RAMEND || pc >= entries_.size()) return nullptr;
  if (entries_[pc] == nullptr && !interpreted_[pc]) {
    if (isTranslatable(program_, pc)) {
      translateRegion(pc);
    } else {
      interpreted_[pc] = true;
    }
  }
  return entries_[pc];
}

void Translator::run(Cycle limit) {
  limit = std::min(limit, cpu_.now + Budget::kMostCycles);
  do {
    const Cycle until = std::min(limit, cpu_.deadline);
    if (until - cpu_.now < kShortestWorthwhileRun) return interpreter_.run(limit);
    if (const u8* code = codeToEnter()) {
      const u64 budget = (until - cpu_.now) << Budget::kCycleShift | Budget::kMostCycles;
      const Exit exit = enter_(&cpu_, code, budget, interpreter_.stackFloor());
      const u64 spent = budget - exit.budget;
      cpu_.now += spent >> Budget::kCycleShift;
      cpu_.instructions += spent & Budget::kMostCycles;
      if (exit.reason == ExitReason::OutOfTime) return interpreter_.run(until);
      if (exit.reason == ExitReason::NotTranslated) continue;
    }
    interpreter_.step();
  } while (interpreter_.undisturbedBefore(limit));
}

}  // namespace micafuzz
