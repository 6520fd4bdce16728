// MICAFUZZ_TINYOS names the folder of the binaries, and MICAFUZZ_AVRORA Avrora's jar file or class path.
#include <fmt/format.h>

#include <cmath>
#include <cstdlib>
#include <filesystem>
#include <fstream>

#include "bench/entries.h"
#include "bench/process.h"
#include "fuzz/campaign/campaign.h"
#include "oracle/watched_trial.h"

namespace micafuzz::bench {
namespace {

using Words = std::vector<std::string>;

constexpr Cycle kStaggerCycles = 120'000;
constexpr u64 kSchedules = 20'000;
constexpr unsigned kCrowdSeconds = 5;  // all have booted within two

std::string binary(const std::string& name) { return elfIn("MICAFUZZ_TINYOS", name).value_or(""); }

ProcessRun runToTheEnd(const Words& words) {
  const std::optional<ProcessRun> run = runProcess(words);
  if (!run || !run->succeeded) throw std::runtime_error(words.front() + " has failed");
  return *run;
}

// The whole command: start-up, loading and the log are included.
Result runCommand(const std::string& name, unsigned seconds, unsigned motes, const Words& more) {
  Words words{builtMicafuzz(), "run", binary(name), "--time", fmt::format("{}s", seconds)};
  if (motes > 1) words.insert(words.end(), {"--motes", std::to_string(motes)});
  words.insert(words.end(), more.begin(), more.end());
  const ProcessRun run = runToTheEnd(words);
  return {.seconds = run.wallSeconds, .cycles = Cycle{seconds} * motes * kCyclesPerSecond, .peakKiB = run.peakKiB};
}

std::optional<ProcessRun> runAvrora(const std::string& name, unsigned seconds, unsigned motes) {
  const char* classPath = std::getenv("MICAFUZZ_AVRORA");
  if (classPath == nullptr) return std::nullopt;
  Words words{"java", "-cp", classPath, "avrora.Main", "-colors=false", "-platform=mica2", "-monitors=", "-throughput"};
  if (motes > 1) {
    words.insert(words.end(), {"-simulation=sensor-network", fmt::format("-nodecount={}", motes),
                               fmt::format("-stagger-start={}", kStaggerCycles)});
  }
  words.insert(words.end(), {fmt::format("-seconds={}", seconds), binary(name)});
  return runToTheEnd(words);
}

// By its own account, which leaves its start-up out.
std::optional<Result> simulateOnAvrora(const std::string& name, unsigned seconds, unsigned motes) {
  const std::optional<ProcessRun> run = runAvrora(name, seconds, motes);
  if (!run) return std::nullopt;
  const auto figureAfter = [&](const std::string& label) {
    const std::size_t start = run->output.find(label);
    if (start == std::string::npos) throw std::runtime_error("Avrora does not give its " + label);
    return std::stod(run->output.substr(start + label.size()));
  };
  if (figureAfter("Simulated time:") < seconds * double{kCyclesPerSecond})
    throw std::runtime_error("Avrora has ended early");
  return Result{.seconds = figureAfter("Time for simulation:")};
}

// 10 m apart, so that each hears its eight neighbours.
Result runGrid(unsigned motes) {
  const std::string path = fmt::format(BUILD_FOLDER "/bench/grid-{}.csv", motes);
  const auto width = static_cast<unsigned>(std::ceil(std::sqrt(motes)));
  std::ofstream grid(path);
  for (unsigned node = 0; node < motes; ++node)
    grid << fmt::format("{},{},{},0\n", node, node % width * 10, node / width * 10);
  grid.close();
  return runCommand("Surge", kNetworkSeconds, motes, {"--topology", path, "--boot-spread", "1s"});
}

// Without a topology, all hear all.
Result runCrowd(unsigned motes) { return runCommand("Surge", kCrowdSeconds, motes, {"--boot-spread", "1s"}); }

TestCase oscilloscopeFor(unsigned seconds) {
  TestCase test;
  test.duration = seconds * kCyclesPerSecond;
  test.addMote(loadImage(binary("Oscilloscope")));
  return test;
}

// For one schedule.
Result fuzzWith(unsigned jobs) {
  CampaignOptions options;
  options.given = oscilloscopeFor(2);
  options.runs = kSchedules;
  options.jobs = jobs;
  const double started = wallSeconds();
  const auto runs = static_cast<double>(runCampaign(options, {}).runs);
  return {.seconds = (wallSeconds() - started) / runs};
}

Result timed(const std::function<void()>& work) {
  const double started = cpuSeconds();
  work();
  return {.seconds = cpuSeconds() - started};
}

void enterProbes(Contest& contest) {
  constexpr unsigned kSeconds = 1000;
  contest.enter("probes", "none", [] {
    const TestCase test = oscilloscopeFor(kSeconds);
    return timed([&] { Simulation(test, {}).runUntil(kNever); });
  });
  for (const auto& [name, from] : {std::pair{"coverage", kNever}, {"races", Cycle{0}}}) {
    contest.enter("probes", name, [from = from] {
      const TestCase test = oscilloscopeFor(kSeconds);
      return timed([&] { WatchedTrial(test, {}, Engine::Fast, {}).judge(test, {0, from}, false); });
    });
  }
}

}  // namespace

void enterTinyOs(Contest& contest) {
  if (std::getenv("MICAFUZZ_TINYOS") == nullptr) return;
  for (const auto& [name, seconds] : kLoneMotes) {
    contest.enter(name, "fast", std::bind_front(runCommand, name, seconds, 1, Words{}));
    contest.enter(name, "avrora", std::bind_front(simulateOnAvrora, name, seconds, 1));
  }
  const Words staggered{"--stagger", std::to_string(kStaggerCycles)};
  contest.enter("Surge-25", "fast", std::bind_front(runCommand, "Surge", kNetworkSeconds, 25, staggered));
  contest.enter("Surge-25", "avrora", std::bind_front(simulateOnAvrora, "Surge", kNetworkSeconds, 25), 1);
  for (const unsigned motes : {100U, 1000U})
    contest.enter(fmt::format("Surge-{}", motes), "fast", std::bind_front(runGrid, motes), 1);
  contest.enter("crowd/100", "fast", std::bind_front(runCrowd, 100));
  contest.enter("crowd/1000", "fast", std::bind_front(runCrowd, 1000), 1);

  contest.enter("schedule", "one-job", std::bind_front(fuzzWith, 1));
  contest.enter("schedule", "two-jobs", std::bind_front(fuzzWith, 2));
  contest.enter("schedule", "avrora", []() -> std::optional<Result> {
    const std::optional<ProcessRun> run = runAvrora("Oscilloscope", 2, 1);
    return run ? std::optional(Result{.seconds = run->wallSeconds}) : std::nullopt;
  });
  enterProbes(contest);
}

}  // namespace micafuzz::bench
