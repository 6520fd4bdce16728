#include <catch2/catch.hpp>

#include "tests/cli/command.h"

namespace micafuzz::testing {

using Catch::Contains;

TEST_CASE("blink toggles its LED every 256 counts of 7,200 cycles") {
  const Outcome outcome = command({"run", elf("blink"), "--time", "2s", "--format", "jsonl"});
  CHECK(outcome.status == 0);
  CHECK(outcome.errors.empty());
  const auto leds = eventsIn(outcome, "led");
  REQUIRE(leds.size() == 8);
  for (std::size_t i = 1; i < leds.size(); ++i) {
    CHECK(leds[i]["on"] == (i % 2 == 0));
    CHECK(leds[i]["cycle"].get<u64>() - leds[i - 1]["cycle"].get<u64>() == 256 * 7200);
  }
  const nlohmann::json end = eventsIn(outcome, "end").at(0);
  CHECK(end["cycle"] == 14'745'600);
  CHECK(end["reason"] == "time");
}

TEST_CASE("the workloads print the checksums that Avrora, simavr and QEMU print") {
  const auto [name, checksum] = GENERATE(table<std::string, std::string>(
      {{"crc", "42253a9d"}, {"sort", "601a28e3"}, {"float", "47f0dde2"}, {"ticks", "e15fe735"}}));
  const Outcome outcome = command({"run", built("bench/" + name + ".elf"), "--time", "200s", "--uart0", "-"});
  CHECK(outcome.status == 0);
  CHECK(trimmed(outcome.output) == checksum);
}

TEST_CASE("a scenario names its motes from its own folder, and feeds them") {
  const std::filesystem::path scenario =
      scratchFile("net.txt", "time 1s\nmote \"my receiver.elf\"\nradio 500ms ffff 04 7d 03 050900\n");
  copy_file(std::filesystem::path(elf("radio-receiver")), scenario.parent_path() / "my receiver.elf");
  const std::filesystem::path bytes = scratch("uart");
  const Outcome outcome = command({"run", "--scenario", scenario, "--uart0", bytes, "--watch", "porta"});
  CHECK(outcome.status == 0);
  CHECK_THAT(outcome.output, Contains("led red on") && Contains("led yellow on") && Contains("io PORTA = 0x02") &&
                                 Contains("uart0 to ffff type 4 group 7d payload 050900"));
  CHECK(readFile(bytes).starts_with("\x7E\x42\xFF\xFF\x04"));
}

TEST_CASE("a run says which level its schedule needed, and which entries had no effect") {
  const Outcome outcome = command({"run", elf("blink"), "--time", "1s", "--schedule",
                                   scratchFile("s", "TIMER0_COMP 260ms\nADC 5\nTIMER0_COMP 2s\n")});
  CHECK(outcome.status == 0);
  CHECK_THAT(outcome.output, Contains("needed level shifted; 1 of 3 entries took effect") &&
                                 Contains("ADC 5 had no effect") && Contains("the run ended first"));
}

TEST_CASE("an event that is still held back when the run ends has had an effect") {
  // The tick is due after 250 ms.
  const Outcome outcome =
      command({"run", elf("blink"), "--time", "258ms", "--schedule", scratchFile("s", "TIMER0_COMP 260ms\n")});
  CHECK_THAT(outcome.output, Contains("needed level shifted; 1 of 1 entries took effect"));
}

TEST_CASE("a failure gives status 1 and leaves raw bytes and JSON lines clean") {
  const std::string failing = compileC("int main(void) { UCSR0B = 1 << TXEN0; UDR0 = 'x'; XDIV = 128; return 3; }");
  const Outcome raw = command({"run", failing, "--uart0", "-"});
  CHECK(raw.status == 1);
  CHECK(raw.output == "x");
  CHECK_THAT(raw.errors, Contains("status 3") && Contains("not modelled"));
  const Outcome lines = command({"run", failing, "--format", "jsonl"});
  CHECK(eventsIn(lines, "end").at(0)["status"] == 3);
  CHECK(eventsIn(lines, "failure").at(0)["kind"] == "exit");
}

TEST_CASE("a recorded trace shows the first difference of a later run") {
  const std::string plain = scratch("plain.trace");
  const std::string late = scratch("late.trace");
  const std::string schedule = scratchFile("s", "TIMER0_COMP 510ms");  // the second tick, about 10 ms late
  REQUIRE(command({"run", elf("blink"), "--time", "900ms", "--record", plain}).status == 0);
  CHECK(readFile(plain).starts_with("\x28\xB5\x2F\xFD"));  // zstd's magic number
  CHECK(command({"run", elf("blink"), "--expect", plain, "--engine", "reference"}).status == 0);

  const Outcome run = command({"run", elf("blink"), "--expect", plain, "--schedule", schedule, "--record", late});
  const Outcome compared = command({"compare", plain, late});
  for (const Outcome& outcome : {run, compared}) {
    CHECK(outcome.status == 1);
    CHECK_THAT(outcome.output, Contains("expected led red off at 0.499") && Contains("got led red off at 0.510"));
  }
  CHECK(command({"compare", plain, late, "--tolerance", "10ms"}).status == 1);
  CHECK(command({"compare", plain, late, "--tolerance", "11ms"}).status == 0);
  CHECK(command({"compare", plain, late, "--channels", "uart,radio"}).status == 0);
}

TEST_CASE("a finding replays from its case file alone, identically on both engines") {
  const std::filesystem::path copy = scratchFile("main.exe", readFile(elf("oscilloscope")));
  const std::filesystem::path out = scratch("out");
  REQUIRE(command({"fuzz", copy, "--time", "200ms", "--runs", "3000", "--out", out}).status == 1);
  const auto report = nlohmann::json::parse(readFile(out / "report.json"));
  const nlohmann::json& finding = report["findings"].at(0);
  CHECK(report["runs"] == 3000);
  CHECK(finding["severity"] == "failure");
  CHECK(finding["assumes"] == "shifted");
  remove(copy);

  const std::string stored = out / finding["case"].get<std::string>();
  const std::string scenario = scratch("scenario");
  const Outcome replay = command({"replay", stored, "--write-scenario", scenario});
  CHECK(replay.status == 1);
  CHECK(replay.errors.empty());
  CHECK_THAT(replay.output, Contains(finding["summary"]) && Contains("ADC struck") && Contains("oscilloscope.c:"));
  CHECK(command({"replay", stored, "--format", "jsonl"}).output ==
        command({"replay", stored, "--format", "jsonl", "--engine", "reference"}).output);
  CHECK(command({"run", elf("oscilloscope"), "--scenario", scenario}).status == 1);
  CHECK(command({"run", elf("oscilloscope-fixed"), "--scenario", scenario}).status == 0);

  const std::string before = readFile(stored);
  CHECK(
      command({"fuzz", elf("oscilloscope"), "--time", "200ms", "--runs", "3000", "--seed", "2", "--out", out}).status ==
      1);
  CHECK(readFile(stored) == before);
}

#ifndef MICAFUZZ_SANITIZED  // which holds freed memory back
TEST_CASE("a mote needs under 64 MiB, however long it runs") {
  const std::string trace = scratch("long.trace");
  const std::vector<std::vector<std::string>> runs{
      {"run", elf("radio-sender"), "--time", "20min"},
      {"run", elf("oscilloscope-fixed"), "--time", "15min", "--record", trace},
      {"run", elf("oscilloscope-fixed"), "--expect", trace},
  };
  for (const auto& words : runs) {
    const Outcome outcome = command(words);
    CHECK(outcome.status == 0);
    CHECK(outcome.peakKiB < 64 * 1024);
  }
}
#endif

TEST_CASE("bench gives both speeds and the schedules a second") {
  const Outcome outcome = command({"bench", elf("blink"), "--budget", "50ms"});
  CHECK(outcome.status == 0);
  CHECK_THAT(outcome.output, Catch::Matches(".*MHz.*schedules/s\nblink.elf( +[0-9]+){4}\n"));
}

}  // namespace micafuzz::testing
