#include "bench/contenders.h"

#include <ctime>

#include "sched/simulation.h"

namespace micafuzz::bench {

std::string builtElf(const std::string& name) { return BUILD_FOLDER "/" + name + ".elf"; }

double cpuSeconds() { return static_cast<double>(std::clock()) / CLOCKS_PER_SEC; }

Result runMicafuzz(const std::string& workload, Engine engine) {
  const double started = cpuSeconds();
  TestCase test;
  test.duration = 200 * kCyclesPerSecond;
  test.addMote(loadImage(builtElf("bench/" + workload)));
  Simulation simulation(test, {.cpu = {.engine = engine}, .watched = {}});
  simulation.fixSchedules();
  Result result;
  simulation.runUntil(kNever, [&](const Signal& signal) {
    if (signal.type == Signal::Type::Uart) result.output += static_cast<char>(signal.value);
  });
  result.seconds = cpuSeconds() - started;
  result.cycles = simulation.mote(0).cpuState().now;
  return result;
}

}  // namespace micafuzz::bench
