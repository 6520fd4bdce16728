// What runs have reached so far. It is defined on the firmware's own instructions, never on translated blocks.
//
// A feature is one of: a branch taken, or not taken, about so many times in a run; a vector striking an instruction;
// or a Trait, which only a watched run shows.
#pragma once

#include <vector>

#include "sched/simulation.h"

namespace micafuzz {

class Coverage {
 public:
  // Motes with the same image share their features.
  explicit Coverage(const Simulation& simulation);

  u64 strikeFeature(std::size_t node, Vector vector, CodeAddress pc) const;
  enum class Trait : u8 { InterContextUse, TaskOrder, ComparedValue, StackDepth };
  u64 traitFeature(std::size_t node, Trait trait, u64 value) const;
  void appendNewBranchFeatures(const Simulation& simulation, std::vector<u64>& features) const;
  std::size_t countNewEdges(const Simulation& simulation) const;

  // Flow is a new use or order across contexts. A new compared value or depth of the stack counts as an Edge.
  enum class Novelty : u8 { None, Strike, Count, Flow, Edge };
  bool has(u64 feature) const { return seen_[feature]; }
  Novelty add(const std::vector<u64>& features);

  bool hasEdge(std::size_t node, u16 branchIndex, bool isTaken) const;
  VectorSet vectorsServed(std::size_t node) const;
  std::vector<u64> features() const;
  std::size_t edgesReached() const { return edgesReached_; }
  std::size_t edgeCount() const { return edgeCount_; }
  std::size_t strikesReached() const { return strikesReached_; }

 private:
  static constexpr u64 kCountClasses = 16;
  static constexpr u64 kFeaturesPerTrait = 1 << 17;

  struct Place {
    u64 firstEdge, firstWord, words, firstStrike, vectors;
  };

  Novelty add(u64 feature);
  std::ptrdiff_t classesSeen(u64 edge) const;

  std::vector<Place> places_;  // by node
  std::size_t edgeCount_ = 0;
  u64 firstTrait_ = 0;
  std::vector<bool> seen_;  // the edges' features, the strikes', then the traits'
  std::size_t edgesReached_ = 0;
  std::size_t strikesReached_ = 0;
};

}  // namespace micafuzz
