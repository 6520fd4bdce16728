#include <fmt/format.h>

#include <array>

#include "cli/commands.h"
#include "cli/console.h"

namespace micafuzz {
namespace {

struct Command {
  std::string_view name, operands, purpose, example;
  ExitStatus (*run)(Arguments&);
};

constexpr auto kCommands = std::to_array<Command>({
    {"run", "FIRMWARE...", "Run firmware and log what it does. Several images make a network.",
     "sender.elf receiver.elf --time 5s --adc 1=677", runCommand},
    {"fuzz", "FIRMWARE...", "Search interrupt schedules for failures.", "main.exe --time 2s --budget 1min",
     fuzzCommand},
    {"replay", "CASE", "Repeat a case exactly, and tell how it failed.", "micafuzz-out/cases/1.case", replayCommand},
    {"explore", "[FIRMWARE...]", "Unfold a specification's model, scenario or environment.",
     "store.elf --spec store.lua --dot store.dot", exploreCommand},
    {"generate", "[FIRMWARE...]", "Write cases from a specification's model, and run them.",
     "lock.elf --spec lock.lua --method w --out suite", generateCommand},
    {"coverage", "CASE...", "Measure what cases, folders of them or a run of firmware cover.",
     "micafuzz-out --dot contexts.dot --lcov coverage.info", coverageCommand},
    {"compare", "EXPECTED ACTUAL", "Show the first difference between two recorded traces.",
     "old.trace new.trace --tolerance 2ms --channels radio,uart", compareCommand},
    {"bench", "[FIRMWARE...]", "Measure simulated MHz and schedules a second, on one core.", "main.exe", benchCommand},
});

constexpr std::string_view kCommandNames = "run, fuzz, replay, explore, generate, coverage, compare or bench";

void printOverview() {
  printResult("micafuzz: a cycle-accurate ATmega128 and mica2 emulator that fuzzes interrupt schedules\n");
  for (const Command& command : kCommands) {
    printResult(
        fmt::format("  micafuzz {:<24} {}", fmt::format("{} {}", command.name, command.operands), command.purpose));
  }
  printResult("\n`micafuzz COMMAND --help` lists a command's options.");
  printResult("Exit status: 0 clean, 1 the firmware failed, 2 a wrong call or unusable input.");
}

ExitStatus dispatch(const std::vector<std::string>& words) {
  if (words.empty()) throw InputError(fmt::format("name a command: {}; see --help", kCommandNames));
  for (const Command& command : kCommands) {
    if (words.front() != command.name) continue;
    Arguments arguments({words.begin() + 1, words.end()},
                        fmt::format("Usage: micafuzz {0} {1} [OPTIONS]\n{2}\n\nExample: micafuzz {0} {3}", command.name,
                                    command.operands, command.purpose, command.example));
    return command.run(arguments);
  }
  if (words.front() == "--version") {
    printResult("micafuzz " MICAFUZZ_VERSION);
  } else if (words.front() == "--help" || words.front() == "-h" || words.front() == "help") {
    printOverview();
  } else {
    throw InputError(fmt::format("{} is not a command; use {}", quote(words.front()), kCommandNames));
  }
  return Clean;
}

}  // namespace
}  // namespace micafuzz

int main(int argc, char** argv) {
  try {
    const micafuzz::ExitStatus status = micafuzz::dispatch({argv + 1, argv + argc});
    micafuzz::flushResults();
    return status;
  } catch (const std::exception& error) {
    micafuzz::printNote(micafuzz::printable(error.what()));
    return micafuzz::WrongCall;
  }
}
