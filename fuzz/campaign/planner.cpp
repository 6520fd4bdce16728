#include "fuzz/campaign/planner.h"

#include "fuzz/campaign/seeds.h"
#include "fuzz/search/tuning.h"

namespace micafuzz {
namespace {

TestCase atLevel(TestCase test, Level level) {
  test.level = level;
  return test;
}

}  // namespace

Planner::Planner(const CampaignOptions& options, u64 earlierRuns)
    : options_(options), random_(mix(options.seed, earlierRuns)), corpus_(atLevel(options.given, options.level)) {
  std::map<SharedImage, std::size_t> swept;
  for (std::size_t node = 0; node < options.given.motes.size(); ++node) {
    if (++swept[options.given.motes[node].image] > kMostMotesOfAnImage) continue;
    sweeps_.push_back({atLevel(options.given, options.level), low16(node), 0, options.given.duration});
    for (const TestCase& seed : options.seedCases) {
      const Cycle from = std::min({firstDifference(seed, options.given), seed.duration, options.given.duration});
      sweeps_.push_back(
          {atLevel(seed, options.level), low16(node), from - std::min(from, kSliceOverlap), seed.duration});
    }
  }
  for (const TestCase& seed : options.seedCases)
    corpus_.add({atLevel(seed, options.level)}, Coverage::Novelty::Edge, random_);
}

Batch Planner::next() {
  if (options_.strategy == Strategy::Random) return {Batch::Kind::Blind, {atLevel(options_.given, options_.level)}};
  const auto take = [](Batch::Kind kind, std::deque<Candidate>& queue) {
    Batch batch{kind, std::move(queue.front())};
    queue.pop_front();
    return batch;
  };
  // Of eight batches, three sweep, two follow candidates and three evolve, as long as there is such work.
  enum Turn : u8 { Sweep, Follow, Evolve };
  constexpr std::array kTurns{Sweep, Sweep, Follow, Evolve, Sweep, Evolve, Follow, Evolve};
  const Turn turn = kTurns[batches_++ % kTurns.size()];
  std::deque<Candidate>& candidates =
      candidates_[candidates_[0].empty() || (!candidates_[1].empty() && random_.oneIn(kOddsOfFlowBeforeEdge))];
  if (turn != Evolve && !sweeps_.empty() && (turn == Sweep || candidates.empty()))
    return take(Batch::Kind::Sweep, sweeps_);
  // A message that makes a handler do something new is best tried on the given case, where no other is in its way.
  if (turn == Sweep && !nodesWithNewRaisers_.empty()) {
    const u16 node = nodesWithNewRaisers_.extract(nodesWithNewRaisers_.begin()).value();
    return {
        .kind = Batch::Kind::Revisit, .candidate = {atLevel(options_.given, options_.level), node}, .surveysFar = true};
  }
  if (turn != Evolve && !candidates.empty()) return take(Batch::Kind::Follow, candidates);
  if (std::optional<Batch> talk = turn == Evolve ? corpus_.dialogues().plan(random_) : std::nullopt) return *talk;
  Batch batch{turn == Sweep ? Batch::Kind::Revisit : Batch::Kind::Evolve, corpus_.pick(random_)};
  batch.candidate.addsNoise = random_.oneIn(kOddsOfNoise);
  return batch;
}

std::vector<Batch> Planner::planRound(std::size_t widest, u64 runsLeft, u64 runsWithoutGrowth) {
  // The user's own schedule is tried as it stands, whatever level that needs.
  if (rounds_++ == 0) return {{Batch::Kind::AsGiven, {options_.given}, random_.next(), 1}};
  std::vector<Batch> batches;
  for (; seedsRun_ < options_.seedCases.size() && batches.size() < std::min<u64>(widest, runsLeft); ++seedsRun_) {
    batches.push_back(
        {Batch::Kind::AsGiven, {atLevel(options_.seedCases[seedsRun_], options_.level)}, random_.next(), 1});
  }
  if (!batches.empty()) return batches;
  const u64 width = std::min<u64>(widest, rounds_ - 1);
  for (; runsLeft > 0 && batches.size() < width; runsLeft -= batches.back().runs) {
    Batch& batch = batches.emplace_back(next());
    batch.seed = random_.next();
    if (batch.kind == Batch::Kind::Revisit && runsWithoutGrowth > kRunsWithoutGrowth)
      batch.length <<=
          std::min(1 + (runsWithoutGrowth - kRunsWithoutGrowth) / kRunsToDoubleRevisit, kMostDoublingsOfRevisit);
    batch.runs = std::min(runsLeft, kRunsPerBatch * (batch.kind == Batch::Kind::Sweep ? kSweepBatches : batch.length));
  }
  // Most of these take a few runs, so they come on top.
  for (; runsLeft > 0 && !unscouted_.empty() && batches.size() < 3 * width; runsLeft -= batches.back().runs) {
    const u64 runs = unscouted_.front().depth > 0 ? kRunsOfGlance : kRunsPerBatch;
    batches.push_back({Batch::Kind::Scout, std::move(unscouted_.front()), random_.next(), std::min(runsLeft, runs)});
    unscouted_.pop_front();
  }
  return batches;
}

void Planner::noteNovel(Candidate candidate, Coverage::Novelty novelty) {
  candidate.test.level = std::min(candidate.test.level, options_.level);
  if (novelty >= Coverage::Novelty::Flow && candidate.from < candidate.until && candidate.depth < kMostPlacements) {
    std::deque<Candidate>& queue = novelty == Coverage::Novelty::Flow ? candidates_[1] : unscouted_;
    // Of the placed interrupts that reach new code or a deeper stack, the latest has got furthest.
    if (candidate.depth > 0 && novelty == Coverage::Novelty::Edge) {
      queue.push_front(candidate);
    } else if (queue.size() < kMostCandidates) {
      queue.push_back(candidate);
    }
  }
  corpus_.add(std::move(candidate), novelty, random_);
}

void Planner::noteDone(const Batch& batch, const BatchResult& result) {
  const Candidate& candidate = batch.candidate;
  corpus_.noteEventful(result.eventful);
  for (const auto& [key, raiser] : result.cues.raisers) {
    if (raisers_.insert(key).second) nodesWithNewRaisers_.insert(key.first);
  }
  if (batch.kind == Batch::Kind::Follow && (result.leftUnstruck || (result.leftUntried && candidate.salt == 0)))
    candidates_[0].push_back(candidate);
  if (batch.kind == Batch::Kind::Scout && result.leftUnstruck) {
    unscouted_.push_back(candidate);
  } else if (batch.kind == Batch::Kind::Scout && result.leftUntried && candidates_[0].size() < kMostCandidates) {
    candidates_[0].insert(candidate.depth > 0 ? candidates_[0].begin() : candidates_[0].end(), candidate);
  }
  if (batch.kind != Batch::Kind::Sweep) return;
  const auto slice = [&](Cycle from, Cycle until) { return Candidate{candidate.test, candidate.node, from, until}; };
  const Cycle reached = std::min(result.surveyedUntil, candidate.until);
  if (result.leftUnstruck) sweeps_.push_front(slice(candidate.from, reached));
  if (result.firstSample != kNever && noisyNodes_.insert(candidate.node).second)
    unscouted_.push_back({candidate.test, candidate.node, result.firstSample, candidate.test.duration, 0, 0, true});
  // The rest is cut into pieces like the one just done, so that several jobs can work on it.
  const Cycle length = std::max((reached - candidate.from) / 8 * 7, 4 * kSliceOverlap);
  for (Cycle from = reached, piece = 1; from < candidate.until; from += length, ++piece) {
    const bool isLast = piece == kSlicesAhead || candidate.until - from <= length;
    sweeps_.push_back(
        slice(from - std::min((from - candidate.from) / 2, kSliceOverlap), isLast ? candidate.until : from + length));
    if (isLast) break;
  }
  // Further instances of what has been tried wait for the stretches that nobody has seen.
  if (result.leftUntried && !result.leftUnstruck) sweeps_.push_back(slice(candidate.from, reached));
}

}  // namespace micafuzz
