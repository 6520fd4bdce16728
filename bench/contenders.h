// Each runs one workload to its end, and gives its CPU time.
#pragma once

#include <optional>
#include <string>

#include "core-avr/cpu.h"

namespace micafuzz::bench {

struct Result {
  std::string output{};  // from USART0
  double seconds = 0;
  Cycle cycles = 0;  // only micafuzz fills this in
  long peakKiB = 0;
};

std::string builtElf(const std::string& name);
double cpuSeconds();

// Loading and translation are included.
Result runMicafuzz(const std::string& workload, Engine engine);
// Batched, its fastest way. Loading is left out.
Result runSimavr(const std::string& workload);
// Start-up is subtracted. nullopt if QEMU is not installed.
std::optional<Result> runQemu(const std::string& workload);

}  // namespace micafuzz::bench
