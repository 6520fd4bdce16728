#include "devices/parts/sparse_memory.h"

#include <algorithm>

namespace micafuzz {

const SparseMemory::Block* SparseMemory::find(u64 number) const {
  const auto found = blocks_.find(number);
  return found != blocks_.end() ? found->second.get() : original_ ? original_->find(number) : nullptr;
}

SparseMemory::Block SparseMemory::blankBlock() const {
  Block block;
  block.fill(blank_);
  return block;
}

u8 SparseMemory::at(u64 address) const {
  const Block* block = find(address / kBlockBytes);
  return block != nullptr ? (*block)[address % kBlockBytes] : blank_;
}

Bytes SparseMemory::read(u64 address, std::size_t count) const {
  Bytes bytes(count, blank_);
  for (std::size_t done = 0; done < count;) {
    const std::size_t offset = (address + done) % kBlockBytes;
    const std::size_t piece = std::min(kBlockBytes - offset, count - done);
    if (const Block* block = find((address + done) / kBlockBytes)) std::copy_n(&(*block)[offset], piece, &bytes[done]);
    done += piece;
  }
  return bytes;
}

void SparseMemory::write(u64 address, std::span<const u8> bytes) {
  const Block blank = blankBlock();
  while (!bytes.empty()) {
    const u64 number = address / kBlockBytes;
    const std::size_t piece = std::min<std::size_t>(kBlockBytes - address % kBlockBytes, bytes.size());
    const Block* earlier = find(number);
    Block block = earlier != nullptr ? *earlier : blank;
    std::copy_n(bytes.begin(), piece, &block[address % kBlockBytes]);
    if (earlier != nullptr || block != blank) blocks_[number] = std::make_shared<const Block>(block);
    address += piece;
    bytes = bytes.subspan(piece);
  }
}

void SparseMemory::erase(u64 address, u64 count) {
  const u64 first = address / kBlockBytes;
  const u64 end = (address + count) / kBlockBytes;
  blocks_.erase(blocks_.lower_bound(first), blocks_.lower_bound(end));
  if (!original_) return;
  const auto blank = std::make_shared<const Block>(blankBlock());
  const auto& covered = original_->blocks_;
  for (auto each = covered.lower_bound(first); each != covered.lower_bound(end); ++each) blocks_[each->first] = blank;
}

bool SparseMemory::operator==(const SparseMemory& other) const {
  const auto isSame = [](const auto& one, const auto& another) {
    return one.first == another.first && *one.second == *another.second;
  };
  return size_ == other.size_ && original_ == other.original_ && std::ranges::equal(blocks_, other.blocks_, isSame);
}

}  // namespace micafuzz
