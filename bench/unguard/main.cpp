// Takes real firmware's guards out, one at a time: which failures does a build of micafuzz then find?
#include <fmt/format.h>

#include <boost/program_options.hpp>
#include <iostream>

#include "bench/fuzz_command.h"
#include "bench/in_order.h"
#include "bench/unguard/guards.h"
#include "bench/unguard/mutant.h"
#include "core-avr/image/elf_file.h"
#include "core-avr/image/source_map.h"
#include "core-avr/input.h"
#include "sched/files/case_file.h"

namespace micafuzz::unguard {
namespace {

using Failures = std::vector<bench::ReportedFailure>;

struct Settings {
  std::string firmware;
  bench::FuzzCommand fuzz{.executable = BUILD_FOLDER "/micafuzz", .options = {}};
  int jobs = static_cast<int>(std::max(std::thread::hardware_concurrency(), 1U));
  std::string out = BUILD_FOLDER "/unguard";
  std::string only;
};

// Values and moments differ from one campaign to the next. Leaving them out errs towards too few new failures.
bool isAmong(const Failures& known, const bench::ReportedFailure& failure) {
  return std::ranges::any_of(known, [&](const bench::ReportedFailure& other) {
    return other.kind == failure.kind && other.variable == failure.variable;
  });
}

void printFailures(const std::string& title, const Failures& failures, std::string_view ifNone) {
  fmt::print("{}{}\n", printable(title), failures.empty() ? ifNone : "");
  for (const bench::ReportedFailure& failure : failures) fmt::print("  {}: {}\n", failure.kind, failure.summary);
  std::fflush(stdout);
}

Failures fuzzMutant(const Settings& settings, const Image& image, CodeAddress guard,
                    const std::filesystem::path& folder) {
  const std::string stem = folder / fmt::format("{:#x}", 2 * guard);
  OutputFile mutant(stem + ".elf");
  mutant.write(withNopAt(image, guard));
  mutant.commit();
  return settings.fuzz.run(stem + ".elf", stem);
}

void measure(const Settings& settings) {
  if (settings.firmware.empty()) throw InputError("name an ELF file; see --help");
  if (settings.jobs < 1) throw InputError("--jobs must be at least 1");
  if (!isElf(readFile(settings.firmware))) throw InputError(settings.firmware + ": not an ELF file");
  const std::filesystem::path folder = settings.out / std::filesystem::path(settings.firmware).stem();
  std::filesystem::create_directories(folder);

  const Failures known = settings.fuzz.run(settings.firmware, folder / "unmodified");
  printFailures("unmodified", known, ": no failure");

  // A campaign stores what its options mean, so they need not be understood here. But it leaves out the messages that
  // it is to mutate.
  bench::FuzzCommand plain = settings.fuzz;
  const bool mutates = std::erase(plain.options, "--mutate-messages") > 0;
  if (mutates) plain.run(settings.firmware, folder / "as-given");
  const TestCase given = readCaseFile(folder / (mutates ? "as-given" : "unmodified") / "campaign/inputs").test;
  const SharedImage image = given.motes.front().image;
  const SourceMap sources(image);
  std::vector<CodeAddress> guards;
  std::ranges::copy_if(executedGuards(given), std::back_inserter(guards), [&](CodeAddress guard) {
    return sources.find(guard).text().find(settings.only) != std::string::npos;
  });

  unsigned failing = 0;
  bench::forEachInOrder(
      guards.size(), settings.jobs,
      [&](std::size_t index) { return fuzzMutant(settings, *image, guards[index], folder); },
      [&](std::size_t index, Failures failures) {
        std::erase_if(failures, [&](const bench::ReportedFailure& failure) { return isAmong(known, failure); });
        const SourcePlace place = sources.find(guards[index]);
        const bool isInlined = place.function != place.symbol;
        printFailures(place.text() + (isInlined ? " in " + place.symbol : ""), failures, ": no new failure");
        failing += !failures.empty();
      });
  fmt::print("\n{} of {} mutants have a new failure. They and their cases are in {}\n", failing, guards.size(),
             folder.string());
}

}  // namespace
}  // namespace micafuzz::unguard

int main(int argc, char** argv) try {
  namespace po = boost::program_options;
  micafuzz::unguard::Settings settings;
  po::options_description options("Usage: scripts/unguard FIRMWARE [OPTIONS] [-- OPTIONS OF micafuzz fuzz]");
  const auto declare = [&](const char* name, auto& value, const char* meaning) {
    options.add_options()(name, po::value(&value)->default_value(value), meaning);
  };
  declare("jobs", settings.jobs, "mutants at a time");
  declare("micafuzz", settings.fuzz.executable, "the executable to measure");
  declare("out", settings.out, "where the mutants and their campaigns go");
  options.add_options()("only", po::value(&settings.only), "the CLIs with this in their function, line or address");
  options.add_options()("help", "this text");
  po::options_description all;
  all.add(options).add_options()("firmware", po::value(&settings.firmware))("fuzz", po::value(&settings.fuzz.options));
  po::positional_options_description positions;
  positions.add("firmware", 1).add("fuzz", -1);
  po::variables_map given;
  po::store(po::command_line_parser(argc, argv).options(all).positional(positions).run(), given);
  po::notify(given);
  if (given.count("help") != 0) {
    std::cout << options;
  } else {
    micafuzz::unguard::measure(settings);
  }
  return 0;
} catch (const std::exception& error) {
  std::cerr << "unguard: " << error.what() << '\n';
  return 2;
}
