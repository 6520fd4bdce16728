#pragma once

#include "sched/test_case.h"

namespace micafuzz {

// A SpecificationLoader for Lua; see docs/specifications.md. A case without motes does for a model. Throws InputError.
SharedSpecification loadSpecification(std::string name, std::string text, const TestCase& test);

}  // namespace micafuzz
