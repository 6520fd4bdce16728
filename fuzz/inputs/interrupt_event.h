// An event behind an interrupt, and the ways to change a case so that one happens at a chosen cycle.
#pragma once

#include <map>

#include "sched/mote.h"

namespace micafuzz {

// INTn and the pin-change interrupts, which the outside world can raise at any time.
VectorSet pinVectorsOf(const ChipDescription& chip);

struct InterruptEvent {
  enum class Means : u8 {
    None,   // its cause lasts
    Hold,   // a running source's
    Entry,  // it comes of a schedule entry
    Byte,   // a received byte
    Edge    // a change of a pin that the case gives
  };

  // As it comes due on `mote`.
  static InterruptEvent ofDevice(const Mote& mote, Vector vector, Cycle due, Cycle period);
  // For an interrupt taken at `now` that no device has announced.
  static InterruptEvent ofEntry(const Mote& mote, const MoteSetup& setup, Vector vector, Cycle now);

  // Of the schedule entry at `time`.
  static InterruptEvent ofEntryAt(const ChipDescription& chip, Vector vector, Cycle time);

  // The last cycle to which it can be put off.
  Cycle latest() const;
  bool isFromOutside() const { return means >= Means::Byte || (means == Means::Entry && isOfPin); }
  bool canWait(bool mayHold) const { return latest() > due && (mayHold || isFromOutside()); }
  // Puts it off to `time`. The case has to be sorted afterwards.
  void move(MoteSetup& setup, Cycle time) const;

  Vector vector = RESET_vect;
  Means means = Means::None;
  Cycle due = 0;
  Cycle period = 0;
  bool isOfPin = false;
  bool isOfSpi = false;
  // Of a byte: its serial port, how many came on that line before it, and when its frame began. An edge has the last
  // two for its place among the changes of pins, and its time.
  u8 port = 0;
  std::size_t message = 0, byte = 0;
  Cycle frameStart = 0;
  // Filled in when it is served.
  Cycle firedAt = 0;  // later than `due` if the case holds it already
  Cycle servedAt = 0;
  bool woke = false;
  std::optional<u32> starter{};  // the event whose code started the device, by its place in the run
};

// Whether the event may be one with which the radio hands over a byte of that message.
bool arrives(const Transmission& message, const InterruptEvent& event);

// The sources that can be made to interrupt at any time, as a run has shown them.
struct FreeSources {
  // Call it whenever the enabled interrupts may have changed.
  void note(const Mote& mote);
  // Those that the level allows, without the lines whose traffic the user gave.
  std::vector<Vector> usable(Level level, const MoteSetup& given) const;
  // Timers whose capture interrupt an edge on their pin can raise, unless the user drives pins.
  std::vector<Vector> capturing(const MoteSetup& given) const;
  // `byte` is what a UART receives. The case has to be sorted afterwards.
  void add(TestCase& test, u16 node, Vector vector, Cycle time, u8 byte) const;

  struct Capture {
    Pin pin;
    bool level;
    Cycle delay;
  };

  VectorSet everEnabled = 0;
  std::map<Vector, Capture> captures{};
  // 0 for a receiver that was never on.
  std::array<Cycle, kMostSerialPorts> frameCycles{};
  std::array<Cycle, kMostSerialPorts> cyclesUntilReceived{};
};

}  // namespace micafuzz
