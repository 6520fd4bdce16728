// Reading the firmware's state, and when an invariant is judged.
#include "tests/cli/specified.h"

namespace micafuzz::testing {
namespace {

constexpr std::string_view kTypedProgram = R"(#include <stddef.h>
enum colour { RED, GREEN = 5 };
typedef struct { int8_t x; uint16_t y; uint8_t low : 3; int8_t high : 4; } point_t;
volatile point_t points[2] = {{-3, 1000, 5, -2}, {4, 2000, 1, 7}};
volatile point_t* volatile chosen = &points[1];
volatile point_t* volatile nobody = NULL;
volatile enum colour colour = GREEN;
volatile int32_t debt = -70000;
volatile float ratio = 1.5;
volatile uint8_t grid[2][3] = {{1, 2, 3}, {4, 5, 6}};
volatile char greeting[8] = "hello";
volatile uint16_t ticks = 258, Radio__state = 7;
int main(void) { DDRA = 7; PORTA = 3; OCR1A = 0x1234; for (;;) {} }
)";

constexpr std::string_view kStoringProgram = R"(
typedef struct { uint8_t head, tail; } ends_t;
volatile uint8_t count = 3, left = 5, right = 5;
volatile uint16_t ticks = 0xF0;
volatile uint32_t wide = 0xFFFFF0;
volatile ends_t ends[2];
int main(void) {
  sei();
  for (uint8_t round = 0; round < 32; ++round) {
    ++ticks; ++wide;
    cli(); --left; __builtin_avr_delay_cycles(100); ++right; sei();
    ++left; __builtin_avr_delay_cycles(100); cli(); --right; sei();
    ends[1].head = round;
    __builtin_avr_delay_cycles(100);
  }
  count = 9;
  count = 3;
  for (;;) {}
}
)";

Words valuesIn(const std::string& firmware, const std::string& expressions) {
  return printedBy(runSpecified(firmware, "at('1ms', function() print(" + expressions + ") end)"));
}

}  // namespace

TEST_CASE("DWARF gives variables their types") {
  for (const char* version : {"-gdwarf-2", "-gdwarf-4"}) {
    const std::string firmware = compileC(kTypedProgram, {version});
    CHECK(valuesIn(firmware, "var.points[0].x, var.points[1].y, var.points[0].low, var.points[0].high, #var.points") ==
          Words{"-3 2000 5 -2 2"});
    CHECK(valuesIn(firmware, "var.chosen.x, var.chosen[0].y, var.nobody, var.colour == enum.GREEN, GREEN") ==
          Words{"4 2000 nil true 5"});
    CHECK(valuesIn(firmware, "var.debt, var.ratio, var.grid[1][0], string_of(var.greeting)") ==
          Words{"-70000 1.5 4 hello"});
    CHECK(valuesIn(firmware, "reg.PORTA, reg.OCR1A, led.red, led.yellow") == Words{"3 4660 true false"});
  }
}

TEST_CASE("without DWARF a variable's size gives its type, and nesC's two spellings are alike") {
  const std::string firmware = compileC(kTypedProgram, {});
  REQUIRE(execute({"avr-objcopy", "--redefine-sym", "ticks=Timer$ticks", firmware}).status == 0);
  CHECK(valuesIn(firmware, "var.debt, var.grid[3], #var.grid") == Words{std::to_string(0x100000000 - 70000) + " 4 6"});
  CHECK(valuesIn(firmware, "var.Timer__ticks, var['Timer$ticks'], var['Radio$state'], var.Radio__state") ==
        Words{"258 258 7 7"});
}

TEST_CASE("a specification can assign variables") {
  const Outcome outcome = runSpecified(compileC(kTypedProgram), R"(at("1ms", function()
    var.points[0].high = -8
    var.debt = -1
    print(var.points[0].low, var.points[0].high, bytes_of("debt") == "\255\255\255\255")
  end))");
  CHECK(printedBy(outcome) == Words{"5 -8 true"});
}

TEST_CASE("an invariant sees each finished store, and nothing before main or halfway through one") {
  checkVerdicts(
      compileC(kStoringProgram),
      {{R"(invariant("queue in bounds", function() return var.count <= 8 end))",
        R"(invariant "queue in bounds" (spec.lua:1) does not hold: count = 9, after the store in main at test.c:16)"},
       // Memory is 0 until the start-up code has run.
       {"invariant('set', function() return var.count >= 3 end)", "passed"},
       // At the carry, either order of the bytes would give a value outside.
       {"invariant('16', function() return var.ticks >= 0xF0 and var.ticks <= 0x110 end)", "passed"},
       {"invariant('32', function() return var.wide >= 0xFFFFF0 and var.wide <= 0x1000010 end)", "passed"},
       {"invariant('16', function() return var.ticks ~= 0x100 end)", "ticks = 256"},
       {"invariant('32', function() return var.wide ~= 0x1000000 end)", "wide = 16777216"},
       {"invariant('first', function() return var.count == 4 end)", "count = 3"},
       {"type_invariant('ends_t', function(ends) return ends.head < 32 end)", "passed"},
       {"type_invariant('ends_t', function(ends) return ends.head < 31 end)", "ends[1].head = 31"}});
}

TEST_CASE("a copy is not judged halfway, whatever came before it and however it is compiled") {
  constexpr std::string_view kCopying = R"(#include <string.h>
#define APART __attribute__((noinline, noclone))
typedef struct range { uint8_t flag; uint16_t low, high; } range_t;
struct range now = {0, 10, 20}, near = {0, 10, 20}, far = {0, 300, 400};
volatile union { uint16_t word; uint8_t bytes[2]; } level = {250};
APART void widen(range_t* range) { ++range->high; }
APART void assign(range_t* range) { now = *range; }
APART void copy(uint8_t* to, const uint8_t* from, uint8_t count) { while (count--) *to++ = *from++; }
APART void pause(void) { __builtin_avr_delay_cycles(300); }
int main(void) {
  for (;;) {
    widen(&now); assign(&far); pause(); assign(&near); pause();
    copy((uint8_t*)&now, (uint8_t*)&far, sizeof now); pause(); memcpy(&now, &near, sizeof now); pause();
    level.bytes[0] = 255; level.word = 256; pause(); level.word = 250;
  }
})";
  for (const char* optimisation : {"-O0", "-Os", "-O2"}) {
    INFO(optimisation);
    checkVerdicts(compileC(kCopying, {"-gdwarf-4", optimisation}),
                  {{"type_invariant('range_t', function(range) return range.low <= range.high end)", "passed"},
                   {"type_invariant('range_t', function(range) return range.low + range.high < 700 end)", "high = 400"},
                   {"invariant('a', function() return var.level.word >= 250 and var.level.word <= 256 end)", "passed"}},
                  "2ms");
  }
}

TEST_CASE("a short breach in a struct is seen, and a restart is not one") {
  const std::string firmware = compileC(R"(volatile struct { uint8_t count, spare, limit; } queue = {1, 0, 5};
__attribute__((noinline)) void overfill(void) { queue.count = 9; }
int main(void) {
  overfill(); queue.spare = 1; queue.count = 1;
  cli(); queue.limit = 0; sei(); __builtin_avr_delay_cycles(3); cli(); queue.limit = 5;
  __builtin_avr_delay_cycles(9000);
  ((void (*)(void))0)();
})");
  const auto verdict = [&](const std::string& condition, const std::string& options) {
    const std::string text =
        "invariant('a', function() local q = var.queue return " + condition + " end" + options + ")";
    return verdictOf(runSpecified(firmware, text, {"--time", "9ms", "--resets", "restart"}));
  };
  CHECK_THAT(verdict("q.count < 9", ""), Catch::Contains("after the store in overfill"));
  CHECK_THAT(verdict("q.count < 9", ", { at = 'return overfill' }"), Catch::Contains("count = 9"));
  CHECK_THAT(verdict("q.count <= q.limit", ", { at = 'unlocked' }"), Catch::Contains("limit = 0"));
  CHECK(verdict("q.count > 0", "") == "passed");
}

TEST_CASE("with `at`, a breach counts only if it lasts until such a moment") {
  checkVerdicts(compileC(kStoringProgram),
                {{"invariant('a', function() return var.left + var.right >= 10 end)", "left = 4"},
                 {"invariant('a', function() return var.left + var.right >= 10 end, { at = 'unlocked' })", "passed"},
                 {"invariant('a', function() return var.left + var.right <= 10 end, { at = 'unlocked' })", "right = 6"},
                 {"invariant('a', function() return var.left + var.right == 10 end, { at = 'rest' })", "passed"},
                 {"invariant('a', function() return var.ticks < 0x110 end, { at = 'rest' })", "ticks = 272"}});
}

TEST_CASE("Lua runs only at the events that it names") {
  const Outcome outcome = runSpecified(compileC(kStoringProgram), R"(
    local looks, changes = 0, {}
    invariant("count", function() looks = looks + 1; return var.count > 0 end)
    on("change count", function(e) changes[#changes + 1] = e.old .. ">" .. e.value end)
    at("100ms", function() print(looks, table.concat(changes, " ")) end))");
  // At main, after the two stores, and after the two handlers.
  CHECK(printedBy(outcome) == Words{"5 3>9 9>3"});
}

TEST_CASE("a specification that only watches leaves the run as it is") {
  const Outcome plain = command({"run", elf("blink"), "--time", "2s", "--format", "jsonl"});
  const Outcome watched = runSpecified(elf("blink"), R"(
    on("call timer_fired", function() end)
    on("interrupt TIMER0_COMP", function() end)
    every("7ms", function() return led.red end))",
                                       {"--time", "2s"});
  CHECK(eventsIn(watched, "led") == eventsIn(plain, "led"));
  CHECK(eventsIn(watched, "end").at(0)["instructions"] == eventsIn(plain, "end").at(0)["instructions"]);
}

TEST_CASE("the fuzzer breaks an invariant, and the case carries its specification") {
  const std::string firmware = compileC(R"(
volatile uint8_t is_busy, collisions;
ISR(TIMER0_OVF_vect) { if (is_busy) ++collisions; }
ISR(TIMER2_OVF_vect) {}
int main(void) {
  TCCR0 = 7; TCCR2 = 4; TIMSK = 1 << TOIE0 | 1 << TOIE2; TCNT0 = 30; sleep_enable(); sei();
  for (;;) { sleep_cpu(); is_busy = 1; is_busy = 0; }
})");
  constexpr std::string_view kText = "invariant('alone', function() return var.collisions == 0 end)";
  CHECK(verdictOf(runSpecified(firmware, kText)) == "passed");
  const std::filesystem::path folder = scratch("out");
  checkOutput(withSpecification({"fuzz", firmware, "--time", "200ms", "--runs", "300", "--out", folder}, kText), 1,
              {"failure: specification", "collisions = 1"});
  const Words replay{"replay", folder / "cases/1.case"};
  checkOutput(command(replay), 1, {"invariant \"alone\" (spec.lua:1)", "TIMER0_OVF"});
  checkOutput(withSpecification(replay, "invariant('few', function() return var.collisions < 99 end)"), 0, {"few"});
  const nlohmann::json requirement = nlohmann::json::parse(readFile(folder / "report.json"))["requirements"].at(0);
  CHECK(requirement["requirement"] == "alone");
  CHECK(requirement["runs"] > 0);
}

}  // namespace micafuzz::testing
