#include "cli/verdict_output.h"

#include <fmt/format.h>

#include "cli/console.h"
#include "report/report.h"
#include "report/verdict_files.h"
#include "report/verdict_text.h"

namespace micafuzz {

std::string labelOf(const Verdict& verdict) {
  const bool isDoubtful = verdict.isError() || verdict.outcome == Verdict::Outcome::Warned;
  return coloured(verdict.isFailure() ? Colour::Red
                  : isDoubtful        ? Colour::Yellow
                                      : Colour::Green,
                  fmt::format("{}:", outcomeNameOf(verdict)));
}

void VerdictFiles::declareOptions(Arguments& arguments) {
  arguments.declareOutput("junit", "FILE", "also write the results as JUnit XML");
  arguments.declareOutput("sarif", "FILE", "also write the findings as SARIF 2.1.0, for code scanning");
}

VerdictFiles::VerdictFiles(const Arguments& arguments, const std::vector<std::string>& folders)
    : junitPath_(arguments.text("junit")), sarifPath_(arguments.text("sarif")) {
  for (const char* option : {"junit", "sarif"}) {
    arguments.get(option, [&](const std::string& file) {
      if (file == "-") throw InputError("name a file");
      if (std::ranges::any_of(folders, [&](const std::string& folder) { return Report::keeps(folder, file); }))
        throw InputError(quote(file) + " is one of the campaign's own files, and is not overwritten");
      // Such as the folder of --out, which comes later.
      std::error_code reportedBelow;
      create_directories(std::filesystem::path(file).parent_path(), reportedBelow);
      if (!std::filesystem::is_fifo(file, reportedBelow)) const OutputFile neverCommitted(file);
      return true;
    });
  }
}

void VerdictFiles::write(const std::string& suiteName, const std::vector<Verdict>& verdicts) const {
  if (junitPath_) writeJunitFile(*junitPath_, suiteName, verdicts);
  if (sarifPath_) writeSarifFile(*sarifPath_, verdicts, MICAFUZZ_VERSION);
}

}  // namespace micafuzz
