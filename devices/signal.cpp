#include "devices/signal.h"

namespace micafuzz {

std::string_view describe(Feature feature) {
  switch (feature) {
    case Feature::ClockDivider: return "the clock divider XDIV";
    case Feature::CompatibilityMode: return "the ATmega103 compatibility fuse";
    case Feature::ReadProtection: return "a boot lock bit that restricts LPM and interrupts";
    case Feature::SpiPeripheral: return "a peripheral behind the mica2's SPI master (the micaz needs --board micaz)";
    case Feature::SerialFlashCommand: return "a serial flash command that the AT45DB041B lacks";
    case Feature::PllTimerMode: return "dead time, fault protection, PWM6 or enhanced mode of the PLL's timer";
    case Feature::UsbFunction: return "a USB function other than a serial port";
    case Feature::PartFunction: return "a function of a part that docs/parts.md lists as missing";
  }
  return "an unknown part";
}

}  // namespace micafuzz
