// An invariant that is false does not pass, and a specification says what it has not checked.
#include "tests/cli/specified.h"

namespace micafuzz::testing {
namespace {

std::string staysAsItIs(const std::string& port, int mask, int level) {
  return "invariant('steady', function() return reg." + port + " & " + std::to_string(mask) +
         " == " + std::to_string(level) + " end)\n";
}

// `done` comes a few instructions after the stores.
std::string bookKeeper(const std::string& round) {
  return compileC(R"(volatile struct { uint8_t taken, given; } books;
    volatile uint16_t wide;
    __attribute__((noinline, noclone, used)) void done(void) { asm volatile(""); }
    int main(void) { UCSR0B = _BV(TXEN0); for (;;) { )" +
                      round + " _delay_loop_2(1000); } }",
                  {"-gdwarf-4", "-include", "util/delay_basic.h"});
}

std::string balanceAt(const std::string& event) {
  return "invariant('balance', function() return var.books.taken == var.books.given end, { at = '" + event + "' })";
}

}  // namespace

TEST_CASE("an invariant on a pin sees each way in which it changes") {
  const auto [setUp, specification] = GENERATE(table<std::string, std::string>({
      {"DDRC = 1; PORTC = 1;", staysAsItIs("PINC", 1, 0)},
      {"DDRC = 1; PORTC = 1; PORTC = 0;", staysAsItIs("PINC", 1, 0)},
      {"PORTC = 1;", staysAsItIs("PINC", 1, 0)},
      {"", staysAsItIs("PINC", 1, 0) + "at('1ms', function() set_pin('PC0', true) end)"},
      {"DDRB = 0x10; TCCR0 = 0x69; sei(); sleep_mode();", staysAsItIs("PINB", 0x10, 0)},  // PWM, high for one cycle
      {"DDRB = 7; SPCR = 0x50; SPDR = 0;", staysAsItIs("PINB", 2, 0)},                    // SCK
      {"DDRB = 7; SPCR = 0x50; SPSR = 1; SPDR = 8;", staysAsItIs("PINB", 4, 0)},          // MOSI, for two cycles
      {"UCSR0B = 8; ready = 1; UDR0 = 0xFF;",                                             // the start bit
       "invariant('steady', function() return var.ready == 0 or reg.PINE & 2 == 2 end)"},
  }));
  INFO(setUp);
  checkVerdicts(compileC("volatile uint8_t ready; int main(void) { " + setUp + " for (;;); }"),
                {{specification, "does not hold"}}, "5ms");
}

TEST_CASE("an invariant on a pin holds while only others change") {
  checkVerdicts(compileC("int main(void) { DDRB = 0x17; TCCR0 = 0x69; SPCR = 0x50; for (;;) SPDR = 0; }"),
                {{staysAsItIs("PINB", 0x24, 0), "passed"}}, "2ms");
}

TEST_CASE("an invariant is judged at its event, however soon after a store") {
  checkVerdicts(bookKeeper("books.taken++; done();"), {{balanceAt("call done"), "taken = 1, books.given = 0"}});
  checkVerdicts(bookKeeper("books.taken++; done(); books.given++;"),
                {{balanceAt("call done"), "does not hold"}, {balanceAt("return done"), "does not hold"}});
  checkVerdicts(bookKeeper("books.taken++; UDR0 = 0; _delay_loop_2(20); books.given++;"),
                {{balanceAt("uart0"), "does not hold"}});
  checkVerdicts(bookKeeper("books.taken++; UDR0 = 0; PORTC++; books.given++;"),
                {{balanceAt("uart0"), "does not hold"}, {balanceAt("register PORTC"), "does not hold"}});
  // The second byte starts when the first is out, 160 cycles later, and in the midst of the stores.
  checkVerdicts(bookKeeper("UDR0 = 0; UDR0 = 0; for (uint8_t i = 0; i < 30; ++i) books.taken++, books.given++;"),
                {{balanceAt("uart0"), "passed"}});
  checkVerdicts(bookKeeper("*(volatile uint8_t*)&wide = 9; done();"),
                {{"invariant('small', function() return var.wide < 9 end, { at = 'call done' })", "wide = 9"}});
  checkVerdicts(bookKeeper("books.taken++; books.given++; done(); UDR0 = 0;"),
                {{balanceAt("call done"), "passed"}, {balanceAt("uart0"), "passed"}});
  // It holds at the event, and is broken only by the store that goes on after it.
  checkVerdicts(bookKeeper("books.taken = books.given; UDR0 = 0; books.given++;"), {{balanceAt("uart0"), "passed"}});
}

TEST_CASE("what a specification has not checked gets a warning") {
  const auto [specification, warning] = GENERATE(table<std::string, std::string>({
      {"\nat('1ms', function() wait('1s') check(false) end)", "spec.lua:2: the run ended before this `at` did"},
      {"at('1s', function() check(false) end)", "spec.lua:1: the run ended before this `at` began"},
      {"after('1ms', function() await('uart1', '1s') end)", "before this `after` did"},
      {"invariant('a', function() return reg.TCNT1 < 9 end)", "invariant \"a\" reads TCNT1"},
      {"invariant('a', function() return reg.SP > 9 end)", "is not judged again when only that changes"},
      {"invariant('a', function() return now() < 9000 end)", "reads now()"},
      {"invariant('a', function() return false end, { at = 'uart1' })", "was never judged, as \"uart1\" did not come"},
      {"at('1ms', function() wait('1ms') end) every('3ms', function() wait('2ms') end)", ""},
      {"invariant('a', function() return reg.SP > 9 end, { at = 'register DDRA' })", ""},
  }));
  INFO(specification);
  for (const Words& words : {Words{"run", elf("blink"), "--time", "10ms"},
                             Words{"fuzz", elf("blink"), "--time", "10ms", "--runs", "3", "--out", scratch("out")}}) {
    const Outcome outcome = withSpecification(words, specification);
    checkOutput(outcome, 0, {warning});
    CHECK((outcome.errors.find("spec.lua") == std::string::npos) == warning.empty());
  }
}

}  // namespace micafuzz::testing
