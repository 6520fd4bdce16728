#include "fuzz/search/directed.h"

#include <algorithm>
#include <set>
#include <utility>

#include "fuzz/inputs/variation.h"
#include "fuzz/search/pairs.h"
#include "fuzz/search/provocation.h"
#include "fuzz/search/tuning.h"

namespace micafuzz {
namespace {

class DirectedSearch {
 public:
  DirectedSearch(Runner& runner, const Batch& batch)
      : runner_(runner),
        batch_(batch),
        candidate_(batch.candidate),
        random_(runner.random()),
        parent_(candidate_.test) {
    parent_.level = std::max(parent_.level, Level::Shifted);
  }

  void run() {
    survey();
    const std::size_t sharedLocals = runner_.survey().sharedLocals();
    for (const Vector vector : freeVectors_) learnHandler(vector);
    const bool isProvoked = surveyProvoked();
    if (!isProvoked && candidate_.addsNoise && !surveyWithNoise()) return;
    if (runner_.survey().sharedLocals() > sharedLocals && !runner_.isSpent()) survey();
    tryPairs(isProvoked || batch_.kind == Batch::Kind::Scout);
    // The candidate's own windows are still to come.
    runner_.result().leftUnstruck |= isProvoked;
  }

 private:
  void tryPairs(bool onlyNewKinds) {
    const std::vector<Pair> pairs = pairing_.emplace(runner_, batch_, observations_, freeWays_, stackIsTight_).pairs();
    BatchResult& result = runner_.result();
    for (const Pair& pair : pairs) {
      if (pair.risk == Risk::Remote || runner_.tries(pair.keys.kind) > 0) continue;
      result.leftUntried = result.leftUnstruck = runner_.isSpent();
      if (result.leftUntried) return;
      attemptNewKind(pair);
    }
    result.leftUntried = onlyNewKinds && !pairs.empty();
    if (onlyNewKinds) return;
    triesNewKinds_ = false;
    for (const Pair& pair : pairs) {
      if (runner_.tries(pair.keys.exact) > pair.tries) continue;
      result.leftUntried = runner_.isSpent() || result.runs >= kRunsPerBatch;
      if (result.leftUntried) return;
      attempt(pair, pair.tries > 0);
    }
  }

  void survey() {
    surveyStart_ = candidate_.from - std::min(candidate_.from, candidate_.lookBack);
    runner_.startParent(parent_, {candidate_.node, surveyStart_}, surveyStart_, {Survey::Records::Everything});
    runner_.runUntil(surveyStart_);
    const Mote& mote = runner_.simulation().mote(candidate_.node);
    const u64 instructionsBefore = mote.cpuState().instructions;
    runner_.watchUntil(candidate_.until, stepsOfSurvey_, true);
    surveyEnd_ = runner_.simulation().now();
    if (surveyEnd_ < candidate_.until && !runner_.isOver() && mote.cpuState().activity != Activity::Stopped)
      runner_.result().surveyedUntil = surveyEnd_;
    cyclesPerStep_ =
        (surveyEnd_ - std::min(surveyEnd_, surveyStart_)) / (mote.cpuState().instructions - instructionsBefore + 1) + 1;
    channels_ = freeChannels(mote, given_);
    const int little = std::min(kLittleStackLeft, (chip_.RAMEND + 1 - chip_.sramStart) / kLittleShareOfSram);
    stackIsTight_ = mote.cpuState().sp < mote.board().program().staticEnd() + little;
    failsAt_ = runner_.trial().trial().symptom() ? surveyEnd_ : kNever;
    runner_.judge({{}, candidate_.node, surveyEnd_, surveyEnd_}, false);
    runner_.allowWorkAgain();

    observations_ = std::move(runner_.survey().observations);
    std::erase_if(observations_.windows,
                  [&](const Observations::Window& window) { return window.time < candidate_.from; });
    for (const InterruptEvent& event : observations_.events)
      longestHold_ = std::max(longestHold_, event.latest() - event.due);
    runner_.result().cues.learn(observations_, parent_, runner_.options().given, candidate_.node, accountedNode_);
    sources_ = runner_.sources(candidate_.node);
    freeVectors_ = sources_.usable(candidate_.test.level, given_);
    if (candidate_.test.level < Level::Armed)
      std::ranges::copy(sources_.capturing(given_), std::back_inserter(freeVectors_));
  }

  bool surveyProvoked() {
    if (batch_.kind == Batch::Kind::Sweep || candidate_.salt != 0 || runner_.isSpent()) return false;
    std::optional<Candidate> provoked = provoke(runner_, candidate_, observations_, freeWays_);
    if (!provoked) return false;
    candidate_ = *std::move(provoked);
    candidate_.test.sort();
    parent_.motes[candidate_.node] = candidate_.test.motes[candidate_.node];
    parent_.radio = candidate_.test.radio;
    stepsOfSurvey_ = kStepsOfRevisit;
    survey();
    return true;
  }

  // A sensor that stands still hides every race for its readings.
  bool surveyWithNoise() {
    if (channels_.empty() || observations_.samples.empty() || runner_.result().runs >= batch_.runs) return false;
    observations_.samples.resize(std::min(observations_.samples.size(), kMostNoisySamples / channels_.size()));
    addSensorNoise(parent_.motes[candidate_.node], channels_, observations_.samples, random_);
    parent_.sort();
    survey();
    return true;
  }

  u8 anyByte() { return low(compared_.empty() || random_.oneIn(2) ? random_.next() : random_.pick(compared_).wanted); }

  // Mostly one on which the handler is known to store there.
  u8 byteFor(Vector vector, u16 address) {
    Bytes known;
    for (const Cues* cues : std::array<const Cues*, 2>{&runner_.knowledge().cues, &runner_.result().cues}) {
      if (const auto found = cues->bytes.find({accountedNode_, vector, address}); found != cues->bytes.end())
        known.insert(known.end(), found->second.begin(), found->second.end());
    }
    return known.empty() || random_.oneIn(kAimsAtWindow + 1) ? anyByte() : random_.pick(known);
  }

  // A new event may take any of its vector's ways. If the run had none, one is made, while its source is enabled.
  void learnHandler(Vector vector) {
    Observations::Way& all = freeWays_[vector];
    const auto gather = [&](const Observations& observations) {
      for (const auto& [key, way] : observations.ways) {
        if (way.vector != vector) continue;
        all.footprint.add(way.footprint);
        all.longest = std::max(all.longest, way.longest);
      }
    };
    all.vector = vector;
    gather(observations_);
    if (all.longest > 0 || runner_.isSpent()) return;
    Cycle time = random_.between(candidate_.from + (surveyEnd_ - candidate_.from) / 8,
                                 candidate_.from + (surveyEnd_ - candidate_.from) / 2);
    std::vector<Cycle> enabled;
    for (const Observations::Window& window : observations_.windows) {
      if ((window.enabled & only(vector)) != 0) enabled.push_back(window.time);
    }
    const auto before = std::ranges::upper_bound(observations_.windows, time, {}, &Observations::Window::time);
    if (!enabled.empty() && (before == observations_.windows.begin() || ((before - 1)->enabled & only(vector)) == 0))
      time = random_.pick(enabled);
    TestCase test = parent_;
    sources_.add(test, candidate_.node, vector, time, anyByte());
    test.sort();
    runStrike(test, time, time, Risk::Remote, {Survey::Records::Everything, &runner_.comparisons()});
    gather(runner_.survey().observations);
    std::ranges::move(runner_.comparisons().take(), std::back_inserter(compared_));
  }

  // Not if the runs were used up first.
  bool noteTry(Pair::Keys keys) {
    if (runner_.result().runs >= batch_.runs) return false;
    runner_.noteTry(keys.kind);
    runner_.noteTry(keys.exact);
    return true;
  }

  std::vector<WindowId> windowsFitting(const Observations::Window& window, const Intruder& intruder) const {
    std::vector<WindowId> windows;
    for (const auto& [id, fit] : pairing_->windowsOf(window, intruder)) {
      if (fit == Gap::Fit::Exact) windows.push_back(id);
    }
    return windows;
  }

  // Before the strike.
  void noteAim(const Observations::Window& window, const Intruder& intruder) {
    if (!noteTry(pairing_->keysOf(window, intruder))) return;
    for (const WindowId& id : windowsFitting(window, intruder)) runner_.result().account.facts[id] |= Account::Aimed;
  }

  // An early instance gives a short case. After another strike only the next one still meets the state that it left.
  u64 choicesOf(bool takesAny) const { return takesAny ? kNever : candidate_.salt != 0 ? 1 : kEarlyInstances; }
  u32 pick(const std::vector<u32>& instances, bool takesAny) {
    return instances[random_.below(std::min<u64>(choicesOf(takesAny), instances.size()))];
  }

  // The log says whether the window was struck. If not, other instances are tried.
  void attemptNewKind(const Pair& pair) {
    const std::vector<WindowId> windows =
        pair.windows != nullptr ? windowsFitting(observations_.windows[pair.windows->front()], pair.intruder)
                                : std::vector<WindowId>{};
    const auto isStruck = [&] { return std::ranges::all_of(windows, std::bind_front(&Runner::hasStruck, &runner_)); };
    const bool meets = attempt(pair, false);
    for (unsigned aims = 1; meets && aims < kAimsAtWindow && !isStruck() && attempt(pair, true);) ++aims;
    if (windows.empty() || runner_.result().runs >= batch_.runs) return;
    const bool needsShift =
        candidate_.test.level < Level::Shifted &&
        !findMeetings(observations_, *pair.windows, *pair.intruder.way, true, true, 1, random_).empty();
    const bool runsFreely = !pair.intruder.isNew && mustMeetInTheEnd(observations_, *pair.windows, *pair.intruder.way);
    for (const WindowId& window : windows)
      runner_.result().account.facts[window] |= needsShift ? Account::NeedsShift : runsFreely ? 0 : Account::TooFar;
  }

  // Says whether there was a way to bring the two together.
  bool attempt(const Pair& pair, bool takesAny) {
    if (pair.intruder.waker) return wakeAndStrike(pair, takesAny);
    if (pair.intruder.isNew) {
      TestCase test = parent_;
      const Vector vector = pair.intruder.way->vector;
      const Observations::Window& window = observations_.windows[pick(*pair.windows, takesAny)];
      sources_.add(test, candidate_.node, vector, window.time, byteFor(vector, window.gap.address));
      noteAim(window, pair.intruder);
      strike(std::move(test), window.time, window.time, pair.risk);
      return true;
    }
    const std::vector<Meeting> meetings =
        findMeetings(observations_, *pair.windows, *pair.intruder.way, candidate_.test.level >= Level::Shifted,
                     pair.risk == Risk::Shaped, choicesOf(takesAny), random_);
    for (const Meeting& meeting : meetings) arrange(meeting, pair);
    if (!meetings.empty()) noteTry(pair.keys);
    return !meetings.empty();
  }

  // An entry holds the first event that can wait for it. So where a handler sets its own alarm, and its events come
  // sooner than they could be held, those before it get entries that keep them on time.
  void move(const InterruptEvent& event, Cycle time, TestCase& test) const {
    MoteSetup& setup = test.motes[candidate_.node];
    event.move(setup, time);
    const std::vector<InterruptEvent>& all = observations_.events;
    const auto own = std::ranges::lower_bound(all, event.servedAt, {}, &InterruptEvent::servedAt);
    if (event.means != InterruptEvent::Means::Hold || own == all.end() || own->due != event.due) return;
    for (auto each = std::make_reverse_iterator(own); each != all.rend() && each->servedAt + longestHold_ >= time;
         ++each) {
      if (each->vector == event.vector && each->latest() >= time && each->firedAt == each->due &&
          each->means == event.means)
        setup.schedule.push_back({each->due, each->vector});
    }
  }

  // A thread's turn may always end where it has undone its own change.
  void strikeForLonger(TestCase test, const InterruptEvent& tick, Cycle time) {
    if (tick.means != InterruptEvent::Means::Hold) return;
    test.motes[candidate_.node].schedule.push_back(
        {time + tick.period + random_.between(1, tick.period - 1), tick.vector});
    strike(std::move(test), time, time, Risk::Conflict);
  }

  void arrange(const Meeting& meeting, const Pair& pair) {
    TestCase test = parent_;
    std::ranges::copy(meeting.drift, std::back_inserter(test.motes[candidate_.node].schedule));
    Cycle struckAt = 0;
    if (meeting.trigger != nullptr) move(*meeting.trigger, meeting.triggerTime, test);
    if (!meeting.needsProbe) {
      noteAim(observations_.windows[pair.windows->front()], pair.intruder);
      strike(std::move(test), meeting.time, meeting.time, pair.risk);
    } else if (runner_.result().runs < batch_.runs) {
      for (const Observations::Window& window : probe(test, meeting.event, meeting.time, pair)) {
        const Cycle time = window.time;
        const Risk risk = pairing_->riskOf(window, pair.intruder);
        noteAim(window, pair.intruder);
        if (std::exchange(struckAt, time) == time) continue;
        TestCase placed = test;
        move(meeting.event, time, placed);
        if (!pair.intruder.way->threadsSps.empty() && risk <= Risk::Conflict)
          strikeForLonger(placed, meeting.event, time);
        strike(std::move(placed), time, time, risk);
      }
    }
  }

  // The probe holds the event, but the case that comes of it only wakes the CPU earlier, and so may be physical.
  bool wakeAndStrike(const Pair& pair, bool takesAny) {
    const InterruptEvent& event = observations_.events[pick(pair.intruder.way->events, takesAny)];
    if (event.means != InterruptEvent::Means::Hold || event.firedAt != event.due) return false;
    const u8 byte = anyByte();
    TestCase test = parent_;
    sources_.add(test, candidate_.node, *pair.intruder.waker, event.due, byte);
    Cycle struckAt = 0;
    for (const Observations::Window& window : probe(test, event, event.due, pair)) {
      noteAim(window, pair.intruder);
      if (std::exchange(struckAt, window.time) == window.time) continue;
      const Cycle wakeAt = event.due - std::min(event.due, window.time - event.due);
      TestCase placed = parent_;
      sources_.add(placed, candidate_.node, *pair.intruder.waker, wakeAt, byte);
      strike(std::move(placed), wakeAt, event.due, pairing_->riskOf(window, pair.intruder));
    }
    noteTry(pair.keys);
    return true;
  }

  // Gives the best windows that the event can wait for. The accesses of an atomic section share one time, and follow
  // each other.
  std::vector<Observations::Window> probe(TestCase test, const InterruptEvent& event, Cycle expected,
                                          const Pair& pair) {
    move(event, event.latest(), test);
    test.sort();
    const Cycle from = std::max(event.due, expected - std::min(expected, kAroundWindow));
    runner_.start(test, {candidate_.node, from - std::min(from, kLeadIn)}, {Survey::Records::Everything});
    runner_.watchUntil(std::min(event.latest(), expected + kAroundWindow), kStepsOfProbe);
    runner_.judge({{}, candidate_.node, from, from}, false);
    std::vector<Observations::Window> windows = std::move(runner_.survey().observations.windows);

    const auto isAimedAt = [&](const Observations::Window& window) {
      return pair.windows != nullptr && window.gap.pc == observations_.windows[pair.windows->front()].gap.pc;
    };
    std::ranges::stable_sort(windows, {}, [&](const auto& window) {
      return std::pair(!isAimedAt(window), pairing_->riskOf(window, pair.intruder));
    });
    std::vector<Observations::Window> chosen;
    std::vector<Cycle> times;
    std::set<u64> keysTaken;
    for (const Observations::Window& window : windows) {
      if (window.time <= event.due || window.time > event.latest() ||
          pairing_->riskOf(window, pair.intruder) > std::max(pair.risk, Risk::Conflict)) {
        continue;
      }
      const Pair::Keys keys = pairing_->keysOf(window, pair.intruder);
      const u64 key = triesNewKinds_ && !isAimedAt(window) ? keys.kind : keys.exact;
      const bool isUntried = runner_.tries(key) <= (key == keys.kind ? 0 : pair.tries);
      if (!(isUntried || (chosen.empty() && isAimedAt(window))) || !keysTaken.insert(key).second) continue;
      if (std::ranges::count(times, window.time) == 0) {
        if (times.size() == kWindowsPerProbe * (pair.windows == nullptr ? 2 : 1)) break;
        times.push_back(window.time);
      }
      chosen.push_back(window);
    }
    std::ranges::stable_sort(chosen, {}, [&](const auto& window) { return std::ranges::find(times, window.time); });
    return chosen;
  }

  void strike(TestCase test, Cycle from, Cycle time, Risk risk) {
    test.sort();
    runStrike(test, from, time, risk, {Survey::Records::Strikes});
    for (unsigned variant = 0; variant < kDataVariants && risk != Risk::Remote && candidate_.salt == 0; ++variant) {
      TestCase varied = test;
      if (!varyLastMessage(varied, runner_.options().given, candidate_.node, time, random_)) return;
      runStrike(varied, from, time, Risk::Remote, {Survey::Records::Strikes});
    }
  }

  // What a probe has begun is finished, unless the runs are used up.
  void runStrike(const TestCase& test, Cycle from, Cycle time, Risk risk, Runner::Look look) {
    if (runner_.result().runs >= batch_.runs) return;
    from -= std::min(from, kLeadIn);
    runner_.start(test, {candidate_.node, from}, look);
    if (failsAt_ > time + kAfterStrike) runner_.aimAt(time);
    runner_.watchUntil(time + kAfterStrike, kStepsAfterStrike + (time - from));
    if (risk != Risk::Remote) runner_.runThroughWindow(time);
    const bool hasGolden = !runner_.options().golden.images.empty();
    if (hasGolden) runner_.runUntil(time + kAfterStrike + runner_.options().golden.tolerance);
    if (test.specification) runner_.runUntil(time + (risk == Risk::Remote ? kAfterStrike / 8 : kAfterStrike));
    runner_.runOnUnwatched(time + kAfterStrike, kStepsToCrash);
    Candidate candidate{
        {}, candidate_.node, time, time + 2 * kAfterStrike, mix(candidate_.salt, time) | 1, candidate_.depth + 1};
    candidate.lookBack = std::min(longestHold_, cyclesPerStep_ * kStepsOfCandidate / 4);
    runner_.judge(std::move(candidate), risk != Risk::Remote);
  }

  Runner& runner_;
  const Batch& batch_;
  Candidate candidate_;
  Random& random_;
  TestCase parent_;
  const ChipDescription& chip_ = parent_.motes[candidate_.node].chip();
  u16 accountedNode_ = runner_.accountedNode(candidate_.node);
  const MoteSetup& given_ = runner_.options().given.motes[candidate_.node];
  Observations observations_;
  FreeSources sources_;
  std::vector<Vector> freeVectors_;
  std::map<Vector, Observations::Way> freeWays_;
  std::vector<ComparedValue> compared_;  // by the handlers of free sources
  std::optional<Pairing> pairing_;
  bool triesNewKinds_ = true;
  u64 stepsOfSurvey_ = batch_.kind == Batch::Kind::Sweep ? kStepsOfSweep
                       : batch_.kind != Batch::Kind::Revisit
                           ? kStepsOfCandidate
                           : random_.logBetween(kStepsOfCandidate / 4, kStepsOfRevisit);
  std::vector<u8> channels_;
  Cycle surveyStart_ = 0;
  Cycle surveyEnd_ = 0;
  Cycle cyclesPerStep_ = 1;
  Cycle longestHold_ = 0;
  Cycle failsAt_ = kNever;  // without a strike
  bool stackIsTight_ = false;
};

}  // namespace

void placeInterrupts(Runner& runner, const Batch& batch) { DirectedSearch(runner, batch).run(); }

}  // namespace micafuzz
