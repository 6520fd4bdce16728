// Finds out by experiment whether a decision is a checksum's, and how to satisfy it.
#pragma once

#include "fuzz/search/talker.h"

namespace micafuzz {

// `check` was made on the dialogue's message, which `talker` has opened. It need not have passed.
std::optional<Checksum> studyChecksum(Talker& talker, const Dialogue& dialogue, const Decision& check, Random& random);

}  // namespace micafuzz
