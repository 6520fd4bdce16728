#include "fuzz/fixes/full_story.h"

#include <algorithm>

#include "core-avr/input.h"
#include "fuzz/fixes/fix_search.h"
#include "fuzz/fixes/harm.h"

namespace micafuzz {
namespace {

// A story tells only the last few inputs of a kind, so a few runs are enough to thin them out.
constexpr unsigned kMostInputsTried = 24;

// Shrinking keeps the inputs that the user gave. Those without which the very same failure comes go here.
class InputThinner {
 public:
  InputThinner(WatchedTrial& trial, const CaseFile& stored, const Failure& failure)
      : trial_(trial), watch_(stored.watch), failure_(failure), test_(stored.test) {}

  TestCase run() {
    const u16 node = failure_.symptom.node;
    for (std::size_t port = 0; port < kMostSerialPorts; ++port) thin(test_.motes[node].uart[port]);
    thin(test_.motes[node].pins);
    thin(test_.radio);
    thin(test_.motes[node].sensors);
    return std::move(test_);
  }

 private:
  // `inputs` is a list of `test_`.
  template <class Input>
  bool drop(std::vector<Input>& inputs, std::ptrdiff_t first, std::ptrdiff_t end) {
    if (triesLeft_ == 0) return false;
    --triesLeft_;
    std::vector<Input> before = inputs;
    inputs.erase(inputs.begin() + first, inputs.begin() + end);
    const std::optional<Failure> again = trial_.reproduce(test_, watch_, failure_.symptom);
    if (again && again->cycle == failure_.cycle && again->summary == failure_.summary) return true;
    inputs = std::move(before);
    return false;
  }

  template <class Input>
  void thin(std::vector<Input>& inputs) {
    const auto past = std::ranges::upper_bound(inputs, failure_.cycle, {}, &Input::time) - inputs.begin();
    if (past == 0 || drop(inputs, 0, past) || past == 1) return;
    for (std::ptrdiff_t index = past; index-- > 0 && triesLeft_ > 0;) drop(inputs, index, index + 1);
  }

  WatchedTrial& trial_;
  Watch watch_;
  const Failure& failure_;
  TestCase test_;
  unsigned triesLeft_ = kMostInputsTried;
};

}  // namespace

Story fullStory(const CaseFile& stored, const Failure& failure, Engine engine) try {
  WatchedTrial trial(stored.test, stored.golden, engine, parseSchedulerNames(stored.scheduler));
  const TestCase essential = InputThinner(trial, stored, failure).run();
  FixOutcome outcome = searchFix(trial, stored.test, stored.watch, failure);
  Story story = investigate(essential, failure, engine, outcome.strikes);
  story.fix = std::move(outcome.fix);
  story.unprovenFix = std::move(outcome.unproven);
  story.lacksFix = !story.fix;
  // Any other failure is its own harm.
  const RaceKind race = failure.symptom.race;
  if (!outcome.repair || race == RaceKind::None || race == RaceKind::Hang) return story;
  if (std::optional<Story::Step> harm = firstHarm(stored.test, failure, *outcome.repair, engine)) {
    const auto later = std::ranges::upper_bound(story.steps, harm->cycle, {}, &Story::Step::cycle);
    story.steps.insert(later, *std::move(harm));
  }
  return story;
} catch (const InputError&) {
  // The specification has a mistake that only an experiment met, and no case could show that run.
  return investigate(stored.test, failure, engine);
}

}  // namespace micafuzz
