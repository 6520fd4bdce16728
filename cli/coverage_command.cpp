#include <fmt/format.h>

#include <algorithm>

#include "cli/commands.h"
#include "cli/console.h"
#include "cli/inputs.h"
#include "cli/scheduler_option.h"
#include "fuzz/adequacy/exports.h"
#include "fuzz/adequacy/meter.h"
#include "fuzz/adequacy/suite.h"
#include "fuzz/campaign/campaign_file.h"
#include "sched/files/case_file.h"
#include "spec/load.h"

namespace micafuzz {
namespace {

// Cases are read when they are needed, since each holds its images.
struct CaseSource {
  std::string name;
  std::function<CaseFile()> read;
};

bool holdsCases(const std::string& operand) {
  std::error_code error;
  return std::filesystem::is_directory(operand, error) || operand.ends_with(".case") || isCompressed(operand);
}

// The cases of one operand: a case file, or a folder, with its campaign's corpus if it has one.
std::vector<CaseSource> storedCases(const std::filesystem::path& operand) {
  std::vector<CaseSource> cases;
  for (const auto& path : std::filesystem::is_directory(operand) ? caseFilesUnder(operand) : std::vector{operand}) {
    cases.push_back({path, [path] { return readCaseFile(path, kLua); }});
  }
  if (std::optional<StoredCampaign> found = readCampaign(operand)) {
    const auto campaign = std::make_shared<const StoredCampaign>(*std::move(found));
    for (std::size_t index = 0; index < campaign->checkpoint.corpus.size(); ++index) {
      cases.push_back({fmt::format("corpus entry {}", index + 1), [campaign, index] {
                         CaseFile entry = campaign->given;
                         entry.test = campaign->checkpoint.corpus[index].candidate.test;
                         return entry;
                       }});
    }
  }
  if (cases.empty()) throw InputError(operand.string() + ": the folder holds no case files");
  return cases;
}

std::vector<CaseSource> findCases(const Arguments& arguments) {
  const std::vector<std::string>& operands = arguments.files();
  if (operands.empty() && !arguments.has("scenario")) {
    throw InputError("name case files, folders of them, or firmware; see --help");
  }
  if (std::ranges::none_of(operands, holdsCases)) {
    CaseFile given;
    given.test = readTestCase(arguments);
    given.scheduler = readScheduler(arguments, given.test).text();
    return {{"the command line", [given] { return given; }}};
  }
  for (const char* option :
       {"time",         "schedule",    "scenario",        "adc",           "board",        "clock",
        "fuses",        "resets",      "idle-adc",        "eeprom",        "serial-flash", "motes",
        "stagger",      "boot-spread", "clock-spread",    "topology",      "range",        "bit-errors",
        "network-seed", "sensors",     "avrora-schedule", "avrora-sensor", "spec",         "part"}) {
    if (arguments.has(option)) throw InputError(fmt::format("--{} is for firmware; a case has its own inputs", option));
  }
  std::vector<CaseSource> cases;
  for (const std::string& operand : operands) {
    if (!holdsCases(operand)) throw InputError(operand + ": not a case file; name either cases or firmware");
    std::ranges::move(storedCases(operand), std::back_inserter(cases));
  }
  return cases;
}

// A suite mixed with an earlier one would pass for reduced.
void prepareSuiteFolder(const std::filesystem::path& folder) {
  std::error_code error;
  std::filesystem::create_directories(folder, error);
  if (error) throw InputError(fmt::format("--reduce: cannot make {}: {}", folder.string(), error.message()));
  if (!caseFilesUnder(folder).empty()) {
    throw InputError(fmt::format("--reduce: {} already holds case files", folder.string()));
  }
}

void writeSuite(const std::filesystem::path& folder, const std::vector<CaseSource>& cases,
                const std::vector<MetRequirements>& met, Criterion criterion) {
  const std::vector<std::size_t> suite = reducedSuite(met);
  for (std::size_t place = 0; place < suite.size(); ++place) {
    writeCaseFile(folder / fmt::format("{}.case", place + 1), cases[suite[place]].read());
  }
  printNote(fmt::format("{} of {} cases keep {}; they are in {}", suite.size(), cases.size(), nameOf(criterion),
                        printable(folder.string())));
}

void exportCoverage(std::optional<OutputFile>& file, const std::vector<ImageCoverage>& images, auto write) {
  if (!file) return;
  write(images, [&](std::string_view line) { file->write(fmt::format("{}\n", line)); });
  file->commit();
}

}  // namespace

ExitStatus coverageCommand(Arguments& arguments) {
  arguments.declare("criterion", "NAME",
                    "all-inter-context-edges, all-inter-context-uses, all-branches or all-uses: the one whose gaps "
                    "are listed (default: all), and that --reduce keeps");
  arguments.declare("reduce", "DIR", "write a small suite of the cases, which covers as much by --criterion");
  arguments.declareOutput("dot", "FILE", "write the inter-context flow graph for Graphviz");
  arguments.declareOutput("lcov", "FILE", "write line, function and branch coverage for genhtml");
  arguments.declare("lcov-version", "2|1", "of the genhtml that is to read it (default: 2)");
  arguments.declare("format", "text|jsonl", "for people (default), or a JSON object a line");
  declareScheduler(arguments);
  declareTestCase(arguments);
  if (!arguments.parse()) return Clean;

  const bool asJson = arguments.choice("format", {"text", "jsonl"}) == 1;
  const Criterion chosen = kCriteria[arguments.choice("criterion", {kCriterionNames.begin(), kCriterionNames.end()})];
  const std::optional<std::string> suiteFolder = arguments.text("reduce");
  if (suiteFolder && !arguments.has("criterion")) throw InputError("--reduce needs --criterion, to say what to keep");
  if (arguments.has("lcov-version") && !arguments.has("lcov")) throw InputError("--lcov-version goes with --lcov");
  const LcovVersion lcovVersion{low(arguments.choice("lcov-version", {"2", "1"}))};
  const std::vector<CaseSource> cases = findCases(arguments);
  const SchedulerNames scheduler =
      arguments.has("scheduler") ? readScheduler(arguments) : parseSchedulerNames(cases.front().read().scheduler);
  std::optional<OutputFile> dot, lcov;
  if (const auto path = arguments.text("dot")) dot.emplace(*path);
  if (const auto path = arguments.text("lcov")) lcov.emplace(*path);
  if (suiteFolder) prepareSuiteFolder(*suiteFolder);

  AdequacyMeter meter({.scheduler = scheduler});
  std::vector<MetRequirements> met;
  bool timingDiffers = false;
  for (std::size_t index = 0; index < cases.size(); ++index) {
    const CaseFile stored = cases[index].read();
    timingDiffers |= stored.timingModel != kTimingModel;
    showProgress(fmt::format("case {} of {}: {}", index + 1, cases.size(), printable(cases[index].name)));
    ByCriterion<MetRequirements> requirements = meter.add(stored.test);
    showProgress("");
    if (suiteFolder) met.push_back(std::move(requirements[chosen]));
  }
  requireScheduler(scheduler, meter.images());
  if (timingDiffers) printNote("warning: some cases were found with another timing model, and may run differently");

  const std::vector<ImageCoverage> images = meter.coverage();
  const auto listed = arguments.has("criterion") ? std::span(&chosen, 1) : std::span<const Criterion>(kCriteria);
  for (const ImageCoverage& image : images) {
    if (!asJson && &image != images.data()) printResult("");
    (asJson ? writeCoverageJson : writeCoverageText)(image, listed, printResult);
    if (!image.isComplete) printNote("warning: " + image.image + " is too large to analyse whole; totals are too low");
    if (lcov && image.code.empty()) printNote("warning: " + image.image + " has no line information for --lcov");
  }
  exportCoverage(dot, images, writeDot);
  exportCoverage(lcov, images, [&](const auto& all, const LineSink& sink) { writeLcov(all, sink, lcovVersion); });
  if (suiteFolder) writeSuite(*suiteFolder, cases, met, chosen);
  return Clean;
}

}  // namespace micafuzz
