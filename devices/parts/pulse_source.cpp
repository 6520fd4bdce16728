// A square wave, as from a flow meter or a fan.
#include <cmath>

#include "devices/parts/catalogue.h"
#include "devices/parts/part.h"

namespace micafuzz {
namespace {

class PulseSource final : public Copyable<PulseSource> {
 public:
  enum Key : u8 { PinKey, Frequency, Duty, Count, Active, Sent };

  void powerOn(Socket& socket) override {
    socket.drive(PinKey, driveOf(!socket.isOn(Active)));
    keyChanged(socket, Count);
  }
  void keyChanged(Socket& socket, u8 key) override {
    if (key == Count) left_ = socket.number(Count) < 0 ? kNever : socket.whole(Count);
    if (!isInPulse_ && (key != Count || !socket.isDue() || left_ == 0)) plan(socket);
  }
  void onDue(Socket& socket) override {
    isInPulse_ = !isInPulse_;
    if (isInPulse_) {
      ++sent_;
      --left_;
    }
    socket.drive(PinKey, driveOf(isInPulse_ == socket.isOn(Active)));
    plan(socket);
  }
  std::optional<Edge> nextEdge(const Socket& socket) const override {
    if (!socket.isOn(Frequency)) return std::nullopt;
    return Edge{PinKey, isInPulse_ != socket.isOn(Active), static_cast<Cycle>(period(socket))};
  }
  std::optional<PartValue> read(const Socket& /*socket*/, u8 key) const override {
    return key == Sent ? std::optional(static_cast<double>(sent_)) : std::nullopt;
  }

 private:
  static double period(const Socket& socket) {
    constexpr double kLongest = 1e15;
    return std::min(static_cast<double>(socket.chip.state.clock.hz) / socket.number(Frequency), kLongest);
  }

  // What is left of a cycle is carried on, so that the frequency is exact.
  void plan(Socket& socket) {
    if (!isInPulse_ && (left_ == 0 || !socket.isOn(Frequency))) return socket.dueAt(kNever);
    const double length = fraction_ + period(socket) * (isInPulse_ ? socket.number(Duty) : 1 - socket.number(Duty));
    fraction_ = length - std::floor(length);
    socket.dueIn(std::max<Cycle>(static_cast<Cycle>(length), 1));
  }

  bool isInPulse_ = false;
  u64 left_ = 0;
  u64 sent_ = 0;
  double fraction_ = 0;
};

}  // namespace

PartKind pulseSourceKind() {
  return {"pulses",
          "a source of pulses",
          {{"pin", PartKey::Output, "carries them"},
           {"frequency", PartKey::Frequency, "0 stops them", std::nullopt, 0, 16e6, PartKey::Settable},
           {"duty", PartKey::Decimal, "a pulse's share of the period", "0.5", 0, 1, PartKey::Settable},
           {"count", PartKey::Whole, "how many come from now on; -1 for no end", "-1", -1, 1e15, PartKey::Settable},
           {"active", PartKey::Switch, "the level of a pulse", "high"},
           {"sent", PartKey::Shown, "how many have begun"}},
          PulseSource::make};
}

}  // namespace micafuzz
