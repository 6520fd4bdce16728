// The boards as data.
#pragma once

#include <span>

#include "core-avr/chips/fuses.h"

namespace micafuzz {

enum class BoardKind : u8 { Mica2, Bare, Uno, Mega, Leonardo, Micaz };
constexpr std::array<std::string_view, 6> kBoardNames{"mica2", "bare", "uno", "mega", "leonardo", "micaz"};

struct BoardDescription {
  std::string_view chip{};  // empty for the bare board, which takes any
  u32 hz = 0;
  GivenFuses fuses{};
  std::span<const u8> leds{};  // indices into kLedNames
  bool hasRadio = false;
  bool resetsWhenOpened = false;  // DTR of serial port 0 is wired to the reset pin
  // In Arduino's order, as "PB5". The analog ones give the ADC's channel too.
  std::string_view digitalPins{};
  std::span<const u8> analogChannels{};
  u8 firstAnalogPin = 0;

  // "D13", "13" or "A0", in any letter case.
  std::optional<Pin> pinNamed(std::string_view written) const;
  // "A0"
  std::optional<u8> channelNamed(std::string_view written) const;
};

constexpr bool isMica(BoardKind board) { return board == BoardKind::Mica2 || board == BoardKind::Micaz; }
const BoardDescription& descriptionOf(BoardKind board);

}  // namespace micafuzz
