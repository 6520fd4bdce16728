// What is wired to a chip's pins. A part never ticks: it is called when one of its pins, its bus or its keys have
// news, and at the deadline that it has asked for. A copy of it is its snapshot.
#pragma once

#include "devices/parts/part_setup.h"
#include "devices/ports.h"

namespace micafuzz {

class Harness;
class Medium;
struct Plugged;

enum class Drive : u8 { None, Low, High, PullUp, PullDown };
constexpr Drive driveOf(bool level) { return level ? Drive::High : Drive::Low; }

// A part's view of the world, for the length of one call. Keys go by their place in its kind's list.
class Socket {
 public:
  Socket(Harness& harness, Plugged& plugged, u8 index, Cycle time);

  Cycle microseconds(u64 count) const { return chip.microseconds(count); }
  double microsecondsIn(Cycle cycles) const { return chip.state.clock.secondsOf(cycles) * 1e6; }

  bool isWired(u8 key) const { return setup.settings[key].pin.has_value(); }
  // A pin that is not wired is low.
  bool level(u8 key) const { return isWired(key) && chip.ports.level(pin(key)); }
  // By the chip. A line with a pull-up, such as a chip select, is high otherwise.
  bool isPulledLow(u8 key) const { return isWired(key) && chip.ports.isDrivenLow(chip, pin(key)); }
  Pin pin(u8 key) const { return *setup.settings[key].pin; }
  void drive(u8 key, Drive drive);
  void setVoltage(u8 key, u16 millivolts);
  void sendSerial(u8 byte);

  double number(u8 key) const;
  u64 whole(u8 key) const { return static_cast<u64>(number(key)); }
  bool isOn(u8 key) const { return number(key) != 0; }

  void dueAt(Cycle time);
  void dueIn(Cycle cycles) { dueAt(now + cycles); }
  bool isDue() const;
  // For how long a schedule has held back an event that came due since then. Firmware that waited for it is not late.
  Cycle heldSince(Cycle time) const;

  // Makes an event of the run.
  void tell(std::string_view text);
  // The firmware has broken a rule of the datasheet. Failures are told apart by the rule, and not by the detail.
  void complain(std::string_view rule, std::string_view detail = {});
  void warnOfUnmodelled() { chip.warnIf(true, Feature::PartFunction); }
  // Translated code cannot be unwound, so this is thrown once that has been left.
  void throwLater(std::exception_ptr error);

  Medium& medium() const;
  u16 node() const;

  Chip& chip;
  const PartSetup& setup;
  const Cycle now;

 private:
  friend class Harness;
  Part& part() const;

  Harness& harness_;
  Plugged& plugged_;
  u8 index_;
};

class Part {
 public:
  // What its deadline will do, if a schedule may put that off by less than `leeway`.
  struct Edge {
    u8 key;
    bool level;
    Cycle leeway;
  };

  virtual ~Part() = default;
  virtual std::unique_ptr<Part> clone() const = 0;

  virtual void powerOn(Socket& /*socket*/) {}
  virtual void pinsChanged(Socket& /*socket*/) {}
  virtual void keyChanged(Socket& /*socket*/, u8 /*key*/) {}
  virtual void onDue(Socket& /*socket*/) {}
  virtual std::optional<Edge> nextEdge(const Socket& /*socket*/) const { return std::nullopt; }
  // Another mote may have sent something. When this is called depends on where a run pauses, so it may only plan.
  virtual bool hearsOtherMotes() const { return false; }
  virtual void planToHear(Socket& /*socket*/) {}

  // The buses come byte by byte, whether a unit of the chip or software drives them.
  virtual void spiSelected(Socket& /*socket*/, bool /*isSelected*/) {}
  // What it shifts out next, if that byte is ever clocked.
  virtual u8 spiOutput(const Socket& /*socket*/) const { return 0xFF; }
  virtual void spiInput(Socket& /*socket*/, u8 /*byte*/) {}
  // These two say whether it acknowledges.
  virtual bool twiAddressed(Socket& /*socket*/, u8 /*address*/, bool /*isRead*/) { return true; }
  virtual bool twiInput(Socket& /*socket*/, u8 /*byte*/) { return true; }
  virtual u8 twiOutput(Socket& /*socket*/) { return 0xFF; }
  // By a STOP, or else by a repeated START.
  virtual void twiEnded(Socket& /*socket*/, bool /*isStop*/) {}
  virtual void serialInput(Socket& /*socket*/, u8 /*byte*/) {}

  // Nothing for a key whose value is what it was set to.
  virtual std::optional<PartValue> read(const Socket& /*socket*/, u8 /*key*/) const { return std::nullopt; }
  virtual const SparseMemory* memory() const { return nullptr; }
};

// class Led : public Copyable<Led>
template <class Model, class Base = Part>
class Copyable : public Base {
 public:
  std::unique_ptr<Part> clone() const override { return std::make_unique<Model>(static_cast<const Model&>(*this)); }

  static std::unique_ptr<Part> make(const PartSetup& setup) {
    if constexpr (std::is_constructible_v<Model, const PartSetup&>) {
      return std::make_unique<Model>(setup);
    } else {
      return std::make_unique<Model>();
    }
  }
};

}  // namespace micafuzz
