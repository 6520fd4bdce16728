#include "cli/case_suite.h"

#include <fmt/format.h>

#include <algorithm>

#include "cli/console.h"
#include "cli/fuzz_options.h"
#include "cli/inputs.h"
#include "cli/specification_output.h"
#include "cli/stop_request.h"
#include "cli/verdict_output.h"
#include "fuzz/regression/new_firmware.h"
#include "fuzz/regression/replay.h"
#include "report/verdict_text.h"
#include "sched/cancellation.h"
#include "sched/files/schedule_file.h"
#include "sched/files/units.h"
#include "spec/load.h"

namespace micafuzz {
namespace {

bool isFolder(const std::filesystem::path& path) {
  std::error_code reportedOnReading;
  return is_directory(path, reportedOnReading);
}

// A wrong path must not pass for a clean suite. But a campaign may have found nothing.
std::vector<std::filesystem::path> casesNamedBy(const std::filesystem::path& operand) {
  if (!isFolder(operand)) return {operand};
  std::vector<std::filesystem::path> paths = caseFilesUnder(operand);
  if (paths.empty() && !exists(operand / "report.json"))
    throw InputError(operand.string() + ": the folder holds no case files");
  return paths;
}

void printVerdict(const Verdict& verdict) {
  printResult(fmt::format("{} {}: {}", labelOf(verdict), verdict.name, verdict.summary));
  if (verdict.outcome != Verdict::Outcome::Warned) std::ranges::for_each(detailsOf(verdict), printResult);
  flushResults();
}

}  // namespace

Renewal readStoredCase(const Arguments& arguments, const std::filesystem::path& path) {
  CaseFile stored = readCaseFile(path, kLua);
  // Under another specification, the stored failure is not what is asked for.
  if (arguments.has("spec") && stored.failureKind == "specification") return {std::move(stored)};
  return renewed(std::move(stored), readEngine(arguments));
}

void CaseSuite::declareOptions(Arguments& arguments) {
  arguments.declareRepeatable("firmware", "FILE", "a new build: say whether the case's failure is gone from it");
  arguments.declare("out", "DIR", "with --firmware: folder for the cases that fail on the new build");
  arguments.declare("assume", "LEVEL", "with --firmware: what may vary (default: the case's level, at least shifted)");
  arguments.declareRepeatable("suppress", "FILE", "with --firmware: findings to leave out, one `KIND NAME` a line");
}

bool CaseSuite::isWanted(const Arguments& arguments) {
  return arguments.has("firmware") || arguments.files().size() > 1 || isFolder(arguments.files().front());
}

CaseSuite::CaseSuite(const Arguments& arguments)
    : arguments_(arguments),
      options_{arguments.all("firmware", [](const std::string& file) { return loadFirmware(file, nullptr); }),
               arguments.get("assume", parseLevel), readSuppressions(arguments), readEngine(arguments)} {
  for (const std::string option : {"out", "assume", "suppress"}) {
    if (arguments.has(option) && options_.firmware.empty()) throw InputError("--" + option + " goes with --firmware");
  }
}

// No case is ever overwritten: the folder may be the suite's own.
void CaseSuite::keep(Verdict& verdict, const std::filesystem::path& original, const CaseFile& stored) const {
  const std::optional<std::string> folder = arguments_.text("out");
  if (!folder || !verdict.finding || !verdict.isFailure()) return;
  std::error_code reportedOnWriting;
  std::filesystem::create_directories(*folder, reportedOnWriting);
  std::filesystem::path path = *folder / original.filename();
  for (unsigned number = 2; exists(path, reportedOnWriting); ++number)
    path.replace_filename(fmt::format("{}-{}.case", original.stem().string(), number));
  writeCaseFile(path, caseFileOf(*verdict.finding, stored.golden, stored.scheduler));
  verdict.caseFile = printable(path.string());
}

Verdict CaseSuite::judge(const std::filesystem::path& path) const {
  Verdict verdict;
  CaseFile stored;
  try {
    Renewal renewal = readStoredCase(arguments_, path);
    stored = std::move(renewal.current);
    TestCase later = withFirmware(stored.test, options_.firmware);
    // A specification knows the addresses of the images that it was loaded for.
    if (const SharedSpecification own = later.specification; own && later != stored.test && !arguments_.has("spec"))
      later.specification = loadSpecification(own->source(), later);
    readSpecification(arguments_, later);
    if (options_.firmware.empty()) stored.test = later;
    verdict = options_.firmware.empty() ? replayVerdict(stored, options_.engine) : recheck(stored, later, options_);
    verdict.notes.insert(verdict.notes.end(), renewal.notes.begin(), renewal.notes.end());
  } catch (const std::bad_alloc&) {
    verdict = {"", Verdict::Outcome::Unusable, std::string(kOutOfMemory)};
  } catch (const InputError& error) {
    std::string_view cause = error.what();
    if (cause.starts_with(path.string() + ": ")) cause.remove_prefix(path.string().size() + 2);
    verdict = {"", Verdict::Outcome::Unusable, printable(cause)};
  }
  verdict.name = printable(path.string());
  keep(verdict, path, stored);
  verdict.dropCase();
  return verdict;
}

std::vector<Verdict> CaseSuite::judgeAll() const {
  std::vector<std::filesystem::path> paths;
  for (const std::string& operand : arguments_.files())
    std::ranges::move(casesNamedBy(operand), std::back_inserter(paths));
  std::vector<Verdict> verdicts;
  catchStopRequests();
  finishesBefore(isStopRequested, [&] {
    for (const std::filesystem::path& path : paths) {
      throwIfCancelled();
      showProgress(fmt::format("case {} of {}", verdicts.size() + 1, paths.size()));
      verdicts.push_back(judge(path));
      showProgress("");
      printVerdict(verdicts.back());
    }
  });
  showProgress("");
  while (verdicts.size() < paths.size()) {
    verdicts.push_back(
        {printable(paths[verdicts.size()].string()), Verdict::Outcome::NotReached, "a signal ended the replay first"});
  }
  if (paths.size() != 1 || isFolder(arguments_.files().front())) printResult(tallyOf(verdicts));
  if (!options_.firmware.empty() && !arguments_.has("out") && std::ranges::any_of(verdicts, &Verdict::isFailure))
    printNote("--out DIR keeps what fails on the new build as a case");
  return verdicts;
}

ExitStatus statusOf(const std::vector<Verdict>& verdicts) {
  if (std::ranges::any_of(verdicts, &Verdict::isError)) return WrongCall;
  return std::ranges::any_of(verdicts, &Verdict::isFailure) ? FirmwareFailed : Clean;
}

}  // namespace micafuzz
