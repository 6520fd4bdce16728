// The built-in kinds of part, and what their descriptions share.
#pragma once

#include "devices/parts/part_setup.h"

namespace micafuzz {

// Those that users can wire.
const std::vector<SharedPartKind>& partKinds();

// Each is in the file of its model.
PartKind ledKind();
PartKind buttonKind();
PartKind encoderKind();
PartKind pulseSourceKind();
PartKind potentiometerKind();
PartKind shiftRegisterKind();
std::vector<PartKind> eepromKinds();
std::vector<PartKind> norFlashKinds();
PartKind sdCardKind();
std::vector<PartKind> characterDisplayKinds();
std::vector<PartKind> oledKinds();
PartKind realTimeClockKind();
PartKind thermometerKind();
std::vector<PartKind> wireKinds();

// The keys that put a part on a bus, by default on the pins of the chip's own unit. They come last in a kind.
std::vector<PartKey> withTwiKeys(std::vector<PartKey> keys, std::string address);
std::vector<PartKey> withSpiKeys(std::vector<PartKey> keys, bool hasOutput = true);

}  // namespace micafuzz
