// Driving a simulation while it runs.
#include <micafuzz/micafuzz.h>

#include "tests/cli/other_chips.h"

namespace micafuzz::testing {
namespace {

using namespace std::chrono_literals;

Setup console(const std::vector<std::string>& parts = {}) {
  static const std::string firmware = elfFor("atmega328p", readFile(inSource("tests/support/console.c")));
  return {.firmware = {firmware}, .board = "uno", .parts = parts};
}

Simulation booted(const std::vector<std::string>& parts = {}) {
  Simulation simulation(console(parts));
  simulation.runFor(1ms);
  return simulation;
}

std::string answerTo(Simulation& simulation, char command) {
  simulation.sendToUart({static_cast<std::uint8_t>(command)});
  const Bytes line = simulation.takeFromUart({'\n'}, 20ms).value_or(Bytes{'\r', '\n'});
  return {line.begin(), line.end() - 2};
}

}  // namespace

TEST_CASE("variables, analog inputs and the EEPROM are written in a running simulation") {
  Simulation uno = booted();
  CHECK(uno.uartFrameCycles() == 10 * 16 * (8 + 1));
  uno.write("answer", {1, 1});
  CHECK(answerTo(uno, '?') == "257");
  uno.setAnalog("A0", "1.25V");
  CHECK(answerTo(uno, 'v') == "256");
  uno.writeEeprom(0, {9});
  uno.reset();
  CHECK(uno.runUntilEvent([](const Event& event) { return event.kind == EventKind::Reset; }, 1ms).has_value());
  uno.runFor(100ms);
  CHECK(answerTo(uno, '?') == "77");
  CHECK(answerTo(uno, 'e') == "9");
  CHECK(uno.readEeprom(0, 2) == Bytes{9, 0xFF});
  CHECK_THROWS_AS(uno.write("answer", {1, 2, 3}), Error);
  CHECK_THROWS_AS(uno.readEeprom(1023, 2), Error);
  CHECK_THROWS_WITH(uno.setPin("D99", true), Catch::Contains("D99"));
}

TEST_CASE("running until an event loses none") {
  Simulation uno = booted();
  uno.watchPin("D9");
  const auto isEdge = [](const Event& event) { return event.kind == EventKind::Pin && event.source == "D9"; };
  Event last = uno.runUntilEvent(isEdge, 2ms).value();
  for (int edge = 0; edge < 6; ++edge) {
    const Event next = uno.runUntilEvent(isEdge, 2ms).value();
    CHECK(next.cycle - last.cycle == (next.data == Bytes{0} ? 4000 : 12000));
    last = next;
  }
  const std::uint64_t before = uno.cycle();
  CHECK(!uno.runUntilEvent([](const Event& event) { return event.kind == EventKind::Uart; }, 1ms));
  CHECK(uno.cycle() - before == Approx(16000).margin(8));
}

TEST_CASE("a snapshot holds the parts, and what was not read") {
  Simulation uno = booted({"button pin=D2", "led name=lamp pin=D13"});
  uno.sendToUart({'?'});
  uno.runFor(1ms);
  const Snapshot before = uno.snapshot();
  CHECK(uno.part("button", "pressed") == PartValue(false));
  uno.setPart("button", "pressed", "yes");
  CHECK(uno.takeFromUart({}, 0s) == Bytes{'7', '7', '\r', '\n'});
  uno.runFor(20ms);
  CHECK(uno.part("button", "pressed") == PartValue(true));
  uno.restore(before);
  CHECK(uno.part("button", "pressed") == PartValue(false));
  CHECK(uno.unread().size() == 4);
  CHECK_THROWS_WITH(uno.setPart("buton", "pressed", "yes"), Catch::Contains("button"));
}

TEST_CASE("a run and a search report progress, and can be cancelled") {
  Simulation uno = booted();
  uno.onProgress([](std::uint64_t cycle) { return cycle < 16'000'000; });
  CHECK_THROWS_AS(uno.run(), Cancelled);
  CHECK((uno.cycle() >= 16'000'000 && !uno.finished()));
  uno.onProgress({});
  CHECK(answerTo(uno, '?') == "77");

  FuzzOptions options{.out = scratch("out"), .budget = 100s, .jobs = 1};
  options.onProgress = [](const FuzzProgress& progress) { return progress.runs == 0; };
  options.junit = scratch("junit.xml");
  options.sarif = scratch("results.sarif");
  options.writesPage = true;
  Setup setup = console();
  setup.time = 20ms;
  const FuzzResult result = fuzz(setup, options);
  CHECK(result.runs > 0);
  CHECK_THAT(readFile(options.junit), Catch::Contains("cut short"));
  CHECK(nlohmann::json::parse(readFile(options.sarif))["version"] == "2.1.0");
  CHECK(std::filesystem::exists(options.out / "report.html"));
}

TEST_CASE("the library runs Lua's tests") {
  Setup setup = console();
  setup.specification = scratchFile("tests.lua", R"(test("good", function() send_uart("?") expect_uart("77") end)
                                                    test("bad", function() check(false) end))");
  const std::vector<TestResult> results = runTests(setup);
  REQUIRE(results.size() == 2);
  CHECK((results[0].name == "good" && !results[0].failure));
  CHECK_THAT(results[1].failure.value().summary, Catch::Contains("tests.lua:2"));
}

}  // namespace micafuzz::testing
