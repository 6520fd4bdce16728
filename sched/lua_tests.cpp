#include "sched/lua_tests.h"

#include <fmt/format.h>

#include <boost/algorithm/string/predicate.hpp>

#include "core-avr/input.h"
#include "sched/files/nearest_names.h"

namespace micafuzz {

std::vector<TestCase> casesOfTests(const TestCase& given, std::string_view chosen) {
  if (!given.isTest()) throw InputError("the specification has no test; write test(NAME, function() ... end)");
  const std::vector<Specification::Test>& tests = given.specification->tests();
  const bool isWholeName = std::ranges::count(tests, chosen, &Specification::Test::name) > 0;
  std::vector<TestCase> cases;
  std::vector<std::string> names;
  for (const auto& [name, word] : tests) {
    names.push_back(name);
    if (isWholeName ? name != chosen : !boost::icontains(name, chosen)) continue;
    TestCase& each = cases.emplace_back(given);
    each.steps = {fmt::format("test {} within={}", word, given.duration)};
    // The verdict on a test that has not finished must fall within the run.
    constexpr Cycle kTimeForVerdict = 1 << 13;
    each.duration = std::min(given.duration + kTimeForVerdict, kLongestTime);
  }
  if (cases.empty()) throw InputError(unknownName(chosen, "in the name of a test", names));
  return cases;
}

const Specification::Test* testRunBy(const TestCase& test) {
  if (!test.isTest()) return nullptr;
  for (const Specification::Test& each : test.specification->tests()) {
    if (test.steps.empty() || (test.steps.front() + ' ').starts_with("test " + each.word + ' ')) return &each;
  }
  return nullptr;
}

}  // namespace micafuzz
