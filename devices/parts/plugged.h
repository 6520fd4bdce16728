// One part, with all that the harness keeps for it.
#pragma once

#include "devices/parts/part.h"

namespace micafuzz {

struct BusState {
  struct Spi {
    bool isSelected = false;
    bool SCK = false;
    u8 bits = 0, in = 0, out = 0;
  };
  struct Twi {
    enum class Phase : u8 { Idle, Address, Written, Read };

    Phase phase = Phase::Idle;
    bool isAddressed = false;
    // For a master in software.
    bool SCL = true, SDA = true, sends = false, wasAcknowledged = false;
    u8 clocks = 0, in = 0, out = 0;
  };
  struct Serial {
    bool wasHigh = true;
    u8 bitsSampled = 0, bitsSent = 0;
    u16 in = 0;
    Cycle receivingSince = 0, sendingSince = 0;
    Bytes out;
  };

  Spi spi;
  Twi twi;
  Serial serial;
};

struct Plugged {
  enum Deadline : u8 { Own, SerialIn, SerialOut, kDeadlineCount };

  struct Model : std::unique_ptr<Part> {
    explicit Model(std::unique_ptr<Part> part) : unique_ptr(std::move(part)) {}
    Model(const Model& other) : unique_ptr(other->clone()) {}
  };

  Model model;
  std::vector<double> numbers;  // by key
  std::vector<Drive> drives;
  std::array<Cycle, kDeadlineCount> due{kNever, kNever, kNever};
  bool wasHeld = false;  // its own deadline
  BusState bus{};
};

}  // namespace micafuzz
