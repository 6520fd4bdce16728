// How likely it is that harm comes of a handler's way in a window.
#pragma once

#include "fuzz/search/survey.h"

namespace micafuzz {

enum class Risk : u8 {
  Shaped,    // the oracles will find a window of a shape that can be a failure
  Conflict,  // both use the same thing, or any interrupt may do harm there
  Delay,     // the handler is slow, and another uses the same thing
  Remote,
  None
};

Risk riskOf(const Observations::Window& window, const Observations::Way& way, const ChipDescription& chip);
// A hash of what the way does to the window's bytes. Ways that agree in it are likely to do the same harm.
u64 deedsIn(const Observations::Window& window, const Observations::Way& way);

}  // namespace micafuzz
