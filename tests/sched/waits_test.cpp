// Loops that poll the chip's own timers, pins and buses, on both engines.
#include <catch2/catch.hpp>
#include <map>
#include <random>

#include "tests/sched/runs.h"

namespace micafuzz::testing {
namespace {

// Each turn sets the timers up at random and waits in one of many ways. Timer0's overflow ends every wait.
constexpr std::string_view kPoller = R"(#include <avr/wdt.h>
  #ifndef TIFR1
  #define TIFR1 TIFR
  #define TIMSK0 TIMSK
  #define TCCR0B TCCR0
  #define TCCR2B TCCR2
  #endif
  volatile uint8_t ticks;
  ISR(TIMER0_OVF_vect) { ++ticks; }
  static uint16_t dice(void) { static uint16_t x = 1; x ^= x << 7; x ^= x >> 9; return x ^= x << 8; }
  __attribute__((noinline)) uint8_t peek(volatile uint8_t* address) { return *address; }
  __attribute__((noinline)) uint32_t now(void) {
    uint8_t sreg = SREG; cli(); uint32_t time = (uint32_t)ticks << 16 | TCNT1; SREG = sreg; return time;
  }
  #define WAIT(condition) while (ticks != end && (condition)) wdt_reset(); break
  int main(void) {
    wdt_enable(WDTO_15MS);
    DDRB = 0xFF; DDRD = 0xF2; UBRR0L = 40; UCSR0B = _BV(TXEN0); SPCR = _BV(SPE) | _BV(MSTR) | 3;
    TCCR0B = 3; TIMSK0 = _BV(TOIE0); sei();
    for (;;) {
      const uint8_t end = ticks + 2, byte = dice();
      const uint16_t word = dice() >> dice() % 8;
      if (byte % 4 == 0) { TCCR1A = dice() & 0xF3; TCCR1B = dice() & 0x1B; OCR1A = dice() >> 6; ICR1 = dice() >> 5; TCCR2B = dice() & 0x4B; }
      const uint32_t start = now();
      switch (dice() % 12) {
        case 0: WAIT(TCNT1 < word);
        case 1: WAIT((int8_t)(TCNT2 - byte) < 0);
        case 2: WAIT(now() - start < word);
        case 3: TIFR1 = 0x3E & ~_BV(TOV0); WAIT(!(TIFR1 & _BV(OCF1A)));
        case 4: WAIT((peek(&PINB) & byte) == 0);
        case 5: WAIT(peek(&PIND) & 4 ? 0 : (PORTC = byte, 1));
        case 6: SPDR = byte; WAIT(!(SPSR & _BV(SPIF)));
        case 7: UDR0 = byte; WAIT((PIND & 2) == (byte & 2) || (PINB & 2));
        case 8: EEDR = byte; cli(); EECR = 4; EECR |= 2; sei(); WAIT(EECR & 6);
        case 9: WAIT(TCNT0 != byte && TCNT1 / 3 != word);
        case 10: { uint16_t last = 0, count; WAIT((count = TCNT1) >= last && (last = count, 1)); }
        default: WAIT(1);
      }
      PORTC = TCNT0;
    }
  })";

}  // namespace

TEST_CASE("loops that poll devices agree between the engines at each pause, also under a schedule") {
  const ChipDescription& chip = chipNamed(GENERATE("atmega128", "atmega328p", "atmega2560"));
  const std::string optimisation = GENERATE("-Os", "-O0");
  CAPTURE(chip.name, optimisation);
  std::mt19937 random(1);
  TestCase test;
  test.duration = 20'000'000;
  test.level = Level::Shifted;
  test.addMote(loadImage(compileC(kPoller, {"-std=gnu11", "-w", optimisation}, chip)));
  MoteSetup& mote = test.motes.front();
  mote.board = BoardKind::Bare;
  const Vector overflow{low(std::ranges::find(chip.vectors, "TIMER0_OVF", &VectorInfo::name) - chip.vectors.begin())};
  for (Cycle time = 0; (time += 1 + random() % 100'000) < test.duration;) {
    mote.pins.push_back({time, {PortD, 2}, random() % 4 == 0});
    mote.schedule.push_back({time, overflow});
  }
  const auto options = [](Engine engine) { return SimulationOptions{{engine, true}, {}}; };
  Simulation fast(test, options(Engine::Fast));
  Simulation plain(test, options(Engine::Reference));
  Observed counted;
  Observed run;
  std::map<std::string_view, unsigned> foreseen;
  const std::array<std::string_view, 5> polled{"TCNT1L", "PINB", "SPSR", "EECR",
                                               chip.addressOf("TIFR1") != 0 ? "TIFR1" : "TIFR"};
  while (!plain.finished()) {
    const Cycle pause = plain.now() + 1 + random() % 60'000;
    counted.runUntil(fast, pause);
    run.runUntil(plain, pause);
    CAPTURE(pause);
    REQUIRE((counted == run));
    REQUIRE((fast.mote(0).cpu().probes().branches == plain.mote(0).cpu().probes().branches));
    for (const std::string_view name : polled) {
      Mcu& mcu = plain.mote(0).board().mcu();
      const Outlook outlook = mcu.foresee(chip.addressOf(name));
      if (outlook.until <= plain.mote(0).cpuState().now) continue;
      REQUIRE(low(outlook.value) == mcu.peek(chip.addressOf(name)));
      ++foreseen[name];
    }
  }
  CHECK(!plain.failedNode());
  for (const std::string_view name : polled) CHECK(foreseen[name] > 300);
}

}  // namespace micafuzz::testing
