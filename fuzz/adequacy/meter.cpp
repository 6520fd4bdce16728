#include "fuzz/adequacy/meter.h"

#include <algorithm>

#include "sched/simulation.h"

namespace micafuzz {
namespace {

constexpr Cycle kMeterStride = 1 << 20;

}  // namespace

// Each case file holds its own copy of an image.
std::size_t AdequacyMeter::subjectOf(const SharedImage& image, const Program& program) {
  const auto found = std::ranges::find_if(subjects_, [&](const Subject& each) {
    return each.image == image || (each.image->file == image->file && each.image->flash == image->flash);
  });
  if (found != subjects_.end()) return static_cast<std::size_t>(found - subjects_.begin());
  auto copy = std::make_unique<Program>(*image, program.fuses().bytes);
  copy->restore(program.rewritten());
  subjects_.push_back({image, std::move(copy), {}, {}, {}, {}});
  return subjects_.size() - 1;
}

ByCriterion<MetRequirements> AdequacyMeter::add(const TestCase& test) {
  Simulation simulation(test, {.cpu = {.engine = Engine::Reference}, .watched = {}});
  std::map<std::size_t, RunRecord> runs;  // by subject
  std::deque<RunRecorder> recorders;
  for (std::size_t node = 0; node < test.motes.size(); ++node) {
    Mote& mote = simulation.mote(node);
    const SharedImage& image = test.motes[node].image;
    RunRecord& run = runs[subjectOf(image, mote.board().program())];
    mote.cpu().probes().steps.push_back(&recorders.emplace_back(*image, mote.board(), options_.scheduler, run));
  }

  const u64 before = instructions_;
  while (!simulation.finished() && instructions_ < options_.mostInstructions) {
    simulation.runUntil(simulation.now() + kMeterStride);
    instructions_ = before;
    for (std::size_t node = 0; node < test.motes.size(); ++node) {
      instructions_ += simulation.mote(node).cpuState().instructions;
    }
  }

  ByCriterion<MetRequirements> met;
  for (auto& [subject, run] : runs) {
    run.isComplete &= simulation.finished();
    absorb(subjects_[subject], run, met);
  }
  return met;
}

void AdequacyMeter::absorb(Subject& subject, const RunRecord& run, ByCriterion<MetRequirements>& met) {
  subject.record.add(run);
  const auto note = [&](Criterion criterion, auto& numbers, const auto& requirement) {
    const auto [known, isNew] = numbers.try_emplace(requirement, numbersGiven_[criterion]);
    numbersGiven_[criterion] += isNew;
    met[criterion].push_back(known->second);
  };
  for (const FlowEdge& edge : run.edges) {
    if (edge.kind != FlowEdge::Kind::Within) note(Criterion::InterContextEdges, subject.edgeNumbers, edge);
  }
  for (const auto& [pair, address] : run.pairs) {
    note(pair.crossesContexts ? Criterion::InterContextUses : Criterion::Uses, subject.pairNumbers, pair);
  }
  for (const BranchOutcome& outcome : run.branches) note(Criterion::Branches, subject.branchNumbers, outcome);
}

std::vector<SharedImage> AdequacyMeter::images() const {
  std::vector<SharedImage> images(subjects_.size());
  std::ranges::transform(subjects_, images.begin(), &Subject::image);
  return images;
}

std::vector<ImageCoverage> AdequacyMeter::coverage() const {
  std::vector<ImageCoverage> all;
  for (const Subject& subject : subjects_) {
    const Scheduler scheduler(*subject.image, *subject.program, options_.scheduler);
    const Structure structure =
        recoverStructure(*subject.program, scheduler, subject.record.hints, options_.mostAnalysisSteps);
    all.push_back(describeCoverage(subject.image, *subject.program, scheduler, structure, subject.record));
  }
  return all;
}

std::vector<ImageCoverage> measureCoverage(std::span<const TestCase> cases, const AdequacyOptions& options) {
  AdequacyMeter meter(options);
  for (const TestCase& test : cases) meter.add(test);
  return meter.coverage();
}

}  // namespace micafuzz
