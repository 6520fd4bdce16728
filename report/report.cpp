#include "report/report.h"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "core-avr/input_files.h"
#include "fuzz/fixes/fix_json.h"
#include "report/account_text.h"
#include "sched/lua_tests.h"

namespace micafuzz {
namespace {

constexpr int kVersion = 1;

std::filesystem::path makeFolder(const std::filesystem::path& folder) {
  std::error_code error;
  create_directories(folder, error);
  if (error) throw InputError(fmt::format("{}: cannot make the folder: {}", folder.string(), error.message()));
  return folder;
}

nlohmann::ordered_json toJson(const Report::Entry& entry) {
  const Finding& finding = entry.finding;
  nlohmann::ordered_json object{{"severity", finding.isWarning() ? "warning" : "failure"},
                                {"kind", finding.failure.kind},
                                {"assumes", nameOf(finding.test.level)},
                                {"summary", finding.failure.summary},
                                {"case", entry.caseName},
                                {"node", finding.failure.symptom.node},
                                {"cycle", finding.failure.cycle},
                                {"run", finding.run}};
  if (!finding.story.variable.empty()) object["variable"] = finding.story.variable;
  if (finding.story.window != 0) object["window"] = finding.story.window;
  if (finding.story.fix) object["fix"] = fixToJson(*finding.story.fix);
  if (finding.story.lacksFix) object["no_fix"] = true;
  for (const Story::Step& step : finding.story.steps) {
    object["story"].push_back({{"cycle", step.cycle}, {"node", step.node}, {"text", step.text}, {"stack", step.stack}});
  }
  return object;
}

nlohmann::ordered_json toJson(const std::vector<WindowStates::Window>& windows) {
  nlohmann::ordered_json all = nlohmann::ordered_json::array();
  for (const auto& [state, node, variable, from, to, against, reason] : windows) {
    all.push_back({{"variable", variable},
                   {"from", from},
                   {"to", to},
                   {"against", against},
                   {"state", nameOf(state)},
                   {"node", node}});
    if (!reason.empty()) all.back()["reason"] = reason;
  }
  return all;
}

nlohmann::ordered_json toJson(const std::vector<WindowStates::Variable>& variables) {
  nlohmann::ordered_json all = nlohmann::ordered_json::array();
  for (const auto& [state, node, name, against] : variables)
    all.push_back({{"variable", name}, {"against", against}, {"state", nameOf(state)}, {"node", node}});
  return all;
}

}  // namespace

Report::Report(std::filesystem::path folder, const CampaignOptions& options)
    : folder_(std::move(folder)), lock_(makeFolder(folder_)), options_(options), settings_(settingsOf(options)) {
  makeFolder(folder_ / "cases");
  const OutputFile neverCommitted(folder_ / "report.json");
}

bool Report::keeps(const std::filesystem::path& folder, const std::filesystem::path& file) {
  const std::filesystem::path inside = resolved(file).lexically_relative(resolved(folder));
  const std::filesystem::path subfolder = inside.parent_path();
  return inside == "report.json" || inside == "report.html" || subfolder == "campaign" ||
         ((subfolder == "cases" || subfolder == "warnings") && inside.extension() == ".case");
}

Beginning Report::begin(Resume resume) {
  Beginning beginning = howToBegin(folder_, options_, resume);
  if (resume == Resume::Always && !beginning.obstacle.empty()) {
    throw InputError(
        fmt::format("--resume: the campaign in {} cannot go on, as {}", folder_.string(), beginning.obstacle));
  }
  if (beginning.resumption) return beginning;
  remove(folder_ / "report.html");
  // In this order, a kill leaves no checkpoint without its findings, nor findings beside another campaign's inputs.
  removeCheckpoint(folder_);
  update({.doubts = {std::string(kNotEnded)}});
  writeCampaignInputs(folder_, options_);
  return beginning;
}

// The cases of an earlier campaign in the same folder stay.
std::string Report::unusedCaseName(const std::string& subfolder) {
  makeFolder(folder_ / subfolder);
  std::string name;
  do {
    name = fmt::format("{}/{}.case", subfolder, ++lastNumbers_[subfolder]);
  } while (exists(folder_ / name));
  return name;
}

void Report::add(std::size_t index, const Finding& finding, const CampaignStatus& status) {
  Entry& entry = entries_[index];
  const bool hasNewCase = entry.caseName.empty() || entry.finding.test != finding.test ||
                          entry.finding.failure.symptom != finding.failure.symptom;
  entry.finding = finding;
  if (entry.caseName.empty()) entry.caseName = unusedCaseName(finding.isWarning() ? "warnings" : "cases");
  if (hasNewCase)
    writeCaseFile(folder_ / entry.caseName, caseFileOf(finding, options_.golden, options_.scheduler.text()));
  update(status);
}

void Report::save(const Checkpoint& checkpoint, const CampaignStatus& status, bool isFinished) const {
  update(status);
  writeCheckpoint(folder_, settings_, checkpoint, isFinished);
}

std::vector<const Report::Entry*> Report::entries(Severity severity) const {
  const auto failsToo = [&](const std::string& variable) {
    return !variable.empty() && std::ranges::any_of(entries_, [&](const auto& each) {
      return !each.second.finding.isWarning() && each.second.finding.story.variable == variable;
    });
  };
  std::vector<const Entry*> chosen;
  for (const auto& [index, entry] : entries_) {
    const Finding& finding = entry.finding;
    if (finding.failure.symptom.severity == severity && !(finding.isWarning() && failsToo(finding.story.variable))) {
      chosen.push_back(&entry);
    }
  }
  return chosen;
}

std::vector<Verdict> Report::verdicts(const CampaignStatus& status) const {
  std::vector<Verdict> verdicts;
  const auto addFindings = [&](Severity severity) {
    for (const Entry* entry : entries(severity)) {
      const Specification::Test* test = testRunBy(entry->finding.test);
      verdicts.push_back(
          verdictOn(test != nullptr && severity == Severity::Failure ? test->name : titleOf(entry->finding),
                    entry->finding, printable((folder_ / entry->caseName).string())));
    }
  };
  addFindings(Severity::Failure);
  const bool isClean = verdicts.empty();
  std::vector<TestCase> tests{options_.given};
  std::ranges::copy(options_.seedCases, std::back_inserter(tests));
  std::set<const Specification::Test*> told{nullptr};
  for (const Verdict& failed : verdicts) told.insert(testRunBy(failed.finding->test));
  for (const TestCase& each : tests) {
    if (const Specification::Test* test = testRunBy(each); told.insert(test).second)
      verdicts.push_back({test->name, Verdict::Outcome::Passed, "no failure was found in this test"});
  }
  const bool isRefused = options_.isStrict && status.leavesQuestions();
  if (isClean || status.leavesQuestions() || !status.account.variables.empty()) {
    using enum Verdict::Outcome;
    verdicts.push_back({"search",
                        isRefused                              ? Failed
                        : isClean || !status.leavesQuestions() ? Passed
                                                               : Warned,
                        fmt::format("{}{} runs{}", isClean ? "no failure in " : "", status.runs,
                                    isRefused ? ", but --strict allows no doubt and no untried window" : ""),
                        accountLines(status.account, options_.given.motes.size() > 1, kNever)});
    verdicts.back().doubts = status.doubts;
  }
  addFindings(Severity::Warning);
  return verdicts;
}

void Report::update(const CampaignStatus& status) const {
  nlohmann::ordered_json report{
      {"version", kVersion},
      {"runs", status.runs},
      {"seed", options_.seed},
      {"assume", nameOf(options_.level)},
      {"coverage", {{"edges_reached", status.edgesReached}, {"edges", status.edges}, {"strikes", status.strikes}}},
      {"findings", nlohmann::ordered_json::array()},
      {"warnings", nlohmann::ordered_json::array()},
      {"suppressed", status.suppressed},
      {"doubts", status.doubts},
      {"windows", toJson(status.account.windows)},
      {"variables", toJson(status.account.variables)}};
  for (const Entry* entry : entries(Severity::Failure)) report["findings"].push_back(toJson(*entry));
  for (const Entry* entry : entries(Severity::Warning)) report["warnings"].push_back(toJson(*entry));
  if (const std::optional<ExhaustiveTally>& tally = status.exhaustive) {
    report["exhaustive"] = {{"complete", tally->isComplete},       {"preemptions", options_.exhaustive->preemptions},
                            {"schedules", tally->schedules},       {"merged", tally->merged},
                            {"instructions", tally->instructions}, {"vectors", nlohmann::ordered_json::array()}};
    const ChipDescription& chip = options_.given.motes[options_.exhaustive->node].chip();
    forEachVector(tally->vectors,
                  [&](Vector vector) { report["exhaustive"]["vectors"].push_back(chip.vectors[vector].name); });
  }
  for (std::size_t index = 0; index < status.obligations.size(); ++index) {
    const auto& [requirement, name] = options_.given.specification->obligations()[index];
    report["requirements"].push_back(
        {{"requirement", requirement}, {"case", name}, {"runs", status.obligations[index]}});
  }
  OutputFile file(folder_ / "report.json");
  file.write(report.dump(2, ' ', false, nlohmann::json::error_handler_t::replace) + "\n");
  file.commit();
}

}  // namespace micafuzz
