#include "fuzz/search/coverage.h"

#include <algorithm>
#include <bit>
#include <map>

#include "core-avr/random.h"

namespace micafuzz {

Coverage::Coverage(const Simulation& simulation) {
  std::map<SharedImage, Place> byImage;
  u64 words = 0;
  u64 strikes = 0;
  for (std::size_t node = 0; node < simulation.moteCount(); ++node) {
    const Program& program = simulation.mote(node).board().program();
    const auto [place, isNew] =
        byImage.try_emplace(simulation.test().motes[node].image,
                            Place{edgeCount_, words, program.words(), strikes, program.chip().vectorCount()});
    places_.push_back(place->second);
    if (!isNew) continue;
    edgeCount_ += std::size_t{2} * program.branchCount();
    words += program.words();
    strikes += u64{program.words()} * program.chip().vectorCount();
  }
  firstTrait_ = edgeCount_ * kCountClasses + strikes;
  seen_.resize(firstTrait_ + (static_cast<u64>(Trait::StackDepth) + 1) * kFeaturesPerTrait);
}

u64 Coverage::traitFeature(std::size_t node, Trait trait, u64 value) const {
  return firstTrait_ + static_cast<u64>(trait) * kFeaturesPerTrait +
         mix(places_[node].firstWord, value) % kFeaturesPerTrait;
}

u64 Coverage::strikeFeature(std::size_t node, Vector vector, CodeAddress pc) const {
  const Place& place = places_[node];
  return edgeCount_ * kCountClasses + place.firstStrike + (pc < place.words ? pc : 0) * place.vectors + vector;
}

void Coverage::appendNewBranchFeatures(const Simulation& simulation, std::vector<u64>& features) const {
  for (std::size_t node = 0; node < places_.size(); ++node) {
    u64 edge = places_[node].firstEdge;
    for (const BranchCount& branch : simulation.mote(node).board().cpu().probes().branches) {
      for (const u32 count : {branch.fellThrough, branch.reached - branch.fellThrough}) {
        const u64 feature = edge++ * kCountClasses + std::min<u64>(std::bit_width(count), kCountClasses) - 1;
        if (count != 0 && !seen_[feature]) features.push_back(feature);
      }
    }
  }
}

std::size_t Coverage::countNewEdges(const Simulation& simulation) const {
  std::vector<u64> features;
  appendNewBranchFeatures(simulation, features);
  return static_cast<std::size_t>(
      std::ranges::count_if(features, [&](u64 feature) { return classesSeen(feature / kCountClasses) == 0; }));
}

std::ptrdiff_t Coverage::classesSeen(u64 edge) const {
  const auto classes = seen_.begin() + static_cast<std::ptrdiff_t>(edge * kCountClasses);
  return std::count(classes, classes + kCountClasses, true);
}

Coverage::Novelty Coverage::add(const std::vector<u64>& features) {
  Novelty novelty = Novelty::None;
  for (const u64 feature : features) novelty = std::max(novelty, add(feature));
  return novelty;
}

bool Coverage::hasEdge(std::size_t node, u16 branchIndex, bool isTaken) const {
  return classesSeen(places_[node].firstEdge + u64{2} * branchIndex + isTaken) > 0;
}

VectorSet Coverage::vectorsServed(std::size_t node) const {
  const Place& place = places_[node];
  const u64 first = strikeFeature(node, RESET_vect, 0);
  VectorSet vectors = 0;
  for (u64 strike = 0; strike < place.words * place.vectors; ++strike) {
    if (seen_[first + strike]) vectors |= only(Vector{low(strike % place.vectors)});
  }
  return vectors;
}

std::vector<u64> Coverage::features() const {
  std::vector<u64> all;
  for (u64 feature = 0; feature < seen_.size(); ++feature) {
    if (seen_[feature]) all.push_back(feature);
  }
  return all;
}

Coverage::Novelty Coverage::add(u64 feature) {
  if (feature >= seen_.size() || seen_[feature]) return Novelty::None;
  seen_[feature] = true;
  if (feature >= firstTrait_) {
    return Trait{low((feature - firstTrait_) / kFeaturesPerTrait)} <= Trait::TaskOrder ? Novelty::Flow : Novelty::Edge;
  }
  if (feature >= edgeCount_ * kCountClasses) {
    ++strikesReached_;
    return Novelty::Strike;
  }
  if (classesSeen(feature / kCountClasses) > 1) return Novelty::Count;
  ++edgesReached_;
  return Novelty::Edge;
}

}  // namespace micafuzz
