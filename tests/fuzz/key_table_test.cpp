// The search's own hash table, beside the standard library's.
#include "fuzz/search/key_table.h"

#include <catch2/catch.hpp>
#include <map>
#include <set>

namespace micafuzz::testing {

TEST_CASE("a key table holds what a map does, as it grows and is emptied") {
  Random random(1);
  KeyTable<u64> table;
  for (unsigned round = 0; round < 20; ++round) {
    std::map<u64, u64> map;
    for (u64 left = random.logBetween(1, 5000); left > 0; --left) {
      const u64 key = mix(random.below(3000));
      REQUIRE(table.contains(key) == map.contains(key));
      REQUIRE((table[key] += left) == (map[key] += left));
    }
    REQUIRE(table.size() == map.size());
    table.clear();
  }
}

TEST_CASE("each bit of a memory and its place change the key") {
  Bytes memory(1001);
  std::set<u64> keys;
  const auto noteKey = [&] {
    KeyMaker maker;
    maker.add(memory);
    keys.insert(maker.key());
  };
  noteKey();
  for (u8& byte : memory) {
    for (byte = 1; byte != 0; byte = low(byte << 1)) noteKey();
  }
  CHECK(keys.size() == 8 * memory.size() + 1);
}

}  // namespace micafuzz::testing
