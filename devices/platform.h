// A chip with its firmware, on a board.
#pragma once

#include "core-avr/cpu.h"
#include "devices/boards/mica2_board.h"
#include "devices/memories.h"
#include "devices/parts/harness.h"

namespace micafuzz {

// All that changes as a mote runs, but for its Bulk. A snapshot is a copy.
struct PlatformState {
  CpuState cpu;
  McuState mcu;
  RadioState radio;
  BoardState parts;
};
static_assert(kIsPlainState<PlatformState>);

class Platform {
 public:
  struct Bulk {
    BulkState devices;
    FlashPages flash;
  };

  Platform(const Image& image, u16 node, Medium& medium, Environment& environment, CpuOptions options,
           const Hardware& hardware = {});

  void powerOn(Cycle bootTime, Crystal crystal, const std::vector<Patch>& memories = {},
               const TwiDevices& twiDevices = {});
  void drivePin(Pin pin, bool level) { state_.mcu.ports.drive(mcu_.chip(), pin, level); }

  // Data space for a debugger. A peek has no effects; a poke has those of a store. Both fail outside memory.
  std::optional<u8> peek(u16 address);
  bool poke(u16 address, u8 value);
  // As SPM would, but at once and whatever the lock bits say.
  void rewriteFlash(u16 page, const FlashPage& contents) { program_.rewrite(page, contents); }

  // What makes a new mote with the same image hold what this one holds now.
  std::vector<Patch> memories() const;
  // Nothing for a board whose currents are not known.
  std::optional<Energy> energy() const { return board_->energy(state_.cpu.now); }

  Bulk bulk() const { return {bulk_, program_.rewritten()}; }
  void restore(const PlatformState& state, const Bulk& bulk);
  u64 stateHash() const;

  const ChipDescription& chip() const { return program_.chip(); }
  BoardKind boardKind() const { return boardKind_; }
  // Whether the outside world decides what the ADC's channel reads now.
  bool isSensor(unsigned channel) const { return board_->isSensor(channel) && !parts_.givesVoltageTo(channel); }

  PlatformState& state() { return state_; }
  const PlatformState& state() const { return state_; }
  Mcu& mcu() { return mcu_; }
  const Mcu& mcu() const { return mcu_; }
  // The user's come first, in the order of Hardware::parts.
  Harness& parts() { return parts_; }
  const Harness& parts() const { return parts_; }
  const PartStates& partStates() const { return bulk_.parts; }
  Cpu& cpu() { return cpu_; }
  const Cpu& cpu() const { return cpu_; }
  Program& program() { return program_; }
  const Program& program() const { return program_; }

 private:
  std::unique_ptr<Board> makeBoard(Medium& medium, u16 node);

  PlatformState state_;
  BulkState bulk_;
  BoardKind boardKind_;
  Clock clock_;
  Bytes initialEeprom_;
  Program program_;
  Mcu mcu_;
  std::unique_ptr<Board> board_;
  Harness parts_;
  Cpu cpu_;
};

}  // namespace micafuzz
