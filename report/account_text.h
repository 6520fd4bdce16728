// The account of a campaign's windows, for the terminal and for JUnit.
#pragma once

#include "fuzz/campaign/window_states.h"

namespace micafuzz {

// "1 failed, 0 untried, 4 harmless, 2 unreachable"
std::string tallyOf(const WindowStates& account);
// With no more than so many windows and variables, the worst first. None if nothing is shared.
std::vector<std::string> accountLines(const WindowStates& account, bool namesMotes, std::size_t most);

}  // namespace micafuzz
