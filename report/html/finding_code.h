// The code of a finding, with the story's steps and the fix beside their lines.
#pragma once

#include "fuzz/campaign/findings.h"

namespace micafuzz {

// It gives the instructions where the source is not at hand.
std::string findingCode(const Finding& finding);

}  // namespace micafuzz
