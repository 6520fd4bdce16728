#include "bench/fuzz_command.h"

#include <fmt/format.h>

#include <fstream>
#include <nlohmann/json.hpp>

#include "bench/process.h"

namespace micafuzz::bench {

ReportedCampaign FuzzCommand::measure(const std::filesystem::path& firmware, const std::filesystem::path& out) const {
  std::vector<std::string> words{executable, "fuzz", firmware, "--restart", "--jobs", "1", "--out", out};
  words.insert(words.begin(), launcher.begin(), launcher.end());
  words.insert(words.end(), options.begin(), options.end());
  const std::optional<ProcessRun> process = runProcess(words, RunUntil::Exit, Errors::InOutput);
  if (!process) throw std::runtime_error("cannot run " + words.front());
  if (process->status > 1) {
    throw std::runtime_error(fmt::format("fuzzing {} ended with status {}: {}", firmware.string(), process->status,
                                         process->output.substr(0, process->output.find_last_not_of('\n') + 1)));
  }

  std::ifstream file(out / "report.json");
  if (!file) throw std::runtime_error(fmt::format("{} wrote no report in {}", executable, out.string()));
  const nlohmann::json report = nlohmann::json::parse(file);
  std::vector<ReportedFailure> failures;
  for (const nlohmann::json& finding : report.at("findings")) {
    failures.push_back(
        {.kind = finding.at("kind"), .variable = finding.value("variable", ""), .summary = finding.at("summary")});
  }
  return {.failures = failures, .runs = report.at("runs"), .cpuSeconds = process->cpuSeconds};
}

}  // namespace micafuzz::bench
