// MICAFUZZ_MEMORY_BUDGET shortens the campaign, as in 30s.
#include <fmt/format.h>

#include <fstream>

#include "bench/entries.h"
#include "bench/fuzz_command.h"
#include "core-avr/image/image.h"

namespace micafuzz::bench {
namespace {

std::optional<Result> fuzzLargeImage() {
  const std::string elf = builtElf("bench/large_image/large_image");
  if (!std::filesystem::exists(elf)) return std::nullopt;
  const char* asked = std::getenv("MICAFUZZ_MEMORY_BUDGET");
  const std::string budget = asked != nullptr ? asked : "10min";
  const std::string out = BUILD_FOLDER "/bench/out/memory";
  const std::string peakFile = out + "/peak";
  std::filesystem::remove_all(out);
  std::filesystem::create_directories(out);

  // Linux starts a child's peak at its parent's, which is large here. GNU time is a small parent.
  const FuzzCommand command{.executable = builtMicafuzz(),
                            .options = {"--budget", budget},
                            .launcher = {"time", "--quiet", "--format=%M", "--output", peakFile}};
  const ReportedCampaign campaign = command.measure(elf, out);
  Result result{.seconds = campaign.cpuSeconds};
  if (!(std::ifstream(peakFile) >> result.peakKiB)) throw std::runtime_error("GNU time gives no peak");
  result.remark = fmt::format("{} KiB of code, {} runs in {}, {} failures", 2 * loadImage(elf)->isCode.size() / 1024,
                              campaign.runs, budget, campaign.failures.size());
  return result;
}

}  // namespace

void enterMemory(Contest& contest) { contest.enter("memory", "fast", fuzzLargeImage, 1); }

}  // namespace micafuzz::bench
