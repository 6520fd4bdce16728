// Stands in for what is wired to the chip and is not in the case: a pin that the firmware waits on, an SPI slave, and
// TWI slaves. Each answer is the value that turns one of the firmware's decisions.
#pragma once

#include "fuzz/search/runner.h"

namespace micafuzz {

// Takes one run if the candidate's stretch asks for nothing.
void supplyAnswers(Runner& runner, const Batch& batch);

}  // namespace micafuzz
