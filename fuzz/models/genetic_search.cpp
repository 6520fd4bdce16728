#include "fuzz/models/genetic_search.h"

#include <algorithm>
#include <cmath>

#include "core-avr/random.h"

namespace micafuzz {
namespace {

class GeneticSearch {
 public:
  using Genes = std::vector<i64>;

  GeneticSearch(const Genes& sizes, const std::function<double(const Genes&)>& penaltyOf, u64 seed, u64 mostEvaluations)
      : sizes_(sizes), penaltyOf_(penaltyOf), random_(seed), mostEvaluations_(mostEvaluations) {
    for (std::size_t gene = 0; gene < sizes.size(); ++gene) {
      if (sizes[gene] > 1) variable_.push_back(gene);
    }
  }

  Evolved run() {
    // Patience grows, or a problem that needs long waits for each gain would never be finished.
    for (std::size_t patience = 50 + 20 * variable_.size(); !isOver(); patience += patience / 2) {
      breedUntilStagnant(patience);
    }
    return best_;
  }

 private:
  static constexpr std::size_t kPopulation = 24, kElite = 2, kTournament = 3;

  struct Individual {
    Genes genes;
    double penalty;
  };
  using Population = std::vector<Individual>;  // the best first

  bool isOver() const {
    return best_.evaluations > 0 && (best_.penalty <= 0 || best_.evaluations >= mostEvaluations_ || variable_.empty());
  }

  Individual evaluated(Genes genes) {
    double penalty = penaltyOf_(genes);
    if (std::isnan(penalty)) penalty = std::numeric_limits<double>::infinity();  // NaN cannot be sorted
    if (best_.evaluations++ == 0 || penalty < best_.penalty) best_ = {genes, penalty, best_.evaluations};
    return {std::move(genes), penalty};
  }

  void breedUntilStagnant(std::size_t patience) {
    Population parents;
    for (std::size_t stagnant = 0; stagnant < patience && !isOver();) {
      Population next;
      while (next.size() < kPopulation && !isOver()) {
        next.push_back(evaluated(parents.empty() ? randomGenes() : childOf(parents)));
      }
      // The elite goes last, so that children win ties and the population drifts across plateaus.
      if (!parents.empty()) next.insert(next.end(), parents.begin(), parents.begin() + kElite);
      std::ranges::stable_sort(next, {}, &Individual::penalty);
      stagnant = parents.empty() || next[0].penalty < parents[0].penalty ? 0 : stagnant + 1;
      parents = std::move(next);
    }
  }

  i64 anyValue(std::size_t gene) { return static_cast<i64>(random_.below(static_cast<u64>(sizes_[gene]))); }
  i64 anySign() { return random_.oneIn(2) ? 1 : -1; }

  Genes randomGenes() {
    Genes genes(sizes_.size());
    for (const std::size_t gene : variable_) genes[gene] = anyValue(gene);
    return genes;
  }

  const Genes& tournamentWinner(const Population& parents) {
    u64 rank = parents.size();
    for (std::size_t round = 0; round < kTournament; ++round) rank = std::min(rank, random_.below(parents.size()));
    return parents[rank].genes;
  }

  Genes childOf(const Population& parents) {
    Genes genes = tournamentWinner(parents);
    if (random_.oneIn(2)) {
      const Genes& mate = tournamentWinner(parents);
      for (const std::size_t gene : variable_) {
        if (random_.oneIn(2)) genes[gene] = mate[gene];
      }
    }
    do mutate(genes);
    while (random_.oneIn(4));
    return genes;
  }

  void mutate(Genes& genes) {
    const auto set = [&](std::size_t gene, i64 value) { genes[gene] = std::clamp<i64>(value, 0, sizes_[gene] - 1); };
    const std::size_t gene = random_.pick(variable_);
    const auto distance = static_cast<i64>(random_.logBetween(1, static_cast<u64>(sizes_[gene] - 1)));
    const i64 creep = distance * anySign();
    const i64 moved = genes[gene] + creep;
    switch (random_.below(12)) {
      case 0: set(gene, anyValue(gene)); break;
      case 1: set(gene, genes[random_.pick(variable_)]); break;
      case 2:  // keeps the differences between several genes
        for (const std::size_t other : variable_) {
          if (other == gene || random_.oneIn(2)) set(other, genes[other] + creep);
        }
        break;
      case 3:
      case 4:  // keeps a sum, a difference or a small ratio
        set(gene, moved);
        do {
          const std::size_t other = random_.pick(variable_);
          const auto factor = static_cast<i64>(random_.logBetween(1, 3));
          set(other, genes[other] + creep * factor * anySign());
        } while (random_.oneIn(3));
        break;
      default: set(gene, moved);
    }
  }

  const Genes& sizes_;
  const std::function<double(const Genes&)>& penaltyOf_;
  Random random_;
  u64 mostEvaluations_;
  std::vector<std::size_t> variable_;  // the genes with more than one value
  Evolved best_;
};

}  // namespace

Evolved evolve(const std::vector<i64>& sizes, const std::function<double(const std::vector<i64>&)>& penaltyOf, u64 seed,
               u64 mostEvaluations) {
  return GeneticSearch(sizes, penaltyOf, seed, mostEvaluations).run();
}

}  // namespace micafuzz
