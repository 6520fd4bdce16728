// Runs `micafuzz fuzz` as a user does, so that any build of it can be measured.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

namespace micafuzz::bench {

struct ReportedFailure {
  std::string kind;
  std::string variable;  // empty unless it is a race
  std::string summary;
};

struct ReportedCampaign {
  std::vector<ReportedFailure> failures;
  std::uint64_t runs;
  double cpuSeconds;  // of the whole process
};

struct FuzzCommand {
  std::string executable;
  std::vector<std::string> options;
  std::vector<std::string> launcher{};  // words before the executable

  // A new campaign on one core, in the folder `out`. Throws if the command gives no verdict.
  ReportedCampaign measure(const std::filesystem::path& firmware, const std::filesystem::path& out) const;
  std::vector<ReportedFailure> run(const std::filesystem::path& firmware, const std::filesystem::path& out) const {
    return measure(firmware, out).failures;
  }
};

}  // namespace micafuzz::bench
