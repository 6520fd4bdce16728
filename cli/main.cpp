#include <fmt/format.h>

#include <array>

#include "cli/commands.h"
#include "cli/console.h"
#include "cli/stop_request.h"
#include "core-avr/input_files.h"
#include "sched/cancellation.h"

namespace micafuzz {
namespace {

struct Command {
  std::string_view name, operands, purpose;
  std::array<std::string_view, 3> examples;
  ExitStatus (*run)(Arguments&);
};

// clang-format off
constexpr auto kCommands = std::to_array<Command>({
    {"run", "FIRMWARE...", "Run firmware and log what it does. Several images make a network.",
     {"main.elf --time 2s --watch PORTA",
      "sender.elf receiver.elf --time 5s --adc 1=677",
      "main.elf --board bare --clock 16MHz --time 1s --uart0 -"}, runCommand},
    {"test", "FIRMWARE...", "Run a specification's tests, each from a fresh boot.",
     {"main.elf --spec tests.lua",
      "main.elf --spec tests.lua --test boots --junit results.xml"}, testCommand},
    {"fuzz", "FIRMWARE...", "Search interrupt schedules for failures.",
     {"main.elf --time 2s --budget 1min",
      "main.elf --time 2s --runs 200 --junit results.xml --sarif results.sarif",
      "lock.elf --spec lock.lua --time 1s --runs 50 --out lock-out"}, fuzzCommand},
    {"replay", "CASE...", "Repeat a case or a folder of them, or check them against a new build.",
     {"micafuzz-out/cases/1.case",
      "micafuzz-out/cases/1.case --firmware fixed.elf",
      "micafuzz-out --firmware fixed.elf --junit results.xml"}, replayCommand},
    {"explore", "[FIRMWARE...]", "Unfold a specification's model, scenario or environment.",
     {"--spec lock.lua",
      "lock.elf --spec lock.lua --dot lock.dot"}, exploreCommand},
    {"generate", "[FIRMWARE...]", "Write cases from a specification's model, and run them.",
     {"lock.elf --spec lock.lua",
      "lock.elf --spec lock.lua --method w --out suite"}, generateCommand},
    {"coverage", "CASE...", "Measure what cases, folders of them or a run of firmware cover.",
     {"main.elf --time 1s",
      "micafuzz-out --dot contexts.dot --lcov coverage.info"}, coverageCommand},
    {"compare", "EXPECTED ACTUAL", "Show the first difference between two recorded traces.",
     {"old.trace new.trace",
      "old.trace new.trace --tolerance 2ms --channels radio,uart"}, compareCommand},
    {"parts", "[KIND...]", "List the parts that --part can wire, with their keys.",
     {"ds18b20 hd44780"}, partsCommand},
    {"bench", "[FIRMWARE...]", "Measure simulated MHz and schedules a second, on one core.",
     {"main.elf",
      "main.elf fixed.elf --time 1s --budget 100ms"}, benchCommand},
});
// clang-format on

constexpr std::string_view kCommandNames =
    "run, test, fuzz, replay, explore, generate, coverage, compare, parts or bench";

void printOverview() {
  printResult("micafuzz: a cycle-accurate AVR emulator that fuzzes interrupt schedules\n");
  for (const Command& command : kCommands) {
    printResult(
        fmt::format("  micafuzz {:<24} {}", fmt::format("{} {}", command.name, command.operands), command.purpose));
  }
  printResult("\n`micafuzz COMMAND --help` lists a command's options, with examples.");
  printResult("Exit status: 0 clean, 1 the firmware failed, 2 a wrong call or unusable input.");
}

std::string examplesOf(const Command& command) {
  std::vector<std::string> lines;
  for (const std::string_view example : command.examples) {
    if (!example.empty()) lines.push_back(fmt::format("  micafuzz {} {}", command.name, example));
  }
  return fmt::format("{}", fmt::join(lines, "\n"));
}

ExitStatus dispatch(std::vector<std::string> words) {
  if (words.empty()) throw InputError(fmt::format("name a command: {}; see --help", kCommandNames));
  if (words.size() > 1 && words.front() == "help") words = {words[1], "--help"};
  const PipeWatch watch;
  const CancellationScope scope([] { return secondsSinceStopRequest() > kSecondsToEnd; });
  InputFiles::beginRemembering();
  for (const Command& command : kCommands) {
    if (words.front() != command.name) continue;
    Arguments arguments(
        {words.begin() + 1, words.end()},
        fmt::format("Usage: micafuzz {} {} [OPTIONS]\n{}", command.name, command.operands, command.purpose),
        examplesOf(command));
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

std::string_view causeOf(const std::exception& error) {
  if (dynamic_cast<const std::bad_alloc*>(&error) != nullptr) return kOutOfMemory;
  const auto* ofSystem = dynamic_cast<const std::system_error*>(&error);
  if (ofSystem != nullptr && ofSystem->code() == std::errc::not_enough_memory) return kOutOfMemory;
  if (ofSystem != nullptr && ofSystem->code() == std::errc::resource_unavailable_try_again)
    return "out of memory or of threads; fewer --jobs need less";
  return error.what();
}

}  // namespace
}  // namespace micafuzz

int main(int argc, char** argv) {
  try {
    const micafuzz::ExitStatus status = micafuzz::dispatch({argv + 1, argv + argc});
    micafuzz::flushResults();
    return status;
  } catch (const micafuzz::Cancelled&) {
    micafuzz::endByRequest();
  } catch (const std::exception& error) {
    micafuzz::endIfPipeIsClosed();
    micafuzz::printNote(micafuzz::causeOf(error));
    return micafuzz::WrongCall;
  }
}
