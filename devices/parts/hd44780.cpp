// The character display, on its own pins or behind a PCF8574. Hitachi's HD44780U datasheet, at 270 kHz.
#include <fmt/format.h>

#include "devices/parts/catalogue.h"
#include "devices/parts/screen_reporter.h"

namespace micafuzz {
namespace {

class Hd44780 : public Part {
 public:
  enum Key : u8 { Columns, Rows, Text, kOwnKeys };

  Hd44780() { DDRAM_.fill(' '); }

  void onDue(Socket& socket) override { reporter_.tell(socket, text(socket)); }
  std::optional<PartValue> read(const Socket& socket, u8 key) const override {
    return key == Text ? std::optional(text(socket)) : std::nullopt;
  }

 protected:
  struct Lines {
    bool RS, RW, E;
    u8 DB;
  };

  // Gives what it puts on the data lines. It acts as E falls, on what the lines had until then.
  std::optional<u8> follow(Socket& socket, Lines lines) {
    const Lines before = std::exchange(lines_, lines);
    if (before.E && !lines.E) before.RW ? endRead(socket, before.RS) : write(socket, before);
    if (!lines.E || !lines.RW) return std::nullopt;
    if (!before.E && !isSecondNibble_) output_ = lines.RS ? cell() : low(AC_ | (socket.now < busyUntil_ ? 0x80 : 0));
    return isSecondNibble_ ? low(output_ << 4) : output_;
  }

 private:
  static constexpr u64 kUsualMicroseconds = 37;
  static constexpr u64 kHomeMicroseconds = 1520;
  static constexpr unsigned kCells = 80;
  static constexpr unsigned kSecondLine = 0x40;

  unsigned lineLength() const { return N_ ? kCells / 2 : kCells; }
  u8& cell() { return isInCGRAM_ ? CGRAM_[AC_ % CGRAM_.size()] : DDRAM_[AC_]; }

  // Rows 3 and 4 of a module go on where 1 and 2 end.
  std::string text(const Socket& socket) const {
    const u64 columns = socket.whole(Columns);
    std::string shown;
    for (u64 row = 0; D_ && row < socket.whole(Rows); ++row) {
      for (u64 column = 0; column < columns && (N_ || row % 2 == 0); ++column)
        shown +=
            static_cast<char>(DDRAM_[row % 2 * kSecondLine + (row / 2 * columns + column + shift_) % lineLength()]);
      shown.erase(shown.find_last_not_of(' ') + 1);
      shown += '\n';
    }
    return shown.erase(shown.find_last_not_of('\n') + 1);
  }

  bool completesByte() { return DL_ || !(isSecondNibble_ = !isSecondNibble_); }

  void moveCursor(bool isForward) {
    if (isInCGRAM_) {
      AC_ = low((AC_ + (isForward ? 1U : ~0U)) % CGRAM_.size());
      return;
    }
    const unsigned place = N_ ? AC_ / kSecondLine * lineLength() + AC_ % kSecondLine : AC_;
    const unsigned next = (place + (isForward ? 1 : kCells - 1)) % kCells;
    AC_ = low(next / lineLength() * kSecondLine + next % lineLength());
  }
  void shiftDisplay(bool isLeft) { shift_ = (shift_ + (isLeft ? 1 : kCells - 1)) % kCells; }

  void endRead(const Socket& socket, bool RS) {
    if (!completesByte() || !RS) return;
    moveCursor(ID_);
    busyUntil_ = socket.now + socket.microseconds(kUsualMicroseconds);
  }

  void write(Socket& socket, Lines lines) {
    // Many drivers choose four bits with the halves of one command, such as 0x32, and work.
    const bool choosesWidth = DL_ && !lines.RS && lines.DB >> 5 == 1;
    if (socket.now < busyUntil_ && !choosesWidth) {
      socket.complain("it was written to while it was busy",
                      fmt::format("{:.1f} us too early", socket.microsecondsIn(busyUntil_ - socket.now)));
    }
    input_ = isSecondNibble_ ? blend(input_, lines.DB >> 4, 0x0F) : lines.DB;
    if (!completesByte()) return;
    const bool goesHome = !lines.RS && input_ >= 1 && input_ <= 3;
    busyUntil_ = socket.now + socket.microseconds(goesHome ? kHomeMicroseconds : kUsualMicroseconds);
    reporter_.noteChange(socket);
    if (!lines.RS) return execute(input_);
    cell() = input_;
    if (S_ && !isInCGRAM_) shiftDisplay(ID_);
    moveCursor(ID_);
  }

  // "Table 6: Instructions". The highest bit that is set tells which it is.
  void execute(u8 code) {
    switch (std::bit_width(code)) {
      case 1:
        DDRAM_.fill(' ');
        ID_ = true;
        [[fallthrough]];
      case 2: std::tie(AC_, shift_, isInCGRAM_) = std::tuple(0, 0, false); break;
      case 3: std::tie(ID_, S_) = std::tuple(bit(code, 1), bit(code, 0)); break;
      case 4: D_ = bit(code, 2); break;
      case 5: bit(code, 3) ? shiftDisplay(!bit(code, 2)) : moveCursor(bit(code, 2)); break;
      case 6: std::tie(DL_, N_) = std::tuple(bit(code, 4), bit(code, 3)); break;
      case 7: std::tie(AC_, isInCGRAM_) = std::tuple(code & 0x3F, true); break;
      case 8: std::tie(AC_, isInCGRAM_) = std::tuple(code & 0x7F, false); break;
      default: break;
    }
  }

  std::array<u8, 128> DDRAM_{};
  std::array<u8, 64> CGRAM_{};
  Lines lines_{};
  ScreenReporter reporter_;
  Cycle busyUntil_ = 0;
  unsigned shift_ = 0;
  u8 AC_ = 0, input_ = 0, output_ = 0;
  bool DL_ = true, N_ = false, D_ = false, ID_ = true, S_ = false;  // "Initializing by Internal Reset Circuit"
  bool isInCGRAM_ = false, isSecondNibble_ = false;
};

class ParallelDisplay final : public Copyable<ParallelDisplay, Hd44780> {
 public:
  enum PinKey : u8 { RS = kOwnKeys, RW, E, DB0 };

  void pinsChanged(Socket& socket) override {
    u8 DB = 0;
    for (u8 line = 0; line < 8; ++line) setBits(DB, 1U << line, socket.level(DB0 + line));
    const std::optional<u8> output = follow(socket, {socket.level(RS), socket.level(RW), socket.level(E), DB});
    for (u8 line = 0; line < 8; ++line) socket.drive(DB0 + line, output ? driveOf(bit(*output, line)) : Drive::None);
  }
};

// The usual backpack: RS, RW, E and the backlight on P0 to P3, and the data on P4 to P7.
class ExpandedDisplay final : public Copyable<ExpandedDisplay, Hd44780> {
 public:
  bool twiInput(Socket& socket, u8 byte) override {
    const std::optional<u8> output = follow(socket, {bit(byte, 0), bit(byte, 1), bit(byte, 2), low(byte & 0xF0)});
    port_ = byte & (output.value_or(0xFF) | 0x0F);
    return true;
  }
  u8 twiOutput(Socket& /*socket*/) override { return port_; }

 private:
  u8 port_ = 0xFF;
};

}  // namespace

std::vector<PartKind> characterDisplayKinds() {
  const std::vector<PartKey> shared{{"columns", PartKey::Whole, "of the module", "16", 1, 40},
                                    {"rows", PartKey::Whole, "of the module", "2", 1, 4},
                                    {"text", PartKey::Shown, "its rows, as lines without blanks at their ends"}};
  std::vector<PartKey> parallel = shared;
  parallel.insert(parallel.end(), {{"rs", PartKey::Input, "RS"},
                                   {"rw", PartKey::Input, "R/W, if it is not tied low", ""},
                                   {"e", PartKey::Input, "E"}});
  for (unsigned line = 0; line < 8; ++line) {
    parallel.push_back({fmt::format("d{}", line), PartKey::Shared,
                        fmt::format("DB{}{}", line, line < 4 ? ", if the bus has 8 bits" : ""),
                        line < 4 ? std::optional<std::string>("") : std::nullopt});
  }
  return {{"hd44780", "a character display", parallel, ParallelDisplay::make},
          {"hd44780-i2c", "a character display behind a PCF8574 on the TWI", withTwiKeys(shared, "0x27"),
           ExpandedDisplay::make}};
}

}  // namespace micafuzz
