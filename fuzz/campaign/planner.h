// Chooses the batches of each round: first what has never been tried, and beside it the evolutionary search.
#pragma once

#include <deque>

#include "fuzz/campaign/options.h"
#include "fuzz/search/corpus.h"

namespace micafuzz {

class Planner {
 public:
  // `earlierRuns` were made before the campaign was resumed.
  Planner(const CampaignOptions& options, u64 earlierRuns);

  // The first rounds are small, as most is learned in them.
  std::vector<Batch> planRound(std::size_t widest, u64 runsLeft, u64 runsWithoutGrowth);
  void noteNovel(Candidate candidate, Coverage::Novelty novelty);
  void noteDone(const Batch& batch, const BatchResult& result);

  // No stretch is left that is known to have untried windows.
  bool hasSwept() const {
    return sweeps_.empty() && unscouted_.empty() && candidates_[0].empty() && candidates_[1].empty();
  }

  Corpus& corpus() { return corpus_; }
  const Corpus& corpus() const { return corpus_; }
  Random& random() { return random_; }

 private:
  Batch next();

  const CampaignOptions& options_;
  Random random_;
  Corpus corpus_;
  std::deque<Candidate> sweeps_;
  std::deque<Candidate> unscouted_;                  // they have come to new code
  std::set<u16> noisyNodes_;                         // those whose sensors have had a candidate
  std::array<std::deque<Candidate>, 2> candidates_;  // after a new edge, and after a new flow between contexts
  std::set<std::pair<u16, u64>> raisers_;            // as in Cues
  std::set<u16> nodesWithNewRaisers_;
  std::size_t seedsRun_ = 0;
  u64 rounds_ = 0;
  u64 batches_ = 0;
};

}  // namespace micafuzz
