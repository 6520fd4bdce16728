// Races that chance seldom finds. Each must take few runs, whatever the seed.
#include <catch2/catch.hpp>

#include "tests/fuzz/searches.h"

namespace micafuzz::testing {
namespace {

TestCase bareCase(const std::string& source, const std::string& guard, const std::string& time) {
  return caseOf({programCase(source, {"-DGUARD=" + guard}).motes[0].image}, "board bare 16MHz\ntime " + time);
}

void checkFound(const TestCase& test, const std::string& kind, u64 runs = 300) {
  for (u64 seed = 1; seed <= 10; ++seed) {
    CampaignOptions options = optionsFor(test, runs);
    options.seed = seed;
    options.failures = 1;
    INFO("seed " << seed);
    CHECK(kindsOf(search(options)) == kind);
  }
}

void checkClean(const TestCase& test) { CHECK(kindsOf(search(optionsFor(test, 300))).empty()); }

constexpr const char* kGate = R"(
  static volatile uint8_t count;
  ISR(INT4_vect) { count++; }
  int main(void) {
    UBRR0L = 3; UCSR0B = _BV(TXEN0); PORTE = _BV(PE4); EICRB = _BV(ISC41); sei();
    for (;; _delay_loop_2(60000)) {
      EIMSK = _BV(INT4);
      for (uint8_t i = 0; i < 10; i++) { _delay_loop_2(100); GUARD; count += 2; sei(); }
      EIMSK = 0;
      UDR0 = count;
    }
  })";

}  // namespace

TEST_CASE("a source that is enabled only for a moment is struck in that moment") {
  for (const char* time : {"20ms", "1s"}) checkFound(bareCase(kGate, "", time), "lost-update");
  checkClean(bareCase(kGate, "cli()", "200ms"));

  CampaignOptions options;
  options.given = bareCase(kGate, "", "20ms");
  options.exhaustive = {1, 0, 0, 1000, {}};
  CHECK(kindsOf(search(options)) == "lost-update");
}

TEST_CASE("a window that opens once, after hundreds of ticks, is struck") {
  TestCase test = programCase(R"(static volatile uint8_t isOn, isReady;
    ISR(TIMER0_OVF_vect) { if (isOn && !isReady) abort(); }
    int main(void) {
      TCCR0 = 2; TIMSK = 1 << TOIE0; sei();
      for (uint8_t i = 0; i < 3; ++i) _delay_loop_2(50123);
      isOn = 1; isReady = 1;
      for (;;);
    })");
  test.duration = 700'000;
  CHECK(kindsOf(search(optionsFor(test, 30))) == "abort");
}

TEST_CASE(
    "a command is made up for firmware that looks at its input only after a long wait, and once enough has come") {
  TestCase test = programCase(R"(static volatile uint8_t line[8], length, ticks;
    ISR(USART0_RX_vect) { uint8_t byte = UDR0; if (length < 8) line[length++] = byte; }
    ISR(TIMER0_OVF_vect) { ++ticks; }
    int main(void) {
      UBRR0L = 7; UCSR0B = 1 << RXEN0 | 1 << RXCIE0; TCCR0 = 4; TIMSK = 1 << TOIE0; sei();
      for (;; length = 0) {
        for (ticks = 0; ticks < 100;);
        if (length >= 3 && line[0] == '#' && line[1] == 'g' && line[2] == 'o') abort();
      }
    })");
  test.duration = 8'000'000;
  CampaignOptions options = optionsFor(test, 3000);
  options.failures = 1;
  CHECK(kindsOf(search(options)) == "abort");
}

TEST_CASE("a handler with phases is struck in the one that conflicts") {
  const std::string source = R"(
    volatile uint16_t width = 3000;
    static uint8_t high;
    ISR(TIMER1_COMPA_vect) {
      if (high) { PORTB = 0; OCR1A = 40000; high = 0; }
      else { TCNT1 = 0; OCR1A = TCNT1 + width; PORTB = 1; high = 1; }
    }
    int main(void) {
      DDRB = 1; OCR1A = 100; TCCR1B = 2; TIMSK = _BV(OCIE1A);
      for (uint8_t i = 1;; i++) {
        sei();
        for (uint8_t k = 0; k < 7; k++) _delay_loop_2(58500);
        GUARD;
        width = 1088 + i * 758u % 3700;
      }
    })";
  checkFound(bareCase(source, "", "450ms"), "torn-write");
  checkClean(bareCase(source, "cli()", "450ms"));
}

TEST_CASE("a slow handler that shares nothing lets a device move on inside a window") {
  const std::string source = R"(
    static volatile uint8_t queue[32], in, out, ticks, sent;
    static volatile uint8_t* volatile control = &UCSR0B;
    ISR(USART0_UDRE_vect) {
      if (in == out) abort();
      UDR0 = queue[out]; out = (out + 1) & 31;
      if (in == out) UCSR0B &= ~_BV(UDRIE0);
    }
    ISR(TIMER1_COMPA_vect) { _delay_loop_2(800); ticks++; }
    static void __attribute__((noinline)) put(uint8_t c) {
      queue[in] = c; GUARD; in = (in + 1) & 31; *control |= _BV(UDRIE0); sei();
    }
    int main(void) {
      UBRR0L = 8; UCSR0B = _BV(TXEN0);
      OCR1A = 2499; TCCR1B = _BV(WGM12) | _BV(CS11) | _BV(CS10); TIMSK = _BV(OCIE1A); sei();
      for (;; _delay_loop_2(60000)) for (const char* p = "ok!\n"; *p; p++) put(*p);
    })";
  checkFound(bareCase(source, "", "100ms"), "abort");
  checkClean(bareCase(source, "cli()", "100ms"));
}

TEST_CASE("a carry is found whether the main loop sleeps or polls, and however long the run is") {
  const std::string source = R"(
    volatile uint16_t milliseconds = 200;
    volatile uint8_t due;
    ISR(TIMER2_COMP_vect) { milliseconds++; }
    ISR(TIMER1_COMPA_vect) { due = 1; }
    int main(void) {
      OCR2 = 249; TCCR2 = _BV(WGM21) | 3; OCR1A = 4321; TCCR1B = _BV(WGM12) | 3; TIMSK = _BV(OCIE2) | _BV(OCIE1A);
      sleep_enable();
      for (;;) {
        cli();
        while (!due) { sei(); GUARD; cli(); }
        due = 0; sei();
        uint16_t now = milliseconds;
        PORTA = now; PORTC = now >> 8;
      }
    })";
  checkFound(bareCase(source, GENERATE("sleep_cpu()", "asm(\"nop\")"), GENERATE("100ms", "1s")), "torn-read");
}

TEST_CASE("two interrupts are placed, each in its own window, though no branch shows that the first has hit") {
  const std::string source = R"(
    volatile uint8_t early, late, sum;
    ISR(INT4_vect) { sum = early; }
    ISR(INT5_vect) { if ((sum & late) != 0) abort(); }
    int main(void) {
      EICRB = 15; EIMSK = _BV(INT4) | _BV(INT5); sei();
      for (;; _delay_loop_2(5000)) { early = 1; early = 0; _delay_loop_2(3000); GUARD; late = 1; late = 0; sei(); sum = 0; }
    })";
  checkFound(bareCase(source, "", "50ms"), "abort", 2000);
  checkClean(bareCase(source, "cli()", "50ms"));
}

TEST_CASE("a message that reads a count is sent just when the count carries") {
  // It carries once, and the answer to a message comes too late for any tick to wait for it by chance.
  const std::string source = R"(
    volatile uint16_t steps = 200;
    volatile uint8_t asked;
    ISR(TIMER1_COMPA_vect) { if (steps < 300) steps++; }
    ISR(USART0_RX_vect) { asked |= UDR0 == '?'; }
    int main(void) {
      UBRR0L = 3; UCSR0B = _BV(RXEN0) | _BV(RXCIE0) | _BV(TXEN0);
      OCR1A = 3999; TCCR1B = _BV(WGM12) | 1; TIMSK = _BV(OCIE1A); sei();
      for (;;) if (asked) { _delay_loop_2(3000); GUARD; uint16_t copy = steps; sei(); UDR0 = copy >> 4; asked = 0; }
    })";
  checkFound(bareCase(source, "", "100ms"), "torn-read", 5000);
}

TEST_CASE("a conversion that another has started is brought to a window by the tick that started the first") {
  // Neither conversion can wait long enough, and the window's own tick comes too late to be of use.
  const std::string source = R"(
    volatile uint8_t samples, due;
    ISR(TIMER1_COMPA_vect) { ADMUX = 1; ADCSRA = 0xCE; }
    ISR(ADC_vect) { if (ADMUX == 1) { ADMUX = 2; ADCSRA = 0xCE; } else samples++; }
    ISR(INT4_vect) { due = 1; }
    int main(void) {
      UBRR0L = 3; UCSR0B = _BV(TXEN0); EICRB = _BV(ISC41); EIMSK = _BV(INT4);
      OCR1A = 59999; TCCR1B = _BV(WGM12) | 1; TIMSK = _BV(OCIE1A); sleep_enable();
      for (;;) {
        cli();
        while (!due) { sei(); sleep_cpu(); cli(); }
        due = 0; sei();
        GUARD; uint8_t taken = samples; samples = 0; sei();
        UDR0 = taken;
      }
    })";
  const std::string pulse = "10ms\npin 0 PE4 1\npin 150000 PE4 0";
  checkFound(bareCase(source, "", pulse), "lost-update");
  checkClean(bareCase(source, "cli()", pulse));
}

TEST_CASE("a timer's work is brought to the one byte of a radio message that conflicts with it") {
  const std::string source = R"(
    #include "firmware/runtime/cc1000.c"
    volatile uint8_t marks, due, last;
    ISR(SPI_STC_vect) { const uint8_t byte = SPDR; marks += byte == 0xFF && last != 0xFF; last = byte; }
    ISR(TIMER1_COMPA_vect) { due = 1; }
    int main(void) {
      UBRR0L = 3; UCSR0B = _BV(TXEN0);
      cc1000_init(); cc1000_receive(); SPCR = _BV(SPIE) | _BV(SPE);
      OCR1A = 7199; TCCR1B = _BV(WGM12) | 4; TIMSK = _BV(OCIE1A); sleep_enable();
      for (;;) {
        cli();
        while (!due) { sei(); sleep_cpu(); cli(); }
        due = 0; sei();
        GUARD; uint8_t taken = marks; marks = 0; sei();
        UDR0 = taken;
      }
    })";
  const auto withGuard = [&](const std::string& guard, const std::string& traffic) {
    return caseOf({programCase(source, {"-DGUARD=" + guard, "-I" + inSource("").string()}).motes[0].image},
                  "time 1s\n" + traffic);
  };
  const std::string traffic = GENERATE("radio 100ms ffff 08 7d 01 00", "");
  INFO(traffic);
  // A message has to be made up by chance first, if none is given.
  checkFound(withGuard("", traffic), "lost-update", traffic.empty() ? 4000 : 2000);
  checkClean(withGuard("cli()", traffic));
}

TEST_CASE("an exhaustive search holds an event that came due just before its stretch") {
  const std::string source = R"(
    volatile uint8_t stage;
    ISR(TIMER1_COMPA_vect) { if (stage) abort(); }
    int main(void) {
      OCR1A = 9999; TCCR1B = _BV(WGM12) | 1; TIMSK = _BV(OCIE1A); sei();
      _delay_loop_2(2750); stage = 1; stage = 0;
      for (;;) {}
    })";
  CampaignOptions options;
  options.given = bareCase(source, "", "1ms");
  options.exhaustive = {1, 0, 10'500, 12'000, {}};
  CHECK(kindsOf(search(options)) == "abort");
}

}  // namespace micafuzz::testing
