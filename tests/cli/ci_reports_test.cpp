// --junit and --sarif. libxml2 reads the XML, as a peer.
#include <fmt/format.h>

#include <fstream>

#include "tests/cli/cases.h"

namespace micafuzz::testing {
namespace {

using Catch::Contains;

std::string xpath(const std::filesystem::path& file, const std::string& expression) {
  const Outcome outcome = execute({"xmllint", "--xpath", "string(" + expression + ")", file});
  INFO(outcome.errors);
  REQUIRE(outcome.status == 0);
  return std::string(trimmed(outcome.output));
}

nlohmann::json sarifRun(const std::filesystem::path& file) {
  const nlohmann::json log = nlohmann::json::parse(readFile(file));
  REQUIRE(log.at("version") == "2.1.0");
  REQUIRE(log.at("runs").size() == 1);
  return log["runs"][0];
}

// A checkout with the source in "my src", fuzzed from its build folder.
std::filesystem::path fuzzedCheckout(const std::string& source, const std::string& flags) {
  const std::filesystem::path top = scratch("checkout");
  for (const char* folder : {".git", "my src", "build"}) create_directories(top / folder);
  std::ofstream(top / "my src/geiger.c") << source;
  std::filesystem::copy(inSource("firmware/races/board.h"), top / "my src");
  const Outcome outcome =
      inShell(top / "build", "avr-gcc -std=gnu11 -mmcu=atmega128 " + flags + " '../my src/geiger.c' -o main.elf && " +
                                 "micafuzz fuzz main.elf --time 1s --runs 100 --junit new/r.xml --sarif r.sarif");
  INFO(outcome.errors);
  REQUIRE(outcome.status == 1);
  return top / "build";
}

}  // namespace

TEST_CASE("a campaign's finding is a failed test, and a result at its line in the checkout") {
  const std::string source = raceSource("geiger_counter");
  const std::filesystem::path folder = fuzzedCheckout(source, "-Os -gdwarf-4");
  const std::filesystem::path xml = folder / "new/r.xml";
  CHECK(xpath(xml, "/testsuites/testsuite/@tests") == "2");  // the other has the account
  CHECK(xpath(xml, "/testsuites/testsuite/@failures") == "1");
  CHECK(xpath(xml, "//testcase/@name") == "lost-update of pulses");
  CHECK(xpath(xml, "//failure/@type") == "lost-update");
  CHECK_THAT(xpath(xml, "//failure"), Contains("atomic against INT4") && Contains("case: micafuzz-out/cases/1.case"));

  const nlohmann::json run = sarifRun(folder / "r.sarif");
  REQUIRE(run["results"].size() == 1);
  const nlohmann::json& result = run["results"][0];
  CHECK(result["level"] == "error");
  CHECK(result["ruleId"] == "lost-update");
  CHECK(run["tool"]["driver"]["rules"][0]["id"] == "lost-update");
  const nlohmann::json& location = result["locations"][0]["physicalLocation"];
  CHECK(location["artifactLocation"]["uri"] == "my%20src/geiger.c");
  CHECK(location["region"]["startLine"] == lineOf(source, "= pulses;"));
  CHECK(location["region"]["endLine"] == lineOf(source, "pulses = 0;"));
  CHECK(result["relatedLocations"][0]["physicalLocation"]["region"]["startLine"] == lineOf(source, "pulses = 0;"));
  CHECK(result["codeFlows"][0]["threadFlows"][0]["locations"].size() == 4);  // read, strike, write, write

  const nlohmann::json other =
      sarifRun(fuzzedCheckout(withPreamble(source), "-O0 -gdwarf-4") / "r.sarif")["results"][0];
  CHECK(other["locations"] != result["locations"]);
  CHECK(other.at("partialFingerprints") == result.at("partialFingerprints"));
  const nlohmann::json bare = sarifRun(fuzzedCheckout(source, "-Os") / "r.sarif")["results"][0];
  CHECK(bare["locations"][0]["physicalLocation"]["artifactLocation"]["uri"] == "main.elf");
}

TEST_CASE("a clean campaign is a passed test, and no result") {
  const std::filesystem::path xml = scratch("r.xml");
  const std::filesystem::path sarif = scratch("r.sarif");
  REQUIRE(command({"fuzz", elf("blink"), "--time", "10ms", "--runs", "2", "--out", scratch("out"), "--junit", xml,
                   "--sarif", sarif})
              .status == 0);
  CHECK(xpath(xml, "count(//testcase)") == "1");
  CHECK(xpath(xml, "count(//failure | //error)") == "0");
  CHECK(sarifRun(sarif)["results"] == nlohmann::json::array());
}

TEST_CASE("each case of a folder is a test, and each fault a result") {
  const std::filesystem::path folder = std::filesystem::path(caseOfRace("geiger_counter")).parent_path();
  std::filesystem::copy(folder / "1.case", folder / "2.case");
  std::filesystem::copy(caseOfRace("shared_port"), folder / "3.case");
  std::ofstream(folder / "4.case") << "not a case";
  REQUIRE(inShell(folder, "micafuzz replay . --junit r.xml --sarif r.sarif").status == 2);
  CHECK(xpath(folder / "r.xml", "concat(//@tests, //@failures, //@errors)") == "431");
  CHECK(xpath(folder / "r.xml", "//testcase[error]/@name") == "./4.case");
  const nlohmann::json run = sarifRun(folder / "r.sarif");
  REQUIRE(run["results"].size() == 2);
  CHECK(run["results"][0]["partialFingerprints"] != run["results"][1]["partialFingerprints"]);
  CHECK(run["invocations"][0]["executionSuccessful"] == false);

  REQUIRE(inShell(folder, "micafuzz replay 1.case --junit r.xml").status == 1);
  CHECK(xpath(folder / "r.xml", "concat(//@tests, //@failures, //@errors)") == "110");
  CHECK_THAT(inShell(folder, "micafuzz replay 1.case --junit ./1.case").errors, Contains("also an input"));
  CHECK(readFile(folder / "1.case") == readFile(folder / "2.case"));
}

TEST_CASE("names stay text, whatever bytes they hold") {
  const std::string odd = "<b>&\"']]>{0}[a](1)\x1b[31m\x07\xff\xef\xbf\xbe";
  const std::string shown = R"(<b>&"']]>{0}[a](1)\x1b[31m\x07\xff)";
  const std::filesystem::path source = scratchFile(odd + ".c", raceSource("geiger_counter"));
  const std::filesystem::path folder = source.parent_path();
  const std::string firmware = folder / (odd + ".elf");
  REQUIRE(execute({"avr-gcc", "-std=gnu11", "-mmcu=atmega128", "-Os", "-gdwarf-4", "-I", inSource("firmware/races"),
                   source, "-o", firmware})
              .status == 0);
  REQUIRE(execute({"avr-objcopy", "--redefine-sym", "pulses=v" + odd, "--redefine-sym", "__vector_5=f" + odd, firmware})
              .status == 0);
  const std::string cases = folder / odd;
  const auto words = GENERATE(Words{"replay"}, Words{"replay", "--firmware"}, Words{"fuzz"});
  Words call{"fuzz", firmware, "--time", "1s", "--runs", "100", "--out", cases};
  if (words[0] == "replay") {
    REQUIRE(command(call).status == 1);
    call = {"replay", cases};
    if (words.size() > 1) call.insert(call.end(), {"--firmware", firmware});
  }
  call.insert(call.end(), {"--junit", folder / "r.xml", "--sarif", folder / "r.sarif"});
  const Outcome outcome = command(call);
  REQUIRE(outcome.status == 1);
  CHECK((outcome.output + outcome.errors).find_first_of("\x1b\x07\xff") == std::string::npos);
  CHECK_THAT(outcome.output, Contains("v" + shown) && Contains("f" + shown));
  CHECK_THAT(xpath(folder / "r.xml", "//failure"), Contains("v" + shown) && Contains("f" + shown));
  const nlohmann::json result = sarifRun(folder / "r.sarif")["results"][0];
  CHECK_THAT(result["message"]["text"], Contains(R"(v<b>&"']]>{{0}}[a] (1)\x1b[31m\x07\xff)"));
  CHECK_THAT(result["locations"][0]["physicalLocation"]["artifactLocation"]["uri"],
             Catch::EndsWith("/%3Cb%3E%26%22%27%5D%5D%3E%7B0%7D%5Ba%5D%281%29%1B%5B31m%07%FF%EF%BF%BE.c"));
}

TEST_CASE("UART bytes and an assertion's text stay text") {
  const std::string firmware = buildOf(R"(
    #define __ASSERT_USE_STDERR
    #include <assert.h>
    #include "board.h"
    int main(void) {
      uart_start();
      for (const char* each = "\x1b[2J\xff</a>\n\n"; *each != 0; ++each) send_byte(*each);
      loop_until_bit_is_set(UCSR0A, UDRE0);
      __assert("main", "test.c", 1, "a < b && \x1b\xff");
    })");
  const std::filesystem::path xml = scratch("r.xml");
  const Outcome outcome = command({"replay", caseFoundIn({firmware}), "--junit", xml});
  CHECK_THAT(outcome.output, Contains(R"(uart0 "\x1b[2J\xff</a>")"));
  CHECK_THAT(xpath(xml, "//failure"), Contains(R"(assert(a < b && \x1b\xff))"));
}

}  // namespace micafuzz::testing
