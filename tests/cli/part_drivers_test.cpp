// Other people's drivers, by their own examples. MICAFUZZ_DRIVERS names a folder with the ELF files.
#include "tests/cli/bench.h"

namespace micafuzz::testing {
namespace {

// Reports a skip and is empty if it is not at hand.
std::string driverExample(const std::string& name) {
  const char* folder = std::getenv("MICAFUZZ_DRIVERS");
  if (folder != nullptr) return std::filesystem::path(folder) / (name + ".elf");
  skip("MICAFUZZ_DRIVERS is not set");
  return {};
}

void checkPrinted(const Bench& bench, const Words& parts) {
  const std::string text = bench.text();
  for (const std::string& part : parts) CHECK_THAT(text, Catch::Contains(part));
}

TEST_CASE("Arduino's SD writes a file that mtools reads") {
  const std::string firmware = driverExample("ReadWrite");
  if (firmware.empty()) return;
  const std::string image = scratch("card.img");
  const std::string saved = scratch("after.img");
  REQUIRE(execute({"mformat", "-i", image, "-C", "-T", "65536", "::"}).status == 0);
  const std::string card = fmt::format("part sd image={} save={}", image, saved);
  checkPrinted(Bench(firmware, card, {"--time", "150ms"}), {"test.txt:\r\ntesting 1, 2, 3.\r\n"});
  CHECK(execute({"mtype", "-i", saved, "::test.txt"}).output == "testing 1, 2, 3.\r\n");
  checkPrinted(Bench(driverExample("CardInfo"), "part sd sdhc=no image=" + saved, {"--time", "400ms"}),
               {"SD2", "FAT16", "TEST.TXT"});
  checkOutput(benchSearch(firmware, card, "20", "90ms"), 0, {});
}

TEST_CASE("Arduino's LiquidCrystal greets the world") {
  const std::string firmware = driverExample("HelloWorld");
  if (firmware.empty()) return;
  const std::string display = "part hd44780 rs=12 e=11 d4=5 d5=4 d6=3 d7=2";
  CHECK(Bench(firmware, display, {"--time", "300ms"}).told() == Words{"hello, world!\n0"});
  checkOutput(benchSearch(firmware, display, "20", "80ms"), 0, {});
}

TEST_CASE("OneWire finds and reads two thermometers") {
  const std::string firmware = driverExample("DS18x20_Temperature");
  if (firmware.empty()) return;
  const std::string two = "part ds18b20 pin=10 temperature=21.5\npart ds18b20 pin=10 temperature=-10.25";
  checkPrinted(Bench(firmware, two, {"--time", "2400ms"}),
               {"= 21.50 Celsius", "= -10.25 Celsius", "No more addresses"});
  checkOutput(benchSearch(firmware, two, "50", "40ms"), 0, {});
}

TEST_CASE("RTClib reads a DS1307") {
  const std::string firmware = driverExample("ds1307");
  if (firmware.empty()) return;
  checkPrinted(Bench(firmware, "part ds1307 time=2024-02-28T23:59:58"),
               {"2024/2/28 (Wednesday) 23:59:58", "1709164798s"});
}

TEST_CASE("Adafruit_SSD1306 draws the same logo over the TWI and over an SPI in software") {
  const std::string firmware = driverExample("ssd1306_128x64_i2c");
  if (firmware.empty()) return;
  const std::string picture = scratch("logo.png");
  const Words overTwi = Bench(firmware, "part ssd1306 address=0x3d save=" + picture, {"--time", "600ms"}).told();
  const Words overSpi = Bench(driverExample("ssd1306_128x64_spi"),
                              "part ssd1306-spi mosi=9 sck=10 dc=11 cs=12 reset=13", {"--time", "100ms"})
                            .told();
  REQUIRE((!overTwi.empty() && !overSpi.empty()));
  CHECK(overTwi.back() == overSpi.back());
  CHECK_THAT(overTwi.back(), !Catch::StartsWith("0 pixels"));
  CHECK(readFile(picture).starts_with("\x89PNG"));
}

TEST_CASE("SerialFlash's hardware test passes") {
  const std::string firmware = driverExample("RawHardwareTest");
  if (firmware.empty()) return;
  checkPrinted(Bench(firmware, "part w25q80 cs=6", {"--time", "1500ms"}), {"W25Q80BV", "All Tests Passed"});
}

// Its example Basic. It counts edges, and upwards when its second pin leads.
TEST_CASE("Encoder follows a knob") {
  const std::string firmware = driverExample("Basic");
  if (firmware.empty()) return;
  checkPrinted(Bench(firmware, "part encoder a=6 b=5\nset 10ms encoder position=1", {"--time", "50ms"}),
               {"0\r\n1\r\n2\r\n3\r\n4\r\n"});
}

// Both are for the ATmega16.
TEST_CASE("avr-libc's stdiodemo and twitest work") {
  const std::string firmware = driverExample("stdiodemo");
  if (firmware.empty()) return;
  const std::string scenario =
      "part hd44780 rs=PA6 rw=PA4 e=PA5 d4=PA0 d5=PA1 d6=PA2 d7=PA3\nuart0 100ms \"l hello\\r\"";
  CHECK(Bench(firmware, scenario, {"--board", "bare", "--clock", "1MHz", "--time", "200ms"}).told() ==
        Words{"Hello world!", "Got hello"});
  checkPrinted(
      Bench(driverExample("twitest"), "part 24c02", {"--board", "bare", "--clock", "14.7456MHz", "--time", "1600ms"}),
      {"Wrote 44 bytes", "ff 54 68 65 20 71 75 69 63 6b"});
}

}  // namespace
}  // namespace micafuzz::testing
