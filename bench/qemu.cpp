#include "bench/contenders.h"
#include "bench/process.h"

namespace micafuzz::bench {
namespace {

// QEMU never exits by itself, so it is ended once the checksum's line is complete.
std::optional<ProcessRun> runToFirstLine(const std::string& machine, const std::string& elf) {
  return runProcess(
      {"qemu-system-avr", "-M", machine, "-display", "none", "-monitor", "none", "-serial", "stdio", "-bios", elf},
      RunUntil::FirstLine);
}

}  // namespace

std::optional<Result> runQemu(const std::string& machine, const std::string& elf, const std::string& emptyElf) {
  const std::optional<ProcessRun> startUp = runToFirstLine(machine, emptyElf);
  const std::optional<ProcessRun> run = runToFirstLine(machine, elf);
  if (!run || !startUp) return std::nullopt;
  return Result{.output = run->output, .seconds = run->cpuSeconds - startUp->cpuSeconds};
}

}  // namespace micafuzz::bench
