#include <catch2/catch.hpp>

#include "core-avr/input.h"
#include "sched/files/case_file.h"
#include "sched/files/units.h"
#include "tests/sched/runs.h"

namespace micafuzz::testing {
namespace {

using Catch::Contains;
using Catch::StartsWith;

std::vector<ScheduleEntry> scheduleOf(std::string_view text) {
  TestCase test;
  parseSchedule("s.txt", text, {}, test.motes.emplace_back());
  test.sort();
  return test.motes.front().schedule;
}

constexpr std::string_view kEverything = R"(version 1
time 2s
radio 1s ffff 04 7d 03 010100
air 10 aa55
id 7
boot 1ms
crystal 100 -20
adc 0 1 677
pin 5ms PE4 1
uart0 1ms "a\n" 00
uart1 2ms ff
interrupt ADC 100
node 1
serial 3 42 7e00 0a 7d 00
interrupt 15 200 forced
)";

}  // namespace

TEST_CASE("quoted text after a time is no unit") {
  CHECK(caseOf({assemble("nop")}, "uart0 50 \"h\"").motes[0].uart[0] == std::vector<Transmission>{{50, {'h'}}});
}

TEST_CASE("times count cycles at 7.3728 MHz") {
  CHECK(parseTime("9011300", {}) == 9011300);
  CHECK(parseTime("0x8980d4", {}) == 0x8980d4);
  CHECK(parseTime("10s", {}) == 73'728'000);
  CHECK(parseTime("1.5ms", {}) == 11'059);
  CHECK(parseTime("625us", {}) == 4608);
  CHECK(parseTime("2MIN", {}) == 884'736'000);
  for (const char* wrong : {"", "ms", "-1", "1.5", "9.000", "nan", "infs", "1e99s", "200h", "3 weeks", "0x"}) {
    CHECK_THROWS_AS(parseTime(wrong, {}), InputError);
  }
}

TEST_CASE("a schedule means the same however it was typed or saved") {
  const std::vector<ScheduleEntry> expected{{11'059, TIMER0_COMP_vect}, {9011300, ADC_vect}};
  for (const char* text : {
           "TIMER0_COMP_vect 1.5ms\nADC 9011300\n",
           "adc 9011300\r\ntimer0_comp 1.5 MS",
           "15\t11059\r21\t0x898064\r",
           "\xEF\xBB\xBFvector,time\n\nTIMER0_COMP,1.5ms,\n,,\nADC,9011300,\n",
           "\"Vector\";\"Time\"\n\"TIMER0_COMP\";\"1.5ms\"\n\"ADC\";\"9011300\"\n",
           "time (cycles)\tvector\n11059\tTIMER0_COMP\n9011300\tADC\n",
           "vector,time,note\nTIMER0_COMP,1.5ms,the first tick\nADC,9011300,\n",
           "# why\nversion 1\n  TIMER0_COMP 1.5ms # soon\n// later\nADC_VECT 9011300\nADC 9011300\n",
       }) {
    INFO(text);
    CHECK(scheduleOf(text) == expected);
  }
}

TEST_CASE("a mistyped schedule line is named, with the cause") {
  const auto [line, cause] = GENERATE(table<std::string, std::string>({
      {"ACD 100", "'ACD' is not a vector"},
      {"35 100", "from 1 to 34"},
      {"0 100", "from 1 to 34"},
      {"9011300 ADC", "comes before the time"},
      {"ADC", "the time is missing"},
      {"ADC 1O0", "'1O0' is not a time"},
      {"ADC 1.5", "add a unit"},
      {"ADC 1,5ms", "with a decimal point"},
      {"ADC 9,011,300", "without grouping"},
      {"ADC 100 now", "unexpected 'now'"},
      {"vector time", "'vector' is not a vector"},
      {"\x1b[2J 5", "'\\x1b[2J'"},
      {std::string("A\0D\0", 4), "save the file as UTF-8"},
  }));
  CHECK_THROWS_WITH(scheduleOf("ADC 1\n\n" + line), StartsWith("s.txt:3: ") && Contains(cause));
}

TEST_CASE("a header never leads to a time being misread") {
  for (const char* header : {"vector,time_ms", "Vector;Time (s)", "vector \"time [seconds]\""}) {
    CHECK_THROWS_WITH(scheduleOf(header + std::string("\nADC,5")), StartsWith("s.txt:1: a unit in the header"));
  }
  CHECK_THROWS_WITH(scheduleOf("vector;time;note\nADC;1,5ms;soon"), Contains("with a decimal point"));
}

TEST_CASE("a scenario gives every part of a test case") {
  const SharedImage image = firmware("blink");
  const TestCase test = caseOf({image, image}, kEverything);
  const MoteSetup& first = test.motes[0];
  CHECK(test.duration == 14'745'600);
  CHECK(test.radio.at(0) == Transmission{10, {0xAA, 0x55}});
  CHECK_THAT(toHex(test.radio.at(1).bytes), Contains("aaaa33ccffff047d03010100be94"));
  CHECK(first.id == 7);
  CHECK(first.bootTime == 7373);
  CHECK(first.crystal == Crystal{100, -20});
  CHECK(first.sensors == std::vector<SensorValue>{{0, 1, 677}});
  CHECK(first.pins == std::vector<PinChange>{{36'864, {PortE, 4}, true}});
  CHECK(first.uart[0] == std::vector<Transmission>{{7373, {'a', '\n', 0}}});
  CHECK(first.uart[1] == std::vector<Transmission>{{14'746, {0xFF}}});
  CHECK(first.schedule == std::vector<ScheduleEntry>{{100, ADC_vect}});
  CHECK_THAT(toHex(test.motes[1].uart[0].at(0).bytes), StartsWith("7e427d5e000a7d5d00"));
  CHECK(test.motes[1].schedule == std::vector<ScheduleEntry>{{200, TIMER0_COMP_vect, true}});
  CHECK(caseOf({image, image}, formatScenario(test)) == test);
}

TEST_CASE("a wrong scenario line is named, with the cause") {
  const auto [line, cause] = GENERATE(table<std::string, std::string>({
      {"sensor 0 1 2", "'sensor' is not a statement"},
      {"adc 0 8 1", "the channel must be a whole number from 0 to 7"},
      {"adc 0 1 1024", "from 0 to 1023"},
      {"node 1", "from 0 to 0"},
      {"pin 0 PG5 1", "'PG5' is not a pin"},
      {"uart0 0 hello", "put text in double quotes"},
      {"uart0 0 \"hello", "the closing quote is missing"},
      {"uart0 0 \"\\q\"", "is not an escape"},
      {"radio 0", "the bytes are missing"},
      {"step set key=\xC2", "is not a plain word"},
      {"step set \"key=a#b\"", "is not a plain word"},
      {"mote other.elf", "named twice"},
      {"version 2", "needs a newer micafuzz"},
  }));
  CHECK_THROWS_WITH(caseOf({firmware("blink")}, "#\n" + line), StartsWith("scenario:2: ") && Contains(cause));
}

TEST_CASE("a case file gives back all that was stored") {
  const SharedImage image = firmware("blink");
  CaseFile stored{caseOf({image, image}, kEverything), {{firmware("oscilloscope")}, {PORTA}, 99}, "abort", 12345};
  stored.test.level = Level::Armed;
  const std::filesystem::path path = scratch("a.case");
  writeCaseFile(path, stored);

  CaseFile read = readCaseFile(path);
  for (MoteSetup& mote : read.test.motes) CHECK(std::exchange(mote.image, image)->flash == image->flash);
  CHECK(read.test == stored.test);
  CHECK(read.golden.images.at(0)->flash == stored.golden.images[0]->flash);
  CHECK(std::tie(read.golden.registers, read.golden.tolerance, read.failureKind, read.failureCycle) ==
        std::tie(stored.golden.registers, stored.golden.tolerance, stored.failureKind, stored.failureCycle));

  const std::string whole = readFile(path);
  for (std::size_t size = 0; size < whole.size(); size += size < whole.size() - 200 ? 199U : 1U) {
    CHECK_THROWS_WITH(readCaseFile(scratchFile("cut.case", whole.substr(0, size))), Contains("truncated"));
  }
}

TEST_CASE("a stored file of another kind or a later version is refused") {
  const auto [kind, version, cause] = GENERATE(table<std::string, int, std::string>(
      {{"trace", 1, "not a micafuzz case file"}, {"case", 5, "version 5 needs a newer micafuzz"}}));
  const std::filesystem::path path = scratch("a.case");
  StoredWriter(path, kind, version).commit();
  CHECK_THROWS_WITH(readCaseFile(path), Contains(cause));
}

TEST_CASE("a file that is not committed leaves the earlier one as it was") {
  const std::filesystem::path path = scratchFile("result", "earlier");
  OutputFile(path).write("half");
  CHECK(readFile(path) == "earlier");
  CHECK(std::distance(std::filesystem::directory_iterator(path.parent_path()), {}) == 1);
}

}  // namespace micafuzz::testing
