// The unit of a campaign's work, what it starts from, and what it brings back.
#pragma once

#include <map>
#include <vector>

#include "fuzz/inputs/checksum.h"
#include "fuzz/search/account.h"
#include "fuzz/search/coverage.h"
#include "fuzz/search/cues.h"
#include "fuzz/search/dialogue.h"
#include "fuzz/search/poll_finder.h"
#include "oracle/failure.h"
#include "sched/files/case_file.h"

namespace micafuzz {

// A stretch of a case's run that is worth placing interrupts in.
struct Candidate {
  TestCase test;
  u16 node = 0;
  Cycle from = 0;
  Cycle until = kNever;
  // Not 0 after an interrupt has been placed: the state is new, so windows that were tried before count as untried.
  u64 salt = 0;
  unsigned depth = 0;      // how many were placed to get here
  bool addsNoise = false;  // to the sensors
  Cycle lookBack = 0;      // events from this long before `from` can be held until then
};

struct Batch {
  enum class Kind : u8 {
    AsGiven,
    Sweep,    // the untried windows of a stretch of the given case
    Follow,   // those of another candidate
    Scout,    // of those, only the kinds that were never tried
    Revisit,  // the least tried ones
    Evolve,
    Converse,
    Blind
  };

  Kind kind = Kind::AsGiven;
  Candidate candidate;
  u64 seed = 0;
  u64 runs = 0;  // at most
  // Of Converse, in place of the candidate: the messages to work on, and others to take parts from.
  std::vector<Dialogue> dialogues{};
  std::vector<Bytes> phrases{};
  u64 length = 1;                 // in usual batches
  std::size_t failures = kNever;  // at most
  bool surveysFar = false;        // as a sweep does
};

// For each symptom met so far, the weakest level at which it was met.
using KnownSymptoms = std::map<Symptom, Level>;

// All batches of a round start from the same knowledge.
struct Knowledge {
  static constexpr std::size_t kPlacements = 1 << 22;

  Coverage coverage;
  KnownSymptoms symptoms{};
  Bytes tries = Bytes(kPlacements);  // by a hash of the window and of what strikes it
  Account account{};
  std::vector<Checksum> checksums{};
  Cues cues{};
};

struct BatchResult {
  struct Novel {
    Candidate candidate;
    std::vector<u64> features;
  };
  struct Failing {
    TestCase test;  // at the level that it needed
    Watch watch;
    Failure failure;
    CodeAddress lastPc = 0;  // of the mote that failed; a race has its own places
    u64 run = 0;             // within the batch, from 1
  };

  u64 runs = 0;
  std::vector<Novel> novel;
  std::vector<Failing> failing;
  std::map<u32, u8> tries;
  Cycle surveyedUntil = kNever;  // if it ended before the candidate did
  bool leftUntried = false;
  u64 unmodelled = 0;                 // by Feature
  std::vector<u64> obligations;       // of the specification: the runs that met each
  std::vector<std::string> doubts{};  // of the specification, about the given case
  Account account{};
  bool leftUnstruck = false;  // of the windows that no other candidate has shown
  std::vector<Poll> polls{};  // with which the given case ends
  std::vector<Checksum> checksums{};
  std::vector<Cycle> eventful{};  // of a run as given: when it came to new code with an interrupt enabled
  Cues cues{};
  Cycle firstSample = kNever;  // of a sensor whose values the search may choose
};

}  // namespace micafuzz
