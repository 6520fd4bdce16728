#include "devices/layout.h"

#include <algorithm>
#include <mutex>

#include "devices/layout_names.h"

namespace micafuzz {
namespace {

using Cause = VectorInfo::Cause;

UsartLayout usartLayout(const LayoutNames& names) {
  return {.UDR = names.address({"UDRn", "UDR"}),
          .UCSRA = names.address({"UCSRnA", "UCSRA"}),
          .UCSRB = names.address({"UCSRnB", "UCSRB"}),
          .UCSRC = names.address({"UCSRnC", "UCSRC"}),
          .UBRRL = names.address({"UBRRnL", "UBRRL"}),
          .UBRRH = names.address({"UBRRnH", "UBRRH"}),
          .receiveComplete = names.vectorWithFlag({"RXCn", "RXC"}),
          .bufferEmpty = names.vectorWithFlag({"UDREn", "UDRE"}),
          .transmitComplete = names.vectorWithFlag({"TXCn", "TXC"}),
          .RXD = names.neededPin({"RXDn", "RXD"}),
          .TXD = names.neededPin({"TXDn", "TXD"}),
          .XCK = names.pin({"XCKn", "XCK"}),
          .hasSpiMode = static_cast<bool>(names.bit({"UMSELn1"})),
          .stop = names.bitIn("stopped-by")};
}

SpiLayout spiLayout(const LayoutNames& names) {
  return {.SPCR = names.address({"SPCR"}),
          .SPSR = names.address({"SPSR"}),
          .SPDR = names.address({"SPDR"}),
          .vector = names.vectorWithFlag({"SPIF"}),
          .SS = names.neededPin({"SS"}),
          .SCK = names.neededPin({"SCK"}),
          .MOSI = names.neededPin({"MOSI"}),
          .MISO = names.neededPin({"MISO"}),
          .stop = names.bitIn("stopped-by")};
}

TwiLayout twiLayout(const LayoutNames& names) {
  return {.TWBR = names.address({"TWBR"}),
          .TWSR = names.address({"TWSR"}),
          .TWAR = names.address({"TWAR"}),
          .TWDR = names.address({"TWDR"}),
          .TWCR = names.address({"TWCR"}),
          .TWAMR = names.address({"TWAMR"}),
          .vector = names.vectorWithFlag({"TWINT"}),
          .pins = {names.neededPin({"SCL"}), names.neededPin({"SDA"})}};
}

UsiLayout usiLayout(const LayoutNames& names) {
  return {.USICR = names.address({"USICR"}),
          .USISR = names.address({"USISR"}),
          .USIDR = names.address({"USIDR"}),
          .USIBR = names.address({"USIBR"}),
          .DI = names.neededPin({"DI"}),
          .DO = names.neededPin({"DO"}),
          .USCK = names.neededPin({"USCK"}),
          .stop = names.bitIn("stopped-by")};
}

UsbLayout usbLayout(const LayoutNames& names) {
  return {.USBCON = names.address({"USBCON"}),
          .USBSTA = names.address({"USBSTA"}),
          .USBINT = names.address({"USBINT"}),
          .UDCON = names.address({"UDCON"}),
          .UDINT = names.address({"UDINT"}),
          .UDIEN = names.address({"UDIEN"}),
          .UDADDR = names.address({"UDADDR"}),
          .UDFNUML = names.address({"UDFNUML"}),
          .UEINTX = names.address({"UEINTX"}),
          .UENUM = names.address({"UENUM"}),
          .UERST = names.address({"UERST"}),
          .UECONX = names.address({"UECONX"}),
          .UECFG0X = names.address({"UECFG0X"}),
          .UECFG1X = names.address({"UECFG1X"}),
          .UESTA0X = names.address({"UESTA0X"}),
          .UEIENX = names.address({"UEIENX"}),
          .UEDATX = names.address({"UEDATX"}),
          .UEBCLX = names.address({"UEBCLX"}),
          .UEINT = names.address({"UEINT"}),
          .general = Vector{low(names.number("general-vector"))},
          .endpoint = Vector{low(names.number("endpoint-vector"))}};
}

EepromLayout eepromLayout(const LayoutNames& names) {
  EepromLayout at{.EECR = names.address({"EECR"}),
                  .EEDR = names.address({"EEDR"}),
                  .EEARL = names.address({"EEARL"}),
                  .vector = names.vectorWithFlag({"EEPE", "EEWE"}),
                  .EEPM = names.field<2>("EEPM")};
  const ChipDescription::Words& times = names.setting("write-microseconds");
  for (std::size_t mode = 0; mode < at.writeMicroseconds.size(); ++mode) {
    at.writeMicroseconds[mode] = numberIn(times.at(mode < times.size() ? mode : 0));
  }
  return at;
}

WatchdogLayout watchdogLayout(const LayoutNames& names) {
  return {.WDTCR = names.address({"WDTCSR", "WDTCR"}),
          .vector = names.vectorWithFlag({"WDIF"}),
          .WDIE = names.bit({"WDIE"}),
          .WDIF = names.bit({"WDIF"}),
          .WDP = names.field<4>("WDP"),
          .shortestMicroseconds = names.number("shortest-microseconds"),
          .guardsTimeOut = names.number("safety-level") != 0};
}

void include(std::array<u8, kPortCount>& masks, std::optional<Pin> pin) {
  if (pin) setBits(masks[pin->port], 1U << pin->number, true);
}

PinInterruptLayout pinInterruptLayout(const ChipDescription& chip) {
  PinInterruptLayout at;
  forEachVector(chip.vectorsOf(Cause::Pin), [&](Vector vector) {
    const LayoutNames names(chip, {Unit::ExternalInterrupts, chip.vectors[vector].number});
    const Bit edge = names.bit({"ISCn"});
    at.externals.push_back({vector, names.neededPin({"INTn"}), edge ? BitField<2>{edge} : names.field<2>("ISCn"),
                            static_cast<bool>(edge), chip.vectors[vector].isAsynchronous});
    include(at.externalPins, at.externals.back().pin);
  });
  forEachVector(chip.vectorsOf(Cause::PinChange), [&](Vector vector) {
    const u8 group = chip.vectors[vector].number;
    at.changeVectors.at(group) = vector;
    for (unsigned number = 8U * group; number < 8U * group + 8; ++number) {
      const std::string name = fmt::format("PCINT{}", number);
      const std::optional<Pin> pin = chip.pinWith(name);
      if (pin) at.changes[pin->port][pin->number] = {chip.bitNamed(name), group};
      include(at.changePins, pin);
    }
  });
  return at;
}

SystemLayout systemLayout(const ChipDescription& chip) {
  const LayoutNames names(chip, {});
  SystemLayout at{.IVSEL = names.bit({"IVSEL"}),
                  .IVCE = names.bit({"IVCE"}),
                  .JTD = names.bit({"JTD"}),
                  .PUD = names.bit({"PUD"}),
                  .TSM = names.bit({"TSM"}),
                  .XDIVEN = names.bit({"XDIVEN"}),
                  .WDRF = names.bit({"WDRF"}),
                  .CLKPCE = names.bit({"CLKPCE"}),
                  .sleepControl = names.bit({"SE"}).address,
                  .SE = names.bit({"SE"}).mask,
                  .SM = names.field<3>("SM"),
                  .stackPointerResetsTo0 = chip.hasQuirk("stack-pointer-resets-to-0")};
  at.sleepBits = at.SE | at.SM[0].mask | at.SM[1].mask | at.SM[2].mask;
  // In the order of PowerMode. A reserved code keeps its own number.
  constexpr std::array<std::string_view, 8> kModes{"idle", "adc", "power-down", "power-save",
                                                   "",     "",    "standby",    "extended-standby"};
  const ChipDescription::Words& modes = names.setting("sleep-modes");
  for (std::size_t SM = 0; SM < modes.size(); ++SM) {
    const auto* found = std::ranges::find(kModes, modes[SM]);
    at.sleepModes.at(SM) = found == kModes.end() ? low(SM) : low(found - kModes.begin());
  }
  for (u8 number = 1; number < chip.vectorCount(); ++number) {
    const VectorInfo& info = chip.vectors[number];
    const Unit::Kind kind = info.unit.kind;
    const bool onCrystal = info.cause == Cause::Timer && LayoutNames(chip, {Unit::Timer, info.number}).bit({"ASn"});
    setBits(at.wakeWithoutClock, only(Vector{number}), info.isAsynchronous);
    setBits(at.wakeWithAdcClock, only(Vector{number}),
            kind == Unit::Adc || kind == Unit::Eeprom || kind == Unit::SelfProgramming);
    setBits(at.wakeWithCrystal, only(Vector{number}), onCrystal);
  }
  return at;
}

void addUnit(McuLayout& at, Unit unit, const LayoutNames& names) {
  switch (unit.kind) {
    case Unit::Timer: at.timers.at(unit.number) = timerLayout(names); return at.timerNumbers.push_back(unit.number);
    case Unit::Usart: at.usarts.at(unit.number) = usartLayout(names); return at.usartNumbers.push_back(unit.number);
    case Unit::Spi: at.spi = spiLayout(names); break;
    case Unit::Twi: at.twi = twiLayout(names); break;
    case Unit::Usi: at.usi = usiLayout(names); break;
    case Unit::Usb: at.usb = usbLayout(names); break;
    case Unit::Adc: at.adc = adcLayout(names); break;
    case Unit::Comparator:
      at.comparator = {names.address({"ACSR"}), names.vectorWithFlag({"ACI"}), names.bit({"ACIC"}),
                       names.bit({"ACME"})};
      break;
    case Unit::Eeprom: at.eeprom = eepromLayout(names); break;
    case Unit::SelfProgramming:
      at.selfProgramming = {names.address({"SPMCSR", "SPMCR"}), names.vectorWithFlag({"SPMEN", "SELFPRGEN"}),
                            names.bit({"RWWSB"}), names.bit({"SIGRD", "RSIG"})};
      break;
    case Unit::Watchdog: at.watchdog = watchdogLayout(names); break;
    default: break;
  }
}

// "Output Compare Modulator": the 8-bit timer's output is the carrier.
void findModulator(McuLayout& at) {
  for (const u8 number : at.timerNumbers) {
    TimerLayout::CompareUnit& carrier = at.timers[number].compare[0];
    if (!carrier.OC || carrier.OC != at.timers[1].compare[2].OC) continue;
    carrier.modulates = true;
    at.modulatedPin = carrier.OC;
  }
}

void sortPins(McuLayout& at) {
  for (const std::optional<Pin> pin : at.adc.pins) include(at.analogPins, pin);
  for (const u8 number : at.timerNumbers) {
    include(at.analogPins, at.timers[number].ICP);
    include(at.counterPins, at.timers[number].T);
  }
  for (const u8 number : at.usartNumbers) {
    const UsartLayout& usart = at.usarts[number];
    for (auto* masks : {&at.sensedPins, &at.shiftedPins, &at.clockPins}) include(*masks, usart.XCK);
    include(at.sensedPins, usart.RXD);
    include(at.shiftedPins, usart.TXD);
  }
  if (at.usi.USICR != 0) {
    for (const Pin pin : {at.usi.DI, at.usi.USCK}) include(at.sensedPins, pin);
  }
  if (at.spi.SPCR != 0) {
    for (const Pin pin : {at.spi.SS, at.spi.SCK}) include(at.sensedPins, pin);
    for (const Pin pin : {at.spi.MOSI, at.spi.SCK}) include(at.shiftedPins, pin);
  }
  for (u8 port = 0; port < kPortCount; ++port) {
    at.sensedPins[port] |= low(at.analogPins[port] | at.pinInterrupts.externalPins[port]);
    at.heardPins[port] = at.sensedPins[port] | at.pinInterrupts.changePins[port];
  }
}

}  // namespace

const PinInterruptLayout::External* PinInterruptLayout::find(Vector vector) const {
  const auto found = std::ranges::find(externals, vector, &External::vector);
  return found == externals.end() ? nullptr : &*found;
}

McuLayout::McuLayout(const ChipDescription& chip)
    : pinInterrupts(pinInterruptLayout(chip)),
      system(systemLayout(chip)),
      ports(chip.ports),
      enabledFrom(chip.sramStart),
      stoppedBy(chip.sramStart) {
  for (const Unit unit : chip.units) {
    const LayoutNames names(chip, unit);
    addUnit(*this, unit, names);
    if (const Bit stop = names.bitIn("stopped-by")) stops.emplace_back(unit, stop);
  }
  const LayoutNames names(chip, {});
  externalMemory = {names.bit({"SRE"}), names.field<3>("SRL"), names.field<3>("XMM"), names.field<2>("SRW0"),
                    names.field<2>("SRW1")};
  pll = {names.bit({"PLLE"}), names.bit({"PLOCK"}),    names.bit({"PCKE"}),
         names.bit({"LSM"}),  names.field<2>("PLLTM"), names.field<4>("PDIV")};
  findModulator(*this);
  sortPins(*this);
  for (const auto& [function, pin] : chip.pinFunctions) {
    const Bit disable = chip.bitNamed(fmt::format("{}D", function));
    if (disable) inputDisables[pin.port].emplace_back(disable, low(1U << pin.number));
  }
  for (u16 address = kIoStart; address < chip.sramStart; ++address) {
    stoppedBy[address] = LayoutNames(chip, chip.registers[address].unit).bitIn("stopped-by");
  }
  for (u8 number = 1; number < chip.vectorCount(); ++number) {
    const VectorInfo& info = chip.vectors[number];
    if (info.enable) enabledFrom[info.enable.address] |= only(Vector{number});
    setBits(onlyClearFlag, only(Vector{number}), info.trigger == Trigger::Flag && number != watchdog.vector);
    flags[number] = {info.flag.address, info.flag.mask,
                     info.trigger == Trigger::LevelWhenClear ? info.flag.mask : u8{0}};
  }
}

const McuLayout& layoutOf(const ChipDescription& chip) {
  static std::mutex mutex;
  static std::map<const ChipDescription*, McuLayout> layouts;
  // The search asks at each interrupt.
  thread_local const decltype(layouts)::value_type* last = nullptr;
  if (last != nullptr && last->first == &chip) return last->second;
  const std::scoped_lock lock(mutex);
  last = &*layouts.try_emplace(&chip, chip).first;
  return last->second;
}

}  // namespace micafuzz
