// What the mica2 and the micaz share, but for their parts: three LEDs and the supply.
#pragma once

#include "devices/parts/part_setup.h"
#include "devices/ports.h"

namespace micafuzz {

struct BoardState {
  ChargeMeter radioCharge;
  ChargeMeter ledCharge;
  u64 litLeds = 0;
};
static_assert(kIsPlainState<BoardState>);

// As it stands it is the micaz, whose radio is a part.
class MicaBoard : public Board {
 public:
  MicaBoard(BoardState& state, Chip& chip) : state_(state), chip_(chip) {}

  // The serial flash is the last of them.
  static std::vector<SharedPart> parts(bool hasCc2420, u64 serialNumber);

  void portChanged(Port port) override {
    if (port == PortA) updateLeds();
  }
  u16 supplyMillivolts() const override { return 3000; }

 protected:
  void updateLeds();

  BoardState& state_;
  Chip& chip_;
};

}  // namespace micafuzz
