#include <catch2/catch.hpp>

#include "tests/fuzz/searches.h"

namespace micafuzz::testing {
namespace {

// INT4 is enabled and nothing else. `work` is in scope, and runs once.
CampaignOptions exhaustively(const std::string& handler, const std::string& work, unsigned preemptions) {
  const std::string source = "#include <stdlib.h>\nvolatile uint8_t stage, hits;\n" + handler +
                             "\n__attribute__((noinline)) void work(void) {" + work + R"(}
    int main(void) { EICRB = 3; EIMSK = 1 << INT4; sei(); work(); cli(); sleep_mode(); })";
  CampaignOptions options;
  options.given = caseOf({loadImage(compileC(source))}, "time 1ms");
  const Symbol& function = *options.given.motes[0].image->symbols.code("work");
  options.exhaustive = {preemptions, 0, 0, options.given.duration,
                        std::vector<bool>((function.address + function.size) / 2)};
  std::fill(options.exhaustive->function.begin() + function.address / 2, options.exhaustive->function.end(), true);
  return options;
}

constexpr const char* kNineNops = R"(asm volatile(".rept 9\n nop\n .endr");)";

}  // namespace

TEST_CASE("one preemption gives one schedule for each instruction, and equal states merge") {
  const ExhaustiveTally one =
      search(exhaustively("EMPTY_INTERRUPT(INT4_vect)", kNineNops, 1)).status.exhaustive.value();
  CHECK(one.isComplete);
  CHECK(one.instructions == 10);  // with the RET
  CHECK(one.schedules == 1 + 10);
  CHECK(one.vectors == only(INT4_vect));

  // Wherever an empty handler strikes, the state is the same once it has returned.
  const std::string longWork = R"(asm volatile(".rept 200\n nop\n .endr");)";
  const ExhaustiveTally two = search(exhaustively("EMPTY_INTERRUPT(INT4_vect)", longWork, 2)).status.exhaustive.value();
  CHECK(two.isComplete);
  CHECK(two.merged > two.schedules / 2);
  CHECK(two.schedules < 201 * 200 / 2 / 2);
}

TEST_CASE("a failure that needs two preemptions is found with two, and not with one") {
  const std::string handler = "ISR(INT4_vect) { if ((hits |= stage) == 3) abort(); }";
  const std::string work = std::string("stage = 1; stage = 0;") + kNineNops + "stage = 2; stage = 0;";
  const Result one = search(exhaustively(handler, work, 1));
  CHECK(one.findings.empty());
  CHECK(one.status.exhaustive->isComplete);
  const Result two = search(exhaustively(handler, work, 2));
  REQUIRE(kindsOf(two) == "abort");
  CHECK(two.findings.front().test.motes[0].schedule.size() == 2);
}

TEST_CASE("held events reach into a range of time, and a search that is cut short says so") {
  CampaignOptions options;
  options.given = caseOf({firmware("races/log_queue")}, "time 100ms");
  options.exhaustive = {1, 0, 0, options.given.duration, {}};
  options.failures = 1;
  CHECK(kindsOf(search(options)) == "lost-update");

  options.given = caseOf({firmware("races/log_queue-fixed")}, "time 100ms");
  options.runs = 10;
  CHECK_FALSE(search(options).status.exhaustive->isComplete);
}

TEST_CASE("a handler between the halves of an address's sum makes no overrun") {
  CampaignOptions options;
  options.given = caseOf({firmware("idioms/shared_filler")}, "time 20ms");
  options.exhaustive = {1, 0, 0, options.given.duration, {}};
  const Result result = search(options);
  CHECK(result.status.exhaustive->isComplete);
  CHECK(kindsOf(result).empty());
}

TEST_CASE("a long scope has one schedule for each instruction too") {
  const std::string rounds =
      R"(asm volatile("ldi r24, lo8(10000)\n ldi r25, hi8(10000)\n 1: sbiw r24, 1\n brne 1b" ::: "r24", "r25");)";
  CampaignOptions options = exhaustively("EMPTY_INTERRUPT(INT4_vect)", rounds, 1);
  options.exhaustive->until = options.given.duration = 50'000;
  const ExhaustiveTally tally = search(options).status.exhaustive.value();
  CHECK(tally.isComplete);
  CHECK(tally.schedules == 1 + 2 + 2 * 10'000 + 1);
}

}  // namespace micafuzz::testing
