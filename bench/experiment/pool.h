// Cases for the monitor in firmware/experiment.
#pragma once

#include <span>

#include "core-avr/random.h"
#include "sched/test_case.h"

namespace micafuzz {

// From 1 ms to `longest` long. Commands, changes of the sensors and schedule entries each come 1 ms to 1 s apart.
// For all these times every order of magnitude is as likely as any other.
TestCase randomMonitorCase(const SharedImage& image, Cycle longest, Random& random);

// What `fuzz --against` keeps: the failing cases of each faulty build, and the corpus of the fault-free one in random
// order. All are for the fault-free build.
std::vector<TestCase> searchedMonitorCases(const SharedImage& image, std::span<const SharedImage> faulty, u64 runs,
                                           Random& random);

}  // namespace micafuzz
