// The 74HC595, or a chain of them.
#include <fmt/format.h>

#include "devices/parts/catalogue.h"
#include "devices/parts/part.h"

namespace micafuzz {
namespace {

class ShiftRegister final : public Copyable<ShiftRegister> {
 public:
  enum Key : u8 { RCLK, SER, SRCLK, OE, SRCLR, Chips, Outputs };

  // With the two clocks tied together, the latch gets what the register held before the edge.
  void pinsChanged(Socket& socket) override {
    const auto rises = [&](bool& last, Key key) { return !std::exchange(last, socket.level(key)) && last; };
    if (rises(RCLK_, RCLK)) latched_ = shifted_;
    if (rises(SRCLK_, SRCLK)) shift(socket, socket.level(SER), 1);
    if (socket.isPulledLow(SRCLR)) shifted_ = 0;
    const std::optional<u64> outputs = socket.isWired(OE) && socket.level(OE) ? std::nullopt : std::optional(latched_);
    if (std::exchange(outputs_, outputs) == outputs) return;
    socket.tell(outputs ? fmt::format("0x{:0{}x}", *outputs, 2 * socket.whole(Chips)) : "off");
  }
  void spiInput(Socket& socket, u8 byte) override {
    if (!socket.isPulledLow(SRCLR)) shift(socket, byte, 8);
  }
  std::optional<PartValue> read(const Socket& /*socket*/, u8 key) const override {
    return key == Outputs ? std::optional(static_cast<double>(outputs_.value_or(0))) : std::nullopt;
  }

 private:
  void shift(const Socket& socket, u8 bits, unsigned count) {
    shifted_ = (shifted_ << count | bits) & ((u64{1} << 8 * socket.whole(Chips)) - 1);
  }

  u64 shifted_ = 0, latched_ = 0;
  std::optional<u64> outputs_ = 0;
  bool RCLK_ = false, SRCLK_ = false;
};

}  // namespace

PartKind shiftRegisterKind() {
  return {"74hc595",
          "a shift register with latched outputs",
          {{"latch", PartKey::Input, "RCLK"},
           {"mosi", PartKey::Input, "SER", "MOSI"},
           {"sck", PartKey::Input, "SRCLK", "SCK"},
           {"oe", PartKey::Input, "OE, if it is not tied low", ""},
           {"clear", PartKey::Input, "SRCLR, if it is not tied high", ""},
           {"chips", PartKey::Whole, "how many are chained", "1", 1, 6},
           {"outputs", PartKey::Shown, "as a number whose lowest bit is the first chip's QA"}},
          ShiftRegister::make};
}

}  // namespace micafuzz
