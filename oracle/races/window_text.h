// Puts a window that has been found guilty into words.
#pragma once

#include <map>

#include "oracle/races/race.h"
#include "trace/windows/window.h"

namespace micafuzz {

// That it has if it is a failure.
RaceKind kindOf(const Window& window);

Race describeRace(const Window& window, const VariableLayout& layout, Severity severity);
// `damaged` has what the registers or the bytes held before.
Race describeDamage(const Window& window, const VariableLayout& layout, const std::map<u16, u8>& damaged);
Race describeAlarm(const Window& window, const VariableLayout& layout, unsigned countsBehind);
Race describeSequence(const Window& window);
Race describeWakeup(const Window& window, const VariableLayout& layout, Severity severity);

}  // namespace micafuzz
