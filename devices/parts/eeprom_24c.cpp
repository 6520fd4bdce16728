// The serial EEPROMs from the 24C01 to the 24C512. Microchip's AT24C datasheets.
#include <fmt/format.h>

#include "devices/parts/catalogue.h"
#include "devices/parts/part.h"

namespace micafuzz {
namespace {

// Up to here, the address bits above the lowest eight are part of the TWI address.
constexpr u64 kLargestWithShortAddress = 2048;

class Eeprom24c final : public Copyable<Eeprom24c> {
 public:
  enum Key : u8 { File, Save, Page, WriteTime, WP, Contents };

  explicit Eeprom24c(const PartSetup& setup) : memory_(setup.contents) {}

  // "Acknowledge Polling": it is deaf while it writes.
  bool twiAddressed(Socket& socket, u8 address, bool isRead) override {
    if (socket.now < busyUntil_) return false;
    addressBytesLeft_ = isRead ? 0 : memory_.size() > kLargestWithShortAddress ? 2 : 1;
    wanted_ = address & (socket.setup.kind->twiAddresses - 1U);
    return true;
  }

  // "Page Write": only the address within the page counts on.
  bool twiInput(Socket& socket, u8 byte) override {
    if (addressBytesLeft_ > 0) {
      wanted_ = wanted_ << 8 | byte;
      if (--addressBytesLeft_ == 0) pointer_ = wanted_ % memory_.size();
      return true;
    }
    const u64 size = socket.whole(Page);
    if (page_.empty()) page_ = memory_.read(pageStart(socket), size);
    page_[pointer_ % size] = byte;
    pointer_ = pageStart(socket) + (pointer_ + 1) % size;
    return true;
  }

  u8 twiOutput(Socket& /*socket*/) override {
    return memory_.at(std::exchange(pointer_, (pointer_ + 1) % memory_.size()));
  }

  void twiEnded(Socket& socket, bool isStop) override {
    const Bytes page = std::exchange(page_, {});
    if (page.empty() || !isStop || socket.level(WP)) return;
    memory_.write(pageStart(socket), page);
    busyUntil_ = socket.now + socket.whole(WriteTime);
  }

  const SparseMemory* memory() const override { return &memory_; }

 private:
  u64 pageStart(const Socket& socket) const { return pointer_ - pointer_ % socket.whole(Page); }

  SparseMemory memory_;
  Bytes page_;  // as it will be written
  Cycle busyUntil_ = 0;
  u64 pointer_ = 0;
  u64 wanted_ = 0;
  unsigned addressBytesLeft_ = 0;
};

}  // namespace

std::vector<PartKind> eepromKinds() {
  constexpr auto kPageBytesByKilobits = std::to_array<std::pair<u64, unsigned>>(
      {{1, 8}, {2, 8}, {4, 16}, {8, 16}, {16, 16}, {32, 32}, {64, 32}, {128, 64}, {256, 64}, {512, 128}});
  std::vector<PartKind> kinds;
  for (const auto& [kilobits, pageBytes] : kPageBytesByKilobits) {
    const u64 bytes = 128 * kilobits;
    kinds.push_back({fmt::format("24c{:02}", kilobits), "an EEPROM on the TWI",
                     withTwiKeys({{"file", PartKey::Contents, "what it holds at first", ""},
                                  {"save", PartKey::Saved, "gets what it holds at the end", ""},
                                  {"page", PartKey::Whole, "bytes a page", std::to_string(pageBytes), 1, 128},
                                  {"write-time", PartKey::Time, "of a page", "5ms"},
                                  {"wp", PartKey::Input, "protects it when high", ""},
                                  {"contents", PartKey::Shown, "all its bytes"}},
                                 "0x50"),
                     Eeprom24c::make, bytes, 0xFF,
                     low(bytes > kLargestWithShortAddress ? 1 : std::max<u64>(bytes / 256, 1))});
  }
  return kinds;
}

}  // namespace micafuzz
