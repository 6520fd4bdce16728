// MICAFUZZ_FIRMWARE names the folder of grbl.elf and freertos.elf. Both are for 16 MHz, and write to USART0.
#include <fmt/format.h>

#include <algorithm>
#include <filesystem>

#include "bench/entries.h"

namespace micafuzz::bench {
namespace {

Trial applicationTrial(const std::string& elf) {
  return {.elf = elf, .clock = {.hz = 16'000'000}, .seconds = 20, .adc0Millivolts = 1000};
}

Trial grblAtWork(const std::string& elf) {
  Trial trial = applicationTrial(elf);
  // By then it has filled an erased EEPROM with its settings. The move outlasts the trial.
  trial.typed = {.atMilliseconds = 1500, .text = "G1 X500 F500\n"};
  trial.pulsePin = {.port = 'D', .bit = 2, .portAddress = 0x2B};  // the X axis's steps
  // Grbl's first step comes from a match with OCR1A still at 0, and simavr never runs a timer whose period is one
  // cycle.
  constexpr u16 kOCR1AH = 0x89;
  trial.simavrPresets = {{kOCR1AH, 8}};
  return trial;
}

// A program that only sends gets a tenth less done on simavr, which counts eleven bits for a frame of ten.
bool isAboutAsMany(u64 one, u64 other) { return 8 * std::min(one, other) >= 7 * std::max(one, other); }

// A run that stalls or is idle would be quick for the wrong reason.
Result checkedForWork(const Trial& trial, Result result, const Result* ours) {
  result.remark = fmt::format("{} bytes", result.output.size());
  if (trial.pulsePin) result.remark += fmt::format(", {} pulses", result.pulses);
  if (result.output.empty() || (trial.pulsePin && result.pulses == 0))
    throw std::runtime_error("no work: " + result.remark);
  if (ours == nullptr) return result;
  if (!isAboutAsMany(result.output.size(), ours->output.size()) || !isAboutAsMany(result.pulses, ours->pulses))
    throw std::runtime_error(fmt::format("other work: {} against {}", result.remark, ours->remark));
  const auto [here, there] = std::ranges::mismatch(result.output, ours->output);
  if (here != result.output.end() && there != ours->output.end())
    throw std::runtime_error(fmt::format("other output from byte {}", here - result.output.begin()));
  return result;
}

void enterApplication(Contest& contest, const std::string& name, const Trial& trial) {
  const std::string work = "application/" + name;
  const auto enter = [&](const std::string& contender, const Contest::Attempt& attempt) {
    contest.enter(work, contender, [=, &contest]() -> std::optional<Result> {
      const std::optional<Result> result = std::filesystem::exists(trial.elf) ? attempt() : std::nullopt;
      if (!result) return std::nullopt;
      return checkedForWork(trial, *result, contest.best(work, "fast"));
    });
  };
  enter("fast", std::bind_front(runMicafuzz, trial, Engine::Fast));
  enter("simavr", std::bind_front(runSimavr, trial));
}

}  // namespace

void enterApplications(Contest& contest) {
  for (const std::string name : {"delay", "flush", "analog_read"})
    enterApplication(contest, name, applicationTrial(builtElf("bench/sketches/" + name)));
  enterApplication(contest, "grbl", grblAtWork(elfIn("MICAFUZZ_FIRMWARE", "grbl").value_or("")));
  enterApplication(contest, "freertos", applicationTrial(elfIn("MICAFUZZ_FIRMWARE", "freertos").value_or("")));
}

}  // namespace micafuzz::bench
