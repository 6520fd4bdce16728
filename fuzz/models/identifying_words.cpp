#include "fuzz/models/identifying_words.h"

#include <algorithm>
#include <boost/container_hash/hash.hpp>
#include <optional>
#include <unordered_set>

namespace micafuzz {
namespace {

// Work is counted in states moved by an input. Remembering a result costs more, which also bounds the memory.
constexpr i64 kWordSearchWork = 50'000'000, kWorkToRemember = 40;

// What a word has not yet told apart, as the states that it has led to. Empty once the word is good.
using Uncertainty = std::vector<u32>;

// Breadth first. `after` gives nothing for an input that spoils the word for good; only inputs that are defined in the
// uncertainty's first state are tried.
SoughtWord shortestResolvingWord(const MealyMachine& machine, const Uncertainty& start, i64& workLeft, auto after) {
  if (start.empty()) return {SoughtWord::Outcome::Found};
  struct Reached {
    const Uncertainty* uncertainty;
    std::size_t parent;
    u32 input;
  };
  std::unordered_set<Uncertainty, boost::hash<Uncertainty>> seen{start};
  std::vector<Reached> queue{{&start, 0, 0}};
  for (std::size_t at = 0; at < queue.size(); ++at) {
    const Uncertainty& current = *queue[at].uncertainty;
    for (const MealyMachine::Move& move : machine.movesFrom(current[0])) {
      if (workLeft <= 0) return {SoughtWord::Outcome::GaveUp};
      workLeft -= std::ssize(current);
      std::optional<Uncertainty> next = after(current, move);
      if (!next) continue;
      if (next->empty()) {
        InputWord word{move.input};
        for (std::size_t back = at; back != 0; back = queue[back].parent) word.push_back(queue[back].input);
        std::ranges::reverse(word);
        return {SoughtWord::Outcome::Found, word};
      }
      workLeft -= kWorkToRemember;
      if (const auto [kept, isNew] = seen.insert(std::move(*next)); isNew) queue.push_back({&*kept, at, move.input});
    }
  }
  return {SoughtWord::Outcome::NoneExists};
}

// Here an uncertainty is blocks of states that have answered alike, each followed by kEnd.
class BlockSplitter {
 public:
  BlockSplitter(const MealyMachine& machine, const StateSeparation& separation, i64& workLeft)
      : machine_(machine), separation_(separation), workLeft_(workLeft) {}

  Uncertainty start() {
    std::vector<u32> all;
    for (u32 state = 0; state < machine_.states(); ++state) all.push_back(state);
    blocks_.clear();
    keep(all);
    return joinedBlocks();
  }

  std::optional<Uncertainty> after(const Uncertainty& current, u32 input) {
    workLeft_ -= 2 * std::ssize(current);  // for the sorting
    blocks_.clear();
    moved_.clear();
    for (const u32 state : current) {
      if (state == kEnd) {
        if (!splitMoved()) return std::nullopt;
        moved_.clear();
      } else if (const MealyMachine::Move* move = machine_.move(state, input)) {
        moved_.push_back({move->output, move->to, state});
      } else {
        return std::nullopt;
      }
    }
    return joinedBlocks();
  }

 private:
  static constexpr u32 kEnd = ~u32{0};

  struct Moved {
    u32 output, to, from;
    auto operator<=>(const Moved&) const = default;
  };

  // False if two states that answer alike can no longer be separated.
  bool splitMoved() {
    std::ranges::sort(moved_);
    for (std::size_t first = 0, end = 0; first < moved_.size(); first = end) {
      block_.clear();
      for (; end < moved_.size() && moved_[end].output == moved_[first].output; ++end) {
        // If all states are separable, only a merge does harm, and merged states are neighbours.
        const std::size_t nearest = separation_.separatesAll() && end > first ? end - 1 : first;
        workLeft_ -= static_cast<i64>((end - nearest) / 4);
        for (std::size_t other = nearest; other < end; ++other) {
          const Moved &one = moved_[end], &two = moved_[other];
          if (separation_.separates(one.from, two.from) && !separation_.separates(one.to, two.to)) return false;
        }
        if (block_.empty() || block_.back() != moved_[end].to) block_.push_back(moved_[end].to);
      }
      keep(block_);
    }
    return true;
  }

  // Without the states that have nothing left to be told from.
  void keep(const std::vector<u32>& block) {
    std::vector<u32> open;
    for (const u32 state : block) {
      const auto differs = [&](u32 other) { return separation_.separates(state, other); };
      if (std::ranges::any_of(block, differs)) open.push_back(state);
    }
    if (!open.empty()) blocks_.push_back(std::move(open));
  }

  // In a fixed order, so that equal uncertainties are recognised.
  Uncertainty joinedBlocks() {
    std::ranges::sort(blocks_);
    blocks_.erase(std::unique(blocks_.begin(), blocks_.end()), blocks_.end());
    Uncertainty joined;
    for (const std::vector<u32>& block : blocks_) {
      joined.insert(joined.end(), block.begin(), block.end());
      joined.push_back(kEnd);
    }
    return joined;
  }

  const MealyMachine& machine_;
  const StateSeparation& separation_;
  i64& workLeft_;
  std::vector<Moved> moved_;
  std::vector<u32> block_;
  std::vector<std::vector<u32>> blocks_;
};

}  // namespace

// Here an uncertainty is the state in question, then its rivals: the others that have answered as it has.
std::vector<SoughtWord> findUioSequences(const MealyMachine& machine, const StateSeparation& separation) {
  const auto after = [&](const Uncertainty& current, const MealyMachine::Move& own) -> std::optional<Uncertainty> {
    Uncertainty next{own.to};
    for (std::size_t index = 1; index < current.size(); ++index) {
      const MealyMachine::Move* rival = machine.move(current[index], own.input);
      if (!rival) return std::nullopt;
      if (rival->output != own.output) continue;
      if (!separation.separates(own.to, rival->to)) return std::nullopt;
      next.push_back(rival->to);
    }
    if (next.size() == 1) return Uncertainty{};
    std::sort(next.begin() + 1, next.end());
    next.erase(std::unique(next.begin(), next.end()), next.end());
    return next;
  };

  // Fair shares first, so that a hard state cannot starve the others; then the hard ones use up what is left.
  std::vector<SoughtWord> found(machine.states(), {SoughtWord::Outcome::GaveUp});
  i64 workLeft = kWordSearchWork;
  for (const i64 shares : {i64{machine.states()}, i64{1}}) {
    for (u32 state = 0; state < machine.states(); ++state) {
      if (found[state].outcome != SoughtWord::Outcome::GaveUp) continue;
      Uncertainty start{state};
      for (u32 other = 0; other < machine.states(); ++other) {
        if (separation.separates(state, other)) start.push_back(other);
      }
      if (start.size() == 1) start.clear();
      const i64 granted = std::min(workLeft, kWordSearchWork / shares);
      i64 unspent = granted;
      found[state] = shortestResolvingWord(machine, start, unspent, after);
      workLeft -= granted - unspent;
    }
  }
  return found;
}

SoughtWord findDistinguishingSequence(const MealyMachine& machine, const StateSeparation& separation) {
  i64 workLeft = kWordSearchWork;
  BlockSplitter splitter(machine, separation, workLeft);
  const auto after = [&](const Uncertainty& current, const MealyMachine::Move& move) {
    return splitter.after(current, move.input);
  };
  return shortestResolvingWord(machine, splitter.start(), workLeft, after);
}

}  // namespace micafuzz
