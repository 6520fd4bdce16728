// What a result is worth: the windows and their states, the doubts, and the ends of a search.
#include "tests/cli/command.h"

namespace micafuzz::testing {
namespace {

struct Accounted {
  Outcome outcome;
  nlohmann::json report;
  std::string page, junit;
};

Accounted accountOf(const std::string& source, const Words& options) {
  const std::filesystem::path out = scratch("out");
  const std::filesystem::path junit = scratch("junit.xml");
  Words words{"fuzz", compileC(source), "--board", "bare", "--out", out, "--junit", junit};
  words.insert(words.end(), options.begin(), options.end());
  Outcome outcome = command(words);
  return {std::move(outcome), reportIn(out), readFile(out / "report.html"), readFile(junit)};
}

// Of the first entry for the variable.
std::string stateIn(const nlohmann::json& list, const std::string& variable) {
  for (const nlohmann::json& each : list) {
    if (each.at("variable") == variable) return each.at("state");
  }
  return "absent";
}

// `tips` is lost, `guarded` is safe, and `clock` is read until two readings agree.
constexpr const char* kGauge = R"(volatile uint8_t tips, guarded;
volatile uint16_t clock = 0xf0;
ISR(TIMER1_COMPA_vect) { tips++; guarded++; clock += 0x101; }
int main(void) {
  OCR1A = 7000; TCCR1B = _BV(WGM12) | 1; TIMSK = _BV(OCIE1A); sei();
  for (;; __builtin_avr_delay_cycles(20000)) {
    PORTA = tips;
    tips = 0;
    cli(); PORTB = guarded; guarded = 0; sei();
    uint16_t now;
    do now = clock; while (now != clock);
    PORTC = now >> 8;
  }
})";

}  // namespace

using Catch::Contains;

TEST_CASE("each shared variable and each open window has its state, in every kind of report") {
  const Accounted result = accountOf(kGauge, {"--time", "50ms", "--runs", "300"});
  CHECK(result.outcome.status == 1);
  const nlohmann::json& first = result.report.at("windows").at(0);
  CHECK(first.at("variable") == "tips");
  CHECK(first.at("from") == "test.c:7");
  CHECK(first.at("to") == "test.c:8");
  CHECK(first.at("against") == "TIMER1_COMPA");
  CHECK(first.at("state") == "failed");
  CHECK(stateIn(result.report.at("windows"), "clock") == "harmless");
  CHECK(stateIn(result.report.at("windows"), "guarded") == "absent");
  CHECK(stateIn(result.report.at("variables"), "guarded") == "protected");
  for (const std::string& text : {result.outcome.output, result.junit})
    CHECK_THAT(text, Contains("failed       tips from test.c:7 to test.c:8, against TIMER1_COMPA"));
  CHECK_THAT(result.page, Contains("guarded") && Contains("protected"));
}

TEST_CASE("a window that was not struck is untried, or unreachable with the reason, and --strict refuses the first") {
  const Accounted brief = accountOf(kGauge, {"--time", "50ms", "--runs", "2", "--strict"});
  CHECK(stateIn(brief.report.at("windows"), "tips") == "untried");
  CHECK(brief.report.at("findings").empty());
  CHECK(brief.outcome.status == 1);
  CHECK_THAT(brief.junit, Contains("<failure"));
  CHECK(accountOf(kGauge, {"--time", "50ms", "--runs", "2"}).outcome.status == 0);

  const Accounted physical = accountOf(kGauge, {"--time", "10ms", "--runs", "100", "--assume", "physical"});
  CHECK_THAT(physical.outcome.output,
             Contains("unreachable  tips from test.c:7 to test.c:8, against TIMER1_COMPA: it takes --assume shifted"));
}

TEST_CASE("firmware that is stuck, or whose handler never ran, is doubted") {
  const std::string source = R"(ISR(TIMER1_OVF_vect) { PORTB++; }
    int main(void) { PORTA = 8; asm("nop");
      while (PINA & 8) {}
      TCCR1B = 1; TIMSK = _BV(TOIE1); sei();
      for (;;) {}
    })";
  const Words options{"--time", "50ms", "--runs", "20", "--scenario", scratchFile("held.scenario", "pin 0 PA3 1\n")};
  const Accounted stuck = accountOf(source, options);
  CHECK(stuck.outcome.status == 0);
  CHECK(stuck.report.at("doubts").size() == 3);
  for (const std::string& text : {stuck.outcome.errors, stuck.report.at("doubts").dump(), stuck.junit, stuck.page}) {
    CHECK_THAT(text, Contains("every run stayed in a loop in main at test.c:3") && Contains("polling PA3"));
    CHECK_THAT(text, Contains("no interrupt struck in any run"));
    CHECK_THAT(text, Contains("the handler of TIMER1_OVF never ran"));
  }
  Words strict = options;
  strict.emplace_back("--strict");
  CHECK(accountOf(source, strict).outcome.status == 1);
}

TEST_CASE("a device that is always ready is no wait, a queue is unjudged, and a doubt can be accepted by name") {
  const std::string source = R"(volatile uint8_t queue[4], head, tail;
    volatile uint16_t ticks;
    ISR(TIMER0_OVF_vect) { ticks++; if (head != tail) PORTA = queue[tail++ & 3]; }
    ISR(INT1_vect) { PORTB++; }
    int main(void) {
      TCCR0 = 5; TIMSK = _BV(TOIE0); UCSR0B = _BV(TXEN0); sei();
      queue[0] = 1; head = 1;
      for (;; __builtin_avr_delay_cycles(3000)) { loop_until_bit_is_set(UCSR0A, UDRE0); UDR0 = ticks >> 4; }
    })";
  const Accounted doubted = accountOf(source, {"--time", "20ms", "--runs", "200"});
  CHECK(stateIn(doubted.report.at("variables"), "head") == "unjudged");
  REQUIRE(doubted.report.at("doubts").size() == 2);
  CHECK_THAT(doubted.outcome.errors, Contains("the handler of INT1 never ran") && Contains("ticks could tear"));
  const auto statusWith = [&](const std::string& rules) {
    return accountOf(source, {"--time", "20ms", "--runs", "200", "--strict", "--suppress", scratchFile("rules", rules)})
        .outcome.status;
  };
  CHECK(statusWith("doubt INT1\nDoubt ticks\n") == 0);
  CHECK(statusWith("doubt INT1\n* ticks\n") == 1);
}

TEST_CASE("a search ends by itself when nothing is untried, and is then good enough for --strict") {
  std::string source = kGauge;
  source.erase(source.find("tips = 0;"), std::string_view("tips = 0;").size());
  const Accounted settled = accountOf(source, {"--time", "20ms", "--until-settled", "--strict"});
  CHECK(settled.outcome.status == 0);
  CHECK(settled.report.at("doubts").empty());
  CHECK(stateIn(settled.report.at("windows"), "clock") == "harmless");

  const Accounted cut = accountOf(source, {"--time", "20ms", "--until-settled", "--runs", "50"});
  CHECK_THAT(cut.outcome.errors, Contains("the search was cut short by --runs"));
}

}  // namespace micafuzz::testing
