// Who had the failing mote's CPU around a finding: a lane for each routine, and a pin for each step of the story.
#pragma once

#include "fuzz/campaign/findings.h"

namespace micafuzz {

// Runs the case again. Throws Cancelled.
std::string timelineFigure(const Finding& finding, const SchedulerNames& scheduler);

}  // namespace micafuzz
