// The micaz's CC2420. Registers, bits and times are from its datasheet.
#include <cmath>

#include "tests/cli/bench.h"

namespace micafuzz::testing {
namespace {

constexpr double kMicazCyclesPerUs = 7.3728;

// It is 0x0001 in the PAN 0x0022.
constexpr std::string_view kCc2420Driver = R"(
#define F_CPU 7372800
#include <util/delay.h>
#define us _delay_us
#define ms _delay_ms
#define FIFO (PINB >> 7)
#define FIFOP (PINE >> 6 & 1)
#define CCA (PIND >> 6 & 1)
#define SFD (PIND >> 4 & 1)
enum { SNOP, SXOSCON, SRXON = 3, STXON, STXONCCA, SRFOFF, SFLUSHRX = 8, SFLUSHTX, SACK, SACKPEND };
static void say(uint8_t byte) { UCSR0B = _BV(TXEN0); while (!(UCSR0A & _BV(UDRE0))); UDR0 = byte; }
static uint8_t spi(uint8_t byte) { SPDR = byte; while (!(SPSR & _BV(SPIF))); return SPDR; }
static uint8_t frame(uint8_t replies, const uint8_t* bytes, uint8_t count) {
  PORTB &= ~1;
  const uint8_t status = spi(*bytes++);
  while (--count) spi(*bytes++);
  while (replies--) say(spi(0));
  PORTB |= 1;
  return status;
}
#define CC(replies, ...) frame(replies, (const uint8_t[]){__VA_ARGS__}, sizeof (const uint8_t[]){__VA_ARGS__})
static void power(void) { PORTB = 1; DDRB = 7; SPCR = 0x50; DDRA = 0x60; PORTA = 0x20; us(600); PORTA = 0x60; }
static void start(void) { power(); CC(0, SXOSCON); while (!(CC(0, SNOP) & 0x40)); CC(0, 0xE8, 0x80, 0x22, 0, 1, 0); }
static void listen(void) { start(); CC(0, SRXON); while (!(CC(0, SNOP) & 2)); }
)";

std::string radioFirmware(std::string_view body, std::string_view functions = "") {
  return compileC(
      fmt::format("{}{}\nint main(void) {{\n{}\nsei(); for (;;) sleep_mode(); }}\n", kCc2420Driver, functions, body),
      {"-gdwarf-4", "-w"});
}

Bench onMicaz(const std::string& firmware, std::string_view scenario = "", Words options = {}) {
  options.insert(options.end(), {"--board", "micaz"});
  return {firmware, scenario, options};
}

double micazMicroseconds(const Bench& bench, const std::string& type, std::size_t first, std::size_t last) {
  return bench.microseconds(type, first, last) * kBenchCyclesPerUs / kMicazCyclesPerUs;
}

TEST_CASE("The CC2420 has its registers, its RAM and a crystal that must start") {
  const Bench bench = onMicaz(radioFirmware(R"(
    power(); say(CC(0, SXOSCON)); while (!(CC(0, SNOP) & 0x40)); say(CC(0, SNOP));
    CC(2, 0x5E); CC(2, 0x51); CC(2, 0x58); CC(0, 0x18, 0x41, 0x6A); CC(2, 0x58);
    CC(0, 0x3E, 7, 8); CC(2, 0x80, 0x20); CC(0, 0x10, 0, 0); CC(0, 0x10, 0xF8, 0); CC(2, 0x58);)"));
  CHECK(bench.said() == "00 40 23 3d 0a e2 41 65 41 6a 07 08 41 65");
  CHECK(micazMicroseconds(bench, "uart", 0, 1) == Approx(875).margin(30));
  CHECK(eventsIn(bench, "spi").empty());
}

TEST_CASE("The CC2420 sends a frame with its check sequence, and notices an underflow") {
  const Bench bench = onMicaz(radioFirmware(R"(
    start(); CC(0, 0x3E, 5, 2, 0, 0x6A); CC(0, STXON); say(SFD); while (!SFD); say(SFD); while (SFD); say(SFD);
    CC(0, SFLUSHTX); CC(0, 0x3E, 9, 1); CC(0, STXON); ms(1); say(CC(0, SFLUSHTX) & 0x20); say(CC(0, SNOP) & 0x20);)"));
  CHECK(bench.said() == "00 01 00 20 00");
  // Twelve symbols to calibrate and five bytes; then six bytes.
  CHECK(micazMicroseconds(bench, "uart", 0, 1) == Approx(192 + 160).margin(6));
  CHECK(micazMicroseconds(bench, "uart", 1, 2) == Approx(192).margin(3));
  // The example of IEEE 802.15.4, "FCS field".
  CHECK(eventsIn(bench, "radio").at(0)["air"] == "00000000a70502006ae479");
}

TEST_CASE("The CC2420 takes the frames that are for it") {
  const auto firmware = [](const std::string& setting) {
    return radioFirmware("listen(); " + setting + " EICRB = 0x30; EIFR = EIMSK = 0x40;", R"(
      ISR(INT6_vect) {
        PORTB &= ~1; spi(0x7F);
        uint8_t bytes[128];
        const uint8_t length = spi(0);
        for (uint8_t i = 0; i < length; ++i) bytes[i] = spi(0);
        PORTB |= 1;
        say(bytes[2]); say(bytes[length - 1] >> 7 | FIFO << 1 | FIFOP << 2);
      })");
  };
  const std::string frames = R"(
    radio 4ms 41 88 01 2200 0100 0900 aa
    radio 6ms 41 88 02 2200 0200 0900 aa
    radio 8ms 41 88 03 2200 ffff 0900 aa
    radio 10ms 41 88 04 2300 0100 0900 aa
    radio 12ms 41 88 05 ffff 0100 0900 aa
    air 14ms 00000000a7 05 02 00 06 0000)";
  CHECK(onMicaz(firmware(""), frames).said() == "01 01 03 01 05 01 06 00");
  CHECK(onMicaz(firmware("CC(0, 0x11, 0x02, 0xE2);"), frames).said() == "01 01 02 01 03 01 04 01 05 01 06 00");
}

TEST_CASE("The CC2420 knows its long address, and hears only its own channel") {
  const std::string receiver =
      radioFirmware("listen(); CC(0, 0xE0, 0x80, 1, 2, 3, 4, 5, 6, 7, 8); while (!FIFOP); CC(4, 0x7F);");
  CHECK(
      onMicaz(receiver, "radio 4ms 01 0c 01 2200 0102030405060709\nradio 6ms 01 0c 02 2200 0102030405060708").said() ==
      "0f 01 0c 02");
  const std::string sender = radioFirmware(R"(
    start(); ms(2); CC(0, 0x18, 0x41, 0x6A); CC(0, 0x3E, 5, 2, 0, 1); CC(0, STXON); ms(1);
    CC(0, 0x18, 0x41, 0x65); CC(0, 0x3E, 5, 2, 0, 2); CC(0, STXON);)");
  CHECK(onMicaz(receiver, "", {sender, "--time", "8ms"}).said() == "05 02 00 02");
}

TEST_CASE("The CC2420's SFD is captured by Timer 1, and FIFOP follows its threshold") {
  const Bench bench = onMicaz(
      radioFirmware("listen(); CC(0, 0x1C, 0, 10); TCCR1B = 0x41; TIMSK = 0x20; EICRB = 0x30; EIFR = EIMSK = 0x40;",
                    "ISR(TIMER1_CAPT_vect) { say(SFD); TCCR1B ^= 0x40; } ISR(INT6_vect) { say(2); }"),
      "radio 4ms 41 88 01 2200 0100 0900 00 01 02 03 04 05 06 07 08");
  CHECK(bench.said() == "01 02 00");
  CHECK(micazMicroseconds(bench, "uart", 0, 1) == Approx(11 * 32).margin(4));
  CHECK(micazMicroseconds(bench, "uart", 0, 2) == Approx(21 * 32).margin(4));
}

TEST_CASE("The CC2420 acknowledges by itself or on a strobe") {
  const std::string sender = radioFirmware(R"(
    listen(); CC(0, 0xEA, 0x80, 9, 0); ms(1); CC(0, 0x3E, 11, 0x61, 0x88, 0x6A, 0x22, 0, 1, 0, 9, 0); CC(0, STXONCCA);
    while (!SFD); while (SFD); say(0); while (!SFD); say(0); while (!FIFOP); CC(4, 0x7F);)");
  const Bench automatic = onMicaz(sender, "", {radioFirmware("listen(); CC(0, 0x11, 0x0A, 0xF2);"), "--time", "8ms"});
  CHECK(automatic.said() == "00 00 05 02 00 6a");
  // Twelve symbols and five bytes, and twice the medium's 128 us.
  CHECK(micazMicroseconds(automatic, "uart", 0, 1) == Approx(192 + 160 + 256).margin(4));
  CHECK(onMicaz(sender, "", {radioFirmware("listen(); while (!FIFOP); CC(0, SACKPEND);"), "--time", "8ms"}).said() ==
        "00 00 05 12 00 6a");
  CHECK(onMicaz(sender, "", {radioFirmware("listen();"), "--time", "8ms"}).said() == "00");

  // Without AUTOCRC the last two bytes are the firmware's, and wrong.
  const std::string careless = radioFirmware(R"(
    listen(); CC(0, 0x11, 0x0A, 0xC2); ms(1); CC(0, 0x3E, 11, 0x61, 0x88, 0x6A, 0x22, 0, 1, 0, 9, 0, 0, 0);
    CC(0, STXON); while (!SFD); while (SFD); say(0); while (!SFD); say(0);)");
  CHECK(onMicaz(careless, "", {radioFirmware("listen(); while (!FIFOP); CC(0, SACK);"), "--time", "8ms"}).said() ==
        "00");
}

TEST_CASE("The CC2420 does not send on a busy channel") {
  const Bench bench = onMicaz(radioFirmware(R"(
    start(); say(CCA); CC(0, SRXON); ms(1); say(CCA); CC(0, 0x3E, 5, 2, 0, 1);
    while (CCA); CC(0, STXONCCA); say(CC(0, SNOP) & 8); while (!CCA); CC(0, STXONCCA); say(CC(0, SNOP) & 8);)"),
                              "radio 5ms 41 88 01 2200 0200 0900");
  CHECK(bench.said() == "00 01 00 08");
}

TEST_CASE("The CC2420 shows an overflow until it is flushed") {
  const std::string frame = "41 88 01 2200 0100 0900 " + std::string(120, '0') + "\n";
  const Bench bench = onMicaz(radioFirmware(R"(
    listen(); ms(10); say(FIFO); say(FIFOP); CC(1, 0x7F); CC(0, SFLUSHRX); CC(0, SFLUSHRX); say(FIFOP);
    while (!FIFOP); CC(1, 0x7F);)"),
                              "radio 4ms " + frame + "radio 8ms " + frame + "radio 15ms 02 00 01");
  CHECK(bench.said() == "00 01 47 00 05");
}

TEST_CASE("TinyOS runs on the micaz") {
  const std::filesystem::path folder = tinyOsFolder();
  if (folder.empty()) return;

  SECTION("Blink toggles its LEDs at 4, 2 and 1 Hz") {
    const Bench bench = onMicaz(folder / "Blink_micaz.elf", "", {"--time", "4s"});
    std::map<std::string, std::vector<double>> times;
    for (const nlohmann::json& event : eventsIn(bench, "led")) times[event["led"]].push_back(event["cycle"]);
    for (const auto& [led, period] : {std::pair("red", 250), {"green", 500}, {"yellow", 1000}}) {
      REQUIRE(times[led].size() >= 2);
      const double microseconds = (times[led].back() - times[led].end()[-2]) / kMicazCyclesPerUs;
      CHECK(microseconds == Approx(period * 1e6 / 1024).epsilon(0.01));
    }
  }

  SECTION("RadioSenseToLeds shows the low three bits of the other mote's readings") {
    const std::string capture = scratch("radio.pcap");
    const Bench bench = onMicaz(folder / "RadioSenseToLeds_micaz.elf", "",
                                {"--motes", "2", "--stagger", "300ms", "--time", "2s", "--pcap", capture});
    std::vector<int> leds(2), sent(2);
    for (const nlohmann::json& event : eventsIn(bench, "led"))
      setBits(leds.at(event["node"]), event["led"] == "red" ? 1 : event["led"] == "green" ? 2 : 4, event["on"]);
    std::string decoded;
    for (const nlohmann::json& event : eventsIn(bench, "radio")) {
      ++sent.at(event["node"]);
      decoded += fmt::format("0xffff\t0x{:04x}\t1\n", event["node"].get<int>());
    }
    // The micaz's demo sensor is TinyOS's SineSensorC.
    const auto reading = [](int count) { return static_cast<int>(32768 * (std::sin((count - 1) / 20.0) + 1)); };
    CHECK(sent == std::vector{3, 2});
    CHECK(leds == std::vector{reading(sent[1]) & 7, reading(sent[0]) & 7});
    CHECK(
        execute({"tshark", "-r", capture, "-T", "fields", "-e", "wpan.dst16", "-e", "wpan.src16", "-e", "wpan.fcs_ok"})
            .output == decoded);
  }
}

}  // namespace
}  // namespace micafuzz::testing
