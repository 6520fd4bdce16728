// Two steps of one context, the victim, between which an intruder has had to do with the same thing.
#pragma once

#include "core-avr/access_log.h"
#include "core-avr/image/variable_layout.h"
#include "trace/accesses/moment.h"

namespace micafuzz {

struct Window {
  enum class Shape : u8 {
    Update,        // a load, then a store, of what the intruder changed; or a store through a pointer that it changed
    TornRead,      // the bytes of one number
    TornWrite,     //
    Temp,          // the halves of a timer's register, which pass through TEMP
    Scratch,       // a store, then a load, of what the intruder also stores and then loads
    Reentry,       // a store, then a load, of what another run of the same handler changed
    MemberReads,   // several parts of a struct, an array or a block
    MemberWrites,  //
    StackPointer,  // its halves
    Clock,         // a load of a timer's count, and one of what its handler counts
    Alarm,         // a load of a timer's count, then a store to its compare register
    Sequence,      // two stores to a register, of which the second may have to follow within four cycles
    Wakeup,        // a load of what the intruder changed, then SLEEP
    Registers,     // no steps: the intruder has left a register or a flag changed
    DeadFrame,     // no steps: the intruder has stored through a pointer into a frame that has returned
  };
  // A step of the victim, as a replay can recognise it.
  struct Mark {
    static constexpr CodeAddress kAnywhere = ~CodeAddress{0};

    LoggedStep::Kind kind = LoggedStep::NotLogged;
    u16 address = 0;
    CodeAddress pc = 0;
    unsigned count = 0;  // it is this occurrence after the mark before; 0 if there is no such step

    bool matches(const LoggedStep& step) const {
      return (step.pc == pc || pc == kAnywhere) && step.address == address && step.kind == kind;
    }
  };

  Shape shape = Shape::Update;
  std::vector<u16> place{};    // the bytes that were raced for
  std::size_t earlyBytes = 0;  // of members: how many of those the victim had come to when it was struck
  std::vector<u16> scratch{};  // those whose contents are of no account afterwards
  Unit unit{};                 // if the window is an operation of a device

  Vector vector = RESET_vect;
  bool isCompound = false;  // as of the Intrusion
  CodeAddress struckPc = 0;
  Cycle opensAt = 0;  // the last moment before the window at which the intruder could have come, or kNever
  Cycle struckAt = 0;
  Cycle resumedAt = 0;
  Mark passes{};   // the last access to the place before the strike
  Mark reaches{};  // the last step of any kind, if that is another
  Mark closes{};
  // The interrupts that struck the window before this one. They may have set the stage, as by switching buffers.
  std::vector<Vector> forerunners{};
  bool isGuarded = false;  // interrupts were off for the first access and for the last
  // Of an Update.
  bool storeFollowsAlways = true;  // each time that the load ran, as far as the log knows
  bool lacksPast = false;  // the log begins too late to tell whether the victim has loaded its own scratch value
  bool hasStored = false;  // the victim had already, after the load

  // Of a Wakeup.
  std::optional<Cycle> wokeAt{};
  Cycle sleptFor = 0;

  // For telling of it.
  bool isReentry = false;
  bool isByThread = false;
  Extent value{};
  std::string name{}, firstPart{}, lastPart{};  // of the value, and of both ends of the place
  Moment first{}, intruder{}, last{};
  u64 before = 0, after = 0;     // the value, around the intrusion; of a write, around the victim's stores
  u64 seen = 0;                  // what was loaded or, by an Update, stored
  std::optional<u64> written{};  // by the intruder, into a value that was half written

  // The victim still waits for its device.
  bool isStuck() const { return closes.pc == Mark::kAnywhere; }
  // The instruction to fix.
  CodeAddress culprit() const {
    return shape == Shape::Update || shape == Shape::Wakeup ? last.pc
           : shape >= Shape::Registers                      ? intruder.pc
                                                            : first.pc;
  }
};

}  // namespace micafuzz
