#include "fuzz/campaign/suppressions.h"

#include <fmt/format.h>
#include <fnmatch.h>

#include <algorithm>
#include <boost/algorithm/string.hpp>

#include "core-avr/input.h"
#include "sched/files/words.h"

namespace micafuzz {
namespace {

constexpr std::size_t kMostRules = 10'000;

// Brackets stand for themselves, blanks do not count, and nesC's two ways to join names are alike.
bool matchesName(const std::string& pattern, const std::string& name) {
  const auto spelled = [](const std::string& text) { return boost::erase_all_copy(withUnderscores(text), " "); };
  return !name.empty() && fnmatch(boost::replace_all_copy(spelled(pattern), "[", "[[]").c_str(), spelled(name).c_str(),
                                  FNM_CASEFOLD) == 0;
}

bool isKind(const std::string& pattern) {
  const auto fits = [&](std::string_view kind) { return matchesName(pattern, std::string(kind)); };
  return fits(Suppressions::kDoubt) || std::ranges::any_of(kRaceKindNames, fits) ||
         std::ranges::any_of(kOtherFailureKinds, fits);
}

}  // namespace

void Suppressions::parse(std::string_view name, std::string_view text) {
  bool isFirst = true;
  forEachStatement(name, text, kMostInputs, [&](Words& words) {
    if (std::exchange(isFirst, false) && words.takeIf("kind")) return words.skipRest();  // a header row
    Rule rule{words.takeSourceName("the kind"), ""};
    // The sanitizers' spelling is kind:pattern.
    if (const std::size_t colon = rule.kind.find(':'); colon != std::string::npos) {
      rule = {rule.kind.substr(0, colon), rule.kind.substr(colon + 1)};
    }
    if (!isKind(rule.kind)) throw InputError(quote(rule.kind) + " is not a kind of finding, such as torn-read, or *");
    if (rule.pattern.empty()) rule.pattern = words.takeSourceName("the variable, function or file");
    if (rules_.size() == kMostRules) throw InputError(fmt::format("more than the limit of {} rules", kMostRules));
    rules_.push_back(std::move(rule));
  });
}

std::string Suppressions::Rule::text() const { return printable(kind + " " + pattern); }

std::set<std::string> Suppressions::all() const {
  std::set<std::string> texts;
  for (const Rule& rule : rules_) texts.insert(rule.text());
  return texts;
}

std::set<std::string> Suppressions::covering(std::string_view kind, const Story& story) const {
  std::vector<std::string> names = story.names;
  for (const SourcePlace& place : story.places) {
    names.insert(names.end(), {place.file, fmt::format("0x{:x}", place.address)});
    if (place.line != 0) names.push_back(fmt::format("{}:{}", place.file, place.line));
  }
  std::set<std::string> texts;
  for (const Rule& rule : rules_) {
    const auto isNamed = [&](const std::string& each) { return matchesName(rule.pattern, each); };
    // `*` stands for any kind of finding, and hides no doubt.
    const bool isOfKind = kind == kDoubt ? boost::iequals(rule.kind, kind) : matchesName(rule.kind, std::string(kind));
    if (isOfKind && std::ranges::any_of(names, isNamed)) texts.insert(rule.text());
  }
  return texts;
}

}  // namespace micafuzz
