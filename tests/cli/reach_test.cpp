// The search gets past what stands between it and the code: protocols, checksums and missing parts.
#include "tests/cli/command.h"

namespace micafuzz::testing {
namespace {

Outcome seekFailure(const std::string& source, const std::string& scenario, Words options) {
  const std::filesystem::path firmware =
      compileC("#include <stdlib.h>\n#include <string.h>\n#include <util/crc16.h>\n" + source);
  options.insert(options.begin(),
                 {"fuzz", firmware, "--scenario", scratchFile("given.scenario", "board bare\n" + scenario),
                  "--max-failures", "1", "--out", scratch("out")});
  if (std::ranges::count(options, "--runs") == 0) options.insert(options.end(), {"--runs", "5000"});
  return command(options);
}

// `body` gets each frame of eight bytes.
std::string frameReader(const std::string& body) {
  return R"(volatile uint8_t count, frame[8];
    ISR(USART0_RX_vect) { uint8_t c = UDR0; if (count < 8) frame[count++] = c; }
    int main(void) {
      UBRR0L = 3; UCSR0B = _BV(RXEN0) | _BV(RXCIE0); sei();
      for (;;) if (count == 8) { )" +
         body + " count = 0; } }";
}

std::filesystem::path seedFolderWith(const std::string& scenario) {
  std::filesystem::path folder = scratch("seeds");
  create_directories(folder);
  copy_file(scratchFile("seed.scenario", scenario), folder / "seed.scenario");
  return folder;
}

}  // namespace

using Catch::Contains;

TEST_CASE("a seed's message is mutated, and its checksum repaired, whatever that is") {
  // The first is a Modbus request. The others' last two bytes are the sum and the XOR of the first six.
  const auto [check, frame] = GENERATE(table<std::string, std::string>(
      {{"uint16_t crc = 0xffff; for (uint8_t i = 0; i < 8; i++) crc = _crc16_update(crc, frame[i]); ok = crc == 0;",
        "0a0403e7000440c1"},
       {"uint16_t sum = 0; for (uint8_t i = 0; i < 6; i++) sum += frame[i]; ok = sum == (frame[6] << 8 | frame[7]);",
        "0a0403e7000400fc"},
       {"uint8_t all = 0; for (uint8_t i = 0; i < 8; i++) all ^= frame[i]; ok = all == 0;", "0a0403e7000400ee"}}));
  INFO(check);
  const std::string source =
      frameReader("uint8_t ok; " + check + "if (ok && frame[1] == 3 && (frame[2] << 8 | frame[3]) == 0x5a17) abort();");
  const Outcome outcome = seekFailure(source, "time 20ms", {"--seeds", seedFolderWith("uart0 1ms " + frame)});
  CHECK(outcome.status == 1);
  CHECK_THAT(outcome.output, Contains("failure: abort"));
}

TEST_CASE("the case's own message is mutated only on request, with words of the image, and the summary says so") {
  const std::string source = frameReader(R"(if (memcmp((const char*)frame, "SELFTEST", 8) == 0) abort();)");
  const std::string scenario = "time 20ms\nuart0 1ms \"GET TEMP\"";
  const Outcome kept = seekFailure(source, scenario, {"--runs", "500"});
  CHECK(kept.status == 0);
  CHECK_THAT(kept.errors, Contains("--mutate-messages"));
  CHECK_THAT(seekFailure(source, scenario, {"--mutate-messages"}).output, Contains("failure: abort"));
}

TEST_CASE("a further line waits for the answer to the one before") {
  // What comes while it works is dropped, and only the third good line in a row fails.
  const std::string source = R"(int main(void) {
    UBRR0L = 3; UCSR0B = _BV(RXEN0) | _BV(TXEN0);
    for (uint8_t step = 0, first = 0;;) {
      loop_until_bit_is_set(UCSR0A, RXC0);
      const uint8_t c = UDR0;
      if (c != '\n') { if (!first) first = c; continue; }
      if (step == 0 && first == 'a') step = 1;
      else if (step == 1 && first == 'm') step = 2;
      else if (step == 2 && first == 'z') abort();
      else step = 0;
      first = 0;
      UCSR0B = _BV(TXEN0); __builtin_avr_delay_cycles(100000); UCSR0B |= _BV(RXEN0);
      UDR0 = '>';
    }
  })";
  CHECK_THAT(seekFailure(source, "time 200ms\nuart0 1ms \"a\\n\"", {"--mutate-messages"}).output,
             Contains("failure: abort"));
}

TEST_CASE("a pin, an SPI slave and a TWI slave that nobody provides are made up, and the finding says so") {
  const auto [body, told] = GENERATE(table<std::string, std::string>(
      {{"PORTA = 8; asm(\"nop\"); while (PINA & 8) {} abort();", "the level of PA3"},
       {"DDRB = 7; SPCR = _BV(SPE) | _BV(MSTR); if (spi(0x9f) == 0xef && spi(0) == 0x40) abort();", "an SPI slave"},
       {R"(TWBR = 30; twi(_BV(TWSTA)); TWDR = 0x68 << 1 | 1;
           if (twi(0) == 0x40) { twi(0); if (TWDR == 0x71) abort(); })",
        "a TWI slave at 0x68"}}));
  const std::string source = R"(
    uint8_t spi(uint8_t byte) { SPDR = byte; loop_until_bit_is_set(SPSR, SPIF); return SPDR; }
    uint8_t twi(uint8_t bits) { TWCR = bits | _BV(TWINT) | _BV(TWEN); loop_until_bit_is_set(TWCR, TWINT); return TWSR; }
    int main(void) { )" + body +
                             " for (;;) {} }";
  CHECK_THAT(seekFailure(source, "time 20ms", {"--runs", "1000"}).output,
             Contains("the search made up what nobody provided: " + told));
}

TEST_CASE("made-up edges keep to the rate, and a failure that needs a storm says so") {
  // It fails when twenty edges come within one round of the main loop, which takes 4,000 cycles of its own.
  const std::string source = R"(volatile uint8_t edges;
    ISR(INT0_vect) { if (++edges == 20) abort(); }
    int main(void) { EICRA = 3; EIMSK = 1; sei(); for (;; edges = 0) __builtin_avr_delay_cycles(4000); })";
  CHECK(seekFailure(source, "time 20ms", {"--runs", "2000"}).status == 0);
  CHECK_THAT(seekFailure(source, "time 20ms", {"--pin-rate", "200000"}).output,
             Contains("failure: abort") && Contains("a storm began"));
}

TEST_CASE("a seed that cannot be read is named with its line") {
  const Outcome outcome =
      seekFailure(frameReader(""), "time 20ms", {"--seeds", seedFolderWith("time 20ms\nuart0 soon 00\n")});
  CHECK(outcome.status == 2);
  CHECK_THAT(outcome.errors, Contains("seed.scenario:2"));
}

}  // namespace micafuzz::testing
