#include "report/sarif.h"

#include <fmt/format.h>

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>
#include <nlohmann/json.hpp>

#include "core-avr/input.h"
#include "report/kind_meanings.h"

namespace micafuzz {
namespace {

using SarifObject = nlohmann::ordered_json;

constexpr const char* kSarifSchema =
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";

// Section 3.11: braces mark placeholders, and "[text](address)" a link.
SarifObject sarifMessage(std::string text) {
  boost::replace_all(text, "{", "{{");
  boost::replace_all(text, "}", "}}");
  boost::replace_all(text, "](", "] (");
  return {{"text", text}};
}

std::string percentEncoded(const std::filesystem::path& path) {
  std::string uri;
  for (const char each : path.generic_string()) {
    const bool isPlain = std::isalnum(low(each)) != 0 || std::string_view("-._~/").find(each) != std::string_view::npos;
    uri += isPlain ? std::string(1, each) : fmt::format("%{:02X}", low(each));
  }
  return uri;
}

class SarifResults {
 public:
  explicit SarifResults(std::filesystem::path sourceRoot) : sourceRoot_(std::move(sourceRoot)) {}

  // Several cases of one fault are one result.
  void add(const Finding& finding, const std::string& caseFile) {
    const SourcePlace& place = finding.story.places.front();
    const std::string file = blamesItsPlace(finding.failure) ? printable(place.file) : "";
    const std::string identity = titleOf(finding) + (file.empty() ? "" : " in " + file);
    faults_[identity].try_emplace({finding.isWarning(), place.line, finding.story.cause}, resultOf(finding, caseFile));
  }

  // Faults that look alike are numbered in the order of their lines, which edits elsewhere do not change.
  SarifObject list() const {
    SarifObject results = SarifObject::array();
    for (const auto& [identity, alike] : faults_) {
      unsigned number = 0;
      for (const auto& [order, result] : alike) {
        // GitHub computes primaryLocationLineHash from the source, and warns of any other value.
        results.emplace_back(result)["partialFingerprints"]["fault/v1"] = fmt::format("{}:{}", identity, ++number);
      }
    }
    return results;
  }

 private:
  SarifObject artifactOf(const std::filesystem::path& file) const {
    std::error_code unresolved;
    std::filesystem::path path = file.lexically_normal();
    if (path.is_absolute()) {
      const std::filesystem::path inside = weakly_canonical(path, unresolved).lexically_relative(sourceRoot_);
      if (inside.empty() || *inside.begin() == "..") return {{"uri", "file://" + percentEncoded(path)}};
      path = inside;
    }
    return {{"uri", percentEncoded(path)}, {"uriBaseId", "SRCROOT"}};
  }

  // Viewers drop a result that has no file, so without line information it is the firmware's.
  SarifObject locationOf(const SourcePlace& place, const Image& image) const {
    SarifObject location;
    SarifObject& physical = location["physicalLocation"];
    physical["artifactLocation"] = artifactOf(place.line != 0 ? place.path : image.name);
    physical["region"]["startLine"] = std::max(place.line, 1U);
    physical["address"]["absoluteAddress"] = place.address;
    if (!place.function.empty())
      location["logicalLocations"].push_back({{"name", printable(place.function)}, {"kind", "function"}});
    return location;
  }

  SarifObject locationOf(const Fix::Stretch& stretch, const Image& image) const {
    SourcePlace place;
    place.function = stretch.function;
    place.path = stretch.path;
    (stretch.hasLines() ? place.line : place.address) = stretch.from;
    SarifObject location = locationOf(place, image);
    if (!stretch.hasLines()) return location;
    location["physicalLocation"]["region"]["endLine"] = stretch.to;
    location["physicalLocation"].erase("address");
    return location;
  }

  // Viewers show one location, so the fix's further stretches and the place of the failure become related ones.
  void pointAtFix(SarifObject& result, const Finding& finding, const Image& image) const {
    const Fix& fix = finding.story.fix.value();
    const auto relate = [&](SarifObject location, const std::string& text) {
      location["id"] = result["relatedLocations"].size();
      location["message"] = sarifMessage(text);
      result["relatedLocations"].push_back(std::move(location));
    };
    result["message"] = sarifMessage(fmt::format("{}. Fix: {}.", finding.failure.summary, fix.text()));
    for (std::size_t index = 1; index < fix.stretches.size(); ++index)
      relate(locationOf(fix.stretches[index], image), "make this atomic too");
    relate(result["locations"][0], titleOf(finding));
    result["locations"][0] = locationOf(fix.stretches.front(), image);
  }

  SarifObject resultOf(const Finding& finding, const std::string& caseFile) const {
    const auto imageOf = [&](u16 node) -> const Image& { return *finding.test.motes[node].image; };
    const std::vector<SourcePlace>& places = finding.story.places;
    // A library's routine has no lines, but another of the accesses may have.
    const auto inSource = std::ranges::find_if(places, [](const SourcePlace& each) { return each.line != 0; });
    SarifObject result{{"ruleId", finding.failure.kind},
                       {"level", finding.isWarning() ? "warning" : "error"},
                       {"message", sarifMessage(finding.failure.summary)}};
    const Image& image = imageOf(finding.failure.symptom.node);
    result["locations"].push_back(locationOf(inSource != places.end() ? *inSource : places.front(), image));
    if (finding.story.fix) pointAtFix(result, finding, image);
    SarifObject flow;
    for (const Story::Step& step : finding.story.steps) {
      if (step.place.line == 0) continue;
      SarifObject location = locationOf(step.place, imageOf(step.node));
      location["message"] = sarifMessage(step.text);
      flow["locations"].push_back({{"location", std::move(location)}});
    }
    if (!flow.is_null()) result["codeFlows"][0]["threadFlows"].push_back(std::move(flow));
    result["properties"] = {{"assumes", nameOf(finding.test.level)}, {"case", caseFile}};
    return result;
  }

  std::filesystem::path sourceRoot_;
  std::map<std::string, std::map<std::tuple<bool, unsigned, std::string>, SarifObject>> faults_;
};

SarifObject sarifRules(const SarifObject& results) {
  SarifObject rules = SarifObject::array();
  for (const auto& [kind, description] : kKindMeanings) {
    const std::string id(kind);
    if (std::none_of(results.begin(), results.end(), [&](const SarifObject& each) { return each["ruleId"] == id; }))
      continue;
    rules.push_back({{"id", id},
                     {"shortDescription", sarifMessage(std::string(description))},
                     {"fullDescription", sarifMessage(fmt::format("{}.", description))},
                     {"help", sarifMessage("`micafuzz replay CASE` repeats the run, and `micafuzz replay CASE "
                                           "--firmware NEW.elf` checks a fix.")}});
  }
  return rules;
}

}  // namespace

std::filesystem::path sourceRootOf(const std::filesystem::path& folder) {
  std::error_code unreadable;
  for (std::filesystem::path each = folder; each.has_relative_path(); each = each.parent_path()) {
    if (exists(each / ".git", unreadable)) return each;
  }
  return folder;
}

std::string toSarif(const std::vector<Verdict>& verdicts, const std::filesystem::path& sourceRoot,
                    std::string_view toolVersion) {
  SarifResults results(sourceRoot);
  SarifObject invocation{{"executionSuccessful", std::ranges::none_of(verdicts, &Verdict::isError)}};
  for (const Verdict& verdict : verdicts) {
    if (verdict.finding) results.add(*verdict.finding, verdict.caseFile.empty() ? verdict.name : verdict.caseFile);
    const auto notify = [&](const char* level, const std::string& text) {
      invocation["toolExecutionNotifications"].push_back(
          {{"level", level}, {"message", sarifMessage(verdict.name + ": " + text)}});
    };
    if (verdict.isError()) notify("error", verdict.summary);
    for (const std::string& doubt : verdict.doubts) notify("warning", doubt);
  }
  const SarifObject list = results.list();
  SarifObject run;
  run["tool"]["driver"] = {{"name", "micafuzz"}, {"version", toolVersion}, {"rules", sarifRules(list)}};
  run["invocations"].push_back(std::move(invocation));
  run["originalUriBaseIds"]["SRCROOT"]["uri"] = "file://" + percentEncoded(sourceRoot / "");
  run["results"] = list;
  SarifObject log{{"version", "2.1.0"}, {"$schema", kSarifSchema}};
  log["runs"].push_back(std::move(run));
  return log.dump(2) + "\n";
}

}  // namespace micafuzz
