#pragma once

#include <algorithm>
#include <bit>
#include <random>

#include "core-avr/types.h"

namespace micafuzz {

// The standard fixes the engine's numbers but not its distributions', and a seed must mean the same everywhere.
class Random {
 public:
  explicit Random(u64 seed) : engine_(seed) {}

  u64 next() { return engine_(); }
  u64 below(u64 bound) { return bound == 0 ? 0 : next() % bound; }
  u64 between(u64 least, u64 most) { return least + below(most - least + 1); }
  bool oneIn(u64 chances) { return below(chances) == 0; }

  // Every order of magnitude is as likely as any other.
  u64 logBetween(u64 least, u64 most) {
    const u64 lowest = u64{1} << between(std::bit_width(least), std::bit_width(most)) >> 1;
    return between(std::max(lowest, least), std::min(lowest == 0 ? 0 : 2 * lowest - 1, most));
  }

  auto& pick(auto& choices) { return choices[below(choices.size())]; }

 private:
  std::mt19937_64 engine_;
};

// A hash that is the same on every machine. Each round is SplitMix64's finaliser.
constexpr u64 mix(auto... values) {
  u64 hash = 0;
  for (const u64 value : {static_cast<u64>(values)...}) {
    hash = (hash ^ value) + 0x9E3779B97F4A7C15;
    hash = (hash ^ hash >> 30) * 0xBF58476D1CE4E5B9;
    hash = (hash ^ hash >> 27) * 0x94D049BB133111EB;
    hash ^= hash >> 31;
  }
  return hash;
}

// A fair sample of a stream of any length.
template <class T, std::size_t kCapacity>
struct Reservoir {
  std::vector<T> items;
  u64 seen = 0;

  void add(const T& item, Random& random) {
    if (seen++ < kCapacity) {
      items.push_back(item);
    } else if (const u64 place = random.below(seen); place < kCapacity) {
      items[place] = item;
    }
  }
};

}  // namespace micafuzz
