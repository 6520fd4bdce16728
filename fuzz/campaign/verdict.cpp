#include "fuzz/campaign/verdict.h"

#include <fmt/format.h>

#include <algorithm>

#include "core-avr/input.h"

namespace micafuzz {

void Verdict::dropCase() {
  if (!finding) return;
  TestCase rest;
  rest.clock = finding->test.clock;
  rest.level = finding->test.level;
  std::map<SharedImage, SharedImage> names;
  for (const MoteSetup& mote : finding->test.motes) {
    SharedImage& named = names[mote.image];
    if (!named) {
      Image empty(mote.chip());
      empty.name = mote.image->name;
      empty.flash = Bytes();
      empty.eeprom = Bytes();
      named = std::make_shared<const Image>(std::move(empty));
    }
    rest.addMote(named);
  }
  finding->test = std::move(rest);
}

Verdict verdictOn(std::string name, Finding finding, std::string caseFile) {
  const auto outcome = finding.isWarning() ? Verdict::Outcome::Warned : Verdict::Outcome::Failed;
  std::string summary = fmt::format("{} (assumes {})", titleOf(finding), nameOf(finding.test.level));
  return {std::move(name), outcome, std::move(summary), {}, std::move(finding), std::move(caseFile)};
}

bool blamesItsPlace(const Failure& failure) {
  switch (failure.symptom.reason) {
    case StopReason::Exited:
    case StopReason::SpecificationBroken:
    case StopReason::ProtocolBroken:
    case StopReason::UnhandledInterrupt:
    case StopReason::StackOverflow:
    case StopReason::WatchdogReset: return false;
    default: return !failure.symptom.isDifference();
  }
}

// The compiler numbers static locals anew in each build: "count.1604".
std::string variableOf(const Finding& finding) {
  const std::string& name = finding.story.variable;
  const std::size_t last = name.find_last_not_of("0123456789");
  return last != std::string::npos && name[last] == '.' ? name.substr(0, last) : name;
}

std::string titleOf(const Finding& finding) {
  const Story& story = finding.story;
  const std::string& kind = finding.failure.kind;
  // Its summary begins like `invariant "low" (spec.lua:3)`.
  if (finding.failure.symptom.reason == StopReason::SpecificationBroken) {
    const std::string& summary = finding.failure.summary;
    const std::size_t quote = summary.find("\" (");
    return "breach of " + summary.substr(0, quote != std::string::npos ? quote + 1 : summary.find(" ("));
  }
  // Its summary begins with the part's name.
  if (finding.failure.symptom.reason == StopReason::ProtocolBroken)
    return kind + " of " + finding.failure.summary.substr(0, finding.failure.summary.find(':'));
  if (finding.failure.symptom.race != RaceKind::None && !story.variable.empty())
    return kind + " of " + variableOf(finding);
  const std::string& function = story.places.front().function;
  return blamesItsPlace(finding.failure) && !function.empty() ? kind + " in " + printable(function) : kind;
}

}  // namespace micafuzz
