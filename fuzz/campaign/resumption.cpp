#include "fuzz/campaign/resumption.h"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "core-avr/input_files.h"
#include "fuzz/campaign/campaign_file.h"
#include "fuzz/fixes/fix_json.h"
#include "fuzz/fixes/full_story.h"
#include "fuzz/inputs/answers.h"
#include "fuzz/regression/older_case.h"
#include "fuzz/regression/replay.h"
#include "sched/files/stored_json.h"
#include "sched/files/units.h"
#include "spec/load.h"

namespace micafuzz {
namespace {

// The copies that a file holds are equal to the campaign's, but a simulation needs the very same.
void adoptFirmware(TestCase& test, const TestCase& given) {
  test.specification = given.specification;
  for (std::size_t node = 0; node < given.motes.size(); ++node) {
    test.motes[node].image = given.motes[node].image;
    test.motes[node].parts = given.motes[node].parts;
  }
}

// The case gives its own fix again. Only the report knows of the failures that were joined to it.
Story restoredStory(const CaseFile& stored, const Failure& failure, const nlohmann::json& entry, Engine engine) {
  Story story = fullStory(stored, failure, engine);
  if (!entry.contains("fix")) return story;
  Fix reported = fixFromJson(entry["fix"]);
  if (story.fix) reported.libraryState = std::move(story.fix->libraryState);
  story.fix = std::move(reported);
  story.lacksFix = false;
  return story;
}

// Gives the obstacle, if there is one.
std::string restoreFinding(const std::filesystem::path& folder, const nlohmann::json& entry, bool isWarning,
                           const CampaignOptions& options, Resumption& resumption) {
  const std::string name = entry.at("case");
  if (!exists(folder / name)) return fmt::format("its {} is missing", name);
  CaseFile stored;
  try {
    stored = readCaseFile(folder / name, kLua);
  } catch (const InputError& error) {
    return fmt::format("its {} cannot be read ({})", name, error.what());
  }
  if (!hasSameFirmware(stored.test, options.given) || stored.failureKind != entry.at("kind")) {
    return fmt::format("its {} has been replaced", name);
  }
  adoptFirmware(stored.test, options.given);
  const bool isOlder = stored.timingModel < kTimingModel;
  if (!isWarning) stored = renewed(std::move(stored), options.engine).current;
  std::optional<Finding> finding = replay(stored, options.engine).finding;
  if (finding && (isWarning || !finding->isWarning())) {
    finding->run = entry.value("run", u64{0});
    if (!finding->isWarning()) finding->story = restoredStory(stored, finding->failure, entry, options.engine);
    tellAnswers(finding->story, finding->test, options);
    resumption.findings.push_back({*std::move(finding), name});
  } else if (!isOlder) {
    return fmt::format("its {} no longer fails", name);
  } else if (!isWarning) {
    resumption.checkpoint.doubts.insert(printable(fmt::format(
        "the {} of {} does not come about under this timing model, and is left out", stored.failureKind, name)));
  }
  return "";
}

Beginning goOnWith(const std::filesystem::path& folder, StoredCampaign stored, const CampaignOptions& options) {
  const std::filesystem::path path = folder / "report.json";
  if (!exists(path)) return {.obstacle = "its report.json is missing"};
  Resumption resumption{std::move(stored.checkpoint), {}};
  try {
    const nlohmann::json report = parseStoredJson(readFile(path));
    InputFiles::release(path);
    if (report.value("suppressed", 0) > 0 && options.suppressions.all().empty())
      return {.obstacle = "it had other suppressions"};
    for (const std::string list : {"findings", "warnings"}) {
      for (const nlohmann::json& entry : report.value(list, nlohmann::json::array())) {
        std::string obstacle = restoreFinding(folder, entry, list == "warnings", options, resumption);
        if (!obstacle.empty()) return {.obstacle = std::move(obstacle)};
      }
    }
  } catch (const nlohmann::json::exception& error) {
    throw InputError(fmt::format("{}: the report is damaged ({})", path.string(), quote(error.what())));
  }
  for (Corpus::Entry& entry : resumption.checkpoint.corpus) adoptFirmware(entry.candidate.test, options.given);
  if (stored.timingModel != kTimingModel) {
    resumption.checkpoint.doubts.insert(
        fmt::format("the first {} had timing model {}{}", counted(resumption.checkpoint.runs, "run"),
                    stored.timingModel, stored.settings ? "" : ", and perhaps another strategy or other suppressions"));
  }
  return {std::move(resumption)};
}

}  // namespace

Beginning howToBegin(const std::filesystem::path& folder, const CampaignOptions& options, Resume resume) {
  std::optional<StoredCampaign> stored = resume == Resume::Never ? std::nullopt : readCampaign(folder);
  if (!stored || (stored->isFinished && resume == Resume::Auto)) return {};
  if (const std::optional<std::string> difference = differenceOf(*stored, options))
    return {.obstacle = "it had " + *difference};
  if (stored->timingModel != kTimingModel && resume == Resume::Auto) return {.obstacle = "it had another timing model"};
  return goOnWith(folder, *std::move(stored), options);
}

}  // namespace micafuzz
