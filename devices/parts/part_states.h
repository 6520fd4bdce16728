// The share of a mote's parts in its state.
#pragma once

#include <array>
#include <memory>
#include <string>

#include "core-avr/chips/pin.h"

namespace micafuzz {

struct Plugged;

struct PartStates {
  // Snapshots share each until it is next called.
  std::vector<std::shared_ptr<Plugged>> plugged;
  // As the parts last saw them: the levels, and above them the pins that the chip drove.
  std::array<u16, kPortCount> pins{};
  // Of all calls so far, which decide the parts' state.
  u64 historyHash = 0;
  // The latest event that a schedule has held back.
  Cycle heldFrom = 0;
  Cycle heldUntil = 0;
  // The broken protocol that ends the run.
  std::string complaint;
  u16 complaintId = 0;
};

}  // namespace micafuzz
