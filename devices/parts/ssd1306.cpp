// The OLED controller, with a panel that is upright when segments and rows are remapped, as on the usual modules.
// Solomon Systech's SSD1306 datasheet.
#include <fmt/format.h>

#include <boost/crc.hpp>

#include "devices/parts/catalogue.h"
#include "devices/parts/screen_reporter.h"

namespace micafuzz {
namespace {

class Ssd1306 final : public Copyable<Ssd1306> {
 public:
  enum Key : u8 { Height, Save, Picture, RES, DC };

  void pinsChanged(Socket& socket) override {
    if (!socket.isPulledLow(RES)) return;
    set_ = {};
    command_.clear();
    reporter_.noteChange(socket);
  }
  void spiInput(Socket& socket, u8 byte) override { take(socket, byte, socket.level(DC)); }

  bool twiAddressed(Socket& socket, u8 /*address*/, bool /*isRead*/) override {
    control_.reset();
    return !socket.isPulledLow(RES);
  }
  // A control byte has Co, which says that another follows the next byte, and D/C.
  bool twiInput(Socket& socket, u8 byte) override {
    if (!control_) {
      control_ = byte;
      return true;
    }
    take(socket, byte, bit(*control_, 6));
    if (bit(*control_, 7)) control_.reset();
    return true;
  }
  u8 twiOutput(Socket& /*socket*/) override { return set_.isOn ? 0 : 0x40; }

  void onDue(Socket& socket) override {
    const std::string shown = picture(socket);
    boost::crc_32_type crc;
    crc.process_bytes(shown.data(), shown.size());
    reporter_.tell(socket,
                   fmt::format("{} pixels lit, picture {:08x}", std::ranges::count(shown, '#'), crc.checksum()));
  }
  std::optional<PartValue> read(const Socket& socket, u8 key) const override {
    return key == Picture ? std::optional(picture(socket)) : std::nullopt;
  }

 private:
  static constexpr unsigned kColumns = 128, kPages = 8, kRows = 8 * kPages;
  enum Addressing : u8 { Horizontal, Vertical, ByPage };

  // As after a reset.
  struct Settings {
    unsigned addressing = ByPage;
    unsigned column = 0, firstColumn = 0, lastColumn = kColumns - 1;
    unsigned page = 0, firstPage = 0, lastPage = kPages - 1;
    unsigned startLine = 0, offset = 0, rows = kRows;
    bool isOn = false, isAllOn = false, isInverse = false, remapsSegments = false, scansBackwards = false;
  };

  std::string picture(const Socket& socket) const {
    const auto height = static_cast<unsigned>(socket.whole(Height));
    std::string shown;
    for (unsigned y = 0; y < height; ++y) {
      const unsigned COM = height - 1 - y;
      const unsigned row = ((set_.scansBackwards ? set_.rows - 1 - COM : COM) + set_.startLine + set_.offset) % kRows;
      for (unsigned x = 0; x < kColumns; ++x) {
        const bool isSet = set_.isAllOn || bit(GDDRAM_[row / 8][kColumns - 1 - x], row % 8) != set_.isInverse;
        shown += set_.isOn && COM < set_.rows && isSet ? '#' : '.';
      }
      shown += '\n';
    }
    return shown;
  }

  // Says whether it has wrapped.
  static bool advance(unsigned& place, unsigned first, unsigned last, unsigned count) {
    const bool wraps = place == last;
    place = wraps ? first : (place + 1) % count;
    return wraps;
  }

  // "Set Segment Re-map" only affects the data that comes after it.
  void takeData(u8 byte) {
    GDDRAM_[set_.page][set_.remapsSegments ? kColumns - 1 - set_.column : set_.column] = byte;
    const auto nextColumn = [&] { return advance(set_.column, set_.firstColumn, set_.lastColumn, kColumns); };
    const auto nextPage = [&] { return advance(set_.page, set_.firstPage, set_.lastPage, kPages); };
    if (set_.addressing == Vertical) {
      if (nextPage()) nextColumn();
    } else if (nextColumn() && set_.addressing == Horizontal) {
      nextPage();
    }
  }

  static std::size_t argumentsOf(u8 code) {
    constexpr std::array<u8, 11> kWithOne{0x20, 0x23, 0x81, 0x8D, 0xA8, 0xD3, 0xD5, 0xD6, 0xD9, 0xDA, 0xDB};
    if (code == 0x26 || code == 0x27) return 6;
    if (code == 0x29 || code == 0x2A) return 5;
    return code == 0x21 || code == 0x22 || code == 0xA3 ? 2 : std::ranges::count(kWithOne, code);
  }

  void take(Socket& socket, u8 byte, bool isData) {
    if (socket.isPulledLow(RES)) return;
    reporter_.noteChange(socket);
    if (isData) return takeData(byte);
    command_.push_back(byte);
    if (command_.size() > argumentsOf(command_[0])) execute(socket, std::exchange(command_, {}));
  }

  // "Table 9-1: Command Table". Those that set the brightness or the timing change no pixel.
  void execute(Socket& socket, const Bytes& command) {
    const u8 code = command[0];
    if (code < 0x20)
      set_.column = blend(low(set_.column), code < 0x10 ? code : low(code << 4), code < 0x10 ? 0x0F : 0x70);
    if (code >= 0x40 && code < 0x80) set_.startLine = code % kRows;
    if (code >= 0xB0 && code < 0xB8) set_.page = code % kPages;
    switch (code) {
      case 0x20: set_.addressing = std::min<unsigned>(command[1] & 3, ByPage); break;
      case 0x21:
        set_.column = set_.firstColumn = command[1] % kColumns;
        set_.lastColumn = command[2] % kColumns;
        break;
      case 0x22:
        set_.page = set_.firstPage = command[1] % kPages;
        set_.lastPage = command[2] % kPages;
        break;
      case 0x2F: return socket.warnOfUnmodelled();  // scrolling
      case 0xA0:
      case 0xA1: set_.remapsSegments = bit(code, 0); break;
      case 0xA4:
      case 0xA5: set_.isAllOn = bit(code, 0); break;
      case 0xA6:
      case 0xA7: set_.isInverse = bit(code, 0); break;
      case 0xA8: set_.rows = command[1] % kRows + 1; break;
      case 0xAE:
      case 0xAF: set_.isOn = bit(code, 0); break;
      case 0xC0:
      case 0xC8: set_.scansBackwards = bit(code, 3); break;
      case 0xD3: set_.offset = command[1] % kRows; break;
      default: break;
    }
  }

  std::array<std::array<u8, kColumns>, kPages> GDDRAM_{};  // by segment
  Settings set_;
  Bytes command_;
  std::optional<u8> control_;
  ScreenReporter reporter_;
};

}  // namespace

std::vector<PartKind> oledKinds() {
  std::vector<PartKey> keys{{"height", PartKey::Whole, "of the panel, in pixels", "64", 16, 64},
                            {"save", PartKey::Saved, "gets the last picture, as PNG", ""},
                            {"picture", PartKey::Shown, "its rows, as lines of # for a lit pixel and . for a dark one"},
                            {"reset", PartKey::Input, "RES, if it is wired", ""}};
  PartKind onTwi{"ssd1306", "an OLED display of 128 columns on the TWI", withTwiKeys(keys, "0x3c"), Ssd1306::make};
  keys.push_back({"dc", PartKey::Input, "D/C"});
  return {std::move(onTwi),
          {"ssd1306-spi", "an OLED display of 128 columns on the SPI", withSpiKeys(keys, false), Ssd1306::make}};
}

}  // namespace micafuzz
