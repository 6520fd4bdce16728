#include "report/verdict_text.h"

#include <fmt/format.h>

#include <algorithm>

#include "sched/files/units.h"

namespace micafuzz {

std::string_view outcomeNameOf(const Verdict& verdict) {
  constexpr std::array<std::string_view, 8> kNames{"passed", "warning",     "failure",         "unusable",
                                                   "gone",   "still fails", "fails otherwise", "not reached"};
  return kNames[static_cast<std::size_t>(verdict.outcome)];
}

std::vector<std::string> detailsOf(const Verdict& verdict) {
  std::vector<std::string> lines;
  for (const std::string& note : verdict.notes) lines.push_back("  " + note);
  for (const std::string& doubt : verdict.doubts) lines.push_back("  warning: " + doubt);
  if (const std::optional<Finding>& finding = verdict.finding)
    std::ranges::move(storyLines(finding->story, finding->test), std::back_inserter(lines));
  if (!verdict.caseFile.empty() && verdict.caseFile != verdict.name) lines.push_back("  case: " + verdict.caseFile);
  return lines;
}

std::string tallyOf(const std::vector<Verdict>& verdicts, std::string_view noun) {
  const auto failed = std::ranges::count_if(verdicts, &Verdict::isFailure);
  const auto unjudged = std::ranges::count_if(verdicts, &Verdict::isError);
  return fmt::format("{}: {} passed, {} failed{}", counted(verdicts.size(), noun),
                     std::ssize(verdicts) - failed - unjudged, failed,
                     unjudged > 0 ? fmt::format(", {} could not be judged", unjudged) : "");
}

}  // namespace micafuzz
