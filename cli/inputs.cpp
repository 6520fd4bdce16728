#include "cli/inputs.h"

#include <fmt/format.h>

#include <algorithm>
#include <boost/algorithm/string/predicate.hpp>
#include <fstream>
#include <set>

#include "cli/console.h"
#include "cli/hardware_options.h"
#include "cli/network_options.h"
#include "core-avr/image/source_map.h"
#include "sched/files/mote_names.h"
#include "sched/files/units.h"
#include "spec/load.h"

namespace micafuzz {
namespace {

constexpr Cycle kMostSecondsMistaken = 600;

void warnOfDebugData(const Image& image) {
  if (const std::string warning = debugDataWarning(image); !warning.empty()) printNote("warning: " + warning);
}

void warnOfFirmware(const TestCase& test) {
  std::set<SharedImage> seen;
  for (const MoteSetup& mote : test.motes) {
    if (!seen.insert(mote.image).second) continue;
    warnOfDebugData(*mote.image);
    const Cycle hz = mote.image->clockHz.value_or(test.clock.hz);
    if (descriptionOf(mote.board).hz != test.clock.hz || hz == test.clock.hz) continue;
    printNote(fmt::format("warning: {} names a clock of {} Hz, but the {} runs at {} MHz", mote.image->name, hz,
                          kBoardNames[static_cast<std::size_t>(mote.board)], static_cast<double>(test.clock.hz) / 1e6));
  }
}

}  // namespace

SharedImage loadFirmware(const std::filesystem::path& path, const ChipDescription* chip) {
  SharedImage image = chip != nullptr ? loadImage(path, chip) : loadImageOfAnyChip(path);
  warnOfDebugData(*image);
  return image;
}

bool isCompressed(const std::filesystem::path& path) {
  std::error_code error;
  if (!is_regular_file(path, error)) return false;
  constexpr std::string_view kZstdMagic = "\x28\xB5\x2F\xFD";
  std::string start(kZstdMagic.size(), '\0');
  std::ifstream(path, std::ios::binary).read(start.data(), std::ssize(start));
  return start == kZstdMagic;
}

void declareTestCase(Arguments& arguments) {
  arguments.declare("time", "TIME", "simulated time, such as 500ms or 2min (default: 10s)");
  declareHardware(arguments);
  arguments.declare("schedule", "FILE", "interrupts for the first mote, one `VECTOR TIME` a line");
  arguments.declare("scenario", "FILE", "a whole test case: motes, time, messages, sensor values and interrupts");
  declareSpecification(arguments, "a specification in Lua: what the firmware must do, and what its world can do");
  declareNetwork(arguments);
}

unsigned readJobs(const Arguments& arguments, unsigned fallback) {
  return static_cast<unsigned>(arguments.integer("jobs", 1, 1024).value_or(std::max(fallback, 1U)));
}

void declareSpecification(Arguments& arguments, const char* meaning) { arguments.declare("spec", "FILE", meaning); }

void declareTestChoice(Arguments& arguments) {
  arguments.declare("test", "NAME", "with --spec: only the tests that have this in their name");
}

void readSpecification(const Arguments& arguments, TestCase& test) {
  if (const auto file = arguments.text("spec")) {
    test.specification = readSpecificationFile(*file, test);
    for (const std::string& warning : test.specification->warnings()) printNote("warning: " + warning);
  } else if (!test.specification && !test.steps.empty()) {
    throw InputError("the scenario has steps, so it needs its specification; give --spec");
  }
}

TestCase readTestCase(const Arguments& arguments, std::optional<Cycle> defaultDuration) {
  const BoardChoice asked = readBoard(arguments);
  std::vector<std::filesystem::path> firmware;
  for (const std::string& file : arguments.files()) {
    if (file.ends_with(".case") && isCompressed(file))
      throw InputError(file + ": a case is no firmware; use `micafuzz replay`");
    firmware.emplace_back(file);
  }
  readMoteCount(arguments, firmware);
  const std::string scenario = arguments.text("scenario").value_or("");
  const std::string text = arguments.has("scenario") ? readFile(scenario) : "";
  const std::vector<std::string> parts = arguments.all("part", [](const std::string& each) { return each; });
  TestCase test =
      newTestCase(asked, firmware, {scenario, text, std::filesystem::path(scenario).parent_path(), kLua, parts});
  warnOfFirmware(test);
  if (test.motes.empty()) throw InputError("name at least one firmware file; see --help");
  if (const auto file = arguments.text("schedule")) {
    parseSchedule(*file, readFile(*file), test.clock, test.motes.front());
    if (test.motes.front().schedule.empty()) printNote("warning: the schedule has no entries");
  }
  if (test.duration == kNever) test.duration = defaultDuration.value_or(kDefaultSeconds * test.clock.hz);
  test.duration = readTime(arguments, "time", test.clock).value_or(test.duration);
  if (arguments.text("time") == std::to_string(test.duration) && test.duration <= kMostSecondsMistaken)
    printNote(fmt::format("warning: --time {0} means {0} cycles; for seconds write {0}s", test.duration));
  readMoteOptions(arguments, test);
  std::ranges::for_each(test.motes, checkInputsAgainstParts);
  readNetwork(arguments, test);
  readSpecification(arguments, test);
  test.sort();
  return test;
}

std::optional<Cycle> readTime(const Arguments& arguments, const std::string& option, Clock clock) {
  return arguments.get(option, [&](std::string_view text) { return parseTime(text, clock); });
}

void declareEngine(Arguments& arguments) {
  arguments.declare("engine", "fast|reference", "the translator (default) or the interpreter; results are the same");
}

Engine readEngine(const Arguments& arguments) { return Engine{low(arguments.choice("engine", {"fast", "reference"}))}; }

void declareWatch(Arguments& arguments, const char* meaning) {
  arguments.declareRepeatable("watch", "REGISTER", meaning);
}

std::vector<u16> readWatch(const Arguments& arguments, const TestCase& test) {
  return arguments.all("watch", [&](std::string_view name) { return parseWatchedRegister(name, test); });
}

void declareComparison(Arguments& arguments) {
  arguments.declare("tolerance", "TIME|any", "how far the times of matching events may differ (default: 0)");
  arguments.declare("channels", "LIST",
                    "what to compare: led, uart, uart0 to uart3, radio, spi, twi, part, io, reset, end (default: all)");
}

ComparisonRules readComparison(const Arguments& arguments, Clock clock) {
  const auto parseTolerance = [&](std::string_view text) {
    return boost::iequals(text, "any") ? kNever : parseTime(text, clock);
  };
  ComparisonRules rules;
  rules.tolerance = arguments.get("tolerance", parseTolerance).value_or(rules.tolerance);
  rules.channels = arguments.get("channels", ComparisonRules::parseChannels).value_or(rules.channels);
  return rules;
}

}  // namespace micafuzz
