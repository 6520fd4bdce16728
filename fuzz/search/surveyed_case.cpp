#include "fuzz/search/surveyed_case.h"

#include <algorithm>

#include "fuzz/inputs/variation.h"
#include "fuzz/search/tuning.h"

namespace micafuzz {

SurveyedCase::SurveyedCase(Runner& runner, const Batch& batch, Candidate candidate, u64 mostSteps)
    : candidate(std::move(candidate)),
      parent(this->candidate.test),
      runner_(runner),
      batch_(batch),
      mostSteps_(mostSteps) {
  parent.level = std::max(parent.level, Level::Shifted);
  survey();
}

void SurveyedCase::survey() {
  const Cycle start = candidate.from - std::min(candidate.from, candidate.lookBack);
  runner_.startParent(parent, {candidate.node, start}, start, {Survey::Records::Everything});
  runner_.runUntil(start);
  const Mote& mote = runner_.simulation().mote(candidate.node);
  const u64 instructionsBefore = mote.cpuState().instructions;
  runner_.watchUntil(candidate.until, mostSteps_, true);
  end = runner_.simulation().now();
  isCutShort = end < candidate.until && !runner_.isOver() && mote.cpuState().activity != Activity::Stopped;
  cyclesPerStep_ = (end - std::min(end, start)) / (mote.cpuState().instructions - instructionsBefore + 1) + 1;
  channels_ = freeChannels(mote, given_);
  const ChipDescription& chip = given_.chip();
  const int little = std::min(kLittleStackLeft, (chip.RAMEND + 1 - chip.sramStart) / kLittleShareOfSram);
  stackIsTight = mote.cpuState().sp < mote.board().program().staticEnd() + little;
  failsAt_ = runner_.trial().trial().symptom() ? end : kNever;
  runner_.judge({{}, candidate.node, end, end}, false);
  runner_.allowWorkAgain();

  observations = std::move(runner_.survey().observations);
  if (!channels_.empty() && !observations.samples.empty())
    runner_.result().firstSample = std::min(runner_.result().firstSample, observations.samples.front());
  std::erase_if(observations.windows, [&](const Observations::Window& window) { return window.time < candidate.from; });
  for (const InterruptEvent& event : observations.events)
    longestHold_ = std::max(longestHold_, event.latest() - event.due);
  runner_.result().cues.learn(observations, parent, runner_.options().given, candidate.node, accountedNode_);
  sources = runner_.sources(candidate.node);
}

void SurveyedCase::learnFreeSources() {
  const std::size_t sharedLocals = runner_.survey().sharedLocals();
  std::vector<Vector> vectors = sources.usable(candidate.test.level, given_);
  if (candidate.test.level < Level::Armed) std::ranges::copy(sources.capturing(given_), std::back_inserter(vectors));
  for (const Vector vector : vectors) learnHandler(vector);
  if (runner_.survey().sharedLocals() > sharedLocals && !runner_.isSpent()) survey();
}

void SurveyedCase::takeFreeSourcesOf(const SurveyedCase& other) {
  freeWays = other.freeWays;
  compared_ = other.compared_;
}

// A sensor that stands still hides every race for its readings.
bool SurveyedCase::addNoise() {
  if (channels_.empty() || observations.samples.empty() || !hasRunsLeft()) return false;
  observations.samples.resize(std::min(observations.samples.size(), kMostNoisySamples / channels_.size()));
  addSensorNoise(parent.motes[candidate.node], channels_, observations.samples, random_);
  parent.sort();
  candidate.test.motes = parent.motes;
  survey();
  return true;
}

u8 SurveyedCase::anyByte() {
  return low(compared_.empty() || random_.oneIn(2) ? random_.next() : random_.pick(compared_).wanted);
}

// Mostly one on which the handler is known to store there.
u8 SurveyedCase::byteFor(Vector vector, u16 address) {
  Bytes known;
  for (const Cues* cues : std::array<const Cues*, 2>{&runner_.knowledge().cues, &runner_.result().cues}) {
    if (const auto found = cues->bytes.find({accountedNode_, vector, address}); found != cues->bytes.end())
      known.insert(known.end(), found->second.begin(), found->second.end());
  }
  return known.empty() || random_.oneIn(kAimsAtWindow + 1) ? anyByte() : random_.pick(known);
}

// A new event may take any of its vector's ways. If the run had none, one is made, while its source is enabled.
void SurveyedCase::learnHandler(Vector vector) {
  Observations::Way& all = freeWays[vector];
  const auto gather = [&](const Observations& seen) {
    for (const auto& [key, way] : seen.ways) {
      if (way.vector != vector) continue;
      all.footprint.add(way.footprint);
      all.changesRegisters |= way.changesRegisters;
      all.longest = std::max(all.longest, way.longest);
    }
  };
  all.vector = vector;
  gather(observations);
  if (all.longest > 0 || runner_.isSpent()) return;
  Cycle time =
      random_.between(candidate.from + (end - candidate.from) / 8, candidate.from + (end - candidate.from) / 2);
  std::vector<Cycle> enabled;
  for (const Observations::Window& window : observations.windows) {
    if ((window.enabled & only(vector)) != 0) enabled.push_back(window.time);
  }
  const auto before = std::ranges::upper_bound(observations.windows, time, {}, &Observations::Window::time);
  if (!enabled.empty() && (before == observations.windows.begin() || ((before - 1)->enabled & only(vector)) == 0))
    time = random_.pick(enabled);
  TestCase test = parent;
  sources.add(test, candidate.node, vector, time, anyByte());
  test.sort();
  runStrike(test, time, time, true,
            {.records = Survey::Records::Everything, .listener = &runner_.comparisons(), .seesSequel = true});
  gather(runner_.survey().observations);
  std::ranges::move(runner_.comparisons().take(), std::back_inserter(compared_));
}

// An entry holds the first event that can wait for it. So where a handler sets its own alarm, and its events come
// sooner than they could be held, those before it get entries that keep them on time.
void SurveyedCase::move(const InterruptEvent& event, Cycle time, TestCase& test) const {
  MoteSetup& setup = test.motes[candidate.node];
  event.move(setup, time);
  const std::vector<InterruptEvent>& all = observations.events;
  const auto own = std::ranges::lower_bound(all, event.servedAt, {}, &InterruptEvent::servedAt);
  if (event.means != InterruptEvent::Means::Hold || own == all.end() || own->due != event.due) return;
  for (auto each = std::make_reverse_iterator(own); each != all.rend() && each->servedAt + longestHold_ >= time;
       ++each) {
    if (each->vector == event.vector && each->latest() >= time && each->firedAt == each->due &&
        each->means == event.means)
      setup.schedule.push_back({each->due, each->vector});
  }
}

void SurveyedCase::runStrike(const TestCase& test, Cycle from, Cycle time, bool isRemote, Runner::Look look) {
  if (!hasRunsLeft()) return;
  from -= std::min(from, kLeadIn);
  runner_.start(test, {candidate.node, from}, look);
  if (failsAt_ > time + kAfterStrike) runner_.aimAt(time);
  if (!look.seesSequel) runner_.mayRejoinFrom(time);
  runner_.watchUntil(time + kAfterStrike, kStepsAfterStrike + (time - from));
  if (!isRemote) runner_.runThroughWindow(time);
  const bool hasGolden = !runner_.options().golden.images.empty();
  if (hasGolden) runner_.runUntil(time + kAfterStrike + runner_.options().golden.tolerance);
  if (test.specification) runner_.runUntil(time + (isRemote ? kAfterStrike / 8 : kAfterStrike));
  runner_.runOnUnwatched(time + kAfterStrike, kStepsToCrash);
  runner_.judge(after({}, time, 2 * kAfterStrike), !isRemote);
}

Candidate SurveyedCase::after(TestCase test, Cycle time, Cycle length) const {
  test.sort();
  return {.test = std::move(test),
          .node = candidate.node,
          .from = time,
          .until = time + length,
          .salt = mix(candidate.salt, time) | 1,
          .depth = candidate.depth + 1,
          .lookBack = std::min(longestHold_, cyclesPerStep_ * kStepsOfCandidate / 4)};
}

}  // namespace micafuzz
