#include "report/html/finding_article.h"

#include <fmt/format.h>

#include <boost/algorithm/string/replace.hpp>

#include "fuzz/adequacy/image_coverage.h"
#include "fuzz/campaign/verdict.h"
#include "report/html/finding_code.h"
#include "report/html/level_words.h"
#include "report/html/markup.h"
#include "report/kind_meanings.h"
#include "sched/files/units.h"

namespace micafuzz {
namespace {

const MoteSetup& moteThatFailed(const Finding& finding) { return finding.test.motes[finding.failure.symptom.node]; }

std::string anchorOf(const ShownFinding& shown) {
  return fmt::format("{}{}", shown.finding.isWarning() ? 'w' : 'f', shown.number);
}

std::string headlineOf(const ShownFinding& shown) {
  const Finding& finding = shown.finding;
  return fmt::format("{} {}: {}", finding.isWarning() ? "Warning" : "Failure", shown.number,
                     htmlTextOfCode(titleOf(finding), moteThatFailed(finding).chip()));
}

std::string whereItFailed(const Finding& finding) {
  const MoteSetup& mote = moteThatFailed(finding);
  const SourcePlace& source = finding.story.places.front();
  const auto code = [&](const std::string& text) { return "<code>" + htmlTextOfCode(text, mote.chip()) + "</code>"; };
  std::string place = source.line == 0 || source.function.empty()
                          ? code(lineOf(source))
                          : code(fmt::format("{}:{}", source.file, source.line)) + " in " + code(source.function);
  if (finding.test.motes.size() == 1) return place;
  return fmt::format("{} on mote {}, which runs {}", place, finding.failure.symptom.node,
                     htmlText(fileNameOf(*mote.image)));
}

std::string levelBadge(Level level) {
  return fmt::format(R"(<b class="level {}">{}</b>)", nameOf(level), wordsFor(level).verdict);
}

std::string fixText(const Story& story, const ChipDescription& chip) {
  if (!story.fix) return std::string(kNoFix) + ".";
  const std::string also = story.fix->alsoRemovesText();
  return htmlTextOfCode(story.fix->text() + (also.empty() ? "." : ". It also removes: " + also + "."), chip);
}

std::string factsOf(const ShownFinding& shown) {
  const Finding& finding = shown.finding;
  const Story& story = finding.story;
  std::string html;
  const auto add = [&](std::string_view term, const std::string& text) {
    html += fmt::format("<dt>{}<dd>{}\n", term, text);
  };
  if (const auto meaning = kKindMeanings.find(finding.failure.kind); meaning != kKindMeanings.end())
    add("What", fmt::format("{}.{}", meaning->second, finding.isWarning() ? " No harm was shown." : ""));
  add(blamesItsPlace(finding.failure) ? "Where" : "Ended at", whereItFailed(finding));
  const Level level = finding.test.level;
  add("When", fmt::format("{} {} <small>(level <code>{}</code>)</small>", levelBadge(level), wordsFor(level).reason,
                          nameOf(level)));
  if (story.window != 0) add("Window", counted(story.window, "cycle") + ", in which the interrupt has to come.");
  if (story.fix || story.lacksFix) add("Fix", fixText(story, moteThatFailed(finding).chip()));
  add("Replay", fmt::format("<kbd>{}</kbd> <small>in the folder where <code>fuzz</code> was run{}</small>",
                            htmlText(shown.replayCommand),
                            finding.isWarning() ? "" : "; add <code>--firmware NEW.elf</code> to check a fix"));
  return "<dl>" + html + "</dl>\n";
}

// Its place is set off, since a function's name may read like a word of the sentence.
std::string stepText(const Story::Step& step, const ChipDescription& chip) {
  const std::string place = htmlTextOfCode(step.place.text(), chip);
  const std::string text = htmlTextOfCode(step.text, chip);
  return step.place.address == 0 ? text : boost::replace_first_copy(text, place, "<code>" + place + "</code>");
}

std::string storyList(const Finding& finding) {
  const TestCase& test = finding.test;
  std::string html;
  for (std::size_t number = 1; const Story::Step& step : finding.story.steps) {
    const ChipDescription& chip = test.motes[step.node].chip();
    html += fmt::format("<li><b class=step>{}</b><div>{}{}", number++,
                        test.motes.size() > 1 ? fmt::format("<b>Mote {}:</b> ", step.node) : "", stepText(step, chip));
    for (const std::string& frame : step.stack)
      html += fmt::format("<div class=frame>{}</div>", htmlTextOfCode(frame, chip));
    html += fmt::format("</div><small>{}, cycle {}</small>\n", formatTime(step.cycle, test.clock), step.cycle);
  }
  return "<ol class=story>" + html + "</ol>\n";
}

}  // namespace

std::string findingLink(const ShownFinding& shown) {
  return fmt::format("<li><div><a href=#{}>{}</a><br><small>{}</small></div>{}\n", anchorOf(shown), headlineOf(shown),
                     whereItFailed(shown.finding), levelBadge(shown.finding.test.level));
}

std::string findingArticle(const ShownFinding& shown) {
  const Finding& finding = shown.finding;
  return fmt::format(
      "<article id={} class={}><h3>{}</h3><p class=summary>{}</p>\n{}<h4>Step by step</h4>{}{}<h4>In the code</h4>{}"
      "</article>\n",
      anchorOf(shown), finding.isWarning() ? "warning" : "failure", headlineOf(shown),
      htmlTextOfCode(finding.failure.summary, moteThatFailed(finding).chip()), factsOf(shown), shown.timeline,
      storyList(finding), findingCode(finding));
}

}  // namespace micafuzz
