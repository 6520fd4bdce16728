// SPI NOR flash, by Winbond's W25Q32JV datasheet, with its typical times.
#include <fmt/format.h>

#include "devices/parts/catalogue.h"
#include "devices/parts/part.h"

namespace micafuzz {
namespace {

class NorFlash final : public Copyable<NorFlash> {
 public:
  explicit NorFlash(const PartSetup& setup) : memory_(setup.contents) {}

  void spiSelected(Socket& socket, bool isSelected) override {
    if (!isSelected && count_ > 0) execute(socket);
    count_ = address_ = 0;
    page_.clear();
  }

  u8 spiOutput(const Socket& socket) const override {
    const u8 capacity = low(std::countr_zero(memory_.size()));
    if (count_ == 0) return 0xFF;
    switch (instruction_) {
      case ReadStatus1: return low(status_ | (isBusy(socket) ? 3 : WEL_ ? 2 : 0));
      case ReadStatus2: return suspendedFor_ != 0 ? 0x80 : 0;
      case ReadStatus3: return 0x60;
      case Read: return count_ < 4 ? 0xFF : memory_.at((address_ + count_ - 4) % memory_.size());
      case FastRead: return count_ < 5 ? 0xFF : memory_.at((address_ + count_ - 5) % memory_.size());
      case JedecId: return count_ == 1 ? kWinbond : count_ == 2 ? kMemoryType : count_ == 3 ? capacity : 0;
      case ManufacturerId: return count_ < 4 ? 0xFF : bit(address_ + count_, 0) ? low(capacity - 1) : kWinbond;
      case ReleasePowerDown: return count_ < 4 ? 0xFF : low(capacity - 1);
      case UniqueId: return count_ < 5 ? 0xFF : low(count_ - 4);
      default: return 0xFF;
    }
  }

  // "Page Program": the address wraps within the page, and later bytes replace earlier ones.
  void spiInput(Socket& socket, u8 byte) override {
    const u64 position = count_++;
    if (position == 0) return takeInstruction(socket, Instruction{byte});
    if (position < 4) {
      address_ = address_ << 8 | byte;
    } else if (instruction_ == PageProgram) {
      page_.resize(kPageBytes, 0xFF);
      page_[(address_ + position - 4) % kPageBytes] = byte;
    }
  }

  const SparseMemory* memory() const override { return &memory_; }

 private:
  // clang-format off
  enum Instruction : u8 {
    Nothing = 0x00, WriteStatus1 = 0x01, PageProgram = 0x02, Read = 0x03, WriteDisable = 0x04, ReadStatus1 = 0x05,
    WriteEnable = 0x06, FastRead = 0x0B, ReadStatus3 = 0x15, SectorErase = 0x20, ReadStatus2 = 0x35, UniqueId = 0x4B,
    VolatileWriteEnable = 0x50, BlockErase32 = 0x52, OtherChipErase = 0x60, EnableReset = 0x66, Suspend = 0x75,
    Resume = 0x7A, ManufacturerId = 0x90, Reset = 0x99, JedecId = 0x9F, ReleasePowerDown = 0xAB, PowerDown = 0xB9,
    ChipErase = 0xC7, BlockErase64 = 0xD8, Idle = 0xFF
  };
  // clang-format on
  static constexpr u8 kWinbond = 0xEF, kMemoryType = 0x40;
  static constexpr u64 kPageBytes = 256;

  bool isBusy(const Socket& socket) const { return socket.now < busyUntil_; }

  void takeInstruction(Socket& socket, Instruction instruction) {
    constexpr std::array kWhileBusy{ReadStatus1, ReadStatus2, ReadStatus3, Suspend, EnableReset, Reset, Nothing, Idle};
    instruction_ = isPoweredDown_ && instruction != ReleasePowerDown ? Nothing : instruction;
    if (!isBusy(socket) || std::ranges::count(kWhileBusy, instruction_) > 0) return;
    // Drivers send Write Enable before Suspend, for Micron's sake. Its loss shows if a write then lacks it. And they
    // cannot wait before they wake a chip, as one that sleeps seems busy.
    if (instruction != WriteEnable && instruction != WriteDisable && instruction != ReleasePowerDown)
      socket.complain("an instruction came while it was busy", fmt::format("0x{:02x} is ignored", low(instruction)));
    instruction_ = Nothing;
  }

  bool beginsToWrite(Socket& socket, u64 microseconds) {
    if (!std::exchange(WEL_, false)) {
      socket.complain("a write came without Write Enable", fmt::format("0x{:02x} is ignored", low(instruction_)));
      return false;
    }
    busyUntil_ = socket.now + socket.microseconds(microseconds);
    maySuspend_ = suspendedFor_ == 0 && count_ >= 4;
    return true;
  }

  u64 startOf(u64 size) const { return address_ % memory_.size() / size * size; }

  void erase(Socket& socket, u64 size, u64 milliseconds) {
    if (count_ == (size == memory_.size() ? 1 : 4) && beginsToWrite(socket, 1000 * milliseconds))
      memory_.erase(startOf(size), size);
  }

  void program(Socket& socket) {
    if (page_.empty() || !beginsToWrite(socket, 400)) return;
    std::ranges::transform(page_, memory_.read(startOf(kPageBytes), kPageBytes), page_.begin(), std::bit_and<u8>());
    memory_.write(startOf(kPageBytes), page_);
  }

  void writeStatus(Socket& socket, bool isVolatile) {
    constexpr u8 kBlockProtect = 0x1C;
    if (count_ < 2 || !(isVolatile || beginsToWrite(socket, 10'000))) return;
    status_ = low(address_ >> 8 * (std::min<u64>(count_, 4) - 2) & 0xFC);
    if ((status_ & kBlockProtect) != 0 || (count_ > 2 && low(address_) != 0)) socket.warnOfUnmodelled();
  }

  // "Erase / Program Suspend": it takes tSUS, and is ignored in a chip erase and while the status is written.
  void suspend(const Socket& socket) {
    if (!isBusy(socket) || !std::exchange(maySuspend_, false)) return;
    suspendedFor_ = std::exchange(busyUntil_, socket.now + socket.microseconds(20)) - socket.now;
  }

  void resume(const Socket& socket) {
    if (suspendedFor_ == 0) return;
    busyUntil_ = socket.now + std::exchange(suspendedFor_, 0);
    std::tie(WEL_, maySuspend_) = std::tuple(false, true);
  }

  void execute(Socket& socket) {
    const Instruction before = std::exchange(previous_, instruction_);
    switch (instruction_) {
      case WriteEnable:
      case WriteDisable: WEL_ = instruction_ == WriteEnable; break;
      case WriteStatus1: return writeStatus(socket, before == VolatileWriteEnable);
      case PageProgram: return program(socket);
      case SectorErase: return erase(socket, 4 << 10, 45);
      case BlockErase32: return erase(socket, 32 << 10, 120);
      case BlockErase64: return erase(socket, 64 << 10, 150);
      case ChipErase:
      case OtherChipErase: return erase(socket, memory_.size(), 2500 * (memory_.size() >> 20));
      case PowerDown:
      case ReleasePowerDown: isPoweredDown_ = instruction_ == PowerDown; break;
      case Suspend: return suspend(socket);
      case Resume: return resume(socket);
      case Reset:
        if (before == EnableReset) std::tie(WEL_, busyUntil_, suspendedFor_) = std::tuple(false, 0, 0);
        break;
      // clang-format off
      case Nothing: case Idle: case Read: case FastRead: case ReadStatus1: case ReadStatus2: case ReadStatus3:
      case UniqueId: case JedecId: case ManufacturerId: case EnableReset: case VolatileWriteEnable: break;
      // clang-format on
      default: socket.warnOfUnmodelled();
    }
  }

  SparseMemory memory_;
  Bytes page_;
  Instruction instruction_ = Nothing, previous_ = Nothing;
  u64 count_ = 0;  // of the bytes since it was selected
  u64 address_ = 0;
  Cycle busyUntil_ = 0;
  Cycle suspendedFor_ = 0;
  u8 status_ = 0;
  bool WEL_ = false, isPoweredDown_ = false, maySuspend_ = false;
};

}  // namespace

std::vector<PartKind> norFlashKinds() {
  std::vector<PartKind> kinds;
  for (const u64 megabits : {8U, 16U, 32U, 64U, 128U}) {
    kinds.push_back({fmt::format("w25q{}", megabits == 8 ? 80 : megabits), "a NOR flash on the SPI",
                     withSpiKeys({{"file", PartKey::Contents, "what it holds at first", ""},
                                  {"save", PartKey::Saved, "gets what it holds at the end", ""},
                                  {"contents", PartKey::Shown, "all its bytes"}}),
                     NorFlash::make, megabits << 17});
  }
  return kinds;
}

}  // namespace micafuzz
