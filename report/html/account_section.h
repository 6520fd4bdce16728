#pragma once

#include "fuzz/campaign/window_states.h"

namespace micafuzz {

// The shared variables and their windows. Those that have failed or are untried stand open.
std::string accountSection(const WindowStates& account, bool namesMotes);

}  // namespace micafuzz
