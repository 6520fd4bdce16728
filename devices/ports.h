// "I/O Ports" and "External Interrupts".
#pragma once

#include <optional>

#include "devices/chip.h"

namespace micafuzz {

// "Alternate Port Functions": what a peripheral makes of a pin. As it stands, it leaves the pin to the port.
struct Takeover {
  enum Direction : u8 { AsDdr, Input, Output };

  Direction direction = AsDdr;
  std::optional<bool> level;  // of an Input: where the line rests
};

class Ports {
 public:
  // Those whose digital input is off read as 0.
  static u8 disabledInputs(const Chip& chip, Port port);
  u8 readPIN(const Chip& chip, Port port) const;
  // The last change has passed the synchroniser.
  bool hasSettled(const Chip& chip, Port port) const { return chip.now >= changedAt_[port] + chip.cycles(1); }
  void write(Chip& chip, const RegisterInfo& info, u16 address, u8 value);
  // What the external interrupts sense may have changed.
  void followInterruptControl(Chip& chip) const;
  void updateAll(Chip& chip);
  // The registers have been reset.
  void reset(Chip& chip);
  // The changes after `since` have come again, that much later.
  void postponeChanges(Cycle since, Cycle cycles);

  void takeOver(Chip& chip, Pin pin, Takeover takeover);
  // Of the output compare modulator.
  void setCarrier(Chip& chip, Port port, std::optional<bool> level);

  // From outside the chip; nullopt lets go. An output overrides it, and a floating input reads low.
  void drive(Chip& chip, Pin pin, std::optional<bool> level);
  u8 levels(Port port) const { return levels_[port]; }
  bool level(Pin pin) const { return bit(levels_[pin.port], pin.number); }
  u8 drivenLow(const Chip& chip, Port port) const { return outputs(chip, port) & ~levels_[port]; }
  bool isDrivenLow(const Chip& chip, Pin pin) const { return bit(drivenLow(chip, pin.port), pin.number); }
  bool isPulledLowFromOutside(Pin pin) const { return bit(driven_[pin.port] & ~drivenLevels_[pin.port], pin.number); }
  static bool isOutput(const Chip& chip, Pin pin) { return bit(chip.ports.outputs(chip, pin.port), pin.number); }

  static bool isLevelTriggered(const Chip& chip, const PinInterruptLayout::External& external);
  // Whether a change of the pin can raise an external interrupt or its flag, or a part listens to it.
  static bool isSensed(const Chip& chip, Pin pin);
  // The external and pin-change interrupts that it raises by going to that level.
  static VectorSet vectorsRaisedBy(const Chip& chip, Pin pin, bool level);

 private:
  struct Overrides {
    u8 inputs, outputs, taken, levels;

    bool operator==(const Overrides&) const = default;
  };

  u8 outputs(const Chip& chip, Port port) const {
    return low((chip.cpu.data[chip.layout.ports[port].DDR] | overrides_[port].outputs) & ~overrides_[port].inputs);
  }
  u8 outputLevels(const Chip& chip, Port port) const;
  u8 modulated(const Chip& chip, Port port, u8 levels) const;
  void update(Chip& chip, Port port);
  void senseInterrupts(Chip& chip, Port port, u8 before) const;

  std::array<Cycle, kPortCount> changedAt_{};
  std::array<u8, kPortCount> levels_{};
  std::array<u8, kPortCount> earlierLevels_{};
  std::array<u8, kPortCount> driven_{};
  std::array<u8, kPortCount> drivenLevels_{};
  std::array<Overrides, kPortCount> overrides_{};
  bool hasCarrier_ = false;
  bool carrier_ = false;
  [[maybe_unused]] std::array<u8, 6> reserved_{};
};
static_assert(kIsPlainState<Ports>);

}  // namespace micafuzz
