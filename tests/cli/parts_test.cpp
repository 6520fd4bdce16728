// The built-in parts. Times and bytes are from their datasheets.
#include <fmt/printf.h>

#include "tests/cli/bench.h"

namespace micafuzz::testing {
namespace {

std::string busSketch(const std::string& name) { return built("tests/sketches/" + name + "_parts-uno.elf"); }

Approx nearMicroseconds(double value, double margin) { return Approx(value).margin(margin); }

void checkBroken(const std::string& firmware, const std::string& part, const std::string& rule) {
  INFO(rule);
  const Bench strict(firmware, part);
  REQUIRE_THAT(verdictOf(strict), Catch::Contains(rule));
  CHECK(eventsIn(strict, "failure").at(0)["kind"] == "protocol");
  CHECK_THAT(Bench(firmware, part + " strict=no").told().at(0),
             Catch::StartsWith("protocol broken: ") && Catch::Contains(rule));
}

constexpr std::string_view kSaysPortD = "ISR(PCINT2_vect) { say(PIND >> 2 & 3); }";
constexpr std::string_view kWatchesPortD = "PCMSK2 = 12; PCICR = 4;";

TEST_CASE("An LED is lit by an output, and not by a pull-up") {
  const std::string firmware = benchFirmware("PORTD = 4; ms(1); DDRD = 12; ms(1); PORTD = 8;");
  const Bench high(firmware, "part led pin=D2");
  CHECK(high.told() == Words{"on", "off"});
  CHECK(high.microseconds("part", 0, 1) == nearMicroseconds(1000, 1));
  CHECK(Bench(firmware, "part led pin=D3 active=low").told() == Words{"on", "off"});
}

TEST_CASE("Buttons, encoders and pulse sources make their edges") {
  const std::string firmware = benchFirmware(kWatchesPortD, kSaysPortD);
  const Bench button(firmware, "part button pin=D2\nset 1ms button pressed=yes");
  CHECK(button.said() == "00 01 00 01 00");
  CHECK(button.microseconds("uart", 0, 4) == nearMicroseconds(1000, 2));
  CHECK(
      Bench(firmware, "part button pin=D2 bounce=0 active=high\nset 1ms button pressed=yes\nset 2ms button pressed=no")
          .said() == "01 00");

  const Bench encoder(firmware, "part encoder a=D2 b=D3\nset 1ms encoder position=1\nset 10ms encoder position=0");
  CHECK(encoder.said() == "02 00 01 03 01 00 02 03");
  CHECK(encoder.microseconds("uart", 0, 3) == nearMicroseconds(6000, 2));

  const Bench pulses(firmware, "part pulses pin=D2 frequency=1kHz duty=0.25 count=2");
  CHECK(pulses.said() == "01 00 01 00");
  CHECK(pulses.microseconds("uart", 0, 1) == nearMicroseconds(250, 2));
  CHECK(pulses.microseconds("uart", 0, 2) == nearMicroseconds(1000, 2));
}

TEST_CASE("A potentiometer divides the supply") {
  const std::string firmware = benchFirmware(
      "ADMUX = 0x61; for (int i = 0; i < 2; ++i) { ADCSRA = 0xC7; while (ADCSRA & 0x40); say(ADCH); ms(2); }");
  CHECK(Bench(firmware, "part potentiometer wiper=A1 position=0.25\nset 1ms potentiometer position=1").said() ==
        "40 ff");
}

TEST_CASE("A 74HC595 shifts, latches, clears and lets go") {
  const std::string firmware = benchFirmware(R"(
    PORTD = 0x40; DDRD = 0x7C;
    for (uint8_t mask = 0x80; mask; mask >>= 1) { PORTD = 0x40 | (0xA3 & mask ? 4 : 0); PORTD |= 8; }
    PORTD = 0x50; PORTD = 0x60; PORTD = 0x00; PORTD = 0x50;)");
  CHECK(Bench(firmware, "part 74hc595 mosi=D2 sck=D3 latch=D4 oe=D5 clear=D6").told() ==
        Words{"0xa3", "off", "0xa3", "0x00"});
}

TEST_CASE("A 24Cxx is deaf while it writes, and wraps within a page") {
  const std::string firmware = benchFirmware(R"(
    TWI(0, 0x51, 0x0F, 1, 2); say(0); while (!TWI(0, 0x51)); say(0);
    TWI(2, 0x51, 0x0F); TWI(2, 0x50, 0xFF); TWI(1, 0x50, 0); say(TWI(0, 0x52));
    DDRD = PORTD = 4; TWI(0, 0x50, 0, 9); TWI(1, 0x50, 0);)");
  const std::filesystem::path saved = scratch("after.bin");
  const Bench bench(firmware, fmt::format("part 24c04 wp=D2 file={} save={}", scratchFile("before.bin", "A").string(),
                                          saved.string()));
  CHECK(bench.said() == "00 00 01 ff ff 02 41 00 41");
  CHECK(bench.microseconds("uart", 0, 1) == nearMicroseconds(5030, 40));
  std::string expected(512, '\xff');
  std::tie(expected[0], expected[0x100], expected[0x10F]) = std::tuple('A', 2, 1);
  CHECK(readFile(saved) == expected);
}

constexpr std::string_view kAwaitsFlash = R"(
  static void await(void) { say(0); PORTB &= ~4; spi(5); while (spi(0) & 1); PORTB |= 4; say(0); })";

TEST_CASE("A W25Q programs and erases in its typical times") {
  const Bench bench(benchFirmware(R"(
    spi_on(); SPI(0, 6); SPI(0, 2, 0, 0, 0xFF, 0x3C, 0x12); await();
    SPI(0, 6); SPI(0, 2, 0, 0, 0xFF, 0x0F); ms(1); SPI(2, 3, 0, 0, 0xFF); SPI(1, 0x0B, 0, 0, 0, 0);
    SPI(0, 6); SPI(1, 5); ms(1); SPI(0, 0x20, 0, 0x0F, 0); await(); SPI(1, 3, 0, 0, 0);
    SPI(3, 0x9F); SPI(2, 0x90, 0, 0, 0); SPI(0, 0xB9); SPI(1, 0x9F); SPI(1, 0xAB, 0, 0, 0);)",
                                  kAwaitsFlash),
                    "part w25q32", {"--time", "50ms"});
  CHECK(bench.said() == "00 00 0c ff 12 02 00 00 ff ef 40 16 ef 15 ff 15");
  CHECK(bench.microseconds("uart", 0, 1) == nearMicroseconds(400, 10));
  CHECK(bench.microseconds("uart", 6, 7) == nearMicroseconds(45'000, 10));
}

TEST_CASE("A W25Q suspends a sector's erase, but not the chip's") {
  const std::string firmware = benchFirmware(R"(
    spi_on(); SPI(0, 6); SPI(0, 0x20, 0, 0, 0); SPI(0, 6); SPI(0, 0x75); SPI(1, 5); us(20); SPI(1, 0x35);
    SPI(1, 3, 1, 0, 0); SPI(0, 6); SPI(0, 0x7A); SPI(1, 0x35); ms(45); SPI(1, 5);
    SPI(0, 6); SPI(0, 0xC7); SPI(0, 0x75); us(20); SPI(1, 0x35); SPI(1, 5);)");
  CHECK(Bench(firmware, "part w25q80", {"--time", "50ms"}).said() == "03 80 ff 00 00 00 03");
}

constexpr std::string_view kDrivesCard = R"(
  static uint8_t card(uint8_t index, uint32_t argument, uint8_t crc) {
    spi(0xFF); spi(0x40 | index);
    for (int8_t shift = 24; shift >= 0; shift -= 8) spi(argument >> shift);
    spi(crc);
    uint8_t reply = 0xFF;
    for (uint8_t i = 0; i < 9 && reply == 0xFF; ++i) reply = spi(0xFF);
    return reply;
  }
  static void start(void) { spi_on(); PORTB &= ~4; card(0, 0, 0x95); do card(55, 0, 1);
    while (card(41, 1UL << 30, 1)); }
  static uint8_t write(uint8_t token, uint8_t byte) {
    spi(token);
    for (int i = 0; i < 514; ++i) spi(byte);
    return spi(0xFF) & 0x1F;
  }
  static void read(void) {
    while (spi(0xFF) != 0xFE);
    say(spi(0xFF));
    for (int i = 1; i < 512; ++i) spi(0xFF);
  })";

std::filesystem::path smallCard() { return scratchFile("card.img", std::string(512, '\xff') + std::string(3584, 'c')); }

TEST_CASE("An SD card starts, reads and writes in the times that it is given") {
  const std::string firmware = benchFirmware(R"(
    spi_on(); PORTB &= ~4;
    say(card(0, 0, 0x01)); say(card(0, 0, 0x95)); say(card(8, 0x1AA, 0x01)); say(card(17, 0, 1));
    say(card(8, 0x1AA, 0x87)); spi(0xFF); spi(0xFF); say(spi(0xFF)); say(spi(0xFF));
    start(); say(card(58, 0, 1)); say(spi(0xFF)); spi(0xFF); spi(0xFF); spi(0xFF);
    say(card(17, 0, 1)); read(); say(spi(0xFF)); say(spi(0xFF));
    card(24, 1, 1); say(write(0xFE, 'w')); while (spi(0xFF) != 0xFF); say(card(13, 0, 1));
    say(card(17, 8, 1)); card(55, 0, 1); say(card(16, 512, 1));
    card(25, 2, 1); for (int i = 0; i < 2; ++i) { write(0xFC, 'x' + i); while (spi(0xFF) != 0xFF); }
    spi(0xFD); spi(0xFF); while (spi(0xFF) != 0xFF);
    card(18, 1, 1); for (int i = 0; i < 4; ++i) { read(); spi(0xFF); spi(0xFF); })",
                                             kDrivesCard);
  const std::filesystem::path image = smallCard();
  const std::string before = readFile(image);
  const std::filesystem::path saved = scratch("after.img");
  const Bench bench(firmware, fmt::format("part sd image={} save={} read-time=1ms", image.string(), saved.string()),
                    {"--time", "60ms"});
  // The specification's example: 512 bytes of 0xFF have the CRC 0x7FA1.
  CHECK(bench.said() == "ff 01 09 05 01 01 aa 00 c0 00 ff 7f a1 05 00 40 00 77 78 79 63");
  CHECK(bench.microseconds("uart", 6, 7) == nearMicroseconds(20'100, 150));
  CHECK(bench.microseconds("uart", 9, 10) == nearMicroseconds(1000, 40));
  CHECK(bench.microseconds("uart", 13, 14) == nearMicroseconds(2020, 40));
  CHECK(readFile(image) == before);
  CHECK(readFile(saved).substr(511, 514) == "\xff" + std::string(512, 'w') + "x");
}

TEST_CASE("A standard SD card counts bytes, erases, and checks CRCs when asked to") {
  const std::string firmware = benchFirmware(R"(
    start(); say(card(17, 1, 1)); card(32, 512, 1); card(33, 512, 1); card(38, 0, 1); while (spi(0xFF) != 0xFF);
    for (int at = 512; at <= 1024; at += 512) { card(17, at, 1); read(); spi(0xFF); spi(0xFF); }
    card(59, 1, 1); say(card(13, 0, 1));)",
                                             kDrivesCard);
  CHECK(Bench(firmware, "part sd sdhc=no start-time=0 image=" + smallCard().string()).said() == "20 00 63 08");
}

constexpr std::string_view kDrivesDisplay = R"(
  static void put(uint8_t rs, uint8_t byte) {
    DDRC = 0x0F; DDRD = 0xF0; DDRB = 7; PORTC = byte & 15; PORTD = byte & 0xF0; PORTB = rs; PORTB |= 4; PORTB &= ~4;
  }
  static uint8_t get(uint8_t rs) {
    DDRC = DDRD = PORTC = PORTD = 0; PORTB = rs | 2; PORTB |= 4; us(1);
    const uint8_t byte = (PIND & 0xF0) | (PINC & 15);
    PORTB &= ~4;
    return byte;
  }
  static void lcd(uint8_t rs, uint8_t byte) { put(rs, byte); while (get(0) & 0x80); })";
constexpr const char* kWideDisplay = "part hd44780 rs=D8 rw=D9 e=D10 d0=A0 d1=A1 d2=A2 d3=A3 d4=D4 d5=D5 d6=D6 d7=D7";

TEST_CASE("An HD44780 is busy for its times, and shows its rows") {
  const Bench bench(benchFirmware(R"(
    say(0); us(20); say(0); lcd(0, 0x38); say(0); lcd(0, 1); say(0); lcd(0, 0x0C);
    lcd(1, 'a'); lcd(1, 'b'); lcd(0, 0x80 | 39); lcd(1, 'c'); say(get(0)); lcd(1, 'd');
    lcd(0, 0x81); say(get(1)); ms(6); lcd(0, 0x1C);)",
                                  kDrivesDisplay),
                    kWideDisplay);
  CHECK(bench.said() == "00 00 00 00 40 62");
  CHECK(bench.microseconds("uart", 1, 2) == nearMicroseconds(41, 5));
  CHECK(bench.microseconds("uart", 2, 3) == nearMicroseconds(1524, 5));
  CHECK(bench.told() == Words{"ab\nd", "cab\n d"});
}

TEST_CASE("What common drivers do, and real parts take, is no broken protocol") {
  const std::string card = benchFirmware(R"(
    start(); card(25, 1, 1); write(0xFC, 'x'); while (spi(0xFF) != 0xFF);
    spi(0xFD); PORTB |= 4; spi(0xFF); PORTB &= ~4; say(spi(0xFF));)",
                                         kDrivesCard);
  CHECK(Bench(card, "part sd start-time=0 image=" + smallCard().string()).said() == "00");
  const std::string flash = benchFirmware(R"(
    spi_on(); SPI(0, 0x50); SPI(0, 1, 0x80); SPI(1, 5); SPI(0, 6); SPI(0, 1, 0); SPI(0, 0xAB); SPI(1, 5);)");
  CHECK(Bench(flash, "part w25q80").said() == "80 03");
  const std::string display = benchFirmware("put(0, 0x30); put(0, 0x30); say(0);", kDrivesDisplay);
  CHECK(Bench(display, kWideDisplay).said() == "00");
}

TEST_CASE("A DS1307 stands still until it is set, and counts into a leap day") {
  const std::string firmware = benchFirmware("TWI(8, 0x68, 0); TWI(0, 0x68, 63, 0x77); TWI(1, 0x68, 63);");
  CHECK(Bench(firmware, "part ds1307").said() == "80 00 00 01 01 01 00 03 77");

  const Bench bench(
      benchFirmware("TWI(0, 0x68, 0, 0x59, 0x59, 0x71, 7, 0x28, 2, 0x24, 0x10); EICRA = 1; EIFR = EIMSK = 1;",
                    "ISR(INT0_vect) { say(0); TWI(7, 0x68, 0); }"),
      "part ds1307 sqw=D2", {"--time", "1100ms"});
  CHECK(bench.said() == "00 59 59 71 07 28 02 24 00 00 00 52 01 29 02 24");
  CHECK(bench.microseconds("uart", 0, 8) == nearMicroseconds(500'000, 2));
}

TEST_CASE("A DS18B20 converts in the time of its resolution") {
  const Bench bench(benchFirmware(R"(
    say(wire_reset()); WIRE(2, 0xCC, 0xBE); WIRE(0, 0xCC, 0x4E, 30, 10, 0x1F);
    WIRE(0, 0xCC, 0x44); say(0); while (!wire_slot(1)); say(0); WIRE(5, 0xCC, 0xBE);)"),
                    "part ds18b20 pin=D4 temperature=-25.0625", {"--time", "120ms"});
  // 85 degrees at power-up, and then 0xFE6F without its lowest three bits.
  CHECK(bench.said() == "01 50 05 00 00 68 fe 1e 0a 1f");
  CHECK(bench.microseconds("uart", 3, 4) == nearMicroseconds(93'750, 130));
}

TEST_CASE("A DS18B20 recalls its limits, and answers an alarm search beyond them") {
  const std::string firmware = benchFirmware(R"(
    WIRE(0, 0xCC, 0x4E, 30, 10, 0x1F); WIRE(0, 0xCC, 0x48); ms(10);
    WIRE(0, 0xCC, 0x4E, 99, 0, 0x7F); WIRE(0, 0xCC, 0xB8);
    WIRE(0, 0xCC, 0x44); ms(94); WIRE(0, 0xEC); say(wire_slot(1));)");
  for (const auto& [degrees, silent] : {std::pair("30", "00"), {"29.5", "01"}, {"10.5", "00"}})
    CHECK(Bench(firmware, fmt::format("part ds18b20 pin=D4 temperature={}", degrees), {"--time", "130ms"}).said() ==
          silent);
}

TEST_CASE("DS18B20s on one pin answer to their ROM codes") {
  const std::string firmware = benchFirmware(R"(
    uint8_t rom[8] = {0}, crc = 0;
    WIRE(0, 0xF0);
    for (uint8_t i = 0; i < 64; ++i) {
      const uint8_t bit = wire_slot(1);
      wire_slot(1); wire_slot(bit);
      rom[i / 8] |= bit << i % 8;
      crc = crc >> 1 ^ ((crc ^ bit) & 1 ? 0x8C : 0);
    }
    say(rom[0]); say(rom[1]); say(crc);
    WIRE(0, 0x55); for (uint8_t i = 0; i < 8; ++i) wire(rom[i]);
    wire(0x4E); wire(0x0F); wire(0); wire(0x7F);
    WIRE(3, 0xCC, 0xBE);)");
  // Both then send at once: 75 & 0x0F.
  CHECK(Bench(firmware, "part ds18b20 pin=D4 serial=3\npart ds18b20 pin=D4 serial=5", {"--time", "50ms"}).said() ==
        "28 05 00 50 05 0b");
}

TEST_CASE("Debian's Wire and SPI drive the parts on their buses") {
  if (!std::filesystem::exists(busSketch("wire"))) return skip("the Arduino core is not installed");
  const std::string onTwi = "part 24c256\npart ds1307 time=2024-02-28T23:59:58\npart hd44780-i2c\npart ssd1306";
  const Bench wire(busSketch("wire"), onTwi, {"--time", "30ms"});
  CHECK(wire.text() == "27\r\n3C\r\n50\r\n68\r\nA1 A2 FF \r\nA3 \r\n58 59 23 4 28 2 24 \r\n");
  CHECK(wire.told().at(0) == "H\n i");
  const std::string pixels = R"(
    expect_part('%s', ' pixels lit')
    local lit = {}
    for place in part('%s').picture:gmatch('()#') do lit[#lit + 1] = (place - 1) %% 129 .. ',' .. place // 129 end
    check_equal(table.concat(lit, ' '), '%s'))";
  checkOutput(benchTest(busSketch("wire"), onTwi, fmt::sprintf(pixels, "ssd1306", "ssd1306", "2,0 3,1 2,8")), 0, {});

  const std::string onSpi = "part w25q16\npart 74hc595 latch=D9 chips=2\npart ssd1306-spi cs=D8 dc=D7 name=oled";
  const Bench spi(busSketch("spi"), onSpi);
  CHECK(spi.text() == "EF\r\n5A\r\n");
  CHECK(spi.told().at(0) == "0x1234");
  checkOutput(benchTest(busSketch("spi"), onSpi, fmt::sprintf(pixels, "oled", "oled", "1,8 1,10")), 0, {});
}

TEST_CASE("Software can drive a bus from any pins") {
  const std::string spi = benchFirmware(R"(
    PORTD = 4; DDRD = 0x1C; PORTD = 0;
    for (uint8_t byte = 0x9F, count = 0; count < 4; ++count) {
      for (uint8_t i = 0; i < 8; ++i) { PORTD = byte >> 7 << 4; PORTD |= 8; us(1); byte = byte << 1 | (PIND >> 5 & 1); }
      if (count) say(byte);
    })");
  CHECK(Bench(spi, "part w25q128 cs=D2 sck=D3 mosi=D4 miso=D5").said() == "ef 40 18");

  const std::string twi = benchFirmware(R"(
    start(); say(byte(0xA0, 1)); byte(1, 1); start(); byte(0xA1, 1); say(byte(0xFF, 0) >> 1); say(byte(0xFF, 1) >> 1);
    start(); say(byte(0xA2, 1) & 1);)",
                                        R"(
    static void line(uint8_t mask, uint8_t level) { DDRD = level ? DDRD & ~mask : DDRD | mask; us(2); }
    static void start(void) { line(8, 1); line(4, 1); line(8, 0); line(4, 0); }
    static uint16_t byte(uint16_t out, uint8_t last) {
      uint16_t in = 0;
      for (int8_t i = 8; i >= 0; --i) { line(8, (out << 1 | last) >> i & 1); line(4, 1);
        in = in << 1 | (PIND >> 3 & 1); line(4, 0); }
      return in;
    })");
  CHECK(Bench(twi, "part 24c02 scl=D2 sda=D3 file=" + scratchFile("text.bin", "abc").string()).said() == "40 62 63 01");
}

TEST_CASE("An ATtiny's USI drives parts as an SPI and as a TWI") {
  const Words tiny{"--board", "bare"};
  const std::string spi = elfFor("attiny85", R"(
    static uint8_t usi(uint8_t byte) {
      USIDR = byte; USISR = _BV(USIOIF);
      while (!(USISR & _BV(USIOIF))) USICR = _BV(USIWM0) | _BV(USICS1) | _BV(USICLK) | _BV(USITC);
      return USIDR;
    }
    int main(void) { PORTB = 8; DDRB = 0x0E; PORTB = 0; usi(0x9F);
      return usi(0) == 0xEF && usi(0) == 0x40 ? 0 : 1; })");
  CHECK(eventsIn(Bench(spi, "part w25q80 cs=PB3", tiny), "end").at(0)["status"] == 0);

  // As in Atmel's note AVR310.
  const std::string twi = elfFor("attiny85", R"(
    static uint8_t shift(uint8_t byte, uint8_t bits) {
      USIDR = byte; USISR = 0xF0 | ((16 - 2 * bits) & 15);
      do { USICR |= _BV(USICLK) | _BV(USITC); while (!(PINB & 4)); USICR |= _BV(USICLK) | _BV(USITC); }
      while (!(USISR & _BV(USIOIF)));
      byte = USIDR; USIDR = 0xFF;
      return byte;
    }
    int main(void) {
      USIDR = 0xFF; USICR = _BV(USIWM1) | _BV(USICS1) | _BV(USICLK); PORTB = 5; DDRB = 5;
      PORTB &= ~1; PORTB &= ~4; PORTB |= 1;
      shift(0xA1, 8); DDRB &= ~1;
      if (shift(0xFF, 1) & 1) return 1;
      return shift(0xFF, 8) == 'a' ? 0 : 2;
    })");
  const Bench bench(twi, "part 24c02 file=" + scratchFile("text.bin", "abc").string(), tiny);
  CHECK(eventsIn(bench, "end").at(0)["status"] == 0);
}

TEST_CASE("A broken protocol fails the run, or with strict=no is an event") {
  checkBroken(benchFirmware("spi_on(); SPI(0, 2, 0, 0, 0, 1);"), "part w25q80", "without Write Enable");
  checkBroken(benchFirmware("spi_on(); SPI(0, 6); SPI(0, 2, 0, 0, 0, 1); SPI(0, 6); ms(1); SPI(0, 0xC7);"),
              "part w25q80", "without Write Enable: 0xc7");
  checkBroken(benchFirmware("spi_on(); SPI(0, 6); SPI(0, 0xC7); SPI(1, 3);"), "part w25q80", "while it was busy: 0x03");
  checkBroken(benchFirmware("spi_on(); SPCR |= _BV(CPHA); SPI(0, 5);"), "part w25q80", "wrong mode");
  checkBroken(benchFirmware("spi_on(); DDRB |= 2; SPI(0, 5);"), "part w25q16 cs=D9 strict=no\npart w25q80",
              "two chips are selected at once");
  checkBroken(benchFirmware("start(); card(24, 0, 1); write(0xFE, 0); card(17, 0, 1);", kDrivesCard),
              "part sd start-time=0 image=" + smallCard().string(), "while it was busy: CMD17");
  checkBroken(benchFirmware("put(0, 1); ms(1); put(1, 'a');", kDrivesDisplay), kWideDisplay, "while it was busy");
  checkBroken(benchFirmware("DDRD = PORTD = 4;"), "part pulses pin=D2 frequency=0", "two outputs on one pin");
  for (const auto& [slots, rule] : {std::pair("PULSE(35, 40);", "too long for a 1, and too short for a 0"),
                                    {"PULSE(200, 10);", "too short for a reset"},
                                    {"PULSE(5, 20); PULSE(5, 60);", "shorter than 60 us"},
                                    {"wire(0x33); PULSE(25, 50);", "a read slot's low pulse"}})
    checkBroken(benchFirmware(std::string("wire_reset(); ") + slots), "part ds18b20 pin=D4", rule);
}

TEST_CASE("fuzz finds a protocol that a handler breaks, unless interrupts are masked") {
  const auto check = [](std::string body, const std::string& handler, const std::string& parts, const char* rule) {
    body = "OCR1A = 63999; TCCR1B = 9; TIMSK1 = 2; sei(); " + body;
    const std::string functions = "ISR(TIMER1_COMPA_vect) { " + handler + " }\n#define MASK ";
    const std::string racy = benchFirmware(body, functions + "(void)0\n");
    CHECK(verdictOf(Bench(racy, parts, {"--time", "10ms"})) == "passed");
    checkOutput(benchSearch(racy, parts, "100", "6ms"), 1, {"protocol", rule});
    checkOutput(benchSearch(benchFirmware(body, functions + "cli()\n"), parts, "200", "6ms"), 0, {});
  };
  check("wire_reset(); ms(3.5); for (uint8_t i = 0; i < 6; ++i) { MASK; PULSE(3, 1); sei(); us(60); }", "us(30);",
        "part ds18b20 pin=D4", "too long for a 1");
  check("PORTB = 2; DDRB = 2; spi_on(); ms(4.5); MASK; SPI(0, 5, 0); sei();", "PORTB &= ~2; spi(5); PORTB |= 2;",
        "part w25q80\npart w25q16 cs=D9", "two chips are selected at once");
}

TEST_CASE("fuzz presses buttons and changes temperatures, unless they are given") {
  const std::string button = benchFirmware("for (;;) { ms(1); if (!(PIND & 4)) abort(); }");
  checkOutput(benchSearch(button, "part button pin=D2", "20000", "10ms"), 1, {"abort"});
  checkOutput(benchSearch(button, "part button pin=D2 pressed=no", "100", "10ms"), 0, {});

  const std::string thermometer = benchFirmware(R"(
    WIRE(0, 0xCC, 0x4E, 0, 0, 0x1F); ms(50); WIRE(0, 0xCC, 0x44); ms(94); WIRE(0, 0xCC, 0xBE);
    wire(0xFF); if (wire(0xFF) & 0x80) abort();)");
  checkOutput(benchSearch(thermometer, "part ds18b20 pin=D4", "20000", "160ms"), 1, {"abort"});
}

TEST_CASE("A case replays after the files of its parts are gone") {
  const std::string firmware = benchFirmware(R"(
    start(); card(17, 1, 1); while (spi(0xFF) != 0xFE);
    if (spi(0xFF) == 'c' && (PIND & 8)) for (;;) { us(100); if (!(PIND & 4)) abort(); })",
                                             kDrivesCard);
  const std::filesystem::path image = smallCard();
  const std::filesystem::path lua =
      scratchFile("high.lua", "part { outputs = { 'out' }, power_on = function() pin.out = true end }");
  const std::filesystem::path folder = scratch("out");
  const std::string parts = fmt::format("part sd start-time=0 image={} save={}\npart {} out=D3\npart button pin=D2",
                                        image.string(), image.string(), lua.string());
  checkOutput(benchSearch(firmware, parts, "20000", "5ms", folder), 1, {});
  for (const std::filesystem::path& file : {image, lua, std::filesystem::path(firmware)}) std::filesystem::remove(file);
  for (const char* engine : {"fast", "reference"})
    checkOutput(command({"replay", folder / "cases/1.case", "--engine", engine}), 1, {"abort"});
  CHECK(!std::filesystem::exists(image));
}

TEST_CASE("A written scenario keeps what is set") {
  const std::string firmware = benchFirmware("ms(2); TWI(7, 0x68, 0);");
  const std::string written = scratch("written.txt");
  const Bench first(firmware, R"(
    part ds1307
    part potentiometer wiper=A0
    part pulses pin=D2 frequency=0
    set 1ms ds1307 time=2099-12-31 23:59:58
    set 1ms potentiometer position=0.000001
    set 1ms pulses frequency=0.01Hz count=1000000000000000)",
                    {"--write-scenario", written});
  CHECK(first.said() == "58 59 23 05 31 12 99");
  CHECK(command({"run", firmware, "--scenario", written, "--format", "jsonl"}).output == first.output);
}

TEST_CASE("Idle parts change none of a run's events") {
  const std::string firmware = benchFirmware("DDRB = 32; for (int i = 0; i < 5; ++i) { PINB = 32; say(i); ms(1); }");
  const Bench plain(firmware, "");
  const Bench wired(firmware, "part 24c02\npart ds1307\npart w25q80\npart ds18b20 pin=D4\npart button pin=D2");
  for (const char* type : {"uart", "led", "part"}) CHECK(eventsIn(wired, type) == eventsIn(plain, type));
  CHECK(eventsIn(wired, "end").at(0)["instructions"] == eventsIn(plain, "end").at(0)["instructions"]);
}

TEST_CASE("A trace holds what parts tell") {
  const std::string firmware = benchFirmware("lcd(0, 0x38); lcd(0, 0x0C); lcd(1, 'a'); lcd(1, 0xDF);", kDrivesDisplay);
  const std::string trace = scratch("good.trace");
  checkOutput(command(benchWords("run", firmware, kWideDisplay, {"--record", trace})), 0, {});
  checkOutput(command(benchWords("run", firmware, kWideDisplay, {"--expect", trace})), 0, {});
  checkOutput(command(benchWords("run", firmware, std::string(kWideDisplay) + " columns=1", {"--expect", trace})), 1,
              {"hd44780"});
}

TEST_CASE("Wires join two motes' UARTs and pins") {
  const std::string asks =
      benchFirmware("UBRR0 = 8; UCSR0B = 0x98; sei(); us(200); say(5); DDRD = 8; ms(1); PORTD = 8;",
                    "ISR(USART_RX_vect) { const uint8_t byte = UDR0; if (byte < 8) say(byte + 1); }");
  const std::string answers = benchFirmware("UBRR0 = 8; UCSR0B = 0x98; EICRA = 3; EIMSK = 1;",
                                            "ISR(USART_RX_vect) { say(UDR0 + 1); } ISR(INT0_vect) { say(0xEE); }");
  const std::string wires = "node 0\npart uart-wire to=1\npart wire to=1 out=D3 far-in=D2";
  const Bench pair(asks, wires, {answers, "--time", "3ms"});
  CHECK(pair.said(0) == "05 07");
  CHECK(pair.said(1) == "06 08 ee");

  const auto inCrowd = [&](const std::string& jobs) {
    return command(benchWords("run", asks, wires,
                              {answers, "--motes", "24", "--time", "3ms", "--format", "jsonl", "--jobs", jobs}));
  };
  const Outcome alone = inCrowd("1");
  CHECK(eventsIn(alone, "uart") == eventsIn(pair, "uart"));
  CHECK(inCrowd("3").output == alone.output);
}

TEST_CASE("A mistake in a part's statement is named") {
  const std::string firmware = benchFirmware("");
  for (const auto& [scenario, message] : std::vector<std::pair<std::string, Words>>{
           {"part buton pin=D2", {"buton", "button"}},
           {"part button pn=D2", {"pn", "a key of button"}},
           {"part button pin=PA1", {"button's pin", "PA1"}},
           {"part button", {"button needs pin="}},
           {"part button pin=D2 pin=D3", {"pin is given twice"}},
           {"part ds18b20 pin=D2 temperature=21,5", {"decimal point"}},
           {"part ds18b20 pin=D2 temperature=\"21,5\"", {"decimal point"}},
           {"part button pin='D2'", {"straight double quotes"}},
           {"part ds1307 time=20240228", {"must be like 2024-02-28T23:59:58"}},
           {"part 24c02 address=0xA0", {"24c02's address must", "7 bits"}},
           {"part ds18b20 pin=D2 temperature=126", {"temperature", "125"}},
           {"part pulses pin=D2 frequency=1Hz\npart button pin=D2", {"two outputs on PD2"}},
           {"part 24c16\npart 24c02 address=0x57", {"both answer to 0x57"}},
           {"part led pin=D2\nset 1ms led pin=D3", {"cannot be set"}},
           {"part led pin=D2\nset 1ms lde lit=1", {"lde"}},
           {"part uart-wire to=1", {"must go to another"}}}) {
    INFO(scenario);
    checkOutput(command(benchWords("run", firmware, scenario)), 2, message);
  }
}

TEST_CASE("A part's statements may be typed in many ways") {
  const std::string firmware = benchFirmware(kWatchesPortD, kSaysPortD);
  const std::string plain = Bench(firmware, "part button pin=D2 bounce=2ms\nset 1ms button pressed=yes").output;
  for (const char* scenario : {"PART Button PIN=d2 Bounce=2MS\r\nSET 1ms BUTTON Pressed=YES\r\n",
                               "part\tbutton\tpin = 2\tbounce =2 ms\n set 1 ms button pressed= true # now",
                               "part \"button\" pin=\"PD2\", bounce=\"2 ms\"\nset 1ms \"button\" pressed=\"on\""}) {
    INFO(scenario);
    CHECK(Bench(firmware, scenario).output == plain);
  }
}

}  // namespace
}  // namespace micafuzz::testing
