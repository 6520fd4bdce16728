#include "report/html/coverage_sections.h"

#include <fmt/format.h>

#include "core-avr/input.h"
#include "fuzz/adequacy/meter.h"
#include "report/html/markup.h"
#include "report/html/reached_source.h"
#include "sched/cancellation.h"

namespace micafuzz {
namespace {

// Measuring is slow, so it gets a small share of what the search took.
constexpr u64 kFewestMeasuredInstructions = 400'000;
constexpr u64 kMeasuredInstructionsPerRun = 50;
constexpr u64 kMostMeasuredInstructions = 100'000'000;
constexpr u64 kMostAnalysisSteps = kAnalysisSteps / 10;
constexpr Cycle kMeasuredAfterChange = 1 << 21;
constexpr std::size_t kMostSourceRows = 30'000;

// The short ones come first, each up to a little after what made it new.
std::vector<TestCase> casesToMeasure(const Report& report, const CampaignOptions& options,
                                     const Checkpoint& checkpoint) {
  std::vector<TestCase> cases{options.given};
  cases.front().duration = std::min(options.given.duration, kMeasuredAfterChange / 2);
  for (const Report::Entry* entry : report.entries(Severity::Failure)) cases.push_back(entry->finding.test);
  for (const Corpus::Entry& entry : checkpoint.corpus) {
    if (entry.novelty == Coverage::Novelty::Count) continue;
    cases.push_back(entry.candidate.test);
    cases.back().duration = std::min(entry.candidate.test.duration, entry.candidate.from + kMeasuredAfterChange);
  }
  std::ranges::stable_sort(cases, {}, &TestCase::duration);
  return cases;
}

bool isMeasureOf(const ImageCoverage& coverage, const Image& image) { return coverage.image == printable(image.name); }

std::string imageHeading(const Image& image, std::size_t images) {
  return images > 1 ? fmt::format("<h3>{}</h3>", htmlText(fileNameOf(image))) : "";
}

}  // namespace

std::vector<ImageCoverage> measureSample(const Report& report, const CampaignOptions& options,
                                         const Checkpoint& checkpoint) try {
  throwIfCancelled();
  const u64 instructions =
      std::min(kFewestMeasuredInstructions + kMeasuredInstructionsPerRun * checkpoint.runs, kMostMeasuredInstructions);
  return measureCoverage(casesToMeasure(report, options, checkpoint),
                         {options.scheduler, instructions, kMostAnalysisSteps});
} catch (const Cancelled&) {
  return {};
}

std::string sourceSection(std::vector<Reach> reaches, const std::vector<ImageCoverage>& sample) {
  std::string html = "<h2 id=source>Source</h2>";
  if (reaches.empty()) return html + noTimeFor("the source");
  html +=
      "<p>What the search has reached. A line is <i>struck</i> when an interrupt comes just before one of its "
      "instructions. Code that nothing struck was not tried for races.</p>" +
      reachLegend();
  std::size_t rowsLeft = kMostSourceRows;
  for (Reach& reach : reaches) {
    // The sample adds the ways to the crashes, and straight code that only a pointer leads to.
    for (const ImageCoverage& coverage : sample) {
      if (!isMeasureOf(coverage, *reach.image)) continue;
      for (const CodeAddress pc : coverage.executed) reach.instructions[pc].isReached = true;
    }
    html += imageHeading(*reach.image, reaches.size()) + reachedSource(reach, rowsLeft);
  }
  return html;
}

std::string flowSection(const std::vector<ImageCoverage>& sample, const TestCase& given, FlowFigures& figures) {
  std::string html = "<h2 id=flow>Flow graph</h2>";
  if (sample.empty()) return html + noTimeFor("the flow graph");
  html +=
      "<p>What can interrupt what, and which lines share a variable across an interrupt. Read along the arrows. A "
      "<i>block</i> lasts until interrupts are next turned on or off, and a handler returns to the block that it "
      "struck.</p>"
      "<p>A solid arrow was seen in a sample of the search's shortest cases, and a dashed one was not. "
      "<code>micafuzz coverage</code> on this folder measures all cases.</p>\n";
  for (const ImageCoverage& coverage : sample) {
    const auto mote =
        std::ranges::find_if(given.motes, [&](const MoteSetup& each) { return isMeasureOf(coverage, *each.image); });
    if (mote == given.motes.end()) continue;
    const ImageCoverage::Tally& edges = coverage.tallies[Criterion::InterContextEdges];
    const ImageCoverage::Tally& uses = coverage.tallies[Criterion::InterContextUses];
    html += imageHeading(*mote->image, sample.size()) + figures.draw(coverage, mote->chip()) +
            fmt::format(
                "<p><small>In all, the sample has {} of {} edges between routines, and {} of {} pairs of a store and "
                "a load across an interrupt.</small></p>\n",
                edges.covered, edges.total, uses.covered, uses.total);
  }
  return html;
}

}  // namespace micafuzz
