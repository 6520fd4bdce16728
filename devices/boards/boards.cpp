// The Arduinos' facts are from boards.txt and the variants' pins_arduino.h.
#include "devices/boards/boards.h"

#include <cctype>
#include <charconv>

#include "devices/clock.h"

namespace micafuzz {
namespace {

constexpr std::array<u8, 3> kMica2Leds{0, 1, 2};
constexpr std::array<u8, 1> kArduinoLeds{3};
constexpr std::array<u8, 16> kChannelsInOrder{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
constexpr std::array<u8, 12> kLeonardoChannels{7, 6, 5, 4, 1, 0, 8, 10, 11, 12, 13, 9};
constexpr u32 kArduinoHz = 16'000'000;
constexpr std::size_t kPinNameWidth = 4;

// By BoardKind.
constexpr std::array<BoardDescription, kBoardNames.size()> kBoards{{
    {.chip = "atmega128", .hz = kCyclesPerSecond, .leds = kMica2Leds, .hasRadio = true},
    {},
    {.chip = "atmega328p",
     .hz = kArduinoHz,
     .fuses = {0xFF, 0xDE, 0xFD},
     .leds = kArduinoLeds,
     .resetsWhenOpened = true,
     .digitalPins = "PD0 PD1 PD2 PD3 PD4 PD5 PD6 PD7 PB0 PB1 PB2 PB3 PB4 PB5 PC0 PC1 PC2 PC3 PC4 PC5",
     .analogChannels = std::span(kChannelsInOrder).first(6),
     .firstAnalogPin = 14},
    {.chip = "atmega2560",
     .hz = kArduinoHz,
     .fuses = {0xFF, 0xD8, 0xFD},
     .leds = kArduinoLeds,
     .resetsWhenOpened = true,
     .digitalPins = "PE0 PE1 PE4 PE5 PG5 PE3 PH3 PH4 PH5 PH6 PB4 PB5 PB6 PB7 PJ1 PJ0 PH1 PH0 PD3 PD2 PD1 PD0 "
                    "PA0 PA1 PA2 PA3 PA4 PA5 PA6 PA7 PC7 PC6 PC5 PC4 PC3 PC2 PC1 PC0 PD7 PG2 PG1 PG0 "
                    "PL7 PL6 PL5 PL4 PL3 PL2 PL1 PL0 PB3 PB2 PB1 PB0 "
                    "PF0 PF1 PF2 PF3 PF4 PF5 PF6 PF7 PK0 PK1 PK2 PK3 PK4 PK5 PK6 PK7",
     .analogChannels = kChannelsInOrder,
     .firstAnalogPin = 54},
    {.chip = "atmega32u4",
     .hz = kArduinoHz,
     .fuses = {0xFF, 0xD8, 0xCB},
     .leds = kArduinoLeds,
     .digitalPins = "PD2 PD3 PD1 PD0 PD4 PC6 PD7 PE6 PB4 PB5 PB6 PB7 PD6 PC7 PB3 PB1 PB2 PB0 "
                    "PF7 PF6 PF5 PF4 PF1 PF0 PD4 PD7 PB4 PB5 PB6 PD6 PD5",
     .analogChannels = kLeonardoChannels,
     .firstAnalogPin = 18},
    {.chip = "atmega128", .hz = kCyclesPerSecond, .leds = kMica2Leds, .hasRadio = true},
}};

std::optional<unsigned> wholeNumber(std::string_view written) {
  unsigned number = 0;
  const auto [end, error] = std::from_chars(written.begin(), written.end(), number);
  return error == std::errc{} && end == written.end() ? std::optional(number) : std::nullopt;
}

std::optional<unsigned> numberAfter(char letter, std::string_view written) {
  return !written.empty() && std::toupper(low(written[0])) == letter ? wholeNumber(written.substr(1)) : std::nullopt;
}

}  // namespace

std::optional<Pin> BoardDescription::pinNamed(std::string_view written) const {
  std::optional<unsigned> number = numberAfter('D', written);
  if (!number) number = wholeNumber(written);
  if (const std::optional<unsigned> analog = numberAfter('A', written); analog && *analog < analogChannels.size()) {
    number = firstAnalogPin + *analog;
  }
  if (!number || *number * kPinNameWidth >= digitalPins.size()) return std::nullopt;
  const std::string_view name = digitalPins.substr(*number * kPinNameWidth);
  return Pin{Port{low(name[1] - 'A')}, low(name[2] - '0')};
}

std::optional<u8> BoardDescription::channelNamed(std::string_view written) const {
  const std::optional<unsigned> number = numberAfter('A', written);
  return number && *number < analogChannels.size() ? std::optional(analogChannels[*number]) : std::nullopt;
}

const BoardDescription& descriptionOf(BoardKind board) { return kBoards[static_cast<std::size_t>(board)]; }

}  // namespace micafuzz
