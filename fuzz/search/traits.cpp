#include "fuzz/search/traits.h"

#include <utility>

#include "core-avr/random.h"

namespace micafuzz {

void TraitReader::began() {
  ++watch_;
  lastTask_.reset();
  lowestSp_ = 0xFFFF;
}

inline void TraitReader::noteFlow(const LoggedStep& step, Vector context, const VariableLayout& layout) {
  if (step.address >= definitions_.size()) definitions_.resize(step.address + 1U);
  Definition& definition = definitions_[step.address];
  if (step.kind == LoggedStep::Load) {
    if (definition.context != context && definition.watch == watch_ &&
        std::exchange(definition.lastUse, step.pc) != step.pc)
      sink_(Coverage::Trait::InterContextUse, mix(definition.pc, step.pc), step.cycle);
    return;
  }
  definition = {watch_, context, step.pc};
  // A high byte changes, which may take a rare carry.
  const VariableLayout::Byte& known = layout.at(step.address);
  const Extent value = known.scalar.size != 0 ? known.scalar : known.variable;
  if (step.stored != step.before && step.address > value.start && value.size != 0 && value.size <= sizeof(u64))
    sink_(Coverage::Trait::ComparedValue, mix(step.pc), step.cycle);
}

// The depths that it has passed count too, so that only a deeper stack is ever new.
void TraitReader::noteDepth(const LoggedStep& step) {
  constexpr int kStackBytesPerClass = 8;
  constexpr int kLargestFrame = 256;
  // Between the writes of its two bytes, SP is not whole.
  if (step.kind == LoggedStep::Reset || step.kind == LoggedStep::Mask || (step.address >= SPL && step.address <= SREG))
    return;
  const int from = std::min<int>(std::exchange(lowestSp_, step.sp), step.sp + kLargestFrame);
  for (int depth = step.sp / kStackBytesPerClass; depth <= from / kStackBytesPerClass; ++depth)
    sink_(Coverage::Trait::StackDepth, static_cast<u64>(depth), step.cycle);
}

void TraitReader::read(const AccessRecord& record, const VariableLayout& layout, AccessRecord::Index from,
                       AccessRecord::Index end) {
  record.forEachStep(from, end,
                     [&](AccessRecord::Index index, const LoggedStep& step, const AccessRecord::Owner& owner) {
                       if (record.mayBeShared(step)) noteFlow(step, owner.context, layout);
                       if (step.sp < lowestSp_) noteDepth(step);
                       if (step.kind == LoggedStep::Return || !record.startsTask(step) || index + 1 == record.size())
                         return;
                       const u64 task = step.kind == LoggedStep::Dispatch ? record[index + 1].pc : step.address;
                       if (lastTask_) sink_(Coverage::Trait::TaskOrder, mix(*lastTask_, task), step.cycle);
                       lastTask_ = task;
                     });
}

}  // namespace micafuzz
