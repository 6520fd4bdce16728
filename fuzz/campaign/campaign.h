// A search for failures over interrupt schedules and inputs, on one or many jobs.
#pragma once

#include <functional>
#include <optional>

#include "fuzz/campaign/cluster.h"
#include "fuzz/campaign/findings.h"
#include "fuzz/campaign/window_states.h"
#include "fuzz/search/corpus.h"
#include "fuzz/search/exhaustive.h"

namespace micafuzz {

constexpr std::string_view kNotEnded = "the search has not ended: it still runs, or was killed";

struct CampaignStatus {
  u64 runs = 0;
  double seconds = 0;
  std::size_t corpus = 0;
  std::size_t edgesReached = 0;
  std::size_t edges = 0;
  std::size_t strikes = 0;   // pairs of a vector and an instruction that it struck
  std::size_t findings = 0;  // failures
  std::size_t warnings = 0;
  std::size_t suppressed = 0;
  std::optional<ExhaustiveTally> exhaustive{};
  std::vector<u64> obligations{};     // of the specification: the runs that met each
  std::vector<std::string> doubts{};  // why the result says less than it seems to; safe to print
  WindowStates account{};             // once the search has ended

  // What `--strict` does not let pass.
  bool leavesQuestions() const { return !doubts.empty() || account.count(WindowState::Untried) > 0; }
};

// What a campaign needs to go on later.
struct Checkpoint {
  struct Sample {
    u64 runs;
    std::size_t edges, strikes;
  };

  u64 runs = 0;
  std::vector<Corpus::Entry> corpus;  // the most telling first
  std::vector<u64> features;
  std::vector<Sample> history;
  std::vector<u64> obligations{};
  Suppressed suppressed{};
  std::set<std::string> doubts{};  // those that further runs cannot remove
  Account account{};
};

struct StoredFinding {
  Finding finding;
  std::string caseName;  // relative to the campaign's folder
};

// All are called on the caller's thread but isCancelled. In a cluster only the first rank gets the others.
struct CampaignHooks {
  std::function<void(const CampaignStatus&)> onProgress = [](const CampaignStatus&) {};
  // An index comes again when its finding has been reproduced at a weaker level.
  std::function<void(std::size_t index, const Finding&, const CampaignStatus&)> onFinding =
      [](std::size_t, const Finding&, const CampaignStatus&) {};
  std::function<void(std::size_t index, const StoredFinding&)> onRestored = [](std::size_t, const StoredFinding&) {};
  // Every few seconds, and at the end.
  std::function<void(Checkpoint, const CampaignStatus&, bool isLast)> onCheckpoint{};
  std::function<bool()> isCancelled = [] { return false; };
};

struct Resumption {
  Checkpoint checkpoint;
  std::vector<StoredFinding> findings;
};

// It returns little more than a second after the budget ends or it is cancelled, perhaps with no run made.
// Every rank of a cluster must call it with the same options and checkpoint.
CampaignStatus runCampaign(const CampaignOptions& options, const CampaignHooks& hooks, const Resumption& earlier = {},
                           const Cluster& cluster = {});

}  // namespace micafuzz
