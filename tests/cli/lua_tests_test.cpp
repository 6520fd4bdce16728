// `test` in Lua: its words, its failures, its reports, and the search over it.
#include <fstream>

#include "tests/cli/other_chips.h"

namespace micafuzz::testing {
namespace {

Words onConsole(const std::string& verb, const Words& options = {}) {
  static const std::string firmware = elfFor("atmega328p", readFile(inSource("tests/support/console.c")));
  Words words{verb, firmware, "--board", "uno"};
  words.insert(words.end(), options.begin(), options.end());
  return words;
}

// Its body begins in line 2.
Outcome oneTest(const std::string& body, const Words& options = {}) {
  Words words = onConsole("test", options);
  words.insert(words.end(), {"--spec", scratchFile("spec.lua", "test('it', function()\n" + body + "\nend)")});
  Outcome fast = command(words);
  words.insert(words.end(), {"--engine", "reference"});
  CHECK(command(words).output == fast.output);
  return fast;
}

void checkPasses(const std::string& body) {
  INFO(body);
  checkOutput(oneTest(body), 0, {"1 passed, 0 failed"});
}

}  // namespace

TEST_CASE("a test reads what the UART has sent, however early it came") {
  checkPasses(R"(send_uart("?") expect_uart("77", "50ms"))");
  checkPasses(R"(send_uart("++" .. ("."):rep(12)) check_equal(read_line(), "78") check_equal(read_line(), "79"))");
  checkPasses(R"(send_uart("?+") check_equal(expect_uart("78"), "77\r\n78") wait("1ms")
                 check_equal(read_uart(), "\r\n") check_equal(read_uart(), ""))");
  checkPasses(R"(send_uart({63}) expect_uart({55, 55}))");
}

TEST_CASE("a failed check gives the caller's line, and what was received") {
  checkOutput(oneTest("send_uart('?')\nexpect_uart('78', '5ms')"), 1,
              {"spec.lua:3", R"(did not get "78" from uart0 within 5ms)", R"(received "77\r\n")"});
  checkOutput(oneTest("read_line('1ms')"), 1, {"spec.lua:2", "received nothing"});
  checkOutput(oneTest("send_uart('?')\n\ncheck_equal(read_line(), '1')"), 1,
              {"spec.lua:4", R"(got "77", and not "1")"});
  checkOutput(oneTest("send_uart('?')\nassert(read_line() == '1', 'why')"), 1,
              {"spec.lua:3", "why", R"(read "77\r\n")"});
  checkOutput(oneTest("local function ask() check(false) end\n\nask()"), 1, {"spec.lua:4", "(at spec.lua:2)"});
  checkOutput(oneTest("expect_pin('D13', true, '2ms')"), 1, {"spec.lua:2", "found D13 low for all of 2ms"});
}

TEST_CASE("a test fails if it has not finished, or if the firmware fails or ends under it") {
  checkOutput(oneTest("wait('1ms')\nawait('reset')", {"--time", "30ms"}), 1, {"spec.lua:3", "had not finished"});
  checkOutput(oneTest("send_uart('a') wait('1ms')"), 1, {"called abort", "0 passed, 1 failed"});
  checkOutput(oneTest("send_uart('h?')\nexpect_uart('77')"), 1, {"spec.lua:3", "received nothing"});
  checkOutput(oneTest("expect_uart(77)"), 2, {"spec.lua:2"});
}

TEST_CASE("a test sets and sees pins, analog inputs, variables and registers") {
  checkPasses(R"(wait("1ms") set_pin("D2", true) expect_pin("D13", true, "1ms") check(pin.PB5) check(led.builtin)
                 set_pin(2, false) check_equal(await("pin D13").level, false))");
  // ICR1 + 1 is 16,000 cycles, and OCR1A + 1 is a quarter of that, or three.
  checkPasses(R"(wait("2ms") local wave = measure_pin("D9", "10ms")
                 check_equal({wave.frequency, wave.duty}, {1000.0, 0.25})
                 send_uart("d") wait("2ms") check_equal(measure_pin("D9", "10ms").duty, 0.75)
                 check_equal(measure_pin("D13", "1ms").frequency, 0))");
  checkPasses(R"(set_adc("A0", "1.25V") send_uart("v") check_equal(read_line(), "256"))");
  checkPasses(R"(write_bytes("answer", "\1\1") send_uart("?") check_equal(read_line(), "257"))");
  checkOutput(withSpecification(onConsole("test"), R"(local seen = {}
      on("register OCR1A", function(e) seen[#seen + 1] = e.value end)
      test("it", function() send_uart("d") wait("1ms") check_equal(seen, {3999, 11999}) end))"),
              0, {"1 passed"});
}

TEST_CASE("a reset clears the SRAM and keeps the EEPROM") {
  checkPasses(R"(send_uart("+s") wait("5ms") check_equal(read_eeprom(0), "\78") read_uart()
                 reset() send_uart("?e") check_equal(read_line(), "77") check_equal(read_line(), "78"))");
  checkPasses(R"(write_eeprom(0, {9}) send_uart("e") check_equal(read_line(), "9"))");
  checkPasses(R"(reset() reset() send_uart("?") expect_uart("77"))");
  checkOutput(oneTest("read_eeprom(1024)"), 2, {"spec.lua:2", "0 to 1023"});
}

TEST_CASE("each test boots afresh, can be chosen by name, and has its line in JUnit") {
  const std::string tests = R"(local runs = 0
    for _, name in ipairs({"first", "second <b>"}) do
      test(name, function() runs = runs + 1 check_equal(runs, 1) send_uart("+") check_equal(read_line(), "78") end)
    end
    test("third", function() check(false, "never") end))";
  const std::filesystem::path junit = scratch("junit.xml");
  checkOutput(withSpecification(onConsole("test", {"--junit", junit}), tests), 1, {"3 tests: 2 passed, 1 failed"});
  for (const char* part : {R"(name="first")", R"(name="second &lt;b&gt;")", R"(name="third")", R"(failures="1")"}) {
    CHECK_THAT(readFile(junit), Catch::Contains(part));
  }
  checkOutput(withSpecification(onConsole("test", {"--test", "second"}), tests), 0, {"1 passed, 0 failed"});
  checkOutput(withSpecification(onConsole("test", {"--test", "fourth"}), tests), 2, {"fourth"});
  checkOutput(withSpecification(onConsole("test"), "invariant('x', function() return true end)"), 2, {"no test"});
  checkOutput(withSpecification(onConsole("test"), "test('a', print)\ntest('a', print)"), 2, {"spec.lua:2", "already"});
}

TEST_CASE("a case carries the helpers that its specification requires") {
  const std::filesystem::path folder = scratch("project");
  std::filesystem::create_directories(folder / "lib");
  std::ofstream(folder / "lib/talk.lua") << "return { ask = function(text)\n send_uart(text)\n expect_uart('1') end }";
  std::ofstream(folder / "tests.lua") << "local talk = require('lib.talk')\ntest('it', function() talk.ask('?') end)";
  const std::string stored = scratch("kept.case");
  const Words places{"tests.lua:2", "lib/talk.lua:3"};
  checkOutput(command(onConsole("run", {"--spec", folder / "tests.lua", "--write-case", stored})), 1, places);
  std::filesystem::remove_all(folder);
  checkOutput(command({"replay", stored}), 1, places);
  checkOutput(withSpecification(onConsole("test"), "require('missing')"), 2, {"spec.lua:1", "missing.lua"});
}

TEST_CASE("in a test a schedule holds its bytes back, and adds none") {
  const auto effectOf = [](const std::string& entry) {
    const Outcome run =
        withSpecification(onConsole("run", {"--format", "jsonl", "--schedule", scratchFile("schedule", entry)}),
                          R"(test("it", function() wait(200000 - now()) send_uart("?") expect_uart("77") end))");
    return eventsIn(run, "schedule").at(0)["effect"];
  };
  // The byte takes 1,440 cycles.
  CHECK(effectOf("USART_RX 202000") == "held");
  CHECK(effectOf("USART_RX 100000") == "forced");
}

TEST_CASE("a check that only notices a held event gives a doubt, and no failure") {
  const std::string firmware = elfFor("atmega328p", R"(
    ISR(TIMER1_COMPA_vect) { PINB = 1; }
    int main(void) { DDRB = 1; OCR1A = 15999; TCCR1B = _BV(WGM12) | 1; TIMSK1 = _BV(OCIE1A); sei(); for (;;) {} })");
  const std::string test = R"(test("width", function()
    expect_pin("PB0", true) local rose = now() expect_pin("PB0", false) check(now() - rose < 17000) end))";
  const Words search{"fuzz", firmware, "--runs", "300", "--out", scratch("out")};
  checkOutput(withSpecification(search, test), 0, {"a check measures time", "TIMER1_COMPA", "spec.lua:2"});
}

TEST_CASE("a tick is held until a test's input has set the code going") {
  const std::string firmware = elfFor("atmega328p", R"(
    volatile uint8_t go, data;
    ISR(TIMER0_OVF_vect) { if (go) PORTB = data; go = 0; }
    int main(void) {
      UBRR0 = 8; UCSR0B = _BV(RXEN0); DDRB = 1; TCCR0B = 3; TIMSK0 = 1; sei();
      for (;;) { loop_until_bit_is_set(UCSR0A, RXC0); const uint8_t byte = UDR0; go = 1; data = byte; }
    })");
  const std::string test = R"(test("on", function() send_uart({1}) wait("3ms") check(pin.PB0) end))";
  checkOutput(withSpecification({"test", firmware}, test), 0, {"1 passed"});
  checkOutput(withSpecification({"fuzz", firmware, "--runs", "300", "--out", scratch("out")}, test), 1, {"TIMER0_OVF"});
}

TEST_CASE("the search makes up no input for tests, and correct firmware passes them") {
  const std::filesystem::path out = scratch("out");
  const Outcome search = withSpecification(onConsole("fuzz", {"--runs", "600", "--out", out}), R"(
    on("incoming uart0", function(e) check(("+.?"):find(string.char(e.byte), 1, true) ~= nil) end)
    test("counts", function() send_uart("+....+") expect_uart("78\r\n79\r\n", "50ms") check(not pin.D13) end)
    test("answers", function() send_uart("?") check_equal(read_line(), "77") check_equal(read_uart(), "") end)
    test("waves", function() wait("2ms") check_equal(measure_pin("D9", "4ms").duty, 0.25) end))");
  checkOutput(search, 0, {"600 runs", "0 findings"});
}

}  // namespace micafuzz::testing
