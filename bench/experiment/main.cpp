// How many seeded faults do suites find that are adequate for each criterion? Prints the tables of docs/coverage.md.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <boost/program_options.hpp>
#include <cmath>
#include <deque>
#include <iostream>

#include "bench/experiment/pool.h"
#include "bench/experiment/suites.h"
#include "bench/experiment/verdict.h"
#include "core-avr/input.h"
#include "fuzz/adequacy/meter.h"
#include "sched/files/units.h"

namespace micafuzz {
namespace {

struct Settings {
  i64 seed = 1;
  int cases = 300;
  int suites = 1000;
  std::string longest = "20s";
  std::string faults;
  int searchRuns = 0;
};

constexpr std::array kSuiteKinds{&MatchedSuites::adequate, &MatchedSuites::sameSize, &MatchedSuites::sameTime};

using Draws = ByCriterion<std::vector<MatchedSuites>>;

struct Fault {
  Fault(std::string ofClass, const std::filesystem::path& path) : name(std::move(ofClass)), build(loadImage(path)) {}

  std::string name;  // of its class
  MonitorBuild build;
  std::vector<bool> failsOn;  // by case

  bool isDetectedBy(const Suite& suite) const {
    return std::ranges::any_of(suite, [&](std::size_t index) { return failsOn[index]; });
  }
};

// For each suite, how many of a group of faults it detects.
struct Detections {
  ByCriterion<std::array<std::vector<unsigned>, kSuiteKinds.size()>> bySuite;
  unsigned faults = 0;
  unsigned byPool = 0;

  void add(const Fault& fault, const Draws& draws) {
    ++faults;
    byPool += std::ranges::count(fault.failsOn, true) > 0;
    for (const Criterion criterion : kCriteria) {
      for (std::size_t kind = 0; kind < kSuiteKinds.size(); ++kind) {
        std::vector<unsigned>& counts = bySuite[criterion][kind];
        counts.resize(draws[criterion].size());
        for (std::size_t draw = 0; draw < counts.size(); ++draw) {
          counts[draw] += fault.isDetectedBy(draws[criterion][draw].*kSuiteKinds[kind]);
        }
      }
    }
  }

  // In percent: the mean over the suites, and the half width of its 95% confidence interval.
  std::pair<double, double> rate(Criterion criterion, std::size_t kind) const {
    const std::vector<unsigned>& counts = bySuite[criterion][kind];
    const auto size = static_cast<double>(counts.size());
    double sum = 0;
    double squares = 0;
    for (const unsigned count : counts) {
      sum += count;
      squares += count * count;
    }
    const double variance = std::max(squares - sum * sum / size, 0.0) / (size - 1);
    return {100 * sum / size / faults, 100 * 1.96 * std::sqrt(variance / size) / faults};
  }
};

// From the files monitor-CLASS-K.elf.
std::deque<Fault> loadFaults(const std::string& wanted) {
  constexpr std::string_view kPrefix = "monitor-";
  std::vector<std::filesystem::path> paths;
  for (const auto& entry : std::filesystem::directory_iterator(FIRMWARE_FOLDER)) {
    const std::string stem = entry.path().stem();
    if (stem.starts_with(kPrefix) && stem.find(wanted) != std::string::npos) paths.push_back(entry.path());
  }
  if (paths.empty()) throw InputError("no faulty build has " + quote(wanted) + " in its name");
  std::ranges::sort(paths);
  std::deque<Fault> faults;
  for (const std::filesystem::path& path : paths) {
    const std::string stem = path.stem();
    faults.emplace_back(stem.substr(kPrefix.size(), stem.rfind('-') - kPrefix.size()), path);
  }
  return faults;
}

void printOverall(const Detections& all, const Draws& draws, std::span<const TestCase> pool,
                  const ImageCoverage& coverage) {
  fmt::print("| Criterion | The pool meets | Cases | Seconds | Adequate | Random, as many | Random, as long |\n");
  fmt::print("|---|---|---|---|---|---|---|\n");
  for (const Criterion criterion : kCriteria) {
    const auto count = static_cast<double>(draws[criterion].size());
    double cases = 0;
    double cycles = 0;
    for (const MatchedSuites& suites : draws[criterion]) {
      cases += static_cast<double>(suites.adequate.size());
      cycles += static_cast<double>(durationOf(suites.adequate, pool));
    }
    fmt::print("| {} | {} of {} | {:.1f} | {:.0f} |", nameOf(criterion), coverage.tallies[criterion].covered,
               coverage.tallies[criterion].total, cases / count, cycles / count / kCyclesPerSecond);
    for (std::size_t kind = 0; kind < kSuiteKinds.size(); ++kind) {
      const auto [mean, margin] = all.rate(criterion, kind);
      fmt::print(" {:.1f} ± {:.1f} |", mean, margin);
    }
    fmt::print("\n");
  }
}

void printByClass(const std::map<std::string, Detections>& classes) {
  fmt::print("| Class | The pool finds | {} |\n|---|---|---|---|---|---|\n", fmt::join(kCriterionNames, " | "));
  for (const auto& [name, detections] : classes) {
    fmt::print("| {} | {} of {} |", name, detections.byPool, detections.faults);
    for (const Criterion criterion : kCriteria) {
      fmt::print(" {:.0f} ({:.0f}) |", detections.rate(criterion, 0).first, detections.rate(criterion, 1).first);
    }
    fmt::print("\n");
  }
}

void runExperiment(const Settings& settings) {
  const Cycle longest = parseTime(settings.longest, {});
  if (settings.cases < 1 || settings.suites < 2 || longest < kCyclesPerSecond / 1000) {
    throw InputError("it takes at least one case, two suites and 1ms");
  }
  std::deque<Fault> faults = loadFaults(settings.faults);
  const SharedImage image = loadImage(FIRMWARE_FOLDER "/monitor.elf");
  MonitorBuild faultFree(image);
  MonitorBuild screen(loadImage(CONTROL_FOLDER "/control-O2.elf"));
  MonitorBuild control(loadImage(CONTROL_FOLDER "/control-O1.elf"));
  Random random(static_cast<u64>(settings.seed));
  AdequacyMeter meter({.scheduler = monitorScheduler()});
  std::vector<TestCase> pool;
  ByCriterion<std::vector<MetRequirements>> met;
  Cycle cycles = 0;
  unsigned screenedOut = 0;
  unsigned falseAlarms = 0;
  std::vector<SharedImage> faulty;
  faulty.reserve(faults.size());
  for (const Fault& fault : faults) faulty.push_back(fault.build.image());
  const bool searches = settings.searchRuns > 0;
  const std::vector<TestCase> searched =
      searches ? searchedMonitorCases(image, faulty, static_cast<u64>(settings.searchRuns), random)
               : std::vector<TestCase>{};
  for (std::size_t drawn = 0; std::ssize(pool) < settings.cases && (!searches || drawn < searched.size()); ++drawn) {
    const TestCase test = searches ? searched[drawn] : randomMonitorCase(image, longest, random);
    const std::vector<Behaviour> accepted = faultFree.behavioursAround(test);
    // A case that a correct build fails would pass for detecting any fault that changes the timing.
    const auto fails = [&](MonitorBuild& build) {
      return build.fails(test, accepted) || (searches && build.hasRace(test));
    };
    if (fails(screen) || (searches && faultFree.hasRace(test))) {
      ++screenedOut;
      continue;
    }
    falseAlarms += fails(control);
    for (Fault& fault : faults) fault.failsOn.push_back(fails(fault.build));
    ByCriterion<MetRequirements> requirements = meter.add(test);
    for (const Criterion criterion : kCriteria) met[criterion].push_back(std::move(requirements[criterion]));
    pool.push_back(test);
    cycles += test.duration;
    if (pool.size() % 50 == 0) fmt::print(stderr, "{} of {} cases\n", pool.size(), settings.cases);
  }

  Draws draws;
  for (const Criterion criterion : kCriteria) {
    for (int i = 0; i < settings.suites; ++i) draws[criterion].push_back(drawSuites(pool, met[criterion], random));
  }
  Detections all;
  std::map<std::string, Detections> classes;
  for (const Fault& fault : faults) {
    all.add(fault, draws);
    classes[fault.name].add(fault, draws);
  }
  fmt::print("Seed {}: {} cases of {} simulated seconds in all detect {} of {} faults.\n", settings.seed, pool.size(),
             cycles / kCyclesPerSecond, all.byPool, all.faults);
  fmt::print("{} more were left out since the fault-free -O2 build fails them; the -O1 build fails {} of the rest.\n\n",
             screenedOut, falseAlarms);
  printOverall(all, draws, pool, meter.coverage().front());
  fmt::print("\n");
  printByClass(classes);
}

}  // namespace
}  // namespace micafuzz

int main(int argc, char** argv) try {
  namespace po = boost::program_options;
  micafuzz::Settings settings;
  po::options_description options("Usage: scripts/experiment [OPTIONS]");
  const auto declare = [&](const char* name, auto& value, const char* meaning) {
    options.add_options()(name, po::value(&value)->default_value(value), meaning);
  };
  declare("seed", settings.seed, "decides the pool and the suites");
  declare("cases", settings.cases, "in the pool");
  declare("suites", settings.suites, "of each kind, for each criterion");
  declare("longest", settings.longest, "the longest case");
  declare("faults", settings.faults, "only the builds with this in their name");
  declare("search", settings.searchRuns, "if not 0, the pool is what searches of so many runs on each build keep");
  options.add_options()("help", "this text");
  po::variables_map given;
  po::store(po::command_line_parser(argc, argv).options(options).positional({}).run(), given);
  po::notify(given);
  if (given.count("help") != 0) {
    std::cout << options;
  } else {
    micafuzz::runExperiment(settings);
  }
  return 0;
} catch (const std::exception& error) {
  std::cerr << "experiment: " << error.what() << '\n';
  return 2;
}
