// The numbers that share out the search's effort. No verdict depends on them, only how soon it comes.
// `scripts/races runs` and `scripts/pairs` show what a change does. The dice of a single mutation stand with it.
#pragma once

#include "core-avr/types.h"

namespace micafuzz {

// Rounds and batches.

constexpr u64 kRunsPerBatch = 128;
// A round's batches all start from the same knowledge and are merged in order, so jobs cannot change the result.
constexpr std::size_t kBatchesPerRound = 32;
constexpr std::size_t kBatchesPerJob = 4;
// Coverage has stopped growing after so many runs, and as many again as it took to get there.
constexpr u64 kRunsWithoutGrowth = 2000;
// After that a revisit grows longer, so that its survey serves more strikes. Any sooner, and it would take the runs
// that find a message or a sensor value.
constexpr u64 kRunsToDoubleRevisit = 1000;
constexpr u64 kMostDoublingsOfRevisit = 4;
constexpr u64 kPairsPerFurtherRun = 4;
constexpr u64 kRunsOfGlance = 16;  // at what follows a strike that has reached something new
constexpr u64 kSweepBatches = 4;   // a sweep may take so many, as long as it has new windows
constexpr std::size_t kMostCandidates = 512;
constexpr std::size_t kMostMotesOfAnImage = 4;
constexpr unsigned kMostPlacements = 3;  // each in a window of its own
constexpr Cycle kSlicesAhead = 8;
// A race may straddle the end of a slice.
constexpr Cycle kSliceOverlap = 4096;

// The cost and reach of a run.

// Work is counted in translated instructions, so that where a batch ends does not depend on the machine.
constexpr u64 kWorkPerBatch = 24'000'000;
constexpr u64 kWorkPerWatchedStep = 24;
constexpr u64 kWorkPerLoggedStep = 12;
constexpr u64 kWorkPerReplayedStep = 64;
constexpr u64 kWorkPerInterrupt = 200;
constexpr u64 kWorkPerStart = 5000;
constexpr Cycle kWatchedStride = 2048;
constexpr u64 kStepsBetweenSnapshots = 4096;
constexpr u64 kSnapshotsPerDoubling = 24;
constexpr Cycle kSnapshotsOfLeadIn = 16;
constexpr std::size_t kMoteSnapshots = 128;  // shared among the motes
constexpr Cycle kLongerLook = 1 << 22;
constexpr Cycle kBeforeNovelty = 1 << 16;
constexpr Cycle kShortestStride = 1 << 18;  // the shortest profile covers it
constexpr Cycle kMostStrides = 1024;
constexpr Cycle kCyclesOfLastLoop = 1 << 15;
constexpr unsigned kSleepsCompared = 8;  // with the parent's, and after those one in so many
constexpr u64 kRejoinedRunsPerLookForHang = 8;

// Aiming interrupts.

constexpr u64 kStepsOfSweep = 16'000'000;
constexpr u64 kStepsOfCandidate = 60'000;
constexpr u64 kStepsOfRevisit = 2'000'000;
constexpr u64 kStepsOfProbe = 20'000;
constexpr u64 kStepsAfterStrike = 3000;
constexpr u64 kStepsToCrash = 30'000;
constexpr Cycle kLeadIn = 512;         // the watch begins this long before a window
constexpr Cycle kAroundWindow = 4096;  // a probe looks this far to either side of where it expects one
constexpr Cycle kAfterStrike = 1 << 21;
constexpr std::size_t kWindowsPerProbe = 8;
constexpr std::size_t kMostNoisySamples = 128;
constexpr u64 kEarlyInstances = 4;
constexpr unsigned kAimsAtWindow = 3;
constexpr Cycle kCyclesOfWorkOnValue = 6;
constexpr unsigned kDataVariants = 3;
constexpr int kLittleStackLeft = 512;
constexpr int kLittleShareOfSram = 8;  // on a small chip, an eighth is little
constexpr std::size_t kMostWindows = 100'000;
constexpr u64 kMostSurveyedSteps = 1 << 20;
// What no intruder touches is only struck at random, for which a few early windows are enough.
constexpr unsigned kWindowsOfUnshared = 8;
// In less, no device gets anywhere.
constexpr Cycle kShortestDelay = 256;
constexpr std::size_t kMostInstances = 48;
constexpr Cycle kSlack = 256;
constexpr std::size_t kLongestDrift = 64;  // events
constexpr std::size_t kLongestChain = 8;   // of events, each of which has started the next
constexpr unsigned kRunsOfCourse = 5;
constexpr Cycle kLongestPoll = 32;
constexpr unsigned kTriesOfProvocation = 6;
constexpr std::size_t kProvocationsOfBatch = 4;
constexpr u64 kEventsUntilCarry = 260;
// What comes later than this after a message has other causes.
constexpr Cycle kLongestLead = 1 << 20;

// Changing cases at random.

constexpr u64 kWorkOfProfile = 8'000'000;
constexpr Cycle kFirstPause = 1 << 14;
constexpr Cycle kShortestTail = 1 << 12;
constexpr Cycle kBeforeChange = 256;
constexpr Cycle kAfterChange = 1 << 22;
constexpr u64 kFewestWatchedSteps = 1000;
constexpr u64 kWorkOfWatchedTail = 400'000;
constexpr u64 kStepsForInput = 8000;
constexpr u64 kBatchesPerAnswering = 2;   // it may take a whole batch
constexpr u64 kAnsweringsAtFullRate = 4;  // since the last new edge
constexpr u64 kMostBatchesPerAnswering = 16;
constexpr std::size_t kTierCapacity = 1024;

// Talking to the firmware.

// Several times that of other batches, as opening a parent and learning a checksum pay only over many runs.
constexpr u64 kWorkOfConversation = 120'000'000;
constexpr unsigned kStudiesOfChecksum = 3;
constexpr std::size_t kRepeatedSolutions = 4;  // what failed in one message may work in another
constexpr unsigned kEditsOfParent = 24;
constexpr unsigned kTriesOfLongerMessage = 2;
constexpr u64 kMostBytesAwaited = 32;
constexpr std::size_t kMostMessagesOfLine = 32;
constexpr Cycle kLongestPause = 1 << 21;
constexpr std::size_t kMostDialogues = 1024;
constexpr std::size_t kDialoguesOfBatch = 4;  // about what its runs suffice for
constexpr std::size_t kPhrasesOfBatch = 48;
constexpr unsigned kRivalsOfDialogue = 4;
// In frames. Protocols that end a message by silence wait for about four, and a reply has shorter gaps than this.
constexpr Cycle kSilentFrames = 12;
constexpr Cycle kLongestReply = 2048;
// Firmware may look at its input only on a slow tick. That is cheap to wait for if it sleeps or is otherwise idle.
constexpr u64 kStepsUntilLookedAt = 60'000;
constexpr u64 kMostStepsUntilLookedAt = 1'000'000;
constexpr u64 kMostStepsOfMessage = 2'000'000;
constexpr Cycle kLongestPatience = 1 << 22;
// What a message starts, such as a motor's move, goes on after its reply.
constexpr Cycle kShortestAftermath = 1 << 12;
constexpr Cycle kUsualAftermath = 1 << 18;
constexpr Cycle kLongestAftermath = 1 << 22;
constexpr unsigned kMostRepairs = 8;  // a CRC-32 that is compared digit by digit
// Subtracting repairs an XOR by chance in one message of ten.
constexpr unsigned kRepairsAsProof = 3;
// A random value may be a delimiter, or the right one.
constexpr unsigned kTriesToDamage = 3;
constexpr u64 kStepsOfAsking = 30'000;
constexpr Cycle kLongestAsking = 1 << 22;
constexpr Cycle kStrideOfAsking = 1 << 13;
// The other bytes of a value are read about so long before the one that is answered.
constexpr Cycle kBeforeAnswer = 1 << 13;
constexpr std::size_t kAnswersOfRun = 3;  // beside those never tried

// Odds, each as one in so many.

constexpr u64 kOddsOfLongTail = 16;
constexpr u64 kOddsOfWatchedTail = 8;
constexpr u64 kOddsOfComparing = 8;
constexpr u64 kOddsOfLookForHang = 32;
constexpr u64 kOddsOfLongAftermath = 8;
constexpr u64 kOddsOfPatientParent = 16;
constexpr u64 kOddsOfFurtherMessage = 3;
constexpr u64 kOddsOfNoise = 4;
constexpr u64 kOddsOfFlowBeforeEdge = 4;  // that a new flow between contexts is followed while new code waits

}  // namespace micafuzz
