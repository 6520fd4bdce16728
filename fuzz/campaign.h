// A search for failures over interrupt schedules and inputs, on one or many jobs.
#pragma once

#include <functional>
#include <optional>

#include "fuzz/cluster.h"
#include "fuzz/corpus.h"
#include "fuzz/exhaustive.h"
#include "fuzz/findings.h"

namespace micafuzz {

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
  u64 unmodelled = 0;  // by Feature
  std::optional<ExhaustiveTally> exhaustive{};
  std::vector<u64> obligations{};  // of the specification: the runs that met each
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
};

struct EarlierFinding {
  CaseFile stored;
  u64 run;
  std::string caseName;
};

// All are called on the caller's thread but isCancelled. In a cluster only the first rank gets the others.
struct CampaignHooks {
  std::function<void(const CampaignStatus&)> onProgress = [](const CampaignStatus&) {};
  // An index comes again when its finding has been reproduced at a weaker level.
  std::function<void(std::size_t index, const Finding&, const CampaignStatus&)> onFinding =
      [](std::size_t, const Finding&, const CampaignStatus&) {};
  std::function<void(std::size_t index, const Finding&, const EarlierFinding&)> onRestored =
      [](std::size_t, const Finding&, const EarlierFinding&) {};
  // Every few seconds, and at the end.
  std::function<void(Checkpoint, const CampaignStatus&, bool isLast)> onCheckpoint{};
  std::function<bool()> isCancelled = [] { return false; };
};

struct Resumption {
  Checkpoint checkpoint;
  std::vector<EarlierFinding> findings;
};

// Every rank of a cluster must call it with the same options and checkpoint.
CampaignStatus runCampaign(const CampaignOptions& options, const CampaignHooks& hooks, const Resumption& earlier = {},
                           const Cluster& cluster = {});

}  // namespace micafuzz
