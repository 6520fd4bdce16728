// Small firmware with parts wired to it. It tells the test what it has seen, in bytes on UART0.
#pragma once

#include <fmt/format.h>

#include "tests/cli/other_chips.h"

namespace micafuzz::testing {

constexpr double kBenchCyclesPerUs = 16;

// For an Uno. An SPI part is selected by PB2 and a 1-Wire bus is on PD4.
constexpr std::string_view kBenchDrivers = R"(
#define F_CPU 16000000
#include <stdlib.h>
#include <util/delay.h>
#define us _delay_us
#define ms _delay_ms
#define BYTES(...) (const uint8_t[]){__VA_ARGS__}, sizeof (const uint8_t[]){__VA_ARGS__}
static void say(uint8_t byte) { UCSR0B |= _BV(TXEN0); while (!(UCSR0A & _BV(UDRE0))); UDR0 = byte; }

static uint8_t spi(uint8_t byte) { SPDR = byte; while (!(SPSR & _BV(SPIF))); return SPDR; }
static void spi_on(void) { PORTB |= 4; DDRB |= 0x2C; SPCR = _BV(SPE) | _BV(MSTR); }
static void spi_frame(uint8_t replies, const uint8_t* bytes, uint8_t count) {
  PORTB &= ~4;
  while (count--) spi(*bytes++);
  while (replies--) say(spi(0xFF));
  PORTB |= 4;
}
#define SPI(replies, ...) spi_frame(replies, BYTES(__VA_ARGS__))

static uint8_t twi(uint8_t bits) { TWCR = _BV(TWINT) | _BV(TWEN) | bits; while (!(TWCR & _BV(TWINT))); return TWSR; }
static uint8_t twi_frame(uint8_t replies, const uint8_t* bytes, uint8_t count) {
  TWBR = 12;
  twi(_BV(TWSTA));
  TWDR = bytes[0] << 1;
  const uint8_t is_there = twi(0) == 0x18;
  for (uint8_t i = 1; is_there && i < count; ++i) { TWDR = bytes[i]; twi(0); }
  if (is_there && replies) { twi(_BV(TWSTA)); TWDR = bytes[0] << 1 | 1; twi(0); }
  while (is_there && replies--) { twi(replies ? _BV(TWEA) : 0); say(TWDR); }
  TWCR = _BV(TWINT) | _BV(TWEN) | _BV(TWSTO);
  while (TWCR & _BV(TWSTO));
  return is_there;
}
#define TWI(replies, ...) twi_frame(replies, BYTES(__VA_ARGS__))

#define PULSE(low, high) do { DDRD |= 16; us(low); DDRD &= ~16; us(high); } while (0)
static uint8_t wire_reset(void) { PULSE(480, 70); const uint8_t is_there = !(PIND & 16); us(410); return is_there; }
static uint8_t wire_slot(uint8_t bit) {
  if (bit) PULSE(3, 9); else PULSE(60, 1);
  bit &= PIND >> 4;
  us(52);
  return bit;
}
static uint8_t wire(uint8_t byte) {
  for (uint8_t i = 0; i < 8; ++i) byte = byte >> 1 | wire_slot(byte & 1) << 7;
  return byte;
}
static void wire_frame(uint8_t replies, const uint8_t* bytes, uint8_t count) {
  wire_reset();
  while (count--) wire(*bytes++);
  while (replies--) say(wire(0xFF));
}
#define WIRE(replies, ...) wire_frame(replies, BYTES(__VA_ARGS__))
)";

// It sleeps after `body`, so that long runs cost nothing.
inline std::string benchFirmware(std::string_view body, std::string_view functions = "") {
  return elfFor(
      "atmega328p",
      fmt::format("{}{}\nint main(void) {{\n{}\nsei(); for (;;) sleep_mode(); }}\n", kBenchDrivers, functions, body),
      {"-gdwarf-4", "-w"});
}

inline Words benchWords(const std::string& verb, const std::string& firmware, std::string_view scenario,
                        const Words& options = {}) {
  Words words{verb, firmware, "--scenario", scratchFile("bench.txt", scenario)};
  words.insert(words.end(), options.begin(), options.end());
  for (const auto& [option, usual] : {std::pair("--board", "uno"), {"--time", "20ms"}}) {
    if (std::ranges::count(options, option) == 0) words.insert(words.end(), {option, usual});
  }
  return words;
}

// One run on each engine, which must agree to the cycle.
struct Bench : Outcome {
  Bench(const std::string& firmware, std::string_view scenario, const Words& options = {}) : Outcome{} {
    Words words = benchWords("run", firmware, scenario, options);
    words.insert(words.end(), {"--format", "jsonl"});
    static_cast<Outcome&>(*this) = command(words);
    words.insert(words.end(), {"--engine", "reference"});
    const Outcome reference = command(words);
    CHECK(reference.status == status);
    CHECK(reference.output == output);
  }

  std::string text(int node = 0) const {
    CHECK(verdictOf(*this) == "passed");
    std::string sent;
    for (const nlohmann::json& event : eventsIn(*this, "uart")) {
      if (event["node"] == node) sent += static_cast<char>(event["byte"].get<int>());
    }
    return sent;
  }

  // As in "ef 40 16".
  std::string said(int node = 0) const {
    const std::string sent = text(node);
    return fmt::format("{:02x}", fmt::join(Bytes(sent.begin(), sent.end()), " "));
  }

  Words told() const {
    CHECK(verdictOf(*this) == "passed");
    Words texts;
    for (const nlohmann::json& event : eventsIn(*this, "part")) texts.push_back(event["text"]);
    return texts;
  }

  // From one event of a type to another.
  double microseconds(const std::string& type, std::size_t first, std::size_t last) const {
    const std::vector<nlohmann::json> events = eventsIn(*this, type);
    return (events.at(last)["cycle"].get<double>() - events.at(first)["cycle"].get<double>()) / kBenchCyclesPerUs;
  }
};

inline Outcome benchSearch(const std::string& firmware, std::string_view scenario, const std::string& runs,
                           const std::string& time, const std::filesystem::path& folder = scratch("out")) {
  return command(benchWords("fuzz", firmware, scenario,
                            {"--runs", runs, "--time", time, "--max-failures", "1", "--jobs", "1", "--out", folder}));
}

inline Outcome benchTest(const std::string& firmware, std::string_view scenario, const std::string& body,
                         const std::string& time = "100ms") {
  return withSpecification(benchWords("test", firmware, scenario, {"--time", time}),
                           "test('it', function()\n" + body + "\nend)");
}

}  // namespace micafuzz::testing
