// Keys and a table for what the search looks up at each step of a log or each sleep.
#pragma once

#include <bit>
#include <cstring>
#include <span>
#include <utility>
#include <vector>

#include "core-avr/random.h"

namespace micafuzz {

// Like mix, but its multiplications do not wait for each other.
class KeyMaker {
 public:
  void add(u64 one, u64 other) {
    __extension__ using Product = unsigned __int128;
    const Product product = Product{one ^ mix(1)} * (other ^ (place_ += mix(2)));
    sum_ += static_cast<u64>(product) ^ static_cast<u64>(product >> 64);
  }
  void add(std::span<const u8> bytes) {
    std::array<u64, 2> words{};
    for (; bytes.size() >= sizeof words; bytes = bytes.subspan(sizeof words)) {
      std::memcpy(words.data(), bytes.data(), sizeof words);
      add(words[0], words[1]);
    }
    for (const u8 byte : bytes) add(byte, 0);
  }
  u64 key() const { return sum_; }

 private:
  u64 place_ = 0;
  u64 sum_ = 0;
};

// Its keys must be hashes already. It is emptied at no cost.
template <class Value>
class KeyTable {
 public:
  std::size_t size() const { return size_; }
  void clear() {
    size_ = 0;
    ++generation_;
  }
  bool contains(u64 key) const { return slots_[placeOf(key)].generation == generation_; }
  Value& operator[](u64 key) {
    if (2 * size_ >= slots_.size()) grow();
    Slot& slot = slots_[placeOf(key)];
    if (slot.generation != generation_) {
      slot = {key, generation_};
      ++size_;
    }
    return slot.value;
  }

 private:
  struct Slot {
    u64 key = 0;
    u64 generation = 0;
    Value value{};
  };
  static constexpr std::size_t kFewestSlots = 256;

  std::size_t placeOf(u64 key) const {
    const std::size_t last = slots_.size() - 1;
    std::size_t place = key & last;
    while (slots_[place].generation == generation_ && slots_[place].key != key) place = (place + 1) & last;
    return place;
  }
  void grow() {
    for (const Slot& slot : std::exchange(slots_, std::vector<Slot>(2 * slots_.size()))) {
      if (slot.generation == generation_) slots_[placeOf(slot.key)] = slot;
    }
  }

  std::vector<Slot> slots_ = std::vector<Slot>(kFewestSlots);
  std::size_t size_ = 0;
  u64 generation_ = 1;
};

}  // namespace micafuzz
