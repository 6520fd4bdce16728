#include "fuzz/search/meetings.h"

#include <algorithm>

#include "fuzz/search/tuning.h"

namespace micafuzz {
namespace {

// Goes round from a random start, until `visit` has found something.
std::optional<Meeting> firstAmong(const std::vector<u32>& indices, u64 choices, Random& random, const auto& visit) {
  const std::size_t start = random.below(std::min<u64>(choices, indices.size()));
  for (std::size_t i = 0; i < std::min(indices.size(), kMostInstances); ++i) {
    if (std::optional<Meeting> meeting = visit(indices[(start + i) % indices.size()])) return meeting;
  }
  return std::nullopt;
}

// Of many events, only the last before each window is worth a look, or a rare window would be overlooked.
std::vector<u32> eventsBefore(const Observations& observations, const WindowGroup& windows,
                              const std::vector<u32>& events) {
  if (events.size() <= kMostInstances || windows.size() >= events.size()) return events;
  std::vector<u32> last;
  for (const u32 window : windows) {
    const auto next = std::ranges::lower_bound(events, observations.windows[window].time, {},
                                               [&](u32 each) { return observations.events[each].due; });
    if (next != events.begin() && (last.empty() || last.back() != *std::prev(next))) last.push_back(*std::prev(next));
  }
  return last;
}

// A window beyond the event's reach: the events before it wait too, and each puts off all that follow.
std::optional<Meeting> driftTowards(const Observations& observations, u32 index, const Observations::Window& window) {
  Meeting meeting{observations.events[index], window.time};
  InterruptEvent& event = meeting.event;
  if (event.means != InterruptEvent::Means::Hold || event.firedAt != event.due) return std::nullopt;
  if (const u32 trigger = window.trigger; trigger != Observations::kNoEvent && observations.events[trigger].woke &&
                                          observations.events[trigger].vector == event.vector) {
    return std::nullopt;
  }
  const Cycle needed = window.time - event.due - std::min(window.time - event.due, event.period / 2);
  std::vector<const InterruptEvent*> earlier;
  for (Cycle room = 0; room < needed; room += earlier.back()->period - 1) {
    while (index > 0 && observations.events[index - 1].vector != event.vector) --index;
    if (index == 0 || earlier.size() == kLongestDrift) return std::nullopt;
    earlier.push_back(&observations.events[--index]);
    if (earlier.back()->means != InterruptEvent::Means::Hold || earlier.back()->firedAt != earlier.back()->due)
      return std::nullopt;
  }
  if (earlier.empty()) return std::nullopt;
  Cycle shift = 0;
  for (auto each = earlier.rbegin(); each != earlier.rend(); ++each) {
    shift += std::min((*each)->period - 1, needed - shift);
    meeting.drift.push_back({(*each)->due + shift, event.vector});
  }
  event.due += shift;
  return meeting;
}

}  // namespace

std::vector<WindowGroup> groupWindows(const Observations& observations) {
  std::vector<WindowGroup> groups;
  KeyTable<std::size_t> numbers;  // from 1
  for (u32 index = 0; index < observations.windows.size(); ++index) {
    std::size_t& number = numbers[observations.windows[index].key];
    if (number == 0) {
      groups.emplace_back();
      number = groups.size();
    }
    groups[number - 1].push_back(index);
  }
  return groups;
}

bool mustMeetInTheEnd(const Observations& observations, const WindowGroup& windows, const Observations::Way& way) {
  const InterruptEvent& event = observations.events[way.events.front()];
  const auto followsSource = [&](u32 index) {
    const Observations::Window& window = observations.windows[index];
    if (window.context == way.vector || window.trigger == Observations::kNoEvent) return true;
    const InterruptEvent& trigger = observations.events[window.trigger];
    return trigger.vector == way.vector && window.time - trigger.servedAt < event.period / 2;
  };
  return event.means == InterruptEvent::Means::Hold && !event.starter &&
         std::ranges::count(observations.events, way.vector, &InterruptEvent::vector) > 1 &&
         !std::ranges::all_of(windows, followsSource);
}

Meetings findMeetings(const Observations& observations, const WindowGroup& windows, const Observations::Way& way,
                      bool mayHold, bool mayDrift, u64 choices, Random& random) {
  const auto timeOf = [&](u32 window) { return observations.windows[window].time; };
  const std::vector<u32> before = eventsBefore(observations, windows, way.events);
  // The event waits for a window that comes after it. One that the event itself brings about would wait too.
  const auto eventWaits = [&](bool mayBeItsOwn) {
    return firstAmong(before, choices, random, [&](u32 index) -> std::optional<Meeting> {
      const InterruptEvent& event = observations.events[index];
      if (!event.canWait(mayHold)) return std::nullopt;
      auto next = std::ranges::upper_bound(windows, event.due, {}, timeOf);
      for (; next != windows.end() && observations.windows[*next].time < event.latest(); ++next) {
        const Observations::Window& window = observations.windows[*next];
        if (window.trigger != index || (mayBeItsOwn && !event.woke)) return Meeting{event, window.time};
      }
      return std::nullopt;
    });
  };
  // The loop that the event broke into goes on while it waits, and may pass the window again.
  const auto loopGoesOn = [&](u32 index) -> std::optional<Meeting> {
    const InterruptEvent& event = observations.events[index];
    const auto after = std::ranges::upper_bound(windows, event.due, {}, timeOf);
    if (event.woke || !event.canWait(mayHold) || after == windows.begin()) return std::nullopt;
    if (observations.windows[*(after - 1)].trigger + 1 != index) return std::nullopt;
    return Meeting{event, event.due};
  };
  if (const std::optional<Meeting> meeting = eventWaits(false)) return {{*meeting}, true};
  // In firmware that never sleeps, a window after an event may come of it, or may have come anyway.
  std::optional<Meeting> byEvent = eventWaits(true);
  if (!byEvent) byEvent = firstAmong(way.events, choices, random, loopGoesOn);
  const auto sourceDrifts = [&](u32 index) {
    const auto next = std::ranges::upper_bound(windows, observations.events[index].due, {}, timeOf);
    return next != windows.end() ? driftTowards(observations, index, observations.windows[*next]) : std::nullopt;
  };
  const std::optional<Meeting> byDrift =
      mayHold && mayDrift ? firstAmong(before, choices, random, sourceDrifts) : std::nullopt;
  std::vector<Meeting> meetings;
  for (const std::optional<Meeting>& meeting : {byEvent, byDrift}) {
    if (meeting) meetings.push_back(*meeting);
  }
  return {meetings, false};
}

}  // namespace micafuzz
