#pragma once

#include "core-avr/input.h"
#include "sched/test_case.h"

namespace micafuzz {

// A mistake in a specification that one run has brought out.
struct MistakeInRun : InputError {
  MistakeInRun(const char* message, const TestCase& run) : InputError(message), test(std::make_shared<TestCase>(run)) {}

  std::shared_ptr<const TestCase> test;
};

// All throw InputError. A case without motes does for a model. See docs/specifications.md and docs/parts.md.
SharedSpecification loadSpecification(SpecificationSource source, const TestCase& test);
SharedSpecification readSpecificationFile(const std::filesystem::path& path, const TestCase& test);
SharedPartKind loadPartKind(std::string name, std::string text);

constexpr LuaLoader kLua{loadSpecification, loadPartKind};

}  // namespace micafuzz
