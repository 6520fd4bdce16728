// One plain run of one of a specification's tests.
#pragma once

#include "fuzz/campaign/verdict.h"

namespace micafuzz {

// For a case from casesOfTests. Throws InputError for a mistake in the specification.
Verdict runTest(const TestCase& test, Engine engine);

}  // namespace micafuzz
