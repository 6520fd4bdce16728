// The thermometer, with a supply of its own. Maxim's DS18B20 datasheet, with its longest times.
#include <cmath>

#include "devices/parts/catalogue.h"
#include "devices/parts/one_wire.h"

namespace micafuzz {
namespace {

class Ds18b20 final : public Copyable<Ds18b20, OneWireSlave> {
 public:
  enum Key : u8 { Bus, Temperature, Serial };

  // Without a serial number, those on one bus differ by their names.
  explicit Ds18b20(const PartSetup& setup) {
    const Bytes name(setup.name.begin(), setup.name.end());
    const PartSetup::Setting& serial = setup.settings[Serial];
    setRom(0x28, serial.text.empty() ? word(name.back(), crcOf(name)) : static_cast<u64>(serial.number));
  }

 private:
  enum Function : u8 { Convert = 0x44, Copy = 0x48, Write = 0x4E, ReadPower = 0xB4, Recall = 0xB8, Read = 0xBE };
  enum Setting : u8 { TH, TL, Configuration };

  unsigned unusedBits() const { return 3 - (settings_[Configuration] >> 5 & 3U); }

  // Until a conversion is over, the scratchpad has the one before.
  void catchUp(const Socket& socket) {
    if (socket.now < convertedAt_) return;
    reading_ = converting_;
    countRemain_ = low(0x10 - (reading_ & 0x0F));
  }

  bool hasAlarm(const Socket& socket) override {
    catchUp(socket);
    const int degrees = reading_ >> 4;
    return convertedAt_ != kNever &&
           (degrees >= static_cast<i8>(settings_[TH]) || degrees <= static_cast<i8>(settings_[TL]));
  }

  void takeByte(Socket& socket, u8 byte, unsigned position) override {
    if (position > 0) {
      settings_[position - 1] = position - 1 == Configuration ? blend(0x1F, byte, 0x60) : byte;
      if (position == settings_.size()) sendUntilReset({});
      return;
    }
    catchUp(socket);
    switch (byte) {
      case Write: return;
      case Convert:
        converting_ = static_cast<i16>(std::lround(socket.number(Temperature) * 16) >> unusedBits() << unusedBits());
        convertedAt_ = socket.now + socket.microseconds(750'000 >> unusedBits());
        return sendUntilReset({}, convertedAt_);
      case Read: {
        Bytes scratchpad{low(reading_), high(reading_), settings_[TH], settings_[TL], settings_[Configuration],
                         0xFF,          countRemain_,   0x10};
        scratchpad.push_back(crcOf(scratchpad));
        return sendUntilReset(std::move(scratchpad));
      }
      case Copy: eeprom_ = settings_; return sendUntilReset({}, socket.now + socket.microseconds(10'000));
      case Recall: settings_ = eeprom_; [[fallthrough]];
      default: sendUntilReset({});
    }
  }

  i16 reading_ = 85 * 16;  // at power-up
  i16 converting_ = 0;
  u8 countRemain_ = 0x0C;  // reserved, says the datasheet; drivers tell a true 85 degrees by it
  Cycle convertedAt_ = kNever;
  std::array<u8, 3> eeprom_{75, 70, 0x7F};
  std::array<u8, 3> settings_ = eeprom_;
};

}  // namespace

PartKind thermometerKind() {
  return {"ds18b20",
          "a thermometer on a 1-Wire bus",
          {{"pin", PartKey::Shared, "the bus, with a pull-up"},
           {"temperature", PartKey::Decimal, "in degrees Celsius", "25", -55, 125, PartKey::Varied},
           {"serial", PartKey::Whole, "the 48 bits of its ROM code", "", 0, 0xFFFF'FFFF'FFFF}},
          Ds18b20::make};
}

}  // namespace micafuzz
