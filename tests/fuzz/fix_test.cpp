// The fix of a failure. The expected lines are read from the sources.
#include <catch2/catch.hpp>

#include "core-avr/input.h"
#include "fuzz/fixes/full_story.h"
#include "sched/cancellation.h"
#include "tests/fuzz/searches.h"

namespace micafuzz::testing {
namespace {

using Catch::Contains;
using Lines = std::vector<std::pair<u32, u32>>;

u32 lineWith(const std::string& source, const std::string& part) {
  REQUIRE_THAT(source, Contains(part));
  return static_cast<u32>(std::ranges::count(source.substr(0, source.rfind(part)), '\n')) + 1;
}

Lines linesOf(const Finding& finding) {
  Lines lines;
  for (const Fix::Stretch& stretch : finding.story.fix.value().stretches) lines.emplace_back(stretch.from, stretch.to);
  return lines;
}

Finding firstFailureOf(TestCase given) {
  CampaignOptions options = optionsFor(std::move(given), 20'000);
  options.failures = 1;
  return search(options).findings.at(0);
}

Finding firstFailureOfRace(const std::string& name) {
  return firstFailureOf(caseOf({firmware("races/" + name)}, "time 2s"));
}

std::string textOf(const Finding& finding) {
  std::string text;
  for (const std::string& line : storyLines(finding.story, finding.test)) text += line + "\n";
  return text;
}

// INT4 can come at any time, and the main loop pauses between its rounds.
const std::string kPrelude =
    "static void start(void) { EICRB = _BV(ISC41); EIMSK = _BV(INT4); UBRR0L = 3; UCSR0B = _BV(TXEN0); sei(); } "
    "static void pause(void) { _delay_loop_2(500); }\n";

}  // namespace

TEST_CASE("a race's fix is the lines that its twin guards, or that its source blames") {
  const auto [name, first, last, vector] = GENERATE(table<std::string, std::string, std::string, std::string>({
      {"timestamp_carry", "return milliseconds;", "return milliseconds;", "TIMER2_COMP"},
      {"geiger_counter", "= pulses;", "pulses = 0;", "INT4"},
      {"torn_callback", "voice = beep;", "voice = beep;", "TIMER2_COMP"},
      {"double_fetch", "MIN(requested,", "MIN(requested,", "USART0_RX"},
      {"nested_position", "place = position;", "place = position;", "INT4"},
      {"sleepy_shell", "sleep_mode();", "sleep_mode();", "USART0_RX"},
      {"bus_lock", "bus_locked = true;", "bus_locked = false;", "TIMER3_COMPA"},
  }));
  INFO(name);
  const std::string source = readFile(inSource("firmware/races/" + name + ".c"));
  const Finding finding = firstFailureOfRace(name);
  CHECK(linesOf(finding) == Lines{{lineWith(source, first), lineWith(source, last)}});
  CHECK(finding.story.fix->against == std::set{vector});
  CHECK_THAT(finding.story.fix->stretches[0].path, Catch::EndsWith(name + ".c"));
}

TEST_CASE("a failure that no atomic code removes is said to have no fix") {
  SECTION("a counter wraps, whenever its interrupt is served") {
    const Finding finding = firstFailureOfRace("extended_timer");
    CHECK(!finding.story.fix);
    CHECK_THAT(textOf(finding), Contains("fix: none"));
  }
  SECTION("interrupts have nothing to do with it") {
    const Finding finding = firstFailureOf(programCase(R"(
      ISR(TIMER0_OVF_vect) { PORTC++; }
      int main(void) { TCCR0 = 1; TIMSK = _BV(TOIE0); sei(); _delay_loop_2(2000); abort(); })"));
    CHECK(finding.story.lacksFix);
    CHECK_THAT(textOf(finding), !Contains("struck"));
  }
  SECTION("the code would have to wait for another interrupt") {
    const Finding finding = firstFailureOf(programCase(kPrelude + R"(
      volatile uint8_t busy, ticked;
      ISR(TIMER0_OVF_vect) { ticked = 1; }
      ISR(INT4_vect) { if (busy) abort(); }
      int main(void) {
        TCCR0 = 2; TIMSK = _BV(TOIE0); start();
        for (;;) {
          pause();
          busy = 1;
          for (ticked = 0; !ticked;) {}
          busy = 0;
        }
      })"));
    CHECK(finding.story.lacksFix);
  }
}

TEST_CASE("a fix spans its callees, lies in the function that holds both ends, and tells its latency") {
  const std::string source = kPrelude + R"(
    volatile uint8_t low, high;
    ISR(INT4_vect) { if (low != high) abort(); }
    static void set_low(uint8_t value) { low = value; }
    __attribute__((noinline)) void set_high(uint8_t value) { __builtin_avr_delay_cycles(300); high = value; }
    int main(void) {
      start();
      for (uint8_t round = 1;; ++round) {
        pause();
        set_low(round);
        set_high(round);
        PORTC = round;
      }
    })";
  const std::string optimisation = GENERATE("-O0", "-Os", "-O2");
  INFO(optimisation);
  const Finding finding = firstFailureOf(programCase(source, {optimisation}));
  CHECK(linesOf(finding) == Lines{{lineWith(source, "set_low(round)"), lineWith(source, "set_high(round)")}});
  CHECK(finding.story.fix->latency > 300);
  CHECK(finding.story.fix->latency < 400);
}

TEST_CASE("of a loop that never ends, each round is made atomic") {
  const std::string source = kPrelude + R"(
    volatile uint8_t low, high;
    ISR(INT4_vect) { if (low != high) abort(); }
    int main(void) {
      start();
      for (;;) { low++; high++; }
    })";
  const u32 line = lineWith(source, "low++");
  CHECK(linesOf(firstFailureOf(programCase(source))) == Lines{{line, line}});
}

TEST_CASE("an interrupt that only puts another thread out of step is not blamed") {
  const std::string source = R"(
    volatile uint16_t other_sp;
    #define EACH(op, registers) ".irp r," registers "\n " op " r\\r\n .endr\n"
    ISR(TIMER1_COMPA_vect, ISR_NAKED) {
      asm volatile("push r0\n in r0,0x3f\n push r0\n" EACH("push", "24,25,26,27")
        "in r24,0x3d\n in r25,0x3e\n lds r26,other_sp\n lds r27,other_sp+1\n"
        "sts other_sp,r24\n sts other_sp+1,r25\n out 0x3d,r26\n out 0x3e,r27\n"
        EACH("pop", "27,26,25,24") "pop r0\n out 0x3f,r0\n pop r0\n reti");
    }
    volatile uint8_t low, high;
    uint8_t stack[64];
    static void reader(void) {
      for (;;) { cli(); if (low != high) abort(); sei(); __builtin_avr_delay_cycles(9); }
    }
    int main(void) {
      stack[63] = (uint16_t)reader; stack[62] = (uint16_t)reader >> 8; other_sp = (uint16_t)&stack[55];
      OCR1A = 4000; TCCR1B = _BV(WGM12) | 1; TIMSK = _BV(OCIE1A); sei();
      for (;;) {
        __builtin_avr_delay_cycles(701);
        low++;
        high++;
        PORTC++;
      }
    })";
  CHECK(linesOf(firstFailureOf(programCase(source))) == Lines{{lineWith(source, "low++"), lineWith(source, "high++")}});
}

TEST_CASE("failures that one fix removes are one finding, and those of two faults stay two") {
  const std::string source = kPrelude + R"(
    volatile uint8_t stage, other;
    __attribute__((noinline)) void fail_first(void) { PORTC = 1; abort(); }
    __attribute__((noinline)) void fail_other(void) { PORTC = 2; abort(); }
    ISR(INT4_vect) {
      if (stage == 1) fail_first();
      if (stage == 2) *(volatile uint8_t*)0x8000 = 0;
      if (other) fail_other();
    }
    int main(void) {
      start();
      for (;;) {
        pause();
        stage = 1;
        stage = 2;
        stage = 0;
        pause();
        other = 1;
        other = 0;
      }
    })";
  const Result result = search(optionsFor(programCase(source), 400));
  std::map<Lines, std::size_t> alsoRemoved;
  for (const Finding& finding : result.findings) alsoRemoved[linesOf(finding)] = finding.story.fix->alsoRemoves.size();
  CHECK(result.findings.size() == 2);
  CHECK(alsoRemoved ==
        std::map<Lines, std::size_t>{{{{lineWith(source, "stage = 1;"), lineWith(source, "stage = 0;")}}, 1},
                                     {{{lineWith(source, "other = 1;"), lineWith(source, "other = 0;")}}, 0}});
}

TEST_CASE("a library that is not re-entrant is guarded at each of its callers' lines") {
  const std::string source = kPrelude + R"(
    void* volatile theirs;
    ISR(INT4_vect) { if (!theirs) theirs = malloc(4); }
    int main(void) {
      start();
      for (;;) {
        pause();
        void* ours = malloc(4);
        if (ours == theirs) abort();
        PORTC++;
        free(ours);
      }
    })";
  const u32 allocation = lineWith(source, "ours = malloc");
  const u32 release = lineWith(source, "free(ours)");
  CHECK(linesOf(firstFailureOf(programCase(source))) == Lines{{allocation, allocation}, {release, release}});
}

TEST_CASE("a story goes on to the output that differs, and leaves out inputs that make no difference") {
  const std::string source = kPrelude + R"(
    volatile uint8_t count;
    ISR(INT4_vect) { count++; }
    int main(void) {
      start();
      for (;;) {
        pause();
        const uint8_t taken = count;
        count = 0;
        UDR0 = 'a' + taken;
      }
    })";
  TestCase given = programCase(source);
  given.motes[0].uart[0] = {{10, {'?'}}};
  const Finding finding = firstFailureOf(given);
  CHECK_THAT(finding.story.steps.back().text, Contains(R"(uart0 sent "a", where with the fix uart0 sent "b")"));
  CHECK_THAT(textOf(finding), !Contains("began to receive"));
}

TEST_CASE("a block on the heap is named by where it was allocated") {
  const std::string source = R"(
    char* volatile blocks[2];
    int main(void) {
      blocks[0] = malloc(5);
      blocks[1] = calloc(3, 2);
      for (;;) {}
    })";
  const TestCase test = programCase(source);
  Simulation simulation(test, {});
  simulation.runUntil(kNever);
  const CpuState& cpu = simulation.mote(0).cpuState();
  const auto nameOfByte = [&](unsigned block, unsigned offset) {
    const u16 start = cpu.pair(test.motes[0].image->symbols.variable("blocks")->address + 2 * block);
    Race race{
        .kind = RaceKind::LostUpdate, .address = low16(start + offset), .name = "", .summary = "", .accesses = {}};
    race.accesses.push_back({{.cycle = test.duration - 1}, "read"});
    return investigate(test, failureOf(race)).variable;
  };
  CHECK(nameOfByte(0, 4) == "the block from test.c:4");
  CHECK(nameOfByte(1, 5) == "the block from test.c:5");
  CHECK_THAT(nameOfByte(1, 6), Catch::StartsWith("0x"));
}

TEST_CASE("the search for a fix gives the same on both engines, and can be cancelled") {
  const Finding finding = firstFailureOfRace("geiger_counter");
  const CaseFile stored = caseFileOf(finding, {}, "");
  CHECK(fullStory(stored, finding.failure, Engine::Reference).fix == finding.story.fix);
  unsigned asked = 0;
  CHECK_FALSE(finishesBefore([&] { return ++asked > 100; }, [&] { fullStory(stored, finding.failure, Engine::Fast); }));
}

}  // namespace micafuzz::testing
