// Which of a specification's tests a case runs. Its one step says so: "test WORD within=CYCLES".
#pragma once

#include "sched/test_case.h"

namespace micafuzz {

// A case for each test with this text in its name, in their order. Each test has the case's time. Throws InputError if
// none is left.
std::vector<TestCase> casesOfTests(const TestCase& given, std::string_view chosen = {});

// Null unless the case runs one.
const Specification::Test* testRunBy(const TestCase& test);

}  // namespace micafuzz
