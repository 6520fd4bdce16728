// A suite under construction, as a tree of prefixes. Whatever takes it past 1,000,000 steps throws InputError.
#pragma once

#include <unordered_map>

#include "fuzz/models/mealy_machine.h"

namespace micafuzz {

class WalkTree {
 public:
  // Starts with a shortest walk to each state, then every `further` steps after each: 1 makes the transition cover.
  WalkTree(const MealyMachine& machine, u64 further);

  // The nodes that it started with are numbered from 0, and the ends of the shortest walks come first.
  u32 stateCoverSize() const { return stateCoverSize_; }
  u32 coverSize() const { return coverSize_; }
  u32 stateAt(u32 node) const { return nodes_[node].state; }

  // As far as the word is defined.
  void append(u32 node, const InputWord& word);

  // One for each leaf.
  std::vector<Walk> walks() const;

 private:
  struct Node {
    u32 parent, state, depth;
    std::size_t transition;
    bool isLeaf = true;
  };

  u32 size() const { return static_cast<u32>(nodes_.size()); }
  u32 child(u32 node, const MealyMachine::Move& move);

  const MealyMachine& machine_;
  std::vector<Node> nodes_{Node{}};
  std::unordered_map<u64, u32> children_;  // by node and input
  u32 stateCoverSize_, coverSize_;
  u64 steps_ = 0;  // of all walks
};

}  // namespace micafuzz
