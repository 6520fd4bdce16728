// An SD card in SPI mode. "SD Physical Layer Simplified Specification", chapter 7.
#include <fmt/format.h>

#include <boost/crc.hpp>

#include "devices/parts/catalogue.h"
#include "devices/parts/part.h"

namespace micafuzz {
namespace {

u8 crc7WithEndBit(std::span<const u8> bytes) {
  boost::crc_basic<7> crc(0x09);
  crc.process_bytes(bytes.data(), bytes.size());
  return low(crc.checksum() << 1 | 1);
}

u16 crcOfBlock(std::span<const u8> bytes) {
  boost::crc_optimal<16, 0x1021> crc;
  crc.process_bytes(bytes.data(), bytes.size());
  return crc.checksum();
}

class SdCard final : public Copyable<SdCard> {
 public:
  enum Key : u8 { Image, Save, HighCapacity, StartTime, ReadTime, WriteTime };

  explicit SdCard(const PartSetup& setup) : memory_(setup.contents) {}

  // When it is selected again it shows that it is busy at once.
  void spiSelected(Socket& socket, bool isSelected) override {
    command_.clear();
    if (!isSelected && isBusy(socket)) reply({});
  }

  u8 spiOutput(const Socket& socket) const override {
    return sent_ < reply_.size() ? reply_[sent_] : isBusy(socket) ? 0 : 0xFF;
  }

  void spiInput(Socket& socket, u8 byte) override {
    if (sent_ < reply_.size()) ++sent_;
    if (takesBlock_) return takeData(socket, byte);
    if (!command_.empty() || byte >> 6 == 1) return takeCommandByte(socket, byte);
    if (sent_ < reply_.size() || isBusy(socket)) return;
    if (transfer_ == Transfer::Write) return takeToken(socket, byte);
    if (transfer_ == Transfer::Read) offerBlock(socket);
  }

  const SparseMemory* memory() const override { return &memory_; }

 private:
  // clang-format off
  enum Command : u8 {
    GO_IDLE_STATE = 0, SEND_OP_COND = 1, SEND_IF_COND = 8, SEND_CSD = 9, SEND_CID = 10, STOP_TRANSMISSION = 12,
    SEND_STATUS = 13, SET_BLOCKLEN = 16, READ_SINGLE_BLOCK = 17, READ_MULTIPLE_BLOCK = 18, WRITE_BLOCK = 24,
    WRITE_MULTIPLE_BLOCK = 25, ERASE_WR_BLK_START = 32, ERASE_WR_BLK_END = 33, ERASE = 38, APP_CMD = 55, READ_OCR = 58,
    CRC_ON_OFF = 59,
    kApplication = 64, SD_STATUS = kApplication + 13, SET_WR_BLK_ERASE_COUNT = kApplication + 23,
    SD_SEND_OP_COND = kApplication + 41, SEND_SCR = kApplication + 51
  };
  // clang-format on
  enum R1 : u8 {
    Fine = 0,
    InIdleState = 1,
    IllegalCommand = 4,
    CrcError = 8,
    AddressError = 0x20,
    ParameterError = 0x40
  };
  enum Token : u8 { DataAccepted = 0xE5, DataCrcError = 0xEB, StartOfMany = 0xFC, StopTran = 0xFD, StartBlock = 0xFE };
  enum class Transfer : u8 { None, Read, Write };
  static constexpr u64 kBytes = SparseMemory::kBlockBytes;

  bool isBusy(const Socket& socket) const { return socket.now < busyUntil_; }

  void reply(Bytes bytes) {
    reply_ = std::move(bytes);
    sent_ = 0;
  }
  // One byte of waiting comes first.
  void answer(u8 errors, const Bytes& rest = {}) {
    reply({0xFF, low(errors | (isReady_ ? Fine : InIdleState))});
    reply_.insert(reply_.end(), rest.begin(), rest.end());
  }
  void appendBlock(const Bytes& data) {
    const u16 crc = crcOfBlock(data);
    reply_.insert(reply_.end(), {0xFF, StartBlock});
    reply_.insert(reply_.end(), data.begin(), data.end());
    reply_.insert(reply_.end(), {high(crc), low(crc)});
  }
  void answerWithRegister(Bytes contents) {
    contents.push_back(crc7WithEndBit(contents));
    answer(Fine);
    appendBlock(contents);
  }

  void takeCommandByte(Socket& socket, u8 byte) {
    command_.push_back(byte);
    if (command_.size() < 6) return;
    const Bytes frame = std::exchange(command_, {});
    const u8 index = frame[0] & 0x3F;
    if (isBusy(socket) && index != GO_IDLE_STATE)
      return socket.complain("a command came while it was busy", fmt::format("CMD{} is ignored", index));
    // Until CMD0 it is in SD mode, where every CRC counts. So does that of CMD8.
    const bool isIntact = frame[5] == crc7WithEndBit(std::span(frame).first(5));
    if (!isInSpiMode_ && (index != GO_IDLE_STATE || !isIntact)) return;
    if (!isIntact && (checksCrc_ || index == SEND_IF_COND)) return answer(CrcError);
    transfer_ = Transfer::None;
    // "Application-Specific Commands": after CMD55, a number that has no such meaning keeps its usual one.
    constexpr std::array<u8, 6> kApplicationCommands{13, 22, 23, 41, 42, 51};
    const bool isSpecific =
        std::exchange(isApplicationCommand_, false) && std::ranges::count(kApplicationCommands, index) > 0;
    const Command command{low(index + (isSpecific ? kApplication : 0))};
    const u32 argument = u32{word(frame[1], frame[2])} << 16 | word(frame[3], frame[4]);
    if (!identifies(socket, command, argument)) isReady_ ? execute(socket, command, argument) : answer(IllegalCommand);
  }

  // The commands that it takes before it is ready.
  bool identifies(const Socket& socket, Command command, u32 argument) {
    constexpr unsigned HCS = 30;
    const u8 powerAndCapacity = !isReady_ ? 0 : socket.isOn(HighCapacity) ? 0xC0 : 0x80;
    switch (command) {
      case GO_IDLE_STATE:
        std::tie(isInSpiMode_, isReady_, checksCrc_, readyAt_, busyUntil_) = std::tuple(true, false, false, kNever, 0);
        break;
      case SEND_IF_COND: answer(Fine, {0, 0, low(argument >> 8 & 1), low(argument)}); return true;
      case READ_OCR: answer(Fine, {powerAndCapacity, 0xFF, 0x80, 0}); return true;
      case APP_CMD: isApplicationCommand_ = true; break;
      case CRC_ON_OFF: checksCrc_ = bit(argument, 0); break;
      case SEND_OP_COND:
      case SD_SEND_OP_COND:
        if (bit(argument, HCS) || !socket.isOn(HighCapacity))
          readyAt_ = std::min(readyAt_, socket.now + socket.whole(StartTime));
        isReady_ = socket.now >= readyAt_;
        break;
      default: return false;
    }
    answer(Fine);
    return true;
  }

  // Version 2 counts 512 KiB. Version 1 gets the largest multiplier, and larger blocks if it needs them.
  Bytes CSD(const Socket& socket) const {
    if (socket.isOn(HighCapacity)) {
      const u64 size = std::max<u64>(memory_.size() >> 19, 1) - 1;
      return {0x40, 0x0E, 0, 0x32, 0x5B, 0x59, 0, low(size >> 16), high(size), low(size), 0x7F, 0x80, 0x0A, 0x40, 0};
    }
    const unsigned READ_BL_LEN = memory_.size() > 1 << 30 ? 10 : 9;
    const u64 size = std::max<u64>(memory_.size() >> (9 + READ_BL_LEN), 1) - 1;
    return {0,
            0x26,
            0,
            0x32,
            0x5B,
            low(0x50 | READ_BL_LEN),
            low(0x80 | (size >> 10 & 3)),
            low(size >> 2),
            low(size << 6),
            0x03,
            0xFF,
            0x80,
            0x0A,
            0x40,
            0};
  }

  u8 locate(const Socket& socket, u32 argument, u64& address) const {
    address = socket.isOn(HighCapacity) ? argument * kBytes : argument;
    return address % kBytes != 0 ? AddressError : address + kBytes > memory_.size() ? ParameterError : Fine;
  }

  void beginTransfer(const Socket& socket, Transfer transfer, bool hasManyBlocks, u32 argument) {
    const u8 errors = locate(socket, argument, address_);
    answer(errors);
    if (errors != Fine) return;
    std::tie(transfer_, hasManyBlocks_, dataAt_) =
        std::tuple(transfer, hasManyBlocks, socket.now + socket.whole(ReadTime));
  }

  void execute(Socket& socket, Command command, u32 argument) {
    switch (command) {
      case SEND_CSD: return answerWithRegister(CSD(socket));
      case SEND_CID: return answerWithRegister({0, 'M', 'F', 'M', 'O', 'D', 'E', 'L', 0x10, 0, 0, 0, 1, 0x01, 0x41});
      case STOP_TRANSMISSION: return reply({0xFF, 0xFF, Fine});
      case SEND_STATUS: return answer(Fine, {0});
      case SET_WR_BLK_ERASE_COUNT: return answer(Fine);
      case SET_BLOCKLEN:
        if (argument != kBytes && !socket.isOn(HighCapacity)) socket.warnOfUnmodelled();
        return answer(argument > kBytes ? ParameterError : Fine);
      case READ_SINGLE_BLOCK:
      case READ_MULTIPLE_BLOCK: return beginTransfer(socket, Transfer::Read, command == READ_MULTIPLE_BLOCK, argument);
      case WRITE_BLOCK:
      case WRITE_MULTIPLE_BLOCK: return beginTransfer(socket, Transfer::Write, command != WRITE_BLOCK, argument);
      case ERASE_WR_BLK_START: return answer(locate(socket, argument, eraseFirst_));
      case ERASE_WR_BLK_END: return answer(locate(socket, argument, eraseLast_));
      case ERASE:
        if (eraseFirst_ <= eraseLast_) memory_.erase(eraseFirst_, eraseLast_ - eraseFirst_ + kBytes);
        busyUntil_ = socket.now + socket.whole(WriteTime);
        return answer(Fine);
      case SD_STATUS: answer(Fine, {0}); return appendBlock(Bytes(64));
      case SEND_SCR: answer(Fine); return appendBlock({0x02, 0x05, 0, 0, 0, 0, 0, 0});
      default: socket.warnOfUnmodelled(); return answer(IllegalCommand);
    }
  }

  void offerBlock(const Socket& socket) {
    constexpr u8 kOutOfRange = 0x08;
    if (socket.now < dataAt_) return;
    const bool isInRange = address_ + kBytes <= memory_.size();
    reply(isInRange ? Bytes{} : Bytes{kOutOfRange});
    if (isInRange) appendBlock(memory_.read(std::exchange(address_, address_ + kBytes), kBytes));
    if (!hasManyBlocks_ || !isInRange) transfer_ = Transfer::None;
  }

  void takeToken(const Socket& socket, u8 byte) {
    takesBlock_ = byte == (hasManyBlocks_ ? StartOfMany : StartBlock);
    if (!hasManyBlocks_ || byte != StopTran) return;
    transfer_ = Transfer::None;
    reply({0xFF});
    busyUntil_ = socket.now + socket.whole(WriteTime);
  }

  void takeData(const Socket& socket, u8 byte) {
    constexpr u8 kWriteError = 0xED;
    block_.push_back(byte);
    if (block_.size() < kBytes + 2) return;
    const Bytes block = std::exchange(block_, {});
    takesBlock_ = false;
    if (!hasManyBlocks_) transfer_ = Transfer::None;
    if (checksCrc_ && crcOfBlock(block) != 0) return reply({DataCrcError});
    if (address_ + kBytes > memory_.size()) return reply({kWriteError});
    memory_.write(std::exchange(address_, address_ + kBytes), std::span(block).first(kBytes));
    reply({DataAccepted});
    busyUntil_ = socket.now + socket.whole(WriteTime);
  }

  SparseMemory memory_;
  Bytes command_, block_, reply_;
  std::size_t sent_ = 0;  // of the reply
  Transfer transfer_ = Transfer::None;
  u64 address_ = 0, eraseFirst_ = 0, eraseLast_ = 0;
  Cycle readyAt_ = kNever, dataAt_ = 0, busyUntil_ = 0;
  bool isInSpiMode_ = false, isReady_ = false, checksCrc_ = false, isApplicationCommand_ = false;
  bool hasManyBlocks_ = false, takesBlock_ = false;
};

}  // namespace

PartKind sdCardKind() {
  return {
      "sd",
      "an SD card on the SPI",
      withSpiKeys({{"image", PartKey::Contents, "the whole card, which a run does not change"},
                   {"save", PartKey::Saved, "gets the card as it is at the end; it may be the image", ""},
                   {"sdhc", PartKey::Switch, "it counts blocks, and not bytes", "yes"},
                   {"start-time", PartKey::Time, "until it is ready; a card may take 1s", "20ms"},
                   {"read-time", PartKey::Time, "until a block comes; a card may take 100ms", "200us"},
                   {"write-time", PartKey::Time, "of a block; a card may take 250ms", "2ms", 0, 1, PartKey::Settable}}),
      SdCard::make,
      0,
      0};
}

}  // namespace micafuzz
