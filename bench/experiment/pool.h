// Cases for the monitor in firmware/experiment.
#pragma once

#include <span>

#include "core-avr/random.h"
#include "sched/test_case.h"
#include "trace/tinyos/scheduler.h"

namespace micafuzz {

inline const SchedulerNames& monitorScheduler() {
  static const SchedulerNames names = parseSchedulerNames("post=post,run=main,full=0");
  return names;
}

// From 1 ms to `longest` long. Commands, changes of the sensors and schedule entries each come 1 ms to 1 s apart.
// For all these times every order of magnitude is as likely as any other.
TestCase randomMonitorCase(const SharedImage& image, Cycle longest, Random& random);

// What `fuzz` keeps: the first failing case of each faulty build, and the corpus of the fault-free one in random
// order. All are for the fault-free build.
std::vector<TestCase> searchedMonitorCases(const SharedImage& image, std::span<const SharedImage> faulty, u64 runs,
                                           Random& random);

}  // namespace micafuzz
