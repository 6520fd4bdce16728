#include "report/html/page.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "core-avr/input.h"
#include "report/html/account_section.h"
#include "report/html/coverage_sections.h"
#include "report/html/finding_article.h"
#include "report/html/history_figure.h"
#include "report/html/level_words.h"
#include "report/html/markup.h"
#include "report/html/replay_command.h"
#include "report/html/style.h"
#include "report/html/timeline_figure.h"
#include "sched/cancellation.h"
#include "sched/files/units.h"

namespace micafuzz {
namespace {

constexpr std::size_t kMostTimelines = 20;

constexpr std::string_view kPageFrame = R"(<!DOCTYPE html>
<html lang="en"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>{title} - micafuzz</title>
<style>{style}</style></head><body>
<header><h1>{title}</h1>{header}</header>
<main>{main}</main></body></html>
)";

std::string timelineIfAffordable(const Finding& finding, std::size_t number, const SchedulerNames& scheduler) try {
  if (number > kMostTimelines)
    return fmt::format("<p><small>Only the first {} have a timeline.</small></p>", kMostTimelines);
  throwIfCancelled();
  return timelineFigure(finding, scheduler);
} catch (const Cancelled&) {
  return noTimeFor("the timeline");
}

std::vector<Reach> reachIfAffordable(const TestCase& given, const Checkpoint& checkpoint) try {
  throwIfCancelled();
  return reachOf(given, checkpoint.features);
} catch (const Cancelled&) {
  return {};
}

// Those that ask the least of the hardware come first.
std::vector<ShownFinding> findingsToShow(const Report& report, Severity severity, const SchedulerNames& scheduler,
                                         std::string_view program) {
  std::vector<const Report::Entry*> entries = report.entries(severity);
  std::ranges::stable_sort(entries, {}, [](const Report::Entry* entry) { return entry->finding.test.level; });
  std::vector<ShownFinding> shown;
  for (const Report::Entry* entry : entries) {
    const std::size_t number = shown.size() + 1;
    shown.push_back({entry->finding, number, replayCommandFor(program, report.folder() / entry->caseName),
                     timelineIfAffordable(entry->finding, number, scheduler)});
  }
  return shown;
}

std::string pageTitle(const TestCase& given) {
  std::vector<std::string> names;
  for (const MoteSetup& mote : given.motes) {
    if (std::string name = fileNameOf(*mote.image); std::ranges::count(names, name) == 0)
      names.push_back(std::move(name));
  }
  const std::string network = given.motes.size() > 1 ? fmt::format("{} motes: ", given.motes.size()) : "";
  return htmlText(fmt::format("{}{}", network, fmt::join(names, ", ")));
}

std::string failureCount(const std::vector<ShownFinding>& failures) {
  if (failures.empty()) return "<b class=clean>No failure found</b>";
  const auto inField =
      std::ranges::count(failures, Level::Physical, [](const ShownFinding& each) { return each.finding.test.level; });
  const std::string which = failures.size() == 1 ? "which" : fmt::format("of which {}", inField);
  return fmt::format("<b class=failed>{}{}</b>", counted(failures.size(), "failure"),
                     inField == 0 ? "" : ", " + which + " can happen in the field");
}

std::string outcomeParagraphs(const std::vector<ShownFinding>& failures, std::size_t warnings,
                              const CampaignOptions& options, const CampaignStatus& status) {
  std::string html = "<p class=outcome>" + failureCount(failures);
  if (warnings > 0) html += " &middot; " + counted(warnings, "warning");
  if (status.suppressed > 0) html += fmt::format(" &middot; {} suppressed", status.suppressed);
  html += fmt::format(
      "</p><p>micafuzz made {} of up to {:g} s, with seed {}, and varied when interrupts and inputs come.</p>\n",
      counted(status.runs, "run"), options.given.clock.secondsOf(options.given.duration), options.seed);
  if (status.exhaustive && status.exhaustive->isComplete) {
    html += fmt::format("<p>Its exhaustive search is complete: up to {}, from {} to {}.</p>\n",
                        counted(options.exhaustive->preemptions, "preemption"),
                        formatTime(options.exhaustive->from, options.given.clock),
                        formatTime(options.exhaustive->until, options.given.clock));
  }
  if (const std::size_t untried = status.account.count(WindowState::Untried); untried > 0)
    html +=
        fmt::format("<p class=doubt><b>Still untried:</b> <a href=#windows>{}</a>.</p>\n", counted(untried, "window"));
  for (const std::string& doubt : status.doubts)
    html += fmt::format("<p class=doubt><b>This result says less than it seems to:</b> {}.</p>\n", htmlText(doubt));
  return html;
}

std::string levelGuide(Level searched) {
  std::string html =
      "<details><summary>How likely is a finding? The four levels</summary><p>Each finding has the first of these "
      "levels at which the search could bring it about.</p><dl class=levels>";
  for (const Level level : {Level::Physical, Level::Shifted, Level::Armed, Level::Any}) {
    html += fmt::format(
        "<dt><code>{0}</code><dd><b>{1}.</b> {2}{3}", nameOf(level), wordsFor(level).verdict, wordsFor(level).reason,
        level <= searched ? ""
                          : fmt::format(" <i>Not searched; that takes <code>--assume {}</code>.</i>", nameOf(level)));
  }
  return html + "</dl></details>\n";
}

std::string contentsOf(const std::vector<ShownFinding>& failures, const std::vector<ShownFinding>& warnings,
                       bool hasRequirements) {
  std::string html = "<nav aria-label=Contents>";
  if (failures.size() + warnings.size() > 1) {
    html += "<ul class=findings>";
    for (const ShownFinding& each : failures) html += findingLink(each);
    for (const ShownFinding& each : warnings) html += findingLink(each);
    html += "</ul>";
  }
  return html + fmt::format(
                    "<p>What was tried: {}<a href=#windows>Shared variables</a> <a href=#coverage>Coverage</a> <a "
                    "href=#source>Source</a> "
                    "<a href=#flow>Flow graph</a></p></nav>\n",
                    hasRequirements ? "<a href=#requirements>Requirements</a> " : "");
}

std::string findingsSection(std::string_view opening, const std::vector<ShownFinding>& findings) {
  std::string html(findings.empty() ? "" : opening);
  for (const ShownFinding& each : findings) html += findingArticle(each);
  return html;
}

std::string requirementSection(const Specification& specification, const std::vector<u64>& runs) {
  std::string html =
      "<h2 id=requirements>Requirements</h2><table><tr><th>Requirement<th>Case<th>Runs that exercised it";
  for (std::size_t index = 0; index < runs.size(); ++index) {
    const auto& [requirement, name] = specification.obligations()[index];
    html += fmt::format("<tr><td>{}<td>{}<td>{}", htmlText(requirement), htmlText(name),
                        runs[index] == 0 ? "<b class=failed>never</b>" : std::to_string(runs[index]));
  }
  return html + "</table>\n";
}

}  // namespace

void writeHtmlReport(const Report& report, const CampaignOptions& options, const CampaignStatus& status,
                     const Checkpoint& checkpoint, std::string_view program) {
  // Time may run out, so the cheapest comes first.
  std::vector<Reach> reaches = reachIfAffordable(options.given, checkpoint);
  const std::vector<ShownFinding> failures = findingsToShow(report, Severity::Failure, options.scheduler, program);
  const std::vector<ShownFinding> warnings = findingsToShow(report, Severity::Warning, options.scheduler, program);
  const std::vector<ImageCoverage> sample = measureSample(report, options, checkpoint);

  const bool hasRequirements = !status.obligations.empty();
  const std::string header = outcomeParagraphs(failures, warnings.size(), options, status) +
                             contentsOf(failures, warnings, hasRequirements) + levelGuide(options.level);
  std::string main = findingsSection("<h2>Failures</h2>", failures);
  main += findingsSection("<h2>Warnings</h2><p>These look like races, but no replay showed harm.</p>", warnings);
  if (hasRequirements) main += requirementSection(*options.given.specification, status.obligations);
  main += accountSection(status.account, options.given.motes.size() > 1);
  main += "<h2 id=coverage>Coverage</h2><p>A curve that still rises at its end asks for a longer search.</p>" +
          historyFigure(checkpoint.history, status);
  main += sourceSection(std::move(reaches), sample);
  FlowFigures flowFigures;
  main += flowSection(sample, options.given, flowFigures);

  OutputFile file(report.folder() / "report.html");
  file.write(fmt::format(kPageFrame, fmt::arg("title", pageTitle(options.given)),
                         fmt::arg("style", std::string(kPageStyle) + flowFigures.style()), fmt::arg("header", header),
                         fmt::arg("main", main)));
  file.commit();
}

}  // namespace micafuzz
