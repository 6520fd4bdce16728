#include "oracle/heap_record.h"

#include <algorithm>

namespace micafuzz {
namespace {

// avr-gcc's calling convention.
constexpr unsigned kFirstArgument = 24;
constexpr unsigned kSecondArgument = 22;

}  // namespace

HeapRecord::HeapRecord(Mote& mote, const Image& image, const FlowRecord& flow) : chip_(*image.chip), flow_(flow) {
  const std::map<std::string_view, Size> known{{"malloc", Size::First},   {"calloc", Size::Product},
                                               {"realloc", Size::Second}, {"pvPortMalloc", Size::First},
                                               {"_Znwj", Size::First},    {"_Znaj", Size::First}};
  for (const auto& [name, size] : known) {
    if (const Symbol* symbol = image.symbols.code(name)) allocators_[symbol->address / 2] = size;
  }
  waits = Waits::Restart;
  if (!allocators_.empty()) mote.cpu().probes().steps.push_back(this);
}

const HeapRecord::Block* HeapRecord::blockAround(u16 address) const {
  const auto after = blocks_.upper_bound(address);
  if (after == blocks_.begin()) return nullptr;
  const Block& block = std::prev(after)->second;
  return address - block.start < block.size ? &block : nullptr;
}

void HeapRecord::begin(const CpuState& cpu, Size size) {
  const bool isTailCall = !calls_.empty() && calls_.back().sp == cpu.sp;
  if (isTailCall || cpu.sp + chip_.returnAddressBytes() > chip_.RAMEND) return;
  const u16 first = cpu.pair(kFirstArgument);
  const u16 second = cpu.pair(kSecondArgument);
  const u16 bytes = size == Size::First ? first : size == Size::Second ? second : low16(u32{first} * second);
  std::erase_if(calls_, [&](const Call& abandoned) { return abandoned.sp <= cpu.sp; });
  calls_.push_back({cpu.sp, cpu.returnAddressAbove(cpu.sp, chip_), {0, bytes, cpu.now, flow_.stack()}});
}

// An allocator that has called another returns last, so its caller is the one that stays.
void HeapRecord::keep(Block block) {
  if (block.start == 0 || block.size == 0 || block.stack.empty()) return;
  if (const Block* earlier = blockAround(block.start)) blocks_.erase(earlier->start);
  blocks_.erase(blocks_.lower_bound(block.start),
                blocks_.upper_bound(low16(std::min(block.start + block.size - 1, 0xFFFF))));
  const u16 start = block.start;
  blocks_[start] = std::move(block);
}

void HeapRecord::executed(const CpuState& cpu, Cycle /*start*/) {
  if (!calls_.empty() && cpu.pc == calls_.back().returnTo && cpu.sp > calls_.back().sp) {
    calls_.back().block.start = cpu.pair(kFirstArgument);
    keep(std::move(calls_.back().block));
    calls_.pop_back();
  }
  if (const auto allocator = allocators_.find(cpu.pc); allocator != allocators_.end()) begin(cpu, allocator->second);
}

void HeapRecord::wasReset(const CpuState& /*cpu*/) {
  calls_.clear();
  blocks_.clear();
}

}  // namespace micafuzz
