// What is measured. Each function enters its pieces of work under the names that --benchmark_filter selects.
#pragma once

#include <cstdlib>

#include "bench/contest.h"

namespace micafuzz::bench {

// In simulated seconds.
constexpr std::array<std::pair<const char*, unsigned>, 4> kLoneMotes{
    {{"CntToRfm", 600}, {"Surge", 600}, {"RadioSenseToLeds_mica2", 600}, {"Oscilloscope", 6000}}};
constexpr unsigned kNetworkSeconds = 60;
constexpr unsigned kSeedsPerRace = 10;

// Other people's firmware is in a folder that an environment variable names.
inline std::optional<std::string> elfIn(const char* variable, const std::string& name) {
  const char* folder = std::getenv(variable);
  return folder != nullptr ? std::optional(std::string(folder) + "/" + name + ".elf") : std::nullopt;
}

// bench/workloads, beside simavr and QEMU: NAME on the ATmega128, atmega328p/NAME and atmega2560/NAME.
void enterWorkloads(Contest& contest);
// Arduino sketches, Grbl and FreeRTOS, beside simavr: application/NAME.
void enterApplications(Contest& contest);
// The real TinyOS binaries, alone, in networks and under the fuzzer, beside Avrora.
void enterTinyOs(Contest& contest);
// `micafuzz fuzz`, beside an earlier build: campaign/NAME and first-failure/NAME.
void enterCampaigns(Contest& contest);
// A long campaign on a large image: memory.
void enterMemory(Contest& contest);

}  // namespace micafuzz::bench
