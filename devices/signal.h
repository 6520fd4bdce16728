// What can be seen of a mote from outside.
#pragma once

#include <array>
#include <string_view>

#include "core-avr/chips/description.h"

namespace micafuzz {

struct Signal {
  enum class Type : u8 {
    Led,         // channel: index into kLedNames; value: lit
    Uart,        // channel: port; value: byte; detail: the ninth bit
    Radio,       // value: byte
    RadioEnd,    // the transmitter fell silent
    Io,          // channel: data address; value: new contents
    Unmodelled,  // channel: a Feature
    Schedule,    // channel: vector; value: an Effect
    End,         // the mote has run its last instruction; value: an Ending
    Spi,         // value: the byte sent; detail: the byte received
    Twi,         // value: byte, if any; detail: a TwiEvent
    Reset,       // value: a ResetCause
    Part,        // channel: its index; value: a byte of its name, a blank and its text; detail: 1 for the last
  };

  Cycle cycle;
  Type type;
  u16 channel;
  u8 value;
  u16 node = 0;
  u8 detail = 0;
  const ChipDescription* chip = nullptr;  // which names the channel of an Io or a Schedule signal
};

// The mica2's three, and an Arduino's LED_BUILTIN.
constexpr std::array<std::string_view, 4> kLedNames{"red", "yellow", "green", "builtin"};

enum class TwiEvent : u8 { Start, Stop, Ack, Nack };
constexpr std::array<std::string_view, 4> kTwiEventNames{"start", "stop", "ack", "nack"};
constexpr bool hasByte(TwiEvent event) { return event >= TwiEvent::Ack; }

// In the order of their flags in MCUSR.
enum class ResetCause : u8 { PowerOn, Pin, BrownOut, Watchdog };
constexpr std::array<std::string_view, 4> kResetCauseNames{"power-on", "pin", "brown-out", "watchdog"};

// Parts that firmware may ask for and that do nothing here.
enum class Feature : u8 {
  ClockDivider,
  CompatibilityMode,
  ReadProtection,
  SpiPeripheral,
  SerialFlashCommand,
  PllTimerMode,
  UsbFunction,
  PartFunction
};

std::string_view describe(Feature feature);

}  // namespace micafuzz
