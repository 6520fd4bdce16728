// Parts that are written in Lua.
#include "tests/cli/bench.h"

namespace micafuzz::testing {
namespace {

std::string luaPart(std::string_view text, const std::string& keys = "") {
  return "part " + scratchFile("mine.lua", text).string() + " " + keys + "\n";
}

TEST_CASE("The thermometer of docs/parts.md answers on the TWI") {
  const std::string page = readFile(inSource("docs/parts.md"));
  const std::size_t start = page.find("-- tmp102.lua");
  const std::string source = page.substr(start, page.find("```", start) - start);
  const std::string firmware = benchFirmware("TWI(2, 0x48, 0); ms(2); TWI(2, 0x48, 0); say(TWI(0, 0x49));");
  // The TMP102's datasheet has 0x4B0 for 75 degrees, and 0xE70 for -25.
  CHECK(Bench(firmware, luaPart(source, "temperature=75") + "set 1ms mine temperature=-25").said() == "4b 00 e7 00 00");
  checkOutput(command({"parts", scratchFile("tmp102.lua", source)}), 0, {"temperature=", "0x48"});
}

TEST_CASE("A part in Lua answers on the SPI with the next byte") {
  const std::string part = luaPart(R"(
    local sum
    part { spi = 0, shown = { "sum" },
      spi_select = function(is_selected) if is_selected then sum = 0 return 0xA5 else value.sum = sum end end,
      spi_byte = function(byte) sum = sum + byte return sum end })");
  const std::string firmware =
      benchFirmware("spi_on(); PORTB &= ~4; say(spi(3)); say(spi(4)); say(spi(0)); PORTB |= 4;");
  CHECK(Bench(firmware, part).said() == "a5 03 07");
  checkOutput(benchTest(firmware, part, "wait('1ms') check_equal(part('mine').sum, 7)"), 0, {});
}

TEST_CASE("A part in Lua talks on a serial line, and notices a wrong rate") {
  const std::string source =
      "part { serial = 9600, serial_byte = function(byte) print(byte) if byte < 9 then "
      "send({ byte + 8, 0x55 }) end end }";
  const std::string firmware =
      benchFirmware("UBRR0 = 103; UCSR0B = 0x98; say(1);", "ISR(USART_RX_vect) { say(UDR0); }");
  CHECK(Bench(firmware, luaPart(source)).told() == Words{"1", "9", "85"});
  CHECK_THAT(verdictOf(Bench(firmware, luaPart(source, "baud=14400"))), Catch::Contains("no stop bit"));
}

TEST_CASE("A part in Lua follows and drives pins") {
  const std::string source = R"(
    local rose
    part { inputs = { "trigger" }, outputs = { "echo" }, values = { centimetres = 10 },
      power_on = function() pin.echo = false end,
      pins_changed = function()
        if pin.trigger then rose = rose or now() end
        if pin.trigger or not rose then return end
        if now() - rose < duration("10us") then complain("the trigger is too short") end
        rose = nil
        after("100us", function()
          pin.echo = true
          after(value.centimetres * duration("58us"), function() pin.echo = false end)
        end)
      end })";
  const auto firmware = [](int microseconds) {
    return benchFirmware(fmt::format("DDRD = PORTD = 8; us({}); PORTD = 0; EICRA = EIMSK = 1;", microseconds),
                         "ISR(INT0_vect) { say(PIND >> 2); }");
  };
  const std::string part = luaPart(source, "trigger=D3 echo=D2 centimetres=20");
  const Bench bench(firmware(10), part);
  CHECK(bench.said() == "01 00");
  CHECK(bench.microseconds("uart", 0, 1) == Approx(20 * 58).margin(2));
  CHECK_THAT(verdictOf(Bench(firmware(5), part)), Catch::Contains("mine: the trigger is too short"));
}

TEST_CASE("A part in Lua gives a voltage, which fuzz varies") {
  const std::string part = luaPart(R"(
    local function show() set_voltage("out", value.degrees / 100) end
    part { analog = { "out" }, values = { degrees = { default = 125, least = 0, most = 400 } },
      power_on = show, key_changed = show })",
                                   "out=A0");
  const std::string firmware = benchFirmware(
      "ADMUX = 0x60; for (;;) { ADCSRA = 0xC7; while (ADCSRA & 0x40); say(ADCH); if (ADCH > 150) abort(); ms(2); }");
  CHECK(Bench(firmware, part + "set 1ms mine degrees=250", {"--time", "4ms"}).said() == "40 80");
  checkOutput(benchSearch(firmware, part, "20000", "10ms"), 1, {"abort"});
}

TEST_CASE("A mistake in a Lua part is an error of the input") {
  const std::string firmware = benchFirmware("spi_on(); for (;;) SPI(1, 0);");
  for (const auto& [source, message] : std::vector<std::pair<std::string, std::string>>{
           {"part {", "mine.lua:1"},
           {"local x = 1", "must call part"},
           {"part { spi_bite = print }", "spi_bite"},
           {"while true do end", "mine.lua"},
           {"part { spi = 0,\n spi_byte = function(byte) return byte + nil end }", "mine.lua:2"},
           {"part { spi = 0, spi_byte = function() return 'a' end }", "spi_byte"},
           {"part { spi = 0, spi_byte = function() pin.ready = true end }", "ready"},
           {"part { spi = 0, spi_byte = function() while true do end end }", "mine.lua"},
           {"part { power_on = function() after(9, function() while true do end end) end }", "mine.lua"},
           {"part { power_on = function() error('oh') end }", "oh"}}) {
    INFO(source);
    checkOutput(Bench(firmware, luaPart(source)), 2, {message});
  }
}

}  // namespace
}  // namespace micafuzz::testing
