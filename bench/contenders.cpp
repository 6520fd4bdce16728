#include "bench/contenders.h"

#include <ctime>

#include "sched/simulation.h"

namespace micafuzz::bench {
namespace {

TestCase testCaseOf(const Trial& trial) {
  TestCase test;
  test.clock = trial.clock;
  test.duration = trial.cycles();
  test.addMote(loadImage(trial.elf));
  MoteSetup& mote = test.motes.front();
  // The mica2 has a clock of its own.
  if (trial.clock != Clock{}) mote.board = BoardKind::Bare;
  if (trial.typed) {
    mote.uart[0].push_back({.time = trial.clock.microseconds(1000 * u64{trial.typed->atMilliseconds}),
                            .bytes = Bytes(trial.typed->text.begin(), trial.typed->text.end())});
  }
  if (trial.adc0Millivolts)
    mote.sensors.push_back({.time = 0, .channel = 0, .reading = *trial.adc0Millivolts, .inMillivolts = true});
  return test;
}

}  // namespace

std::string builtElf(const std::string& name) { return BUILD_FOLDER "/" + name + ".elf"; }

std::string builtMicafuzz() { return BUILD_FOLDER "/micafuzz"; }

double cpuSeconds() { return static_cast<double>(std::clock()) / CLOCKS_PER_SEC; }

Result runMicafuzz(const Trial& trial, Engine engine) {
  const double started = cpuSeconds();
  SimulationOptions options{.cpu = {.engine = engine}, .watched = {}};
  if (trial.pulsePin) options.watched.push_back(trial.pulsePin->portAddress);
  Simulation simulation(testCaseOf(trial), options);
  simulation.fixSchedules();
  Result result;
  bool wasHigh = false;
  simulation.runUntil(kNever, [&](const Signal& signal) {
    if (signal.type == Signal::Type::Uart) result.output += static_cast<char>(signal.value);
    if (signal.type == Signal::Type::Io && trial.pulsePin) {
      const bool isHigh = (signal.value >> trial.pulsePin->bit & 1) != 0;
      if (isHigh && !wasHigh) ++result.pulses;
      wasHigh = isHigh;
    }
  });
  result.seconds = cpuSeconds() - started;
  result.cycles = simulation.mote(0).cpuState().now;
  return result;
}

#ifndef HAVE_SIMAVR
std::optional<Result> runSimavr(const Trial&) { return std::nullopt; }
#endif

}  // namespace micafuzz::bench
