// The messages that reached new code, and the choice of those to work on next.
#pragma once

#include "core-avr/random.h"
#include "fuzz/campaign/batch.h"

namespace micafuzz {

class DialoguePool {
 public:
  void add(const Candidate& candidate, const TestCase& given, Random& random);
  // Mostly a batch while some have never been worked on, and else now and then.
  std::optional<Batch> plan(Random& random);

 private:
  struct Entry {
    Dialogue dialogue;
    std::size_t weight;  // the bytes, and all else that was added to the given case
    u64 timesPicked = 0;
  };

  std::vector<Entry> entries_;
};

}  // namespace micafuzz
