#pragma once

#include "cli/arguments.h"

namespace micafuzz {

enum ExitStatus : int { Clean = 0, FirmwareFailed = 1, WrongCall = 2 };

// Each declares its options on `arguments`, parses them, and throws InputError for a wrong call.
ExitStatus runCommand(Arguments& arguments);
ExitStatus testCommand(Arguments& arguments);
ExitStatus fuzzCommand(Arguments& arguments);
ExitStatus replayCommand(Arguments& arguments);
ExitStatus exploreCommand(Arguments& arguments);
ExitStatus generateCommand(Arguments& arguments);
ExitStatus coverageCommand(Arguments& arguments);
ExitStatus compareCommand(Arguments& arguments);
ExitStatus partsCommand(Arguments& arguments);
ExitStatus benchCommand(Arguments& arguments);

}  // namespace micafuzz
