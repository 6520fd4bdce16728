#include "devices/parts/catalogue.h"

namespace micafuzz {

const std::vector<SharedPartKind>& partKinds() {
  static const std::vector<SharedPartKind> kKinds = [] {
    std::vector<SharedPartKind> all;
    const auto add = [&](const std::vector<PartKind>& kinds) {
      for (const PartKind& kind : kinds) all.push_back(std::make_shared<const PartKind>(kind));
    };
    add({ledKind(), buttonKind(), encoderKind(), pulseSourceKind(), potentiometerKind(), shiftRegisterKind()});
    add(eepromKinds());
    add(norFlashKinds());
    add({sdCardKind()});
    add(characterDisplayKinds());
    add(oledKinds());
    add({realTimeClockKind(), thermometerKind()});
    add(wireKinds());
    return all;
  }();
  return kKinds;
}

std::vector<PartKey> withTwiKeys(std::vector<PartKey> keys, std::string address) {
  keys.push_back({"address", PartKey::Whole, "on the TWI, in 7 bits", std::move(address), 0x01, 0x7F});
  keys.push_back({"scl", PartKey::Shared, "the TWI's clock", "SCL"});
  keys.push_back({"sda", PartKey::Shared, "the TWI's data", "SDA"});
  return keys;
}

std::vector<PartKey> withSpiKeys(std::vector<PartKey> keys, bool hasOutput) {
  keys.push_back({"cs", PartKey::Input, "selects it when low", "SS"});
  keys.push_back({"sck", PartKey::Input, "the SPI's clock", "SCK"});
  keys.push_back({"mosi", PartKey::Input, "the data to it", "MOSI"});
  if (hasOutput) keys.push_back({"miso", PartKey::Shared, "the data from it", "MISO"});
  return keys;
}

}  // namespace micafuzz
