// How an event can be brought to a window.
#pragma once

#include "core-avr/random.h"
#include "fuzz/search/survey.h"

namespace micafuzz {

// Windows that look alike, by their indices.
using WindowGroup = std::vector<u32>;
std::vector<WindowGroup> groupWindows(const Observations& observations);

// An event that may wait for a window.
struct Meeting {
  InterruptEvent event;                // as it will be after the drift
  Cycle time;                          // at which the window is expected
  std::vector<ScheduleEntry> drift{};  // holds of its source's earlier events
};
struct Meetings {
  std::vector<Meeting> all;
  bool isSure;  // the window comes in time, and does not depend on the event
};

// The way's source runs freely, and the windows keep no step with it. If no meeting is found, the search is to blame.
bool mustMeetInTheEnd(const Observations& observations, const WindowGroup& windows, const Observations::Way& way);

// Each is one of the first `choices` that there are, or follows them.
Meetings findMeetings(const Observations& observations, const WindowGroup& windows, const Observations::Way& way,
                      bool mayHold, bool mayDrift, u64 choices, Random& random);

}  // namespace micafuzz
