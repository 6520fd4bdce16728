// The parts of a front panel: LED, button, rotary encoder and potentiometer.
#include <cmath>

#include "devices/analog.h"
#include "devices/parts/catalogue.h"
#include "devices/parts/part.h"

namespace micafuzz {
namespace {

// A finger has no exact time.
constexpr u64 kLeewayOfHandMicroseconds = 1000;

class Led final : public Copyable<Led> {
 public:
  enum Key : u8 { PinKey, Active, Lit };

  void pinsChanged(Socket& socket) override {
    const bool isLit = Ports::isOutput(socket.chip, socket.pin(PinKey)) && socket.level(PinKey) == socket.isOn(Active);
    if (std::exchange(isLit_, isLit) != isLit) socket.tell(isLit ? "on" : "off");
  }
  std::optional<PartValue> read(const Socket& /*socket*/, u8 key) const override {
    return key == Lit ? std::optional(isLit_) : std::nullopt;
  }

 private:
  bool isLit_ = false;
};

// It makes and breaks the contact twice more before it settles.
class Button final : public Copyable<Button> {
 public:
  enum Key : u8 { PinKey, Pressed, Bounce, Active, Resistor };

  void powerOn(Socket& socket) override { touch(socket, socket.isOn(Pressed)); }
  void keyChanged(Socket& socket, u8 /*key*/) override {
    edgesLeft_ = socket.isOn(Pressed) == isClosed_ ? 0 : socket.isOn(Bounce) ? kEdges : 1;
    socket.dueAt(edgesLeft_ > 0 ? socket.now : kNever);
  }
  void onDue(Socket& socket) override {
    touch(socket, !isClosed_);
    if (--edgesLeft_ > 0) socket.dueIn(std::max<Cycle>(socket.whole(Bounce) / (kEdges - 1), 1));
  }
  // Only the first, as the others keep within the time of the bounce.
  std::optional<Edge> nextEdge(const Socket& socket) const override {
    if (edgesLeft_ < kEdges && socket.isOn(Bounce)) return std::nullopt;
    return Edge{PinKey, isClosed_ != socket.isOn(Active), socket.microseconds(kLeewayOfHandMicroseconds)};
  }

 private:
  static constexpr unsigned kEdges = 5;

  void touch(Socket& socket, bool isClosed) {
    isClosed_ = isClosed;
    const Drive resting = !socket.isOn(Resistor) ? Drive::None : socket.isOn(Active) ? Drive::PullDown : Drive::PullUp;
    socket.drive(PinKey, isClosed ? driveOf(socket.isOn(Active)) : resting);
  }

  bool isClosed_ = false;
  unsigned edgesLeft_ = 0;
};

// Both contacts are open at a detent. Clockwise, A closes first.
class RotaryEncoder final : public Copyable<RotaryEncoder> {
 public:
  enum Key : u8 { A, B, Position, Step };

  void powerOn(Socket& socket) override {
    quarters_ = goal(socket);
    showContacts(socket);
  }
  void keyChanged(Socket& socket, u8 /*key*/) override {
    if (!socket.isDue()) socket.dueIn(0);
  }
  void onDue(Socket& socket) override {
    if (quarters_ == goal(socket)) return;
    quarters_ = next(socket);
    showContacts(socket);
    socket.dueIn(quarterCycles(socket));
  }
  std::optional<Edge> nextEdge(const Socket& socket) const override {
    if (quarters_ == goal(socket)) return std::nullopt;
    const Key moving = isOpen(A, quarters_) != isOpen(A, next(socket)) ? A : B;
    return Edge{moving, isOpen(moving, next(socket)), quarterCycles(socket)};
  }

 private:
  static i64 goal(const Socket& socket) { return 4 * std::llround(socket.number(Position)); }
  static Cycle quarterCycles(const Socket& socket) { return std::max<Cycle>(socket.whole(Step) / 4, 1); }
  static bool isOpen(Key contact, i64 quarters) { return !bit(quarters + (contact == A ? 1 : 0), 1); }
  i64 next(const Socket& socket) const { return quarters_ + (goal(socket) > quarters_ ? 1 : -1); }

  void showContacts(Socket& socket) const {
    for (const Key contact : {A, B}) socket.drive(contact, isOpen(contact, quarters_) ? Drive::PullUp : Drive::Low);
  }

  i64 quarters_ = 0;
};

class Potentiometer final : public Copyable<Potentiometer> {
 public:
  enum Key : u8 { Wiper, Position };

  void powerOn(Socket& socket) override { keyChanged(socket, Position); }
  void keyChanged(Socket& socket, u8 /*key*/) override {
    const double supply = socket.chip.analog.microvolts(socket.chip, VCC) / 1000.0;
    socket.setVoltage(Wiper, low16(std::lround(supply * socket.number(Position))));
  }
};

}  // namespace

PartKind ledKind() {
  return {"led",
          "an LED",
          {{"pin", PartKey::Input, "lights it"},
           {"active", PartKey::Switch, "the level at which it is lit", "high"},
           {"lit", PartKey::Shown, "whether it is"}},
          Led::make};
}

PartKind buttonKind() {
  return {"button",
          "a push button that bounces",
          {{"pin", PartKey::Contact, "its contact"},
           {"pressed", PartKey::Switch, "whether it is", "no", 0, 1, PartKey::Varied},
           {"bounce", PartKey::Time, "from its first edge to its last; 0 for a clean one", "1ms"},
           {"active", PartKey::Switch, "the level while it is pressed", "low"},
           {"resistor", PartKey::Switch, "one pulls the pin the other way", "yes"}},
          Button::make};
}

PartKind encoderKind() {
  return {"encoder",
          "a rotary encoder with four edges a detent",
          {{"a", PartKey::Contact, "closes first when the position rises"},
           {"b", PartKey::Contact, "the other contact"},
           {"position", PartKey::Whole, "in detents; it turns until it is there", "0", -1e6, 1e6, PartKey::Varied},
           {"step", PartKey::Time, "how long a detent takes", "8ms", 0, 1, PartKey::Settable}},
          RotaryEncoder::make};
}

PartKind potentiometerKind() {
  return {"potentiometer",
          "a divider between ground and the supply",
          {{"wiper", PartKey::Analog, "the ADC's channel"},
           {"position", PartKey::Decimal, "0 is ground, and 1 the supply", "0.5", 0, 1, PartKey::Varied}},
          Potentiometer::make};
}

}  // namespace micafuzz
