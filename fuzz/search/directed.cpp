#include "fuzz/search/directed.h"

#include <utility>

#include "fuzz/search/provocation.h"
#include "fuzz/search/striker.h"
#include "fuzz/search/tuning.h"

namespace micafuzz {
namespace {

// The order in which a batch tries things.
class DirectedSearch {
 public:
  DirectedSearch(Runner& runner, const Batch& batch) : runner_(runner), batch_(batch), result_(runner.result()) {}

  void run() {
    SurveyedCase own(runner_, batch_, batch_.candidate, stepsOfSurvey());
    own.learnFreeSources();
    if (own.isCutShort) result_.surveyedUntil = own.end;
    if (batch_.candidate.addsNoise && !own.addNoise()) return;
    Striker striker(runner_, batch_, own);
    const bool gotThrough = tryNewKinds(striker, Risk::Shaped);
    nestFurther(striker);
    if (!gotThrough || !tryAgain(striker, false) || tryProvoked(own) || !tryNewKinds(striker, Risk::Delay)) return;
    result_.leftUntried = batch_.kind == Batch::Kind::Scout && !striker.pairs().empty();
    if (batch_.kind != Batch::Kind::Scout) tryFurther(striker);
    if (batch_.length > 1) tryOtherInstances(striker);
  }

 private:
  using Pass = Striker::Pass;

  u64 stepsOfSurvey() {
    if (batch_.kind == Batch::Kind::Sweep || batch_.surveysFar) return kStepsOfSweep;
    if (batch_.kind == Batch::Kind::Revisit) return runner_.random().logBetween(kStepsOfCandidate / 4, kStepsOfRevisit);
    return batch_.candidate.addsNoise ? kStepsOfRevisit : kStepsOfCandidate;
  }

  bool leavesOff() { return result_.leftUntried = result_.leftUnstruck = runner_.isSpent(); }

  // This and the next say whether they got through.
  bool tryNewKinds(Striker& striker, Risk mostRemote) {
    for (const Pair& pair : striker.pairs()) {
      if (pair.risk > mostRemote || runner_.tries(pair.keys.kind) > 0) continue;
      if (leavesOff()) return false;
      striker.attempt(pair, Pass::NewKinds);
      striker.noteReach(pair);
    }
    return true;
  }

  // The log says whether a window was struck. If not, another instance or another way may do it.
  bool tryAgain(Striker& striker, bool isProvoked) {
    std::set<u64> triedHere;
    for (const Pair& pair : striker.pairs()) {
      const u64 ofKind = mix(pair.keys.kind);
      const u64 ofWay = mix(pair.keys.kind, pair.intruder.key);
      const bool isSpent = isProvoked ? runner_.tries(ofWay) >= kTriesOfProvocation
                                      : runner_.tries(ofWay) > 0 || runner_.tries(ofKind) >= kAimsAtWindow;
      if (pair.risk != Risk::Shaped || isSpent || striker.isStruck(pair) || !triedHere.insert(ofWay).second) continue;
      if (leavesOff()) return false;
      if (!striker.attempt(pair, Pass::Again)) continue;
      runner_.noteTry(ofKind);
      runner_.noteTry(ofWay);
    }
    return true;
  }

  // A stack overflows when handlers nest at its deepest. Which of them can come last depends on their phases, so each
  // order is followed to its end, whether or not a step on the way shows anything new.
  void nestFurther(const Striker& outer) {
    for (const Striker::Nest& nest : outer.nests) {
      if (nest.candidate.depth >= kMostPlacements || runner_.isSpent()) return;
      const Batch batch{Batch::Kind::Scout, nest.candidate, 0, batch_.runs};
      SurveyedCase nested(runner_, batch, nest.candidate, kStepsOfCandidate);
      Striker striker(runner_, batch, nested);
      for (const Pair& pair : striker.pairs()) {
        if (striker.deepens(pair, nest)) striker.attempt(pair, Pass::NewKinds);
      }
      nestFurther(striker);
    }
  }

  // Says whether there were any. There may then be more, so the candidate gets another turn.
  bool tryProvoked(const SurveyedCase& own) {
    if (own.candidate.salt != 0 || runner_.isSpent()) return false;
    std::vector<Candidate> provoked = provoke(runner_, own.candidate, own.observations, own.freeWays);
    for (Candidate& candidate : provoked) {
      if (!own.hasRunsLeft()) break;
      candidate.test.sort();
      SurveyedCase changed(runner_, batch_, std::move(candidate), kStepsOfRevisit);
      changed.takeFreeSourcesOf(own);
      Striker striker(runner_, batch_, changed);
      if (tryNewKinds(striker, Risk::Shaped)) tryAgain(striker, true);
    }
    result_.leftUnstruck |= !provoked.empty();
    return !provoked.empty();
  }

  void tryFurther(Striker& striker) {
    for (const Pair& pair : striker.pairs()) {
      if (runner_.tries(pair.keys.exact) > pair.tries) continue;
      result_.leftUntried = runner_.isSpent() || result_.runs >= kRunsPerBatch;
      if (result_.leftUntried) return;
      striker.attempt(pair, Pass::Further);
    }
  }

  // The same pairs meet with other values at other times, for as long as most of their instances are untried.
  void tryOtherInstances(Striker& striker) {
    for (bool isFruitful = !striker.pairs().empty(); isFruitful;) {
      const u64 runsBefore = result_.runs;
      for (Pair pair : striker.pairs()) {
        if (runner_.isSpent()) return;
        pair.tries = std::numeric_limits<u8>::max();
        striker.attempt(pair, Pass::Further);
      }
      isFruitful = kPairsPerFurtherRun * (result_.runs - runsBefore) > striker.pairs().size();
    }
  }

  Runner& runner_;
  const Batch& batch_;
  BatchResult& result_;
};

}  // namespace

void placeInterrupts(Runner& runner, const Batch& batch) { DirectedSearch(runner, batch).run(); }

}  // namespace micafuzz
