// MICAFUZZ_BASELINE names the earlier build of the program. Both builds get the same files and options.
#include <fmt/format.h>

#include <set>

#include "bench/entries.h"
#include "bench/fuzz_command.h"
#include "bench/in_order.h"

namespace micafuzz::bench {
namespace {

constexpr u64 kRunsPerCampaign = 5000;
constexpr unsigned kSearchesAtOnce = 2;

// Takes the executable and a folder for its output.
using Measurement = std::function<Result(const std::string&, const std::string&)>;

std::set<std::string> raceNames() {
  std::set<std::string> names;
  for (const auto& entry : std::filesystem::directory_iterator(SOURCE_FOLDER "/firmware/races")) {
    if (entry.path().extension() == ".c") names.insert(entry.path().stem());
  }
  return names;
}

Result fuzzForFixedRuns(const std::string& elf, const std::string& executable, const std::string& out) {
  const FuzzCommand command{.executable = executable, .options = {"--runs", std::to_string(kRunsPerCampaign)}};
  const ReportedCampaign campaign = command.measure(elf, out);
  if (campaign.runs != kRunsPerCampaign)
    throw std::runtime_error(fmt::format("{} runs in place of {}", campaign.runs, kRunsPerCampaign));
  return {.seconds = campaign.cpuSeconds,
          .remark = fmt::format("{:.0f} runs a CPU second, {} failures", kRunsPerCampaign / campaign.cpuSeconds,
                                campaign.failures.size())};
}

// Summed over the seeds. A search that finds nothing counts with all of its time.
Result fuzzToFirstFailure(const std::string& elf, const std::string& executable, const std::string& out) {
  const auto search = [&](std::size_t index) {
    const std::string seed = std::to_string(index + 1);
    const FuzzCommand command{.executable = executable,
                              .options = {"--time", "500ms", "--max-failures", "1", "--runs",
                                          std::to_string(kRunsPerCampaign), "--seed", seed}};
    return command.measure(elf, out + "/" + seed);
  };
  Result result;
  forEachInOrder(kSeedsPerRace, kSearchesAtOnce, search, [&](std::size_t, const ReportedCampaign& campaign) {
    result.seconds += campaign.cpuSeconds;
    if (!campaign.failures.empty()) ++result.found;
  });
  result.remark = fmt::format("found {} of {}", result.found, kSeedsPerRace);
  return result;
}

void enterBothBuilds(Contest& contest, const std::string& work, const Measurement& measure) {
  const auto enter = [&](const std::string& contender, const std::string& executable) {
    const auto attempt = [=]() -> std::optional<Result> {
      if (executable.empty()) return std::nullopt;
      const std::string out = fmt::format(BUILD_FOLDER "/bench/out/{}/{}", work, contender);
      std::filesystem::remove_all(out);  // a campaign keeps earlier cases
      return measure(executable, out);
    };
    contest.enter(work, contender, attempt, 1);
  };
  const char* baseline = std::getenv("MICAFUZZ_BASELINE");
  enter("fast", builtMicafuzz());
  enter("baseline", baseline != nullptr ? baseline : "");
}

}  // namespace

void enterCampaigns(Contest& contest) {
  for (const std::string& race : raceNames()) {
    enterBothBuilds(contest, "campaign/" + race + "-fixed",
                    std::bind_front(fuzzForFixedRuns, builtElf("firmware/races/" + race + "-fixed")));
  }
  for (const std::string name : {"Surge", "RadioSenseToLeds_mica2"}) {
    if (const std::optional<std::string> elf = elfIn("MICAFUZZ_TINYOS", name))
      enterBothBuilds(contest, "campaign/" + name, std::bind_front(fuzzForFixedRuns, *elf));
  }
  for (const std::string& race : raceNames()) {
    enterBothBuilds(contest, "first-failure/" + race,
                    std::bind_front(fuzzToFirstFailure, builtElf("firmware/races/" + race)));
  }
}

}  // namespace micafuzz::bench
