// A memory that may be large and is mostly blank. Copies share their blocks.
#pragma once

#include <array>
#include <map>
#include <memory>
#include <span>

#include "core-avr/types.h"

namespace micafuzz {

class SparseMemory {
 public:
  static constexpr u32 kBlockBytes = 512;
  using Block = std::array<u8, kBlockBytes>;

  SparseMemory(u64 size, u8 blank) : size_(size), blank_(blank) {}
  // It starts with those contents, and a copy costs only what has been written since.
  explicit SparseMemory(std::shared_ptr<const SparseMemory> original)
      : size_(original->size_), blank_(original->blank_), original_(std::move(original)) {}

  u64 size() const { return size_; }
  u8 at(u64 address) const;
  Bytes read(u64 address, std::size_t count) const;
  void write(u64 address, std::span<const u8> bytes);
  // Whole blocks.
  void erase(u64 address, u64 count);

  // By number, without the original's.
  const std::map<u64, std::shared_ptr<const Block>>& writtenBlocks() const { return blocks_; }
  bool operator==(const SparseMemory& other) const;

 private:
  const Block* find(u64 number) const;
  Block blankBlock() const;

  u64 size_;
  u8 blank_;
  std::shared_ptr<const SparseMemory> original_;
  std::map<u64, std::shared_ptr<const Block>> blocks_;
};

}  // namespace micafuzz
