// How an event can be brought to a window.
#pragma once

#include "core-avr/random.h"
#include "fuzz/search/survey.h"

namespace micafuzz {

// Windows that look alike, by their indices.
using WindowGroup = std::vector<u32>;
std::vector<WindowGroup> groupWindows(const Observations& observations);

// An event and a window that can be made to meet.
struct Meeting {
  InterruptEvent event;  // as it will be once the trigger has moved
  Cycle time;            // at which the window is then expected
  // If this is set, the event behind the window's code, or behind the other event, has to be put off to `triggerTime`.
  const InterruptEvent* trigger = nullptr;
  Cycle triggerTime = 0;
  bool needsProbe = true;              // the event has to wait for the window
  std::vector<ScheduleEntry> drift{};  // holds of its source's earlier events
};

// The way's source runs freely, and the windows keep no step with it. If no meeting is found, the search is to blame.
bool mustMeetInTheEnd(const Observations& observations, const WindowGroup& windows, const Observations::Way& way);

// Each is one of the first `choices` that there are, or follows them.
std::vector<Meeting> findMeetings(const Observations& observations, const WindowGroup& windows,
                                  const Observations::Way& way, bool mayHold, bool mayDrift, u64 choices,
                                  Random& random);

}  // namespace micafuzz
