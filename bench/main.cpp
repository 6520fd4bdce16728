// Both engines and the peers that are at hand, then the ratios. See docs/performance.md.
#include <benchmark/benchmark.h>

#include "bench/entries.h"
#include "bench/process.h"
#include "bench/ratios.h"
#include "fuzz/campaign/campaign.h"

namespace micafuzz::bench {
namespace {

// A whole process that runs one instruction.
std::optional<Result> startAndEnd() {
  const auto run = runProcess({builtMicafuzz(), "run", builtElf("firmware/relay"), "--time", "1"});
  return run && run->succeeded ? std::optional(Result{.seconds = run->wallSeconds}) : std::nullopt;
}

void fuzzOscilloscope(benchmark::State& state) {
  CampaignOptions options;
  options.given.duration = 2 * kCyclesPerSecond;
  options.given.addMote(loadImage(builtElf("firmware/oscilloscope-fixed")));
  options.runs = 4096;
  double runs = 0;
  while (state.KeepRunning()) runs += static_cast<double>(runCampaign(options, {}).runs);
  state.counters["schedules"] = benchmark::Counter(runs, benchmark::Counter::kIsRate);
}

}  // namespace
}  // namespace micafuzz::bench

int main(int argc, char** argv) {
  using namespace micafuzz;
  using namespace micafuzz::bench;
  benchmark::Initialize(&argc, argv);
  if (benchmark::ReportUnrecognizedArguments(argc, argv)) return 2;
  Contest contest;
  enterWorkloads(contest);
  enterApplications(contest);
  contest.enter("start", "fast", startAndEnd);
  enterTinyOs(contest);
  benchmark::RegisterBenchmark("fuzz/oscilloscope-fixed", fuzzOscilloscope)
      ->UseRealTime()
      ->Unit(benchmark::kMillisecond);
  enterCampaigns(contest);
  enterMemory(contest);
  benchmark::RunSpecifiedBenchmarks();
  reportRatios(contest);
  return contest.sawWrongResult() ? 1 : 0;
}
