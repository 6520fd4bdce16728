// The cases that reached something new, and the choice of the next parent among them.
#pragma once

#include <vector>

#include "core-avr/random.h"
#include "fuzz/search/dialogue_pool.h"

namespace micafuzz {

class Corpus {
 public:
  struct Entry {
    Candidate candidate;
    Coverage::Novelty novelty;
    u64 timesPicked = 0;
  };

  // `root` has the campaign's level.
  explicit Corpus(TestCase root) : root_(std::move(root)) {}

  void add(Candidate candidate, Coverage::Novelty novelty, Random& random);
  // A case, and a stretch of its run.
  Candidate pick(Random& random);
  DialoguePool& dialogues() { return dialogues_; }
  // Times at which a stretch is worth beginning.
  void noteEventful(const std::vector<Cycle>& times) { eventful_.insert(eventful_.end(), times.begin(), times.end()); }
  std::size_t size() const;
  // The most telling come first.
  std::vector<const Entry*> entries() const;

 private:
  TestCase root_;
  DialoguePool dialogues_;
  std::vector<Cycle> eventful_;
  std::array<std::vector<Entry>, static_cast<std::size_t>(Coverage::Novelty::Edge)> tiers_;  // by novelty
};

}  // namespace micafuzz
