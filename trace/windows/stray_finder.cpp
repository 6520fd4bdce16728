#include "trace/windows/stray_finder.h"

#include <algorithm>
#include <utility>

namespace micafuzz {
namespace {

// In logged steps. An index is added to its array just before the store, but a pointer may have walked for long.
constexpr std::size_t kBackToIndexing = 128;
constexpr std::size_t kBackToStartOfWalk = 8192;
constexpr std::size_t kNoStore = 0x10000;

}  // namespace

StrayFinder::StrayFinder(const Program& program, const VariableLayout& layout, const Scheduler& scheduler)
    : program_(program), layout_(layout), full_(scheduler.full) {
  const Symbol* post = scheduler.postFunction ? layout.image().symbols.codeAround(*scheduler.postFunction) : nullptr;
  if (post == nullptr) return;
  postStart_ = post->address / 2;
  postEnd_ = postStart_ + post->size / 2;
}

void StrayFinder::clear() {
  lastArrays_.clear();
  found_.clear();
  stackStores_.clear();
  lowestStore_ = kNoStore;
}

void StrayFinder::read(std::span<const LoggedStep> steps, std::size_t firstNew) {
  const bool hasTypes = !layout_.types().variables.empty();
  for (std::size_t index = firstNew; index < steps.size(); ++index) {
    const LoggedStep& step = steps[index];
    if (step.kind == LoggedStep::Return) followReturn(steps.first(index + 1));
    if (step.kind != LoggedStep::Store) continue;
    if (hasTypes && program_.at(step.pc).hasPointer()) followArrayStore(steps.first(index + 1));
    if (step.address <= step.sp) continue;
    if (step.address >= stackStores_.size()) stackStores_.resize(step.address + 1U);
    stackStores_[step.address] = step.pc + 1;
    lowestStore_ = std::min<std::size_t>(lowestStore_, step.address);
  }
}

// The AVR adds an array's address to an index by subtracting its negative, with SUBI and SBCI.
Extent StrayFinder::indexedArrayOf(CodeAddress pc) const {
  constexpr CodeAddress kWordsToLookBack = 6;
  const Instruction& store = program_.at(pc);
  for (CodeAddress at = pc - std::min(pc, kWordsToLookBack); at + 1 < pc; ++at) {
    const Instruction &first = program_.at(at), &second = program_.at(at + 1);
    if (first.op == Op::Sub && second.op == Op::Sbc && first.immediate && second.immediate && first.d == store.r)
      return layout_.at(low16(store.k - word(low(second.k), low(first.k)))).array;
  }
  return {};
}

void StrayFinder::followArrayStore(Steps steps) {
  const LoggedStep& store = steps.back();
  const VariableLayout::Byte& hit = layout_.at(store.address);
  const auto last = lastArrays_.find(store.pc);
  if (last != lastArrays_.end() && store.address >= last->second.end()) {
    const bool isJustPast = store.address < last->second.end() + sizeof(u64);
    note(Stray::Kind::PastArray, store.pc, u32{last->second.start} << 16 | hit.variable.start, steps,
         isJustPast ? kBackToStartOfWalk : kBackToIndexing);
  }
  if (const Extent array = indexedArrayOf(store.pc);
      last == lastArrays_.end() && array.size != 0 && store.address >= array.end())
    note(Stray::Kind::PastArray, store.pc, u32{array.start} << 16 | hit.variable.start, steps, kBackToIndexing);
  if (hit.array.size != 0) lastArrays_[store.pc] = hit.array;
}

void StrayFinder::followReturn(Steps steps) {
  const LoggedStep& step = steps.back();
  if (step.stored == full_ && steps.size() > 1) {
    const CodeAddress before = steps[steps.size() - 2].pc;
    if (before >= postStart_ && before < postEnd_) note(Stray::Kind::Refusal, step.pc, 0, steps, kBackToIndexing);
  }
  if (step.sp < lowestStore_) return;
  for (std::size_t address = lowestStore_; address <= step.sp && address < stackStores_.size(); ++address) {
    const CodeAddress store = std::exchange(stackStores_[address], 0);
    if (store == 0 || address + program_.chip().returnAddressBytes() <= step.sp) continue;
    const auto caller =
        std::find_if(steps.rbegin() + 1, steps.rend(), [&](const LoggedStep& each) { return each.sp >= step.sp; });
    note(Stray::Kind::OverReturnAddress, store - 1, 0, steps, static_cast<std::size_t>(caller - steps.rbegin()));
  }
  lowestStore_ = step.sp + 1U;
}

void StrayFinder::note(Stray::Kind kind, CodeAddress pc, u32 detail, Steps steps, std::size_t stepsBack) {
  const Stray stray{kind, pc, stepsBack < steps.size() ? steps[steps.size() - 1 - stepsBack].cycle : 0,
                    steps.back().cycle};
  found_.try_emplace({kind, pc, detail}, stray, stray).first->second.second = stray;
}

std::vector<StrayFinder::Stray> StrayFinder::strays() const {
  std::vector<Stray> all;
  for (const auto& [key, ends] : found_) all.insert(all.end(), {ends.first, ends.second});
  std::ranges::stable_sort(all, {}, &Stray::from);
  return all;
}

}  // namespace micafuzz
