#include "fuzz/search/striker.h"

#include <algorithm>
#include <utility>

#include "fuzz/inputs/variation.h"
#include "fuzz/search/tuning.h"

namespace micafuzz {
namespace {

bool isDeepest(const Observations::Window& window, Risk risk) {
  return window.kind == Observations::Window::Kind::DeepStack && risk == Risk::Shaped;
}

}  // namespace

Striker::Striker(Runner& runner, const Batch& batch, SurveyedCase& surveyed)
    : runner_(runner),
      case_(surveyed),
      isGlance_(batch.kind == Batch::Kind::Scout && candidate_.depth > 0),
      pairing_(runner, batch, observations_, surveyed.freeWays, surveyed.stackIsTight) {}

bool Striker::deepens(const Pair& pair, const Nest& nest) const {
  return pair.windows != nullptr && isDeepest(firstOf(pair), pair.risk) && firstOf(pair).sp < nest.sp &&
         firstOf(pair).context == nest.vector;
}

// Not if the runs were used up first.
bool Striker::noteTry(Pair::Keys keys) {
  if (!case_.hasRunsLeft()) return false;
  runner_.noteTry(keys.kind);
  runner_.noteTry(keys.exact);
  return true;
}

std::vector<WindowId> Striker::windowsFitting(const Observations::Window& window, const Intruder& intruder) const {
  std::vector<WindowId> windows;
  for (const auto& [id, fit] : pairing_.windowsOf(window, intruder)) {
    if (fit == Gap::Fit::Exact) windows.push_back(id);
  }
  return windows;
}

std::vector<WindowId> Striker::windowsOf(const Pair& pair) const {
  return pair.windows != nullptr ? windowsFitting(firstOf(pair), pair.intruder) : std::vector<WindowId>{};
}

bool Striker::isStruck(const Pair& pair) const {
  return std::ranges::all_of(windowsOf(pair), std::bind_front(&Runner::hasStruck, &runner_));
}

// Before the strike.
void Striker::noteAim(const Observations::Window& window, const Intruder& intruder) {
  if (!noteTry(pairing_.keysOf(window, intruder))) return;
  for (const WindowId& id : windowsFitting(window, intruder)) runner_.result().account.facts[id] |= Account::Aimed;
}

void Striker::noteReach(const Pair& pair) {
  const std::vector<WindowId> windows = windowsOf(pair);
  if (windows.empty() || !case_.hasRunsLeft()) return;
  const bool needsShift =
      !case_.mayHold() &&
      (!findMeetings(observations_, *pair.windows, *pair.intruder.way, true, true, 1, random_).all.empty() ||
       Course::plot(observations_, *pair.windows, *pair.intruder.way, parent_.radio, true, false, random_));
  const bool runsFreely = !pair.intruder.isNew && mustMeetInTheEnd(observations_, *pair.windows, *pair.intruder.way);
  for (const WindowId& window : windows)
    runner_.result().account.facts[window] |= needsShift ? Account::NeedsShift : runsFreely ? 0 : Account::TooFar;
}

// An early instance gives a short case. After another strike only the next one still meets the state that it left.
u64 Striker::choicesOf(bool takesAny) const { return takesAny ? kNever : candidate_.salt != 0 ? 1 : kEarlyInstances; }

u32 Striker::pick(const std::vector<u32>& instances, bool takesAny) {
  return instances[random_.below(std::min<u64>(choicesOf(takesAny), instances.size()))];
}

bool Striker::attempt(const Pair& pair, Pass pass) {
  pass_ = pass;
  const bool takesAny = pass == Pass::Again || (pass == Pass::Further && pair.tries > 0);
  if (pair.intruder.waker) return wakeAndStrike(pair, takesAny);
  if (pair.intruder.isNew) {
    const Vector vector = pair.intruder.way->vector;
    const Observations::Window& window = observations_.windows[pick(*pair.windows, takesAny)];
    if (repeats(mix(vector, window.time))) return true;
    const u8 byte = case_.byteFor(vector, window.gap.address);
    noteAim(window, pair.intruder);
    for (Cycle time = window.time; time <= window.time + reachAfterAccess(pair); ++time) {
      TestCase test = parent_;
      case_.sources.add(test, candidate_.node, vector, time, byte);
      strike(std::move(test), time, time, time == window.time ? pair.risk : Risk::Remote);
    }
    return true;
  }
  const Meetings meetings = findMeetings(observations_, *pair.windows, *pair.intruder.way, case_.mayHold(),
                                         pair.risk == Risk::Shaped, choicesOf(takesAny), random_);
  std::optional<Course> course = meetings.isSure ? std::nullopt
                                                 : Course::plot(observations_, *pair.windows, *pair.intruder.way,
                                                                parent_.radio, case_.mayHold(), takesAny, random_);
  if (course && steer(*course, pair)) return true;
  for (const Meeting& meeting : meetings.all) arrange(meeting, pair);
  if (!meetings.all.empty()) noteTry(pair.keys);
  return course || !meetings.all.empty();
}

bool Striker::steer(Course& course, const Pair& pair) {
  using enum Course::Outcome;
  Course::Outcome outcome = Corrected;
  const bool insists = pass_ != Pass::Further && pair.risk == Risk::Shaped;
  const unsigned mostRuns = insists ? kRunsOfCourse : 1;
  if (!aims_.insert(mix(pair.keys.exact, course.time())).second) return false;
  for (unsigned runs = 0; outcome == Corrected && runs < mostRuns; ++runs) {
    if (!case_.hasRunsLeft()) return false;
    TestCase test = parent_;
    course.putOffMessages(test.radio);
    for (const auto& [event, time] : course.moves()) case_.move(event, time, test);
    test.sort();
    const Cycle time = course.time();
    case_.runStrike(test, time - std::min(time, kAroundWindow), time, pair.risk == Risk::Remote,
                    {.records = Survey::Records::Everything, .seesSequel = insists});
    outcome = course.correct(runner_.survey().observations);
    if (outcome != Landed) continue;
    noteAim(firstOf(pair), pair.intruder);
    strikeWithOtherData(test, time, time, pair.risk);
    return true;
  }
  noteTry(pair.keys);
  return false;
}

bool Striker::repeats(u64 aim) { return !aims_.insert(aim).second && pass_ == Pass::Further; }

void Striker::arrange(const Meeting& meeting, const Pair& pair) {
  const u64 event = mix(meeting.event.vector, meeting.event.due);
  if (repeats(mix(event, meeting.time, pair.keys.exact))) return;
  TestCase test = parent_;
  std::ranges::copy(meeting.drift, std::back_inserter(test.motes[candidate_.node].schedule));
  Cycle struckAt = 0;
  if (!case_.hasRunsLeft()) return;
  for (const Observations::Window& window : probe(test, meeting.event, meeting.time, pair)) {
    const Cycle time = window.time;
    const Risk risk = pairing_.riskOf(window, pair.intruder);
    noteAim(window, pair.intruder);
    if (std::exchange(struckAt, time) == time || repeats(mix(event, time))) continue;
    TestCase placed = test;
    case_.move(meeting.event, time, placed);
    if (!pair.intruder.way->threadsSps.empty() && risk <= Risk::Conflict) strikeForLonger(placed, meeting.event, time);
    if (isDeepest(window, risk))
      nests.push_back(
          {window.sp, meeting.event.vector, case_.after(placed, time, pair.intruder.way->longest + kSlack)});
    strike(std::move(placed), time, time, risk);
    for (Cycle later = time + 1; later <= time + reachAfterAccess(pair); ++later) {
      TestCase moved = test;
      case_.move(meeting.event, later, moved);
      strike(std::move(moved), later, later, Risk::Remote);
    }
  }
}

// The log shows no use of a register or a flag, but code mostly works on a value right after it has loaded it.
Cycle Striker::reachAfterAccess(const Pair& pair) const {
  return pair.intruder.way->changesRegisters && pair.tries == 0 && candidate_.salt == 0 ? kCyclesOfWorkOnValue : 0;
}

// The probe holds the event, but the case that comes of it only wakes the CPU earlier, and so may be physical.
bool Striker::wakeAndStrike(const Pair& pair, bool takesAny) {
  const InterruptEvent& event = observations_.events[pick(pair.intruder.way->events, takesAny)];
  if (event.means != InterruptEvent::Means::Hold || event.firedAt != event.due) return false;
  if (repeats(mix(event.vector, event.due, pair.keys.exact))) return true;
  const u8 byte = case_.anyByte();
  TestCase test = parent_;
  case_.sources.add(test, candidate_.node, *pair.intruder.waker, event.due, byte);
  Cycle struckAt = 0;
  for (const Observations::Window& window : probe(test, event, event.due, pair)) {
    noteAim(window, pair.intruder);
    if (std::exchange(struckAt, window.time) == window.time) continue;
    const Cycle wakeAt = event.due - std::min(event.due, window.time - event.due);
    TestCase placed = parent_;
    case_.sources.add(placed, candidate_.node, *pair.intruder.waker, wakeAt, byte);
    strike(std::move(placed), wakeAt, event.due, pairing_.riskOf(window, pair.intruder));
  }
  noteTry(pair.keys);
  return true;
}

// Gives the best windows that the event can wait for. The accesses of an atomic section share one time, and follow
// each other.
std::vector<Observations::Window> Striker::probe(TestCase test, const InterruptEvent& event, Cycle expected,
                                                 const Pair& pair) {
  case_.move(event, event.latest(), test);
  test.sort();
  const Cycle from = std::max(event.due, expected - std::min(expected, kAroundWindow));
  runner_.start(test, {candidate_.node, from - std::min(from, kLeadIn)}, {Survey::Records::Everything});
  runner_.watchUntil(std::min(event.latest(), expected + kAroundWindow), kStepsOfProbe);
  runner_.judge({{}, candidate_.node, from, from}, false);
  std::vector<Observations::Window> windows = std::move(runner_.survey().observations.windows);

  const auto isAimedAt = [&](const Observations::Window& window) {
    return pair.windows != nullptr && window.gap.pc == firstOf(pair).gap.pc;
  };
  std::ranges::stable_sort(windows, {}, [&](const auto& window) {
    return std::pair(!isAimedAt(window), pairing_.riskOf(window, pair.intruder));
  });
  const Risk mostRemote = isGlance_ ? pair.risk : std::max(pair.risk, Risk::Conflict);
  std::vector<Observations::Window> chosen;
  std::vector<Cycle> times;
  std::set<u64> keysTaken;
  for (const Observations::Window& window : windows) {
    if (window.time <= event.due || window.time > event.latest() ||
        pairing_.riskOf(window, pair.intruder) > mostRemote) {
      continue;
    }
    const Pair::Keys keys = pairing_.keysOf(window, pair.intruder);
    const u64 key = pass_ != Pass::Further && !isAimedAt(window) ? keys.kind : keys.exact;
    const bool isUntried = runner_.tries(key) <= (key == keys.kind ? 0 : pair.tries);
    if (!(isUntried || (chosen.empty() && isAimedAt(window))) || !keysTaken.insert(key).second) continue;
    if (std::ranges::count(times, window.time) == 0) {
      if (times.size() == kWindowsPerProbe * (pair.windows == nullptr ? 2 : 1)) break;
      times.push_back(window.time);
    }
    chosen.push_back(window);
  }
  std::ranges::stable_sort(chosen, {}, [&](const auto& window) { return std::ranges::find(times, window.time); });
  return chosen;
}

void Striker::strike(TestCase test, Cycle from, Cycle time, Risk risk) {
  test.sort();
  case_.runStrike(test, from, time, risk == Risk::Remote, {Survey::Records::Strikes});
  strikeWithOtherData(test, from, time, risk);
}

// A thread's turn may always end where it has undone its own change.
void Striker::strikeForLonger(TestCase test, const InterruptEvent& tick, Cycle time) {
  if (tick.means != InterruptEvent::Means::Hold) return;
  test.motes[candidate_.node].schedule.push_back(
      {time + tick.period + random_.between(1, tick.period - 1), tick.vector});
  strike(std::move(test), time, time, Risk::Conflict);
}

void Striker::strikeWithOtherData(const TestCase& test, Cycle from, Cycle time, Risk risk) {
  if (pass_ == Pass::NewKinds && runner_.survey().observations.strikes.empty()) return;
  for (unsigned variant = 0; variant < kDataVariants && risk != Risk::Remote && candidate_.salt == 0; ++variant) {
    TestCase varied = test;
    if (!varyLastMessage(varied, runner_.options().given, candidate_.node, time, random_)) return;
    case_.runStrike(varied, from, time, true, {Survey::Records::Strikes});
  }
}

}  // namespace micafuzz
