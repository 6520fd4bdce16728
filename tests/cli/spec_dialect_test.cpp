// The present spellings and the released ones mean the same, formulas read the firmware, and no text is searched.
#include "tests/cli/specified.h"

namespace micafuzz::testing {
namespace {

void checkSameRun(const std::string& firmware, const std::string& present, const std::string& older,
                  const std::string& verdict) {
  INFO(present);
  const Outcome outcome = runSpecified(firmware, present);
  CHECK_THAT(verdictOf(outcome), Catch::Contains(verdict));
  CHECK(runSpecified(firmware, older).output == outcome.output);
}

void checkMistakesOnStore(const std::vector<Expectation>& expectations) {
  for (const auto& [specification, message] : expectations) {
    INFO(specification);
    checkOutput(withSpecification({"run", elf("store"), "--time", "50ms"}, specification), 2, {"spec.lua:1:", message});
  }
}

constexpr std::string_view kQueueingProgram = R"(#include <stdbool.h>
typedef struct { uint8_t key; int16_t value; } entry_t;
volatile struct { uint8_t head; entry_t entries[2]; } queue;
volatile entry_t* volatile newest;
volatile uint16_t count;
volatile bool is_full;
volatile float share;
__attribute__((noinline, noclone, used)) uint8_t put(uint8_t key) {
  newest = &queue.entries[count % 2];
  newest->key = key; newest->value = -key; queue.head = key;
  is_full = ++count >= 2;
  PORTC = key;
  return count;
}
int main(void) { share = 0; sleep_enable(); sei(); for (;;) sleep_cpu(); })";

// `wide` has half of a store for as long as `flag` is set, and is 0x1FF just then.
std::string tornWhileFlagged(const std::string& flagging, const std::string& end = "for (;;) {}") {
  return compileC(R"(volatile uint16_t wide = 0xFF;
volatile uint8_t flag;
ISR(TIMER0_OVF_vect) { TCCR0 = 0; flag = 1; __builtin_avr_delay_cycles(5000); }
int main(void) {
  sei();
  __builtin_avr_delay_cycles(7300);
  ((volatile uint8_t*)&wide)[1] = 1; )" +
                  flagging + " ((volatile uint8_t*)&wide)[0] = 0; " + end + " }");
}

}  // namespace

TEST_CASE("contracts, reactions, invariants and stimuli mean the same in both spellings") {
  const auto written = [](const std::string& effect, const std::string& cause, const std::string& by,
                          const std::string& when) {
    return "model { puts = 0, sum = 0 }\n"
           "contract('put', { " +
           effect + " = function(c, m) m.puts = m.puts + 1 end })\n" + "reaction('shown', { " + cause +
           " = 'call put', expect = 'register PORTC', exclusive = false, within = '1ms', " + effect +
           " = function(s, r, m) m.sum = m.sum + r.value end })\n" +
           "invariant('few', function(m) return m.puts < 4 or m.sum ~= 10 end, { " + by + " = 'rest' })\n" +
           "stimulus('put', { with = { key = range(1, 5) }, " + when +
           " return p.key == m.puts + 1 end, perform = function(p) call('put', p.key) end })";
  };
  checkSameRun(compileC(kQueueingProgram), written("effect", "cause", "by", "when = function(p, m)"),
               written("model", "after", "at", "guard = function(m, p)"), "puts=4, sum=10");
}

TEST_CASE("actions mean the same in both spellings") {
  const std::string perform = "with = { key = range(1, 5) }, perform = function(p) return call('put', p.key) end })";
  const std::string start = "model { puts = 0, last = 0 } action('put', { ";
  const std::string firmware = compileC(kQueueingProgram);
  checkSameRun(firmware,
               start + "when = function(p, m) return p.key > m.puts end, effect = function(p, m) m.puts = p.key end, " +
                   "answer = function(p, m) return m.puts + p.key + 9 end, " + perform,
               start +
                   "guard = function(m, p) return p.key > m.puts end, update = function(m, p) m.puts = p.key end, " +
                   "output = function(m, p) return m.puts + p.key + 9 end, " + perform,
               "where the model gives");
  checkSameRun(firmware,
               start + "when = 'key ~= last', effect = { puts = 'puts + 1', last = function(p) return p.key end }, " +
                   "answer = 'if_else(puts < 6, puts + 1, 0)', " + perform,
               start +
                   "guard = 'key ~= last', update = { puts = 'puts + 1', last = function(_, p) return p.key end }, " +
                   "output = 'when(puts < 6, puts + 1, 0)', " + perform,
               "gave 7, where the model gives 0");
}

TEST_CASE("environments mean the same in both spellings") {
  checkSameRun(compileC(kQueueingProgram),
               R"(input('x', { with = range(2, 9), perform = function(x) print(call('put', x), x) end })
                  output('n', { with = range(0, 12), read = function() return var.count end })
                  constraint('abs(x - previous(x)) < 3'))",
               R"(input('x', { from = 2, to = 9, apply = function(x) print(call('put', x), x) end })
                  output('n', { from = 0, to = 12, read = function() return var.count end })
                  constraint('abs(x - pre(x)) < 3'))",
               "is 13, outside 0 to 12");
}

TEST_CASE("a field in both spellings is a mistake, and only present ones are offered") {
  checkMistakesOnStore(
      {{"contract('attribute_set', { model = print, effect = print })", "has both `effect` and `model`"},
       {"reaction('r', { after = 'reset', cause = 'reset', expect = 'led' })", "keep only `cause`"},
       {"invariant('a', 'true', { at = 'rest', by = 'rest' })", "keep only `by`"},
       {"stimulus('s', { guard = print, when = print, perform = print })", "keep only `when`"},
       {"action('a', { update = {}, effect = {} })", "keep only `effect`"},
       {"action('a', { output = 1, answer = 1 })", "keep only `answer`"},
       {"input('x', { apply = print, perform = print })", "keep only `perform`"},
       {"input('x', { to = 3, with = range(0, 3), perform = print })", "keep only `with`"},
       {"input('x', { with = range(0, 8, 2), perform = print })", "is range(FROM, TO)"},
       {"input('x', { start = 1, perform = print })", "needs `with = range(FROM, TO)`"},
       {"observable('o', { output = 1 })", "'output' is not an option"},
       {"action('a', { guard = {} })", "`guard` of an action must be"}});
  for (const auto& [specification, older] : {std::pair{"action('a', { guart = 'true' })", "guard"},
                                             {"input('x', { aply = print })", "apply"},
                                             {"constraint('wen(true, true, true)')", "when"}}) {
    const Outcome outcome = withSpecification({"run", elf("store")}, specification);
    CHECK_THAT(outcome.errors, Catch::Contains("nearest") && !Catch::Contains(older));
  }
}

TEST_CASE("formulas read the firmware's present values") {
  const std::string puts = "\nat('1ms', function() call('put', 3) call('put', 4) end)";
  const std::string perform = ", perform = function() return call('put', 1) end })";
  checkVerdicts(compileC(kQueueingProgram),
                {{"invariant('a', 'var.count <= 2 and var[\"queue\"].head < 5')" + puts, "passed"},
                 {"invariant('a', 'var.queue.entries[1].value > -4')" + puts, "queue.entries[1].value = -4"},
                 {"invariant('a', 'not var.is_full')" + puts, "is_full = true"},
                 {"invariant('a', 'reg.PORTC ~= 4 or led.green and led.red and false')" + puts, "PORTC = 4"},
                 {"invariant('a', 'implies(var.count > 0, var.newest.key < 4)')" + puts, ".key = 4"},
                 {"model { n = 0 } action('put', { answer = 'var.count + 1'" + perform, "passed"},
                 {"model { n = 0 } action('put', { answer = 'min(var.count, 2) + 1'" + perform, "gave 4"},
                 {"invariant('a', 'var.count < 4') stimulus('put', { when = 'var.count < 3'" + perform, "passed"}});
  checkOutput(withSpecification({"run", compileC(kQueueingProgram)}, "invariant('a', 'var.newest.key < 4')"), 2,
              {"spec.lua:1:", "var.newest.key through a null pointer"});
}

TEST_CASE("an environment's formulas read the firmware after each step") {
  const std::string input = "input('key', { with = range(1, 9), perform = function(key) call('put', key) end })\n";
  checkVerdicts(
      compileC(kQueueingProgram),
      {{input + "property('p', 'var.count == previous(var.count) + 1 and var.queue.head == key and reg.PORTC == key')",
        "passed"},
       {input + "define('is_short', 'not var.is_full') property('p', 'is_short')", "at step 2"},
       {input + "constraint('key == previous(var.queue.head) + 1') property('p', 'var.newest.value > -5')",
        "var.queue.head=5 var.newest.value=-5"}});
}

TEST_CASE("a formula's mistakes about the firmware are found when it is loaded") {
  checkMistakesOnStore({{"purpose('p', 'var.slot[0].key == 0')", "slots"},
                        {"purpose('p', 'var.slots[0].kye == 0')", "key"},
                        {"property('p', 'var.slots[2].key == 0')", "no element 2"},
                        {"property('p', 'var.slots[0] == 0')", "only whole numbers and Booleans"},
                        {"property('p', 'var.slots[n].key == 0')", "an index in a formula"},
                        {"property('p', 'reg.PROTA == 0')", "PORTA"},
                        {"property('p', 'led.red.on')", "write led.NAME"},
                        {"constraint('var.slots[0].key == 0')", "use previous(var.slots[0].key)"}});
  checkOutput(withSpecification({"explore"}, "model { n = 0 } action('a', { when = 'var.count > n' })"), 2,
              {"no firmware runs while a model is unfolded"});
  checkOutput(withSpecification({"explore"}, "model { n = 0 } action('a', {}) invariant('i', 'var.count > n')"), 0, {});
}

TEST_CASE("a variable that is first read halfway through a store is not judged by that, however it is named") {
  const auto unlessItIs = [](const std::string& value) {
    return "invariant('a', function() return var.flag == 0 or var['wi' .. 'de'] ~= " + value + " end)";
  };
  for (const char* flagging : {"flag = 1; __builtin_avr_delay_cycles(40);",
                               "TIMSK = _BV(TOIE0); TCNT0 = 250; TCCR0 = 1; __builtin_avr_delay_cycles(40);"}) {
    INFO(flagging);
    checkVerdicts(tornWhileFlagged(flagging), {{unlessItIs("0x1FF"), "passed"}, {unlessItIs("0x100"), "wide = 256"}},
                  "9ms");
  }
  // A breach that rested on a whole value counts, though it is over before that is known.
  for (const std::string end : {"for (;;) {}", "for (;;) PORTC++;", "cli(); for (;;) PORTC++;", "return 0;"}) {
    INFO(end);
    checkVerdicts(tornWhileFlagged("", "flag = 1; flag = 0; " + end), {{unlessItIs("0x100"), "flag = 1, wide = 256"}},
                  "9ms");
  }
  // The first step ends in the midst of the store.
  checkVerdicts(tornWhileFlagged("__builtin_avr_delay_cycles(900);"),
                {{"timing { boot = 0, step = 7900 } property('p', 'wide ~= 0x1FF')\n"
                  "output('wide', { with = range(0, 999), read = function() return var['wi' .. 'de'] end })",
                  "passed"},
                 {"timing { boot = 0, step = 7900 } property('p', 'var.wide ~= 0x1FF')", "passed"}},
                "9ms");
}

TEST_CASE("a slice takes a function to touch every variable, and keeps a condition that stays within it") {
  const auto slice = [](const std::string& more) {
    return withSpecification({"explore", "--purpose", "full", "--slice", "data"},
                             "model { level = 0, is_open = false } purpose('full', 'level == 4')\n"
                             "action('open', { effect = { is_open = true } })\n" +
                                 more);
  };
  checkOutput(slice("action('fill', { when = function(_, m) return m.level < 4 and m['is_' .. 'open'] end, "
                    "effect = { level = 'level + 1' } })"),
              0, {"keeps 1 of 2 variables: level", "sliced: 5 states"});
  checkOutput(slice("action('fill', { effect = function(_, m) m['lev' .. 'el'] = m['is_' .. 'open'] and 4 or 0 end })"),
              0, {"keeps 2 of 2 variables", "the purpose is met after 2 steps"});
}

TEST_CASE("a far goal is reached by the shortest way, again and again") {
  const Words values = printedBy(withSpecification({"run", elf("blink"), "--format", "jsonl", "--time", "2s"}, R"(
    input('x', { with = range(0, 30), perform = function(x) print(x) end })
    constraint('abs(x - previous(x)) <= 1')
    along { 'x == 30', 'x == 0' })"));
  REQUIRE(values.size() > 180);
  for (int step = 1; step <= 180; ++step)
    CHECK(values[static_cast<std::size_t>(step - 1)] == std::to_string(30 - std::abs(step % 60 - 30)));
}

}  // namespace micafuzz::testing
