// One job of a campaign: runs cases from the nearest snapshot, notes what they reach, and judges them.
//
// What it gives depends on the batch and the knowledge alone. After Cancelled, the result has the runs so far.
#pragma once

#include <bitset>
#include <deque>

#include "fuzz/campaign/batch.h"
#include "fuzz/campaign/options.h"
#include "fuzz/inputs/comparisons.h"
#include "fuzz/inputs/pin_limit.h"
#include "fuzz/search/known_states.h"
#include "fuzz/search/profile.h"
#include "fuzz/search/survey.h"
#include "fuzz/search/traits.h"
#include "oracle/watched_trial.h"

namespace micafuzz {

class Runner final : private LogReader {
 public:
  // What is learned from a run, beside its features.
  struct Look {
    Survey::Records records = Survey::Records::Nothing;
    AccessListener* listener = nullptr;  // it takes the interpreter
    bool seesSequel = false;             // so the run must not end when it has rejoined its parent's
  };

  explicit Runner(const CampaignOptions& options);
  Runner(const Runner&) = delete;
  Runner& operator=(const Runner&) = delete;

  void beginBatch(const Knowledge& knowledge, const Batch& batch);
  BatchResult endBatch() { return std::move(result_); }
  // The batch has used its runs or its share of work.
  bool isSpent() const;
  // After a long look at a run, so that it is worth its cost.
  void allowWorkAgain() { mostWork_ += 2 * work_; }

  // Later runs may start from the snapshots of a parent.
  void startParent(const TestCase& test, Watch watch, Cycle notAfter, Look look);
  void takeSnapshot();
  // A parent runs on, and leaves snapshots on the way if there are none of the root that it could start from.
  void leadUpTo(Cycle time);
  void start(const TestCase& test, Watch watch, Look look);
  // From then on the run ends once it has rejoined its parent's. All its changes must have been made by then.
  void mayRejoinFrom(Cycle time);
  void runUntil(Cycle limit, const EventSink& sink = {});
  // Runs until then, for so many instructions, or until the survey is full. The listener then leaves.
  void watchUntil(Cycle until, u64 mostSteps, bool takesSnapshots = false);
  // On the fast engine, until the code that was struck at that time has come to the end of its window.
  void runThroughWindow(Cycle struckAt);
  void endWatch();
  // Ends the watch, and leaves the harm so long to show as a crash.
  void runOnUnwatched(Cycle until, u64 mostSteps);
  // Or until it has rejoined, or done about so much work.
  void runOn(Cycle until, u64 mostWork = kNever);
  // Gives the start of the last stretch that came to new code, if one did.
  std::optional<Cycle> runOnSeekingNews(Cycle until);
  // If the run fails, the windows that the first interrupt from then on has struck are to blame.
  void aimAt(Cycle time) { aimedAt_ = time; }
  // Counts the run, and ends it. If it is new, it becomes a candidate with the rest of `asCandidate`. Says how new it
  // was.
  Coverage::Novelty judge(Candidate asCandidate, bool looksForHang);

  unsigned tries(u64 key) const;
  void noteTry(u64 key);

  const CampaignOptions& options() const { return options_; }
  // The given case at the level that runs use. Probes hold sources back even where findings may not.
  const TestCase& root() const { return root_; }
  const Knowledge& knowledge() const { return *knowledge_; }
  const PinLimit& pinLimit() const { return pinLimit_; }
  WatchedTrial& trial() { return trial_; }
  Simulation& simulation() { return trial_.trial().subject(); }
  bool isOver() { return trial_.trial().finished() || simulation().now() >= lastCycle(); }
  bool hasChosen() { return simulation().participant() != nullptr && simulation().participant()->hasChosen(); }
  Survey& survey() { return survey_; }
  Comparisons& comparisons() { return comparisons_; }
  void noteSources(u16 node) { sensors_[node].sources.note(simulation().mote(node)); }
  // The first mote with the same image.
  u16 accountedNode(u16 node) const;
  bool hasStruck(const WindowId& window) const;
  const FreeSources& sources(u16 node) const { return sensors_[node].sources; }
  BatchResult& result() { return result_; }
  Random& random() { return random_; }
  u64 work() const { return work_; }
  // While it is set, the run is profiled into it.
  std::vector<Profile>* profiles = nullptr;

 private:
  class MoteSensor final : public FlowObserver {
   public:
    MoteSensor(Runner& runner, u16 node);

    FreeSources sources;
    std::optional<Cycle> awakeSince;

   private:
    void interrupted(const CpuState& cpu, Vector vector) override;
    void fellAsleep(const CpuState& cpu) override;
    void wokeUp(const CpuState& cpu) override { awakeSince = cpu.now; }
    void noteDevices();

    Runner& runner_;
    u16 node_;
    Mote& mote_;
  };

  void start(const TestCase& test, Watch watch, Cycle notAfter, Look look);
  void began() override;
  void read(const AccessRecord& record, const VariableLayout& layout, AccessRecord::Index from,
            AccessRecord::Index end) override;
  void noteSleep(const Mote& mote);
  void noteAccount(bool hasFailed);
  const Trial::Snapshot* snapshotFor(const TestCase& test, Cycle notAfter);
  void extendRootSnapshots(Cycle until);
  Cycle lastCycle();
  u64 instructions();
  u32 indexOfTry(u64 key) const;
  void noteFeature(u64 feature);
  void noteTrait(Coverage::Trait trait, u64 value, Cycle time);
  bool isNews(Symptom symptom, Level level) const;
  void addFailing(TestCase test, Watch watch, Failure failure, CodeAddress lastPc = 0);
  void judgeRaces(const TestCase& test, Level level);
  void lookForHang(TestCase test, bool isNew);
  void judgeHang(const TestCase& test);

  const CampaignOptions& options_;
  PinLimit pinLimit_{options_};
  TestCase root_;
  WatchedTrial trial_;
  Survey survey_;
  TraitReader traits_;
  Comparisons comparisons_;
  std::deque<MoteSensor> sensors_;
  std::vector<Trial::Snapshot> rootSnapshots_;
  bool rootHasEnded_ = false;
  bool mayRejoin_ = KnownStates::applyTo(root_) && options_.golden.images.empty();

  // Of the batch in hand.
  const Knowledge* knowledge_ = nullptr;
  Coverage coverage_;
  KnownSymptoms symptoms_;
  Random random_{0};
  BatchResult result_;
  std::bitset<1 << 14> mayHaveTried_;  // spares most looks into its tries
  u64 mostRuns_ = 0;
  std::size_t failuresWanted_ = 0;
  u64 work_ = 0;
  u64 mostWork_ = 0;
  TestCase parent_;
  std::vector<Trial::Snapshot> snapshots_;
  KnownStates parentsStates_{root_.motes.front().chip()};

  // Of the run in hand.
  Watch watch_;
  std::vector<u64> newFeatures_;
  Cycle firstNewTraitAt_ = 0;
  Cycle aimedAt_ = kNever;
  bool isParent_ = false;
  Cycle rejoinsFrom_ = kNever;
  unsigned sleepsApart_ = 0;  // since then
  bool hasRejoined_ = false;
};

}  // namespace micafuzz
