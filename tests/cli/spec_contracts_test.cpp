// Contracts, reactions, mediators and scenarios.
#include "tests/cli/specified.h"

namespace micafuzz::testing {
namespace {

constexpr std::string_view kModule = R"(#define VISIBLE __attribute__((noinline, noclone, used))
typedef struct { uint8_t tag; int16_t amount; } entry_t;
volatile uint8_t total, tickets, isr_ticket, echo, struck_at, stage, owed, dones = 1;
VISIBLE int32_t mix(int8_t a, uint16_t b, int32_t c) { return a + (int32_t)b + c; }
VISIBLE int32_t many(int32_t a, int32_t b, int32_t c, int32_t d, int32_t e, int8_t f) { return a + b + c + d - e + f; }
VISIBLE entry_t negated(entry_t entry) { entry.amount = -entry.amount; return entry; }
VISIBLE void bump(entry_t* entry) { entry->amount += entry->tag; }
VISIBLE uint8_t add(uint8_t amount) { return total += amount > 100 ? 100 : amount; }
VISIBLE uint8_t depth(uint8_t n) { if (n == 0) return 0; uint8_t below = depth(n - 1); stage = n; return below + 1; }
VISIBLE uint8_t sensor(void) { return PINC; }
VISIBLE uint8_t twice(void) { return sensor() * 2; }
VISIBLE uint8_t take(void) {
  stage = 1;
  cli(); uint8_t mine = ++tickets; sei();
  stage = 2;
  return mine;
}
VISIBLE uint8_t take_badly(void) {
  uint8_t mine = tickets + 1;
  stage = 3;
  return tickets = mine;
}
VISIBLE void send_done(uint8_t id) { echo = id; }
VISIBLE uint8_t send(uint8_t id) { if (owed) return 0; owed = id; TCNT0 = 0; TCCR0 = 7; return 1; }
ISR(TIMER0_OVF_vect) { TCCR0 = 0; for (uint8_t n = 0; n < dones; ++n) send_done(owed); owed = 0; }
ISR(INT4_vect) { struck_at = stage; isr_ticket = take(); }
ISR(INT5_vect) { isr_ticket = take_badly(); }
ISR(USART0_RX_vect) { PORTA = echo = UDR0; }
int main(void) {
  DDRA = 7; PORTA = 7; UBRR0L = 7; UCSR0B = 1 << RXEN0 | 1 << RXCIE0; TIMSK = 1 << TOIE0;
  EICRB = 0x0F; EIMSK = 0x30; sleep_enable(); sei();
  for (;;) sleep_cpu();
}
)";

const std::string& moduleFirmware() {
  static const std::string firmware = compileC(kModule);
  return firmware;
}

std::string doing(const std::string& actions) { return "\nat('1ms', function() " + actions + " end)"; }

Words shownAfter(const std::string& specification) { return printedBy(runSpecified(moduleFirmware(), specification)); }

// Timer 0 overflows 256 * 1024 cycles after `send`, which is 35.6 ms.
std::string sendIsDone(const std::string& within) {
  return R"(reaction("done", { after = "return send", when = function(s) return s.result == 1 end,
    expect = "call send_done", post = function(s, r) return r.args.id == s.args.id end, within = ")" +
         within + "\" })";
}

std::string ticketsAreHandedOutInOrderBy(const std::string& function) {
  return "model { last = 0 } contract('" + function + R"(', {
    post = function(c, m) return c.result == m.last + 1 end, model = function(c, m) m.last = c.result end }))";
}

}  // namespace

TEST_CASE("calls pass arguments and results as avr-gcc does") {
  CHECK(shownAfter(doing("print(call('mix', -5, 60000, -100000))")) == Words{"-40005"});
  CHECK(shownAfter(doing("print(call('many', 1, 20, 300, 4000, 50000, -6))")) == Words{"-45685"});
  CHECK(shownAfter(doing("print(call('negated', { tag = 1, amount = 300 }).amount)")) == Words{"-300"});
  CHECK(shownAfter(doing("print(select(-1, call('bump', { tag = 2, amount = 40 })).amount)")) == Words{"42"});
  CHECK(shownAfter("on('return many', function(c) print(c.args.e, c.args[6], c.result) end)" +
                   doing("call('many', 0, 0, 0, 0, 7, -1)")) == Words{"7 -1 -8"});
}

TEST_CASE("a signature stands in for DWARF") {
  const std::string firmware = compileC(kModule, {});
  const std::string calling = doing("print(call('mix', -5, 60000, -100000))");
  CHECK(printedBy(runSpecified(firmware, "signature('int32_t mix(int8_t a, uint16_t b, int32_t c)')" + calling)) ==
        Words{"-40005"});
  checkVerdicts(firmware, {{calling, "signature"}});
}

TEST_CASE("contracts see arguments, the result and the state before") {
  const std::string adds = R"(contract("add", { pre = function(c) return c.args.amount > 0 end,
    post = function(c) return c.result == c.old.total + c.args.amount and var.total == c.result end }))";
  const std::string bumps = R"(contract("bump", { post = function(c)
    return c.args.entry.amount == c.old(c.args.entry).amount + 1 end }))";
  checkVerdicts(moduleFirmware(),
                {{adds + doing("call('add', 7) call('add', 100)"), "passed"},
                 {adds + doing("call('add', 7) call('add', 101)"), "breaks its postcondition: add(amount=101) = 107"},
                 {adds + doing("call('add', 0)"), "is called against its precondition: add(amount=0)"},
                 {bumps + doing("call('bump', { tag = 1, amount = 9 })"), "passed"},
                 {bumps + doing("call('bump', { tag = 2, amount = 9 })"), "breaks its postcondition"}});
  CHECK(shownAfter("on('return depth', function(c) print(c.args.n, c.result) end)" + doing("call('depth', 2)")) ==
        Words{"0 0", "1 1", "2 2"});
}

TEST_CASE("each accepted stimulus gets exactly one reaction, in time") {
  const std::string sendTwo = doing("call('send', 4) call('send', 5) settle() call('send', 6)");
  checkVerdicts(
      moduleFirmware(),
      {{sendIsDone("36ms") + sendTwo, "passed"},
       {sendIsDone("35ms") + sendTwo, "is missing: call send_done did not come within 35ms"},
       {sendIsDone("100ms") + doing("var.dones = 0 call('send', 4)"), "is missing"},
       {"timing { patience = '9ms' } reaction('r', { after = 'call add', expect = 'call send' })" +
            doing("call('add', 1)"),
        "within 9ms"},
       {sendIsDone("100ms") + doing("var.dones = 2 call('send', 4)"), "came unasked"},
       {sendIsDone("100ms") + doing("call('send', 4) var.owed = 9"), "send_done(id=9) in answer to send(id=4)"}});
}

TEST_CASE("the time for which a schedule holds an event does not count against the firmware") {
  // The overflow is due at 36.6 ms, and is held for 30 ms.
  const Words held{"--schedule", scratchFile("late.schedule", "TIMER0_OVF 66ms")};
  const std::string sending = doing("call('send', 4) wait('36ms') check(var.echo == 4)");
  const Outcome outcome = runSpecified(moduleFirmware(), sendIsDone("36ms") + sending, held);
  CHECK(eventsIn(outcome, "schedule").at(0)["effect"] == "held");
  CHECK(verdictOf(outcome) == "passed");
  CHECK_THAT(verdictOf(runSpecified(moduleFirmware(), sendIsDone("35ms") + sending, held)), Catch::Contains("missing"));
  checkOutput(withSpecification({"fuzz", moduleFirmware(), "--time", "100ms", "--runs", "200", "--out", scratch("out")},
                                "isolate() " + sendIsDone("36ms") + sending),
              0, {"1 of 1 exercised"});
}

TEST_CASE("a call that longjmp leaves has not returned") {
  const std::string firmware = compileC(R"(#include <setjmp.h>
jmp_buf caught;
__attribute__((noinline)) void leave(void) { longjmp(caught, 1); }
int main(void) { if (!setjmp(caught)) leave(); for (;;) {} })");
  CHECK(printedBy(runSpecified(firmware, "on('call leave', function() print 'in' end) on('return leave', print)")) ==
        Words{"in"});
}

TEST_CASE("C++ names are as in the source, and overloads are told apart") {
  const std::string source = scratchFile("test.cpp", R"(namespace driver {
volatile char level;
__attribute__((noinline)) void set(char to) { level = to; }
__attribute__((noinline)) void add(char more) { level += more; }
__attribute__((noinline)) void add(int more) { level += more >> 8; }
}
int main() { driver::set(3); for (;;) {} })");
  const std::string firmware = scratch("test.elf");
  REQUIRE(execute({"avr-g++", "-mmcu=atmega128", "-Os", "-gdwarf-4", source, "-o", firmware}).status == 0);
  checkVerdicts(firmware, {{"contract('driver::set', { post = function() return var['driver::level'] ~= 3 end })",
                            "breaks its postcondition"},
                           {"contract('driver::add', {})", "2 functions are called"}});
}

TEST_CASE("messages, interrupts, LEDs and registers are stimuli and reactions") {
  const auto answered = [](const std::string& stimulus, const std::string& reaction) {
    return "reaction('r', { after = '" + stimulus + "', expect = '" + reaction +
           "', within = '5ms', exclusive = false })";
  };
  checkVerdicts(moduleFirmware(),
                {{answered("incoming uart0", "led red") + doing("send_uart { 3 }"), "passed"},
                 {answered("incoming uart0", "led red") + doing("send_uart { 6 }"), "is missing"},
                 {answered("interrupt USART0_RX", "register PORTA") + doing("send_uart 'a'"), "passed"},
                 {answered("interrupt INT4", "register PORTA") + doing("interrupt 'INT4'"), "is missing"}});
}

TEST_CASE("an interrupt strikes at the chosen line") {
  const auto stageStruckAt = [](const std::string& line) {
    return shownAfter(doing("interrupt('INT4', '" + line + "') call('take') print(var.struck_at, var.isr_ticket)"));
  };
  CHECK(stageStruckAt("test.c:13") == Words{"0 1"});
  CHECK(stageStruckAt("test.c:14") == Words{"1 1"});
}

TEST_CASE("overlapping calls pass if some order of them does") {
  const std::string good = ticketsAreHandedOutInOrderBy("take");
  // The handler's call returns first either way, with the first ticket or with the second.
  checkVerdicts(
      moduleFirmware(),
      {{good + doing("interrupt('INT4', 'test.c:13') check(call('take') == 2) call('take')"), "passed"},
       {good + doing("interrupt('INT4', 'test.c:15') check(call('take') == 1) call('take')"), "passed"},
       {good + doing("call('take') var.tickets = 0 call('take')"), "breaks its postcondition"},
       {ticketsAreHandedOutInOrderBy("take_badly") + doing("interrupt('INT5', 'test.c:20') call('take_badly')"),
        "breaks its postcondition"}});
}

TEST_CASE("a stub goes through its answers") {
  CHECK(shownAfter("stub('sensor', { 1, 2, 50 })" + doing("for _ = 1, 4 do print(call('twice')) end")) ==
        Words{"2", "4", "100", "2"});
  const std::string stubbed = "stub('sensor', { 1, 2, 50 }) stimulus('s', function() check(call('twice') < 99) end)";
  const std::filesystem::path folder = scratch("out");
  checkOutput(withSpecification({"explore", moduleFirmware(), "--out", folder}, stubbed), 1, {"step answer 3"});
  checkOutput(command({"replay", folder / "counterexample.case"}), 1, {"answers sensor() with 50"});
}

TEST_CASE("a packet from the specification reaches the firmware") {
  const Outcome outcome = runSpecified(elf("radio-receiver"), R"(
    at("100ms", function() send_radio { type = 4, payload = { 5, 0, 0 } } end)
    on("serial", function(packet) print(packet.type, packet.u16(0), packet.u32(0)) end))");
  CHECK(printedBy(outcome) == Words{"4 5 nil"});
}

TEST_CASE("requirements are counted by case") {
  const Outcome outcome =
      runSpecified(moduleFirmware(), R"(local size = requirement("size", { "small", "large", "huge" })
    on("call add", function(c) size(c.args.amount < 10 and "small" or "large") end))" +
                                         doing("call('add', 1) call('add', 2) call('add', 30)"));
  std::map<std::string, int> counts;
  for (const nlohmann::json& event : eventsIn(outcome, "requirement")) counts[event["case"]] = event["count"];
  CHECK(counts == std::map<std::string, int>{{"small", 2}, {"large", 1}, {"huge", 0}});
}

TEST_CASE("a scenario tries every stimulus in every state") {
  // Totals 0 to 5: five of them allow adding 1, four adding 2, and each the reset.
  const std::filesystem::path drawing = scratch("automaton.dot");
  checkOutput(withSpecification({"explore", moduleFirmware(), "--dot", drawing}, R"(
    scenario(function() return var.total end)
    stimulus("add", { with = { n = range(1, 2) }, guard = function(_, p) return var.total + p.n <= 5 end,
                      perform = function(p) call("add", p.n) end })
    stimulus("reset", function() var.total = 0 end))"),
              0, {"scenario: 6 states, 15 transitions; every stimulus was tried in every state"});
  CHECK_THAT(readFile(drawing), Catch::Contains("add n=2"));
}

TEST_CASE("the attribute store passes, with one case left unexercised, and its faulty builds are caught") {
  const auto explore = [](const std::string& build, const std::filesystem::path& folder) {
    return command({"explore", elf(build), "--spec", exampleSpecification("store"), "--out", folder});
  };
  // Two slots, each empty or with one of three keys, and no key twice: 1 + 3 + 3 + 6.
  checkOutput(explore("store", scratch("out")), 0, {"13 states", "18 of 19 exercised", "never  remove: busy"});
  for (const auto& [build, breach] : {std::pair{"store-lost-done", "is missing"},
                                      {"store-double-done", "came unasked"},
                                      {"store-claimed-slot", "case \"unknown key\""},
                                      {"store-no-busy-check", "case \"busy\""}}) {
    const std::filesystem::path folder = scratch("out");
    checkOutput(explore(build, folder), 1, {breach});
    checkOutput(command({"replay", folder / "counterexample.case"}), 1, {breach});
  }
  checkOutput(command({"fuzz", elf("store"), "--spec", exampleSpecification("store"), "--time", "500ms", "--runs",
                       "150", "--out", scratch("out")}),
              0, {"requirements:"});
}

}  // namespace micafuzz::testing
