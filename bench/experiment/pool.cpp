#include "bench/experiment/pool.h"

#include "fuzz/campaign/campaign.h"
#include "radio/tinyos/frames.h"

namespace micafuzz {
namespace {

constexpr Cycle kMillisecond = kCyclesPerSecond / 1000;
constexpr std::array<std::string_view, 4> kMonitorVectors{"TIMER0_COMP", "ADC", "SPI_STC", "USART0_UDRE"};
constexpr std::array<u8, 2> kAxisChannels{3, 4};

void atRandomTimes(Cycle duration, Random& random, auto add) {
  for (Cycle time = 0; (time += random.logBetween(kMillisecond, kCyclesPerSecond)) < duration;) add(time);
}

Bytes randomCommand(Random& random) {
  constexpr u8 kCommandType = 8;
  constexpr u8 kGroup = 0x7D;
  const u8 length = low(random.between(1, 4));
  Bytes packet{0xFF, 0xFF, kCommandType, kGroup, length};
  for (u8 i = 0; i < length; ++i) packet.push_back(low(random.next()));
  return radioFrame(packet);
}

}  // namespace

TestCase randomMonitorCase(const SharedImage& image, Cycle longest, Random& random) {
  TestCase test;
  test.duration = random.logBetween(kMillisecond, longest);
  test.level = Level::Shifted;
  test.addMote(image);
  MoteSetup& mote = test.motes.front();
  atRandomTimes(test.duration, random, [&](Cycle time) { test.radio.push_back({time, randomCommand(random)}); });
  atRandomTimes(test.duration, random, [&](Cycle time) {
    mote.schedule.push_back({time, mote.chip().vectorNamed(random.pick(kMonitorVectors)).value()});
  });
  for (const u8 channel : kAxisChannels) {
    i64 reading = static_cast<i64>(random.between(0, kLargestReading));
    mote.sensors.push_back({0, channel, low16(reading)});
    atRandomTimes(test.duration, random, [&](Cycle time) {
      const auto step = static_cast<i64>(random.logBetween(1, kLargestReading));
      reading = std::clamp<i64>(reading + (random.oneIn(2) ? step : -step), 0, kLargestReading);
      mote.sensors.push_back({time, channel, low16(reading)});
    });
  }
  test.sort();
  return test;
}

std::vector<TestCase> searchedMonitorCases(const SharedImage& image, std::span<const SharedImage> faulty, u64 runs,
                                           Random& random) {
  constexpr Cycle kDuration = 3 * kCyclesPerSecond;
  const auto search = [&](const SharedImage& build, const CampaignHooks& hooks) {
    CampaignOptions options;
    options.given.duration = kDuration;
    options.given.addMote(build);
    options.scheduler = monitorScheduler();
    options.looksForFixes = false;
    options.runs = runs;
    options.failures = 1;
    options.seed = random.next();
    runCampaign(options, hooks);
  };
  std::vector<TestCase> cases;
  CampaignHooks keepsFailures;
  keepsFailures.onFinding = [&](std::size_t, const Finding& finding, const CampaignStatus&) {
    if (!finding.isWarning()) cases.push_back(finding.test);
  };
  for (const SharedImage& build : faulty) search(build, keepsFailures);
  // A race's case ends with its window, before the harm shows.
  for (TestCase& test : cases) {
    test.motes.front().image = image;
    test.duration += kDuration;
  }
  CampaignHooks keepsCorpus;
  keepsCorpus.onCheckpoint = [&](Checkpoint checkpoint, const CampaignStatus&, bool isLast) {
    for (std::vector<Corpus::Entry>& left = checkpoint.corpus; isLast && !left.empty(); left.pop_back()) {
      std::swap(random.pick(left), left.back());
      cases.push_back(left.back().candidate.test);
    }
  };
  search(image, keepsCorpus);
  return cases;
}

}  // namespace micafuzz
