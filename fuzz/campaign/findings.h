// Failing cases, shrunk, and grouped by their cause and their fix.
#pragma once

#include <functional>
#include <map>
#include <set>
#include <vector>

#include "fuzz/campaign/batch.h"
#include "fuzz/campaign/options.h"
#include "oracle/story.h"
#include "oracle/watched_trial.h"

namespace micafuzz {

struct Finding {
  TestCase test;  // its level is the weakest that reproduces it
  Watch watch;
  Failure failure;
  Story story;
  u64 run = 0;           // of the campaign, in which it was first met
  bool isShrunk = true;  // else the time ran out

  bool isWarning() const { return failure.symptom.severity != Severity::Failure; }
};

inline CaseFile caseFileOf(const Finding& finding, const Golden& golden, const std::string& scheduler) {
  return {finding.test, golden, finding.failure.kind, finding.failure.cycle, kTimingModel, finding.watch, scheduler};
}

struct Suppressed {
  std::set<std::string> causes;
  std::set<std::string> rules;  // that have covered any
};

class Findings {
 public:
  static constexpr std::size_t kMostFailures = 100;
  static constexpr std::size_t kMostWarnings = 20;

  explicit Findings(const CampaignOptions& options, Suppressed earlier = {});

  // Returns the index of the finding that this case has added, or has replaced because it needs a weaker level,
  // or whose fix it has added to.
  // If the thread is cancelled meanwhile, a failure is kept as far as it has been worked out.
  std::optional<std::size_t> add(const BatchResult::Failing& failing, const std::function<bool()>& stopShrinking);
  // The same for one that is worked out already.
  std::optional<std::size_t> keep(Finding finding);

  // About a vector or a variable of that name. The rule then counts as used.
  bool suppressesDoubt(std::string_view name);

  const std::vector<Finding>& all() const { return findings_; }
  std::size_t count(Severity severity) const;
  const Suppressed& suppressed() const { return suppressed_; }
  // At the end of a search: in what way these are not all, or not all that the user meant to leave out.
  std::vector<std::string> doubts() const;

 private:
  std::optional<Finding> examine(const TestCase& test, Watch watch, Symptom symptom);
  Finding explained(TestCase test, Watch watch, Failure failure);
  std::optional<Finding> shrunk(const Finding& finding, const std::function<bool()>& stopShrinking);
  std::optional<std::size_t> placeFor(const Finding& finding);
  std::optional<std::size_t> placeOfFix(const Finding& finding) const;
  std::size_t join(std::size_t place, Finding finding);

  const CampaignOptions& options_;
  std::optional<WatchedTrial> trial_;  // made for the first failing case, as a large network takes long
  std::vector<Finding> findings_;
  std::map<std::string, Level> joined_;             // the causes that are part of another's finding, and at what level
  std::map<std::string, std::string> delayDoubts_;  // by cause
  Suppressed suppressed_;
};

}  // namespace micafuzz
