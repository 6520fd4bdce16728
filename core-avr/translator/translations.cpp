#include "core-avr/translator/translations.h"

#include <algorithm>

#include "core-avr/translator/emitter.h"
#include "core-avr/translator/flag_plan.h"
#include "core-avr/translator/wait_plan.h"

namespace micafuzz {
namespace {

constexpr std::size_t kCodeBytes = 16 << 20;
constexpr std::size_t kMostBlocksInRegion = 96;
constexpr std::size_t kMostBytesInRegion = 1 << 20;  // over 400 for each instruction

}  // namespace

Translations::Translations(const Program& program, Instrumentation instrumentation)
    : instrumentation_(instrumentation), registers_(Emitter::kHostRegisters), memory_(kCodeBytes) {
  forgetAll(program);
}

Translations::~Translations() = default;

void Translations::forgetAll(const Program& program) {
  entries_.assign(program.words(), nullptr);
  interpreted_.assign(program.words(), 0);
  memory_.makeWritableFrom(0);
  emitter_ = std::make_unique<Emitter>(std::span(memory_.data(), memory_.size()), entries_, instrumentation_,
                                       registers_.inHost());
  enter_ = emitter_->emitGateway();
}

bool Translations::prepareTrap(const Program& program, CodeAddress head) {
  if (!isTranslatable(program, head)) return false;
  Block block = selectBlock(program, head, {});
  planWait(block);
  // Through a pointer it may poll a device, and then leaves translated code in each round.
  const auto hasPointer = [](const Block::Step& step) { return step.instruction.hasPointer(); };
  if (block.wait && std::ranges::none_of(block.steps, hasPointer)) return false;
  if (trapped_.insert(head).second) forgetAll(program);
  return true;
}

void Translations::noteSample(const Program& program, CodeAddress pc) {
  if (isTranslatable(program, pc) && registers_.noteSample(selectBlock(program, pc, {}))) forgetAll(program);
}

HostCode Translations::codeAfterTrap(CodeAddress head) const { return emitter_->codeAfterTrap(head); }

// A region is what branches and jumps reach from `start`: about one function.
void Translations::translateRegion(const Program& program, CodeAddress start) {
  if (!isTranslatable(program, start)) {
    interpreted_[start] = 1;
    return;
  }
  if (emitter_->bytesUsed() + kMostBytesInRegion > memory_.size()) forgetAll(program);
  // A block's successor comes right after it, and so needs no jump.
  std::vector<CodeAddress> pending{start};
  std::set<CodeAddress> included;
  std::vector<Block> blocks;
  while (!pending.empty() && blocks.size() < kMostBlocksInRegion) {
    const CodeAddress pc = pending.back();
    pending.pop_back();
    if (!isTranslatable(program, pc) || entries_[pc] != nullptr || !included.insert(pc).second) continue;
    Block& block = blocks.emplace_back(selectBlock(program, pc, trapped_));
    if (!block.hasTrap) planWait(block);
    planFlags(program, block, instrumentation_.logs);
    for (const Block::Step& step : block.steps) {
      if (step.instruction.isConditional() || step.instruction.op == Op::Jump) pending.push_back(step.instruction.k);
    }
    if (block.fallsInto) pending.push_back(*block.fallsInto);
  }
  memory_.makeWritableFrom(emitter_->bytesUsed());
  emitter_->emitRegion(program, blocks);
  memory_.makeExecutableUpTo(emitter_->bytesUsed());
}

}  // namespace micafuzz
