// The shapes of windows. Each function adds those that one intrusion has struck. They judge nothing.
#pragma once

#include "trace/windows/encounter.h"

namespace micafuzz {

// In variables, wherever they lie, and in registers that hold what is stored.
void findMemoryWindows(const Encounter& encounter, std::vector<Window>& windows);
// The intruder has changed something that the victim has used, and is yet to use again.
bool mayCloseLater(const Encounter& encounter);
// In what takes several accesses to a device.
void findDeviceWindows(const Encounter& encounter, std::vector<Window>& windows);
// In the CPU's registers, the stack, and the way into sleep.
void findCpuWindows(const Encounter& encounter, std::vector<Window>& windows);

// Work that comes between a look and the sleep could not be guarded with `sei; sleep`, so its delay is accepted.
constexpr Cycle kLongestWayToSleep = 512;
// The furthest that LDD and STD reach from a pointer.
constexpr u16 kPointerReach = 64;

}  // namespace micafuzz
