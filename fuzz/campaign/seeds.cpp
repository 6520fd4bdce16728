#include "fuzz/campaign/seeds.h"

#include <fmt/format.h>

#include <algorithm>

#include "core-avr/input.h"
#include "sched/files/scenario_file.h"
#include "sched/lua_tests.h"
#include "spec/load.h"

namespace micafuzz {
namespace {

bool isNamedAsScenario(const std::filesystem::path& path) {
  return path.extension() == ".scenario" || path.extension() == ".scn";
}

// A scenario beside a case of the same name is a copy of it to read.
std::vector<std::filesystem::path> seedFilesUnder(const std::filesystem::path& folder) try {
  std::vector<std::filesystem::path> paths = caseFilesUnder(folder);
  for (const auto& entry : std::filesystem::recursive_directory_iterator(folder)) {
    std::filesystem::path path = entry.path();
    if (isNamedAsScenario(path) && entry.is_regular_file() && !exists(path.replace_extension(".case")))
      paths.push_back(entry.path());
  }
  std::ranges::sort(paths);
  return paths;
} catch (const std::filesystem::filesystem_error& error) {
  throw InputError(fmt::format("{}: {}", folder.string(), error.code().message()));
}

TestCase readSeedScenario(const std::filesystem::path& path, const std::string& text, const TestCase& given) {
  TestCase test;
  test.duration = given.duration;
  test.clock = given.clock;
  for (const MoteSetup& mote : given.motes) {
    test.addMote(mote.image);
    test.motes.back().board = mote.board;
    test.motes.back().parts = mote.parts;
  }
  parseScenario({path.string(), text, path.parent_path(), kLua}, test);
  // It names its own motes.
  if (test.motes.size() > given.motes.size())
    test = newTestCase({}, {}, {path.string(), text, path.parent_path(), kLua});
  if (test.duration == kNever) test.duration = given.duration;
  test.sort();
  return test;
}

TestCase readSeed(const std::filesystem::path& path, const TestCase& given) {
  constexpr std::string_view kZstdMagic = "\x28\xB5\x2F\xFD";
  const std::string text = path.extension() == ".case" ? std::string(kZstdMagic) : readFile(path);
  return text.starts_with(kZstdMagic) ? readCaseFile(path, kLua).test : readSeedScenario(path, text, given);
}

Bytes allBytesOf(const std::vector<Transmission>& line) {
  Bytes bytes;
  for (const Transmission& message : line) bytes.insert(bytes.end(), message.bytes.begin(), message.bytes.end());
  return bytes;
}

// The same bytes at other times are what an earlier search has made of the given ones.
void takeMessages(std::vector<Transmission>& line, const std::vector<Transmission>& seeded) {
  if (!seeded.empty() && allBytesOf(seeded) != allBytesOf(line)) line = seeded;
}

// What the case gives stays, but for its messages.
void takeInputs(MoteSetup& mote, const MoteSetup& seeded) {
  for (std::size_t port = 0; port < kMostSerialPorts; ++port) takeMessages(mote.uart[port], seeded.uart[port]);
  if (mote.pins.empty()) mote.pins = seeded.pins;
  if (mote.stimuli.empty()) mote.stimuli = seeded.stimuli;
  if (mote.partChanges.empty() && mote.parts == seeded.parts) mote.partChanges = seeded.partChanges;
  mote.twiDevices.insert(seeded.twiDevices.begin(), seeded.twiDevices.end());
  const std::vector<SensorValue> given = mote.sensors;
  std::ranges::copy_if(seeded.sensors, std::back_inserter(mote.sensors), [&](const SensorValue& value) {
    return std::ranges::count(given, value.channel, &SensorValue::channel) == 0;
  });
}

bool replacesMessages(const TestCase& seed, const TestCase& given) {
  for (std::size_t node = 0; node < given.motes.size(); ++node) {
    for (std::size_t port = 0; port < kMostSerialPorts; ++port) {
      const std::vector<Transmission>& line = given.motes[node].uart[port];
      if (!line.empty() && seed.motes[node].uart[port] != line) return true;
    }
  }
  return !given.radio.empty() && seed.radio != given.radio;
}

}  // namespace

std::vector<TestCase> readSeedCases(const std::filesystem::path& place, const TestCase& given) {
  std::vector<TestCase> seeds;
  std::error_code reportedOnReading;
  for (const auto& path : is_directory(place, reportedOnReading) ? seedFilesUnder(place) : std::vector{place}) {
    const TestCase stored = readSeed(path, given);
    if (stored.motes.size() != given.motes.size()) throw InputError(path.string() + " has another number of motes");
    if (!stored.steps.empty() && !given.specification) throw InputError(path.string() + " has steps; give --spec");
    TestCase& seed = seeds.emplace_back(given);
    seed.duration = stored.duration;
    seed.steps = stored.steps;
    seed.seeds = stored.seeds;
    if (!given.isDriven() && given.hasRadio()) takeMessages(seed.radio, stored.radio);
    for (std::size_t node = 0; node < seed.motes.size(); ++node) {
      if (&stored.motes[node].chip() != &given.motes[node].chip())
        throw InputError(path.string() + " is for another chip");
      seed.motes[node].schedule = stored.motes[node].schedule;
      if (!given.isDriven()) takeInputs(seed.motes[node], stored.motes[node]);
    }
    seed.sort();
  }
  if (seeds.empty()) throw InputError(place.string() + " holds no case files and no scenarios (*.scenario, *.scn)");
  return seeds;
}

Cycle firstDifference(const TestCase& seed, const TestCase& given) {
  Cycle first = seed.steps == given.steps && seed.seeds == given.seeds ? kNever : 0;
  const auto compare = [&](const auto& ours, const auto& theirs) {
    const auto [our, their] = std::ranges::mismatch(ours, theirs);
    first = std::min({first, our != ours.end() ? our->time : kNever, their != theirs.end() ? their->time : kNever});
  };
  compare(seed.radio, given.radio);
  for (std::size_t node = 0; node < given.motes.size(); ++node) {
    const MoteSetup &ours = seed.motes[node], &theirs = given.motes[node];
    if (ours.twiDevices != theirs.twiDevices) return 0;
    for (std::size_t port = 0; port < kMostSerialPorts; ++port) compare(ours.uart[port], theirs.uart[port]);
    compare(ours.schedule, theirs.schedule);
    compare(ours.pins, theirs.pins);
    compare(ours.stimuli, theirs.stimuli);
    compare(ours.sensors, theirs.sensors);
    compare(ours.partChanges, theirs.partChanges);
  }
  return first;
}

bool hasMessages(const TestCase& test) {
  return !test.radio.empty() || std::ranges::any_of(test.motes, [](const MoteSetup& mote) {
    return std::ranges::any_of(mote.uart, [](const auto& line) { return !line.empty(); });
  });
}

void takeTests(CampaignOptions& options, std::string_view chosen) {
  if (chosen.empty() && (!options.given.isTest() || !options.given.steps.empty())) return;
  const std::vector<TestCase> tests = casesOfTests(options.given, chosen);
  if (options.exhaustive && tests.size() > 1)
    throw InputError("an exhaustive search takes one test; choose it by its name");
  options.given = tests.front();
  options.seedCases.insert(options.seedCases.begin(), tests.begin() + 1, tests.end());
}

void settleSeeds(CampaignOptions& options) {
  TestCase& given = options.given;
  if (options.mutatesMessages && given.isDriven())
    throw InputError("the specification drives the firmware, so its messages cannot be mutated");
  options.mutatesMessages |=
      std::ranges::any_of(options.seedCases, [&](const TestCase& seed) { return replacesMessages(seed, given); });
  if (!options.mutatesMessages || !hasMessages(given)) return;
  options.seedCases.insert(options.seedCases.begin(), given);
  given.radio.clear();
  for (MoteSetup& mote : given.motes) mote.uart = {};
}

}  // namespace micafuzz
