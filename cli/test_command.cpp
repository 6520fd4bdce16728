#include <fmt/format.h>

#include "cli/commands.h"
#include "cli/console.h"
#include "cli/inputs.h"
#include "cli/verdict_output.h"
#include "fuzz/regression/test_run.h"
#include "report/verdict_text.h"
#include "sched/lua_tests.h"

namespace micafuzz {

ExitStatus testCommand(Arguments& arguments) {
  declareTestCase(arguments);
  declareTestChoice(arguments);
  VerdictFiles::declareOptions(arguments);
  declareEngine(arguments);
  if (!arguments.parse()) return Clean;
  if (!arguments.has("spec")) throw InputError("name the file with the tests: --spec FILE");
  const TestCase given = readTestCase(arguments);
  const std::vector<TestCase> tests = casesOfTests(given, arguments.text("test").value_or(""));
  const VerdictFiles files(arguments, {});

  std::vector<Verdict> verdicts;
  for (const TestCase& test : tests) {
    // A mistake in one test says nothing about the others.
    try {
      verdicts.push_back(runTest(test, readEngine(arguments)));
    } catch (const InputError& mistake) {
      verdicts.push_back({testRunBy(test)->name, Verdict::Outcome::Unusable, printable(mistake.what())});
    }
    const Verdict& verdict = verdicts.back();
    printResult(fmt::format("{} {}: {}", labelOf(verdict), verdict.name, verdict.summary));
    std::ranges::for_each(detailsOf(verdict), printResult);
    flushResults();
  }
  files.write(std::filesystem::path(given.specification->name()).filename(), verdicts);
  printResult(tallyOf(verdicts, "test"));
  if (std::ranges::any_of(verdicts, &Verdict::isError)) return WrongCall;
  return std::ranges::any_of(verdicts, &Verdict::isFailure) ? FirmwareFailed : Clean;
}

}  // namespace micafuzz
