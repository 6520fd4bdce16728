#include "fuzz/search/corpus.h"

#include "fuzz/search/tuning.h"

namespace micafuzz {

void Corpus::add(Candidate candidate, Coverage::Novelty novelty, Random& random) {
  if (novelty == Coverage::Novelty::None) return;
  if (novelty == Coverage::Novelty::Edge) dialogues_.add(candidate, root_, random);
  std::vector<Entry>& tier = tiers_[static_cast<std::size_t>(novelty) - 1];
  (tier.size() < kTierCapacity ? tier.emplace_back() : random.pick(tier)) = {std::move(candidate), novelty};
}

// New edges are few and new strikes many, so each tier gets the same share, and the root one too. Edges get two.
Candidate Corpus::pick(Random& random) {
  const u64 choice = random.below(tiers_.size() + 2);
  std::vector<Entry>& tier = tiers_[std::min(choice, tiers_.size() - 1)];
  Candidate candidate{root_, low16(random.below(root_.motes.size()))};
  if (choice > tiers_.size() || tier.empty()) {
    // A failure found with weaker assumptions is worth more.
    if (root_.level > Level::Shifted && random.oneIn(4))
      candidate.test.level = Level{low(random.below(static_cast<u64>(root_.level)))};
  } else {
    Entry& one = random.pick(tier);
    Entry& other = random.pick(tier);
    Entry& fresher = one.timesPicked <= other.timesPicked ? one : other;
    ++fresher.timesPicked;
    candidate = fresher.candidate;
    candidate.until = kNever;
    if (candidate.from < root_.duration && !random.oneIn(3)) return candidate;
  }
  candidate.salt = candidate.lookBack = 0;
  candidate.from = random.oneIn(2) ? 0 : random.below(root_.duration);
  // A long boot has no interrupts to move, and a long run mostly repeats itself.
  if (!eventful_.empty() && !random.oneIn(4))
    candidate.from = std::min(random.pick(eventful_), candidate.test.duration - 1);
  return candidate;
}

std::size_t Corpus::size() const {
  std::size_t sum = 0;
  for (const std::vector<Entry>& tier : tiers_) sum += tier.size();
  return sum;
}

std::vector<const Corpus::Entry*> Corpus::entries() const {
  std::vector<const Entry*> all;
  for (auto tier = tiers_.rbegin(); tier != tiers_.rend(); ++tier) {
    for (const Entry& entry : *tier) all.push_back(&entry);
  }
  return all;
}

}  // namespace micafuzz
