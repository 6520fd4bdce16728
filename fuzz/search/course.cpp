#include "fuzz/search/course.h"

#include <algorithm>
#include <utility>

#include "fuzz/search/tuning.h"

namespace micafuzz {
namespace {

Cycle distanceOf(Cycle one, Cycle other) { return std::max(one, other) - std::min(one, other); }

std::optional<std::size_t> messageOf(const InterruptEvent& event, std::span<const Transmission> air) {
  const auto message = std::ranges::find_if(air, [&](const Transmission& each) { return arrives(each, event); });
  return message != air.end() ? std::optional(static_cast<std::size_t>(message - air.begin())) : std::nullopt;
}

template <typename Item>
const Item* nearestTo(Cycle time, const std::vector<Item>& items, Cycle Item::*timeOf, const auto& counts) {
  const Item* nearest = nullptr;
  for (const Item& each : items) {
    if (counts(each) && (nearest == nullptr || distanceOf(each.*timeOf, time) < distanceOf(nearest->*timeOf, time)))
      nearest = &each;
  }
  return nearest;
}

}  // namespace

std::vector<u32> causesOf(const Observations& observations, u32 event) {
  std::vector<u32> causes;
  for (; event != Observations::kNoEvent && causes.size() < kLongestChain;
       event = observations.events[event].starter.value_or(Observations::kNoEvent))
    causes.push_back(event);
  return causes;
}

std::optional<Course> Course::plot(const Observations& observations, const WindowGroup& windows,
                                   const Observations::Way& way, std::span<const Transmission> air, bool mayHold,
                                   bool takesAny, Random& random) {
  std::vector<std::pair<Cycle, Course>> courses;
  const std::size_t start = takesAny ? random.below(windows.size()) : 0;
  for (std::size_t i = 0; i < std::min(windows.size(), kMostInstances); ++i) {
    const Observations::Window& window = observations.windows[windows[(start + i) % windows.size()]];
    const auto next =
        std::ranges::lower_bound(way.events, window.time, {}, [&](u32 each) { return observations.events[each].due; });
    for (const u32 index : std::span(next - (next != way.events.begin()), next + (next != way.events.end()))) {
      Course course(window, observations.events[index]);
      if (course.findLever(observations, index, air, mayHold))
        courses.emplace_back(distanceOf(window.time, observations.events[index].firedAt), course);
    }
  }
  if (courses.empty()) return std::nullopt;
  return (takesAny ? random.pick(courses) : *std::ranges::min_element(courses, {}, &std::pair<Cycle, Course>::first))
      .second;
}

// What has led to both cannot bring them closer.
bool Course::findLever(const Observations& observations, u32 index, std::span<const Transmission> air, bool mayHold) {
  std::vector<u32> ofWindow = causesOf(observations, window_.trigger);
  std::vector<u32> ofEvent = causesOf(observations, index);
  if (const auto common = std::ranges::find_first_of(ofWindow, ofEvent); common != ofWindow.end()) {
    ofEvent.erase(std::ranges::find(ofEvent, *common), ofEvent.end());
    ofWindow.erase(common, ofWindow.end());
  }
  eventsMessage_ = messageOf(event_, air);
  const auto takeEither = [&] {
    return takeLever(observations, ofEvent, false, mayHold) || takeLever(observations, ofWindow, true, mayHold);
  };
  return takeEither() || (takeMessage(observations, windowIsEarlyBy() > 0 ? ofWindow : ofEvent, air) && takeEither());
}

bool Course::takeLever(const Observations& observations, std::span<const u32> causes, bool movesWindow, bool mayHold) {
  for (const u32 index : causes) {
    const InterruptEvent& cause = observations.events[index];
    if (!cause.canWait(mayHold)) continue;
    Course tried = *this;
    tried.lever_ = {cause, cause.firedAt};
    tried.movesWindow_ = movesWindow;
    // Code that polls starts a few cycles sooner or later. A source that is held itself has no event to spare.
    if (event_.canWait(mayHold) && cause.vector != event_.vector) {
      tried.slack_ = std::min(kSlack, (event_.latest() - event_.due) / 2);
      tried.eventTime_ = event_.due + tried.slack_;
    }
    if (!tried.pullLever()) continue;
    *this = tried;
    return true;
  }
  return false;
}

// It overshoots a little, and leaves the rest to a lever on the other side.
bool Course::takeMessage(const Observations& observations, std::span<const u32> causes,
                         std::span<const Transmission> air) {
  for (const u32 index : causes) {
    const std::optional<std::size_t> message = messageOf(observations.events[index], air);
    if (!message) continue;
    message_ = *message;
    messageDelay_ = ((distanceOf(eventTime_, window_.time) + kSlack) / Medium::kLatency + 1) * Medium::kLatency;
    if (windowIsEarlyBy() > 0) {
      window_.time += messageDelay_;
    } else {
      event_.due += messageDelay_;
      eventTime_ += messageDelay_;
    }
    return true;
  }
  return false;
}

bool Course::pullLever() {
  const i64 early = windowIsEarlyBy();
  // A lever that has done little was no cause. But a loop that polls takes no notice of a few cycles.
  const i64 before = std::exchange(lastMiss_, early);
  if (before != 0 && std::abs(early) > static_cast<i64>(kLongestPoll) && 2 * early / before >= 1) return false;
  // Code that waits for a slow clock moves in steps, and beyond the event it would be held up by its handler.
  const Cycle leftToTrim = movesWindow_ && eventsMessage_ ? kLongestTrim / 2 : 0;
  lever_.time += static_cast<Cycle>(movesWindow_ ? early : -early) - leftToTrim;
  if (movesWindow_) {
    window_.time = eventTime_ - leftToTrim;
  } else {
    eventTime_ = window_.time;
    if (event_.vector != lever_.event.vector || event_.due != lever_.event.due)
      event_.due += static_cast<Cycle>(-early);
  }
  return lever_.time >= lever_.event.due && lever_.time <= lever_.event.latest();
}

std::vector<Course::Move> Course::moves() const {
  if (slack_ == 0) return {lever_};
  return {{event_, window_.time}, lever_};
}

void Course::putOffMessages(std::vector<Transmission>& air) const {
  for (Transmission& each : std::span(air).subspan(message_)) each.time += messageDelay_;
  if (eventsMessage_) air[*eventsMessage_].time += trim_;
}

Course::Outcome Course::correct(const Observations& observations) {
  const Observations::Window* window =
      nearestTo(window_.time, observations.windows, &Observations::Window::time, [&](const auto& each) {
        return each.kind == window_.kind && each.gap.pc == window_.gap.pc && each.gap.address == window_.gap.address &&
               each.context == window_.context;
      });
  const InterruptEvent* event = nearestTo(eventTime_, observations.events, &InterruptEvent::firedAt,
                                          [&](const InterruptEvent& each) { return each.vector == event_.vector; });
  if (window == nullptr || event == nullptr) return Outcome::Lost;
  if (event->firedAt <= window->time && window->time <= event->servedAt) return Outcome::Landed;
  const bool isTrimmedTooFar =
      trim_ != 0 && event->firedAt < window_.time && window_.time - event->firedAt < kLongestTrim;
  if (!isTrimmedTooFar) window_.time = window->time;
  if (slack_ != 0) event_.due = event->due;
  if (slack_ != 0 && window->time > event_.due && window->time < event_.latest()) {
    eventTime_ = window->time;
    return Outcome::Corrected;
  }
  eventTime_ = slack_ != 0 ? event_.due + slack_ : event->firedAt;
  if (eventsMessage_ && distanceOf(eventTime_, window_.time) < kLongestTrim) {
    trim_ += window_.time - std::exchange(eventTime_, window_.time);
    return Outcome::Corrected;
  }
  return pullLever() ? Outcome::Corrected : Outcome::Lost;
}

}  // namespace micafuzz
