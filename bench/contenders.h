// The emulators. Each runs one program, and gives its CPU time.
#pragma once

#include <map>
#include <optional>
#include <string>

#include "core-avr/cpu.h"
#include "devices/clock.h"

namespace micafuzz::bench {

struct Result {
  std::string output{};  // from USART0
  u64 pulses = 0;        // on the trial's pulse pin
  double seconds = 0;
  Cycle cycles = 0;  // only micafuzz fills this in
  long peakKiB = 0;
  unsigned found = 0;  // campaigns that ended with a failure
  std::string remark{};
};

// A program and its surroundings. The chip is the one that the file names.
struct Trial {
  struct Line {
    unsigned atMilliseconds;
    std::string text;
  };
  struct PulsePin {
    char port;
    u8 bit;
    u16 portAddress;  // of its PORT register
  };

  std::string elf;
  Clock clock{};
  unsigned seconds = 200;       // unless it halts before
  std::optional<Line> typed{};  // into USART0
  std::optional<u16> adc0Millivolts{};
  std::optional<PulsePin> pulsePin{};
  std::map<u16, u8> simavrPresets{};  // registers, by data address, to get around a fault of simavr's

  Cycle cycles() const { return seconds * clock.hz; }
};

std::string builtElf(const std::string& name);
std::string builtMicafuzz();
double cpuSeconds();

// Loading and translation are included.
Result runMicafuzz(const Trial& trial, Engine engine);
// Batched, its fastest way. Loading is left out. nullopt if it was not installed for the build.
std::optional<Result> runSimavr(const Trial& trial);
// Up to the first line of output, less the time for `emptyElf`, which is its start-up. nullopt if it is not installed.
std::optional<Result> runQemu(const std::string& machine, const std::string& elf, const std::string& emptyElf);

}  // namespace micafuzz::bench
