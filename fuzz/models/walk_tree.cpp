#include "fuzz/models/walk_tree.h"

#include <fmt/format.h>

#include "core-avr/input.h"

namespace micafuzz {
namespace {

constexpr u64 kMostCheckingSteps = 1'000'000;

}  // namespace

WalkTree::WalkTree(const MealyMachine& machine, u64 further) : machine_(machine) {
  std::vector<bool> isReached(machine.states());
  isReached[0] = true;
  for (u32 node = 0; node < size(); ++node) {
    for (const MealyMachine::Move& move : machine.movesFrom(stateAt(node))) {
      if (!isReached[move.to]) child(node, move);
      isReached[move.to] = true;
    }
  }
  stateCoverSize_ = size();
  for (u32 node = 0; further > 0 && node < size(); --further) {
    for (const u32 end = size(); node < end; ++node) {
      for (const MealyMachine::Move& move : machine.movesFrom(stateAt(node))) child(node, move);
    }
  }
  coverSize_ = size();
}

u32 WalkTree::child(u32 node, const MealyMachine::Move& move) {
  const auto [entry, isNew] = children_.try_emplace(u64{node} << 32 | move.input, size());
  if (!isNew) return entry->second;
  const u32 depth = nodes_[node].depth + 1;
  steps_ += nodes_[node].isLeaf ? 1 : depth;  // a walk grows, or a new one branches off
  if (steps_ > kMostCheckingSteps) {
    throw InputError(fmt::format("the suite would have more than {} steps", kMostCheckingSteps));
  }
  nodes_[node].isLeaf = false;
  nodes_.push_back({node, move.to, depth, move.transition});
  return entry->second;
}

void WalkTree::append(u32 node, const InputWord& word) {
  for (const u32 input : word) {
    const MealyMachine::Move* move = machine_.move(stateAt(node), input);
    if (!move) return;
    node = child(node, *move);
  }
}

std::vector<Walk> WalkTree::walks() const {
  std::vector<Walk> walks;
  for (u32 leaf = 1; leaf < size(); ++leaf) {
    if (!nodes_[leaf].isLeaf) continue;
    Walk& walk = walks.emplace_back(nodes_[leaf].depth);
    for (u32 node = leaf; node != 0; node = nodes_[node].parent) walk[nodes_[node].depth - 1] = nodes_[node].transition;
  }
  return walks;
}

}  // namespace micafuzz
