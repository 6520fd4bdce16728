// Runs cases on the interpreter, and measures what they cover of each image in them.
#pragma once

#include <deque>
#include <span>

#include "fuzz/adequacy/image_coverage.h"
#include "sched/test_case.h"

namespace micafuzz {

struct AdequacyOptions {
  SchedulerNames scheduler;
  // Over all cases and motes. Cases are cut short once it is used up.
  u64 mostInstructions = kNever;
  u64 mostAnalysisSteps = kAnalysisSteps;  // for each image
};

class AdequacyMeter {
 public:
  explicit AdequacyMeter(AdequacyOptions options = {}) : options_(std::move(options)) {}

  // A case that fails counts up to its failure.
  ByCriterion<MetRequirements> add(const TestCase& test);

  std::vector<SharedImage> images() const;
  // Analyses each image, with what the runs have shown of its indirect calls.
  std::vector<ImageCoverage> coverage() const;

 private:
  struct Subject {
    SharedImage image;
    std::unique_ptr<const Program> program;
    RunRecord record;
    std::map<FlowEdge, u32> edgeNumbers;
    std::map<DefinitionUse, u32> pairNumbers;
    std::map<BranchOutcome, u32> branchNumbers;
  };

  std::size_t subjectOf(const SharedImage& image, const Program& program);
  void absorb(Subject& subject, const RunRecord& run, ByCriterion<MetRequirements>& met);

  AdequacyOptions options_;
  std::deque<Subject> subjects_;
  ByCriterion<u32> numbersGiven_;
  u64 instructions_ = 0;
};

std::vector<ImageCoverage> measureCoverage(std::span<const TestCase> cases, const AdequacyOptions& options = {});

}  // namespace micafuzz
