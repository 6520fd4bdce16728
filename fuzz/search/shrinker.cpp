#include "fuzz/search/shrinker.h"

#include <algorithm>
#include <bitset>
#include <span>

namespace micafuzz {
namespace {

constexpr unsigned kMostAttempts = 3000;
constexpr unsigned kMostAttemptsForWarning = 40;

constexpr auto isAnything = [](const auto&) { return true; };

class Shrinker {
 public:
  Shrinker(TestCase failing, Watch watch, Symptom symptom, WatchedTrial& trial, const std::function<bool()>& shouldStop)
      : best_(std::move(failing)), watch_(watch), symptom_(symptom), trial_(trial), shouldStop_(shouldStop) {}

  TestCase run(const TestCase& given) {
    endSoonAfterFailure();
    TestCase before;
    while (before != best_) {
      before = best_;
      for (u8 level = 0; Level{level} < best_.level; ++level)
        attempt([&](TestCase& test) { test.level = Level{level}; });
      attempt([&](TestCase& test) { test.topology = given.topology; });
      attempt([&](TestCase& test) { test.radio = given.radio; });
      attempt([&](TestCase& test) { test.seeds = given.seeds; });
      thin(
          [](TestCase & test) -> auto& { return test.seeds; }, isAnything);
      if (given.radio.empty())
        thin(
            [](TestCase & test) -> auto& { return test.radio; }, isAnything);
      for (std::size_t node = 0; node < best_.motes.size(); ++node) shrinkMote(node, given.motes[node]);
    }
    endSoonAfterFailure();
    return best_;
  }

 private:
  bool attempt(const auto& change) {
    TestCase candidate = best_;
    change(candidate);
    candidate.sort();
    if (candidate == best_ || attemptsLeft_ == 0 || shouldStop_()) return false;
    --attemptsLeft_;
    if (!trial_.reproduce(candidate, watch_, symptom_)) return false;
    best_ = std::move(candidate);
    return true;
  }

  // The margin lets the failure move a little as its causes are removed, and a missing event become overdue.
  void endSoonAfterFailure() {
    const Cycle failedAt = trial_.reproduce(best_, watch_, symptom_).value().cycle;
    // A hang is dated back from the end of its run, and must not seem to begin before its cause.
    const std::vector<ScheduleEntry>& entries = best_.motes[symptom_.node].schedule;
    const bool hasLateCause = symptom_.race == RaceKind::Hang && !entries.empty();
    const Cycle shortest = hasLateCause ? entries.back().time + (best_.duration - failedAt) : 0;
    for (Cycle margin = std::max<Cycle>(best_.clock.hz / 100, 1); failedAt + margin < best_.duration && !shouldStop_();
         margin *= 4) {
      if (failedAt + margin >= shortest) attempt([&](TestCase& test) { test.duration = failedAt + margin; });
    }
  }

  // Delta debugging: tries without ever smaller chunks of the list.
  void thin(const auto& listOf, const auto& isRemovable) {
    for (std::size_t chunk = listOf(best_).size(); chunk > 0; chunk = chunk == 1 ? 0 : (chunk + 1) / 2) {
      for (std::size_t end = listOf(best_).size(); end > 0 && attemptsLeft_ > 0 && !shouldStop_();) {
        const std::size_t start = end - std::min(end, chunk);
        // An attempt copies the case, which a long series of given values makes dear.
        if (std::ranges::any_of(std::span(listOf(best_)).subspan(start, end - start), isRemovable)) {
          attempt([&](TestCase& test) {
            auto& list = listOf(test);
            const auto last = list.begin() + static_cast<std::ptrdiff_t>(end);
            list.erase(std::remove_if(list.begin() + static_cast<std::ptrdiff_t>(start), last, isRemovable), last);
          });
        }
        end = start;
      }
    }
  }

  // Bytes go from either end of a message, and the others keep their times.
  void shorten(std::size_t node, std::size_t port, std::size_t index) {
    const Platform& board = trial_.trial().subject().mote(node).board();
    const Cycle frame = board.mcu().frameCycles(static_cast<unsigned>(port));
    const auto size = [&] { return best_.motes[node].uart[port][index].bytes.size(); };
    for (const bool atFront : {false, true}) {
      for (std::size_t count = size() / 2; count > 0;) {
        const bool isShorter = count < size() && attempt([&](TestCase& test) {
                                 auto& [time, bytes] = test.motes[node].uart[port][index];
                                 if (!atFront) return bytes.resize(bytes.size() - count);
                                 bytes.erase(bytes.begin(), bytes.begin() + static_cast<std::ptrdiff_t>(count));
                                 time += count * frame;
                               });
        if (!isShorter) count /= 2;
      }
    }
  }

  void shrinkAnswers(std::size_t node, const MoteSetup& given) {
    thin(
        [&](TestCase & test) -> auto& { return test.motes[node].pins; },
        [&](const PinChange& change) { return std::ranges::count(given.pins, change.pin, &PinChange::pin) == 0; });
    if (given.stimuli.empty())
      thin(
          [&](TestCase & test) -> auto& { return test.motes[node].stimuli; }, isAnything);
    for (const auto& slave : TwiDevices(best_.motes[node].twiDevices)) {
      if (!given.twiDevices.contains(slave.first))
        attempt([&](TestCase& test) { test.motes[node].twiDevices.erase(slave.first); });
    }
  }

  void shrinkMote(std::size_t node, const MoteSetup& given) {
    attempt([&](TestCase& test) { test.motes[node].crystal = given.crystal; });
    attempt([&](TestCase& test) { test.motes[node].bootTime = given.bootTime; });
    attempt([&](TestCase& test) { test.motes[node].pins = given.pins; });
    shrinkAnswers(node, given);
    thin(
        [&](TestCase & test) -> auto& { return test.motes[node].partChanges; },
        [&](const PartChange& change) { return std::ranges::count(given.partChanges, change) == 0; });
    for (std::size_t port = 0; port < given.serialPortCount(); ++port) {
      attempt([&](TestCase& test) { test.motes[node].uart[port] = given.uart[port]; });
      if (!given.uart[port].empty()) continue;
      thin(
          [&](TestCase & test) -> auto& { return test.motes[node].uart[port]; }, isAnything);
      for (std::size_t i = 0; i < best_.motes[node].uart[port].size(); ++i) shorten(node, port, i);
    }
    std::bitset<kAnalogInputs> givenChannels;
    for (const SensorValue& value : given.sensors) givenChannels.set(value.channel);
    thin(
        [&](TestCase & test) -> auto& { return test.motes[node].sensors; },
        [&](const SensorValue& value) { return !givenChannels[value.channel]; });
    thin(
        [&](TestCase & test) -> auto& { return test.motes[node].schedule; }, isAnything);
    // So that the level can fall.
    for (std::size_t index = 0; index < best_.motes[node].schedule.size(); ++index) {
      attempt([&](TestCase& test) {
        test.motes[node].schedule[index].forced = false;
        test.level = std::min(test.level, Level::Armed);
      });
    }
  }

  TestCase best_;
  Watch watch_;
  Symptom symptom_;
  WatchedTrial& trial_;
  const std::function<bool()>& shouldStop_;
  unsigned attemptsLeft_ = symptom_.severity == Severity::Failure ? kMostAttempts : kMostAttemptsForWarning;
};

}  // namespace

TestCase shrink(const TestCase& failing, Watch watch, Symptom symptom, const TestCase& given, WatchedTrial& trial,
                const std::function<bool()>& shouldStop) {
  return Shrinker(failing, watch, symptom, trial, shouldStop).run(given);
}

}  // namespace micafuzz
