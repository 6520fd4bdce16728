#include "devices/boards/mica_board.h"

#include "devices/parts/at45db041.h"
#include "devices/parts/cc2420.h"
#include "devices/parts/one_wire.h"

namespace micafuzz {

// The micaz's pins are those of TinyOS's HplCC2420PinsC.
std::vector<SharedPart> MicaBoard::parts(bool hasCc2420, u64 serialNumber) {
  std::vector<SharedPart> all;
  if (hasCc2420) {
    all.push_back(solderedPart(Cc2420::kind(), {{PortA, 5},
                                                {PortA, 6},
                                                {PortB, 7},
                                                {PortE, 6},
                                                {PortD, 6},
                                                {PortD, 4},
                                                {PortB, 0},
                                                {PortB, 1},
                                                {PortB, 2},
                                                {PortB, 3}}));
  }
  all.push_back(solderedPart(ds2401Kind(), {{PortA, 4}}, static_cast<double>(serialNumber)));
  all.push_back(solderedPart(At45db041::kind(), {{PortA, 3}, {PortD, 5}, {PortD, 3}, {PortD, 2}}));
  return all;
}

void MicaBoard::updateLeds() {
  constexpr std::array<Pin, 3> kLedPins{{{PortA, 2}, {PortA, 0}, {PortA, 1}}};
  constexpr u64 kLedMicroamps = 2200;  // from the same source as the mica2's other currents
  for (unsigned led = 0; led < kLedPins.size(); ++led) {
    const bool lit = chip_.ports.isDrivenLow(chip_, kLedPins[led]);
    if (lit == bit(state_.litLeds, led)) continue;
    setBits(state_.litLeds, 1U << led, lit);
    state_.ledCharge.draw(kLedMicroamps * static_cast<u64>(std::popcount(state_.litLeds)), chip_.now);
    chip_.emit(Signal::Type::Led, led, lit);
  }
}

}  // namespace micafuzz
