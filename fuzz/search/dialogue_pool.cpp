#include "fuzz/search/dialogue_pool.h"

#include <algorithm>

#include "fuzz/search/tuning.h"

namespace micafuzz {

void DialoguePool::add(const Candidate& candidate, const TestCase& given, Random& random) {
  // What a placed interrupt has reached is not its message's doing.
  if (candidate.depth > 0) return;
  for (Dialogue& dialogue : Dialogue::within(candidate.test, candidate.node, candidate.from, given)) {
    const auto isSame = [&](const Entry& each) {
      const Dialogue& other = each.dialogue;
      return other.node == dialogue.node && other.port == dialogue.port && other.message() == dialogue.message();
    };
    if (std::ranges::any_of(entries_, isSame)) continue;
    std::size_t weight = dialogue.test.motes[dialogue.node].schedule.size();
    for (const Transmission& message : dialogue.line()) weight += message.bytes.size();
    (entries_.size() < kMostDialogues ? entries_.emplace_back() : random.pick(entries_)) = {std::move(dialogue),
                                                                                            weight};
  }
}

std::optional<Batch> DialoguePool::plan(Random& random) {
  if (entries_.empty()) return std::nullopt;
  const bool hasFresh = std::ranges::count(entries_, u64{0}, &Entry::timesPicked) > 0;
  if (random.oneIn(3) == hasFresh) return std::nullopt;
  Batch batch{Batch::Kind::Converse, {}};
  while (batch.dialogues.size() < kDialoguesOfBatch) {
    // Short ones run faster, and an edit is likelier to hit what matters.
    const auto cost = [](const Entry* each) { return (2 * each->timesPicked + 1) * (each->weight + 16); };
    Entry* best = &random.pick(entries_);
    for (unsigned rival = 0; rival < kRivalsOfDialogue; ++rival)
      best = std::ranges::min(best, &random.pick(entries_), {}, cost);
    ++best->timesPicked;
    batch.dialogues.push_back(best->dialogue);
  }
  while (batch.phrases.size() < kPhrasesOfBatch) {
    const Bytes& one = random.pick(entries_).dialogue.message().bytes;
    const Bytes& other = random.pick(entries_).dialogue.message().bytes;
    batch.phrases.push_back(one.size() <= other.size() ? one : other);
  }
  return batch;
}

}  // namespace micafuzz
