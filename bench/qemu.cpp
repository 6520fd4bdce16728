#include "bench/contenders.h"
#include "bench/process.h"

namespace micafuzz::bench {
namespace {

// QEMU never exits by itself, so it is ended once the checksum's line is complete.
std::optional<ProcessRun> runOnMega(const std::string& workload) {
  return runProcess({"qemu-system-avr", "-M", "mega", "-display", "none", "-monitor", "none", "-serial", "stdio",
                     "-bios", builtElf("bench/" + workload + "-1280")},
                    RunUntil::FirstLine);
}

}  // namespace

std::optional<Result> runQemu(const std::string& workload) {
  const std::optional<ProcessRun> startUp = runOnMega("nothing");
  const std::optional<ProcessRun> run = runOnMega(workload);
  if (!run || !startUp) return std::nullopt;
  return Result{.output = run->output, .seconds = run->cpuSeconds - startUp->cpuSeconds};
}

}  // namespace micafuzz::bench
