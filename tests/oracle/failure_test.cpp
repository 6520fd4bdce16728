#include <catch2/catch.hpp>

#include "core-avr/input.h"
#include "oracle/story.h"
#include "oracle/trial.h"
#include "tests/sched/runs.h"

namespace micafuzz::testing {
namespace {

using Catch::Contains;

std::filesystem::path compiled(const std::string& source) {
  return compileC(source, {"-gdwarf-4", "-include", "stdlib.h", "-include", "avr/wdt.h", "-include", "setjmp.h"});
}

std::optional<Failure> failureIn(const TestCase& test, Engine engine = Engine::Fast) {
  Trial trial(test, {}, {.cpu = {.engine = engine}, .watched = {}});
  trial.runUntil(kNever);
  return trial.failure();
}

std::string told(const TestCase& test) {
  std::string text;
  for (const Story::Step& step : investigate(test, failureIn(test).value()).steps) {
    text += step.text + "\n";
    for (const std::string& frame : step.stack) text += "  " + frame + "\n";
  }
  return text;
}

}  // namespace

TEST_CASE("the story has an event that is still held back when the firmware fails") {
  // Timer1 matches after 10,000 cycles, and the check comes after 12,000.
  const SharedImage image = loadImage(compileC(R"(volatile uint8_t ticked;
    ISR(TIMER1_COMPA_vect) { ticked = 1; }
    int main(void) {
      OCR1A = 9999; TCCR1B = _BV(WGM12) | _BV(CS10); TIMSK = _BV(OCIE1A); sei();
      __builtin_avr_delay_cycles(12000);
      if (!ticked) __builtin_abort();
      for (;;);
    })"));
  TestCase test = caseOf({image}, "time 20000\ninterrupt TIMER1_COMPA 15000");
  test.level = Level::Shifted;
  CHECK_THAT(told(test), Contains("TIMER1_COMPA was due, but was held back"));
}

TEST_CASE("each kind of failure is recognised and placed, alike on both engines") {
  const auto [source, kind, summary] = GENERATE(table<std::string, std::string, std::string>({
      {"int main(void) { PORTA = 1; asm(\".word 0x9419\"); }", "illegal-instruction",
       "0x9419, met in main at test.c:1"},
      {"int main(void) {\n ((void (*)(void))0x4000)(); return 0; }", "outside-program",
       "0x8000, after `icall` in main"},
      {"int main(void) {\n return *(volatile char*)0x1100; }", "outside-memory", "0x1100, outside memory"},
      {"char* volatile p = (char*)0x2000;\nint main(void) { *p = 1; }", "outside-memory", "main at test.c:2"},
      {"volatile char table[9]; void down(void) { down(); table[0]++; } int main(void) { down(); }", "stack-overflow",
       "ran into the variable table at 0x108"},
      {"volatile char table[900]; int main(void) { volatile char local[3500]; return local[3499] + table[0]; }",
       "stack-overflow", "the variable table"},
      {"void (*volatile f)(void);\nint main(void) { f(); }", "unexpected-reset", "`icall` in main at test.c:2"},
      {"int main(void) { wdt_enable(WDTO_15MS); for (;;) {} }", "unexpected-reset", "the watchdog"},
      {"int main(void) { TCCR2 = 1; TIMSK = 1 << TOIE2; sei();\n for (;;) {} }", "unhandled-interrupt",
       "TIMER2_OVF (vector 10)"},
      {"int main(void) {\n abort(); }", "abort", "main at test.c:2"},
      {"#include <assert.h>\nint main(void) {\n assert(PORTA);\n return 0; }", "abort", "main at test.c:3"},
      {"#define __ASSERT_USE_STDERR\n#include <assert.h>\nint main(void) { assert(PORTA > 3); }", "assertion",
       "assert(PORTA > 3) of line 3"},
      {"int main(void) { return -3; }", "exit", "status -3"},
  }));
  INFO(source);
  const TestCase test = caseOf({loadImage(compiled(source))}, "time 100ms");
  const std::optional<Failure> failure = failureIn(test);
  REQUIRE(failure);
  CHECK(failure->kind == kind);
  CHECK_THAT(failure->summary, Contains(summary));
  CHECK(observe(test) == observe(test, {.cpu = {.engine = Engine::Reference}, .watched = {}}));
}

TEST_CASE("without symbols, a HEX file fails where its ELF file does") {
  const std::filesystem::path elf =
      compiled(GENERATE("int main(void) { return 3; }",
                        "volatile char n[9]; void down(void) { down(); n[0]++; } int main(void) { down(); }",
                        "int main(void) { TCCR2 = 1; TIMSK = 1 << TOIE2; sei(); for (;;) {} }"));
  const std::filesystem::path hex = scratch("test.hex");
  REQUIRE(execute({"avr-objcopy", "-O", "ihex", elf, hex}).status == 0);
  const Failure ofElf = failureIn(caseOf({loadImage(elf)}, "")).value();
  const Failure ofHex = failureIn(caseOf({loadImage(hex)}, "")).value();
  CHECK(std::tie(ofHex.kind, ofHex.cycle) == std::tie(ofElf.kind, ofElf.cycle));
}

TEST_CASE("unusual but correct firmware does not fail") {
  const std::string source = GENERATE(
      // A thread's stack among the variables.
      "char stack[64]; __attribute__((noinline)) void work(void) { volatile char local[8]; local[7] = 1; }"
      "int main(void) { SP = (uint16_t)&stack[63]; for (;;) work(); }",
      // A stack that fills all free memory but one byte.
      "volatile char table[1000]; int main(void) { volatile char local[3091]; local[0] = table[0]; return 0; }",
      "jmp_buf back; void leave(void) { longjmp(back, 1); } int main(void) { if (!setjmp(back)) leave(); return 0; }",
      "EMPTY_INTERRUPT(BADISR_vect) int main(void) { TCCR2 = 1; TIMSK = 1 << TOIE2; sei(); for (;;) {} }",
      "int main(void) { wdt_enable(WDTO_15MS); for (;;) wdt_reset(); }",
      "int main(void) { char* heap = malloc(3000); heap[2999] = 1; free(heap); exit(0); }");
  INFO(source);
  const std::optional<Failure> failure = failureIn(caseOf({loadImage(compiled(source))}, "time 100ms"));
  CHECK((failure ? failure->summary : "").empty());
}

TEST_CASE("the story names the interrupt, the line that it struck, and what broke") {
  const SharedImage image = loadImage(compiled(R"(volatile uint8_t busy;
    ISR(INT4_vect) { if (busy) abort(); }
    __attribute__((noinline)) void work(void) {
      for (busy = 1;;) {}
    }
    int main(void) { EICRB = 3; EIMSK = 1 << INT4; sei();
      work(); })"));
  CHECK_THAT(told(caseOf({image}, "interrupt INT4 1ms")),
             Catch::Matches("INT4 \\(from outside\\) struck work at test.c:4 .*\n"
                            "  called from main at test.c:7 .*\n"
                            "__vector_5 at test.c:2 .* failed an assert or called abort\n"
                            "  in INT4, which struck work at test.c:4 .*\n"
                            "  called from main at test.c:7 .*\n"));
}

TEST_CASE("the story tells of an overwritten return address, and sums up nested handlers") {
  CHECK_THAT(told(caseOf({loadImage(compiled(R"(
    __attribute__((noinline)) void smash(void) { ((volatile uint8_t*)SP)[1] = 0x40; }
    int main(void) { smash(); return 0; })"))},
                         "")),
             Contains("smash at test.c:2") && Contains("its return address had been overwritten"));

  CHECK_THAT(told(caseOf({loadImage(compiled(R"(uint8_t depth;
    ISR(TIMER2_OVF_vect) { if (++depth == 5) abort(); sei(); for (;;) {} }
    int main(void) { TCCR2 = 1; TIMSK = 1 << TOIE2; sei(); for (;;) {} })"))},
                         "")),
             Contains("in TIMER2_OVF, nested 5 deep, which struck main at test.c:3"));
}

TEST_CASE("the story says how much of a deep stack it leaves out") {
  const auto storyAtDepth = [](int depth) {
    return told(caseOf({loadImage(compiled(R"(
      __attribute__((noinline)) void dive(int left) { if (left == PORTB) abort(); dive(left - 1); PORTC = 1; }
      int main(void) { dive()" + std::to_string(depth) +
                                           "); return 0; }"))},
                       ""));
  };
  CHECK_THAT(storyAtDepth(6), Contains("called from main") && !Contains("more frames"));
  CHECK_THAT(storyAtDepth(20), Contains("  ... 15 more frames ...\n"));
}

}  // namespace micafuzz::testing
