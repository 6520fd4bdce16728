#include "devices/parts/at45db041.h"

#include <algorithm>
#include <utility>

namespace micafuzz {
namespace {

enum StatusBit : u8 { COMP = 6, RDY = 7 };
constexpr u8 kDensityCode = 0x1C;
constexpr u16 kPagesPerBlock = 8;
constexpr u8 kLongestHeader = 8;

// Typical values.
constexpr u64 kStandbyMicroamps = 2;
constexpr u64 kReadMicroamps = 4000;
constexpr u64 kProgramMicroamps = 15'000;

constexpr At45db041::Page kErasedPage = [] {
  At45db041::Page page{};
  page.fill(0xFF);
  return page;
}();

}  // namespace

enum class At45db041::Action : u8 {
  ReadStatus,
  ReadArray,
  ReadPage,
  ReadBuffer,
  WriteBuffer,
  // These keep the chip busy.
  ProgramThroughBuffer,
  EraseAndProgram,
  Program,
  ErasePage,
  EraseBlock,
  Transfer,
  Compare,
  Rewrite,
};

struct At45db041::Command {
  u8 opcode;
  Action action;
  u8 buffer;
  u8 headerBytes;
  u16 microseconds;  // the most that it may take

  constexpr bool reads() const { return action <= Action::ReadBuffer; }
  // Each way to read has a second opcode, without bit 7, for the modes "Inactive Clock Polarity Low or High".
  constexpr bool isForSpiModes() const { return bit(opcode, 7); }
  constexpr bool needsArray() const {
    return action != Action::ReadStatus && action != Action::ReadBuffer && action != Action::WriteBuffer;
  }
};

const At45db041::Command* At45db041::command() const {
  using enum Action;
  // clang-format off
  static constexpr std::array<Command, 26> kCommands{{
      {0xD7, ReadStatus, 0, 1, 0}, {0x57, ReadStatus, 0, 1, 0},
      {0xE8, ReadArray, 0, 8, 0}, {0x68, ReadArray, 0, 8, 0},
      {0xD2, ReadPage, 0, 8, 0}, {0x52, ReadPage, 0, 8, 0},
      {0xD4, ReadBuffer, 0, 5, 0}, {0x54, ReadBuffer, 0, 5, 0}, {0xD6, ReadBuffer, 1, 5, 0}, {0x56, ReadBuffer, 1, 5, 0},
      {0x84, WriteBuffer, 0, 4, 0}, {0x87, WriteBuffer, 1, 4, 0},
      {0x82, ProgramThroughBuffer, 0, 4, 20'000}, {0x85, ProgramThroughBuffer, 1, 4, 20'000},
      {0x83, EraseAndProgram, 0, 4, 20'000}, {0x86, EraseAndProgram, 1, 4, 20'000},
      {0x88, Program, 0, 4, 14'000}, {0x89, Program, 1, 4, 14'000},
      {0x81, ErasePage, 0, 4, 8000}, {0x50, EraseBlock, 0, 4, 12'000},
      {0x53, Transfer, 0, 4, 250}, {0x55, Transfer, 1, 4, 250},
      {0x60, Compare, 0, 4, 250}, {0x61, Compare, 1, 4, 250},
      {0x58, Rewrite, 0, 4, 20'000}, {0x59, Rewrite, 1, 4, 20'000},
  }};
  // clang-format on
  const auto* found = std::ranges::find(kCommands, header_[0], &Command::opcode);
  return found == kCommands.end() ? nullptr : found;
}

At45db041::At45db041() { buffers_.fill(kErasedPage); }

// Its own timing of the first bit keeps it off the harness's SPI, so the keys have other names.
SharedPartKind At45db041::kind() {
  static const auto kKind = std::make_shared<const PartKind>(PartKind{"at45db041",
                                                                      "",
                                                                      {{"select", PartKey::Input, ""},
                                                                       {"clock", PartKey::Input, ""},
                                                                       {"si", PartKey::Input, ""},
                                                                       {"so", PartKey::Output, ""}},
                                                                      make});
  return kKind;
}

At45db041::Page At45db041::page(const BulkState& bulk, u16 number) {
  const auto found = bulk.serialFlash.find(number);
  return found == bulk.serialFlash.end() ? kErasedPage : *found->second;
}

void At45db041::setPage(BulkState& bulk, u16 number, const Page& contents) {
  bulk.serialFlash.erase(number);
  if (contents != kErasedPage) bulk.serialFlash[number] = std::make_shared<const Page>(contents);
}

// It samples as the clock rises, and drives as it falls. "Detailed Bit-level Read Timing": the SPI modes' first bit
// comes at the first fall after the header. That of the others comes in the next clock, which is the same fall if the
// clock rests high, and one later if it rests low.
void At45db041::pinsChanged(Socket& socket) {
  const bool selected = socket.isPulledLow(CS);
  const bool clocked = std::exchange(SCK_, socket.level(SCK)) != socket.level(SCK) && selected && selected_;
  const Command* current = selected_ ? command() : nullptr;
  const bool pastHeader = current != nullptr && bytesTaken_ >= current->headerBytes;
  if (std::exchange(selected_, selected) != selected) {
    if (pastHeader) execute(socket, *current);
    selectedAt_ = socket.now;
    header_ = {};
    owesClock_ = !SCK_;
    bytesTaken_ = bitsTaken_ = outputMask_ = 0;
  } else if (clocked && SCK_) {
    shiftedIn_ = low(shiftedIn_ << 1 | socket.level(SI));
    bitsTaken_ = low((bitsTaken_ + 1) % 8);
    if (bitsTaken_ == 0) takeByte(socket, shiftedIn_);
  } else if (clocked && pastHeader && current->reads()) {
    if (std::exchange(owesClock_, false) && !current->isForSpiModes()) return;
    outputMask_ = outputMask_ > 1 ? outputMask_ >> 1 : 0x80;
    if (outputMask_ == 0x80) shiftingOut_ = nextOutput(socket.chip);
  }
  showOutput(socket);
}

// The ready bit follows the chip for as long as it is on the pin.
void At45db041::showOutput(Socket& socket) const {
  if (outputMask_ == 0) return socket.drive(SO, Drive::None);
  const bool isStatus = command()->action == Action::ReadStatus;
  const int byte = isStatus ? kDensityCode | !socket.isDue() << RDY | pagesDiffered_ << COMP : shiftingOut_;
  socket.drive(SO, driveOf((byte & outputMask_) != 0));
}

u8 At45db041::nextOutput(const Chip& chip) {
  const Command& current = *command();
  const u8 byte = (current.needsArray() ? page(chip.bulk, page_) : buffers_[current.buffer])[offset_];
  offset_ = low16((offset_ + 1) % kSerialFlashPageBytes);
  if (offset_ == 0 && current.action == Action::ReadArray) page_ = low16((page_ + 1) % kSerialFlashPages);
  return byte;
}

void At45db041::takeByte(Socket& socket, u8 byte) {
  if (bytesTaken_ < header_.size()) header_[bytesTaken_] = byte;
  const Command* current = command();
  if (bytesTaken_ == 0) {
    // Firmware that only happens to move these pins sends all zeros or all ones.
    socket.chip.warnIf(current == nullptr && byte != 0 && byte != 0xFF, Feature::SerialFlashCommand);
    if (current != nullptr && current->needsArray() && socket.isDue()) header_[0] = 0;
  } else if (bytesTaken_ == header_.size() - 1) {
    page_ = word(header_[1], header_[2]) >> 1 & (kSerialFlashPages - 1);
    offset_ = word(header_[2] & 1, header_[3]) % kSerialFlashPageBytes;
  } else if (bytesTaken_ >= header_.size() && current != nullptr &&
             (current->action == Action::WriteBuffer || current->action == Action::ProgramThroughBuffer)) {
    buffers_[current->buffer][offset_] = byte;
    offset_ = low16((offset_ + 1) % kSerialFlashPageBytes);
  }
  if (bytesTaken_ < kLongestHeader) ++bytesTaken_;
}

// The chip has been deselected. The array changes at once, since nothing can read it until the time is over.
void At45db041::execute(Socket& socket, const Command& command) {
  using enum Action;
  Chip& chip = socket.chip;
  Page& buffer = buffers_[command.buffer];
  Page contents = page(chip.bulk, page_);
  switch (command.action) {
    case ProgramThroughBuffer:
    case EraseAndProgram: setPage(chip.bulk, page_, buffer); break;
    case Program:
      std::ranges::transform(contents, buffer, contents.begin(), std::bit_and<u8>());
      setPage(chip.bulk, page_, contents);
      break;
    case ErasePage: setPage(chip.bulk, page_, kErasedPage); break;
    case EraseBlock:
      for (u16 i = 0; i < kPagesPerBlock; ++i)
        setPage(chip.bulk, low16(page_ - page_ % kPagesPerBlock + i), kErasedPage);
      break;
    case Transfer:
    case Rewrite: buffer = contents; break;
    case Compare: pagesDiffered_ = buffer != contents; break;
    default: charge_ += command.action == ReadStatus ? 0 : kReadMicroamps * (chip.now - selectedAt_); return;
  }
  const Cycle cycles = chip.microseconds(command.microseconds);
  socket.dueIn(cycles);
  charge_ += cycles * (command.action == Transfer || command.action == Compare ? kReadMicroamps : kProgramMicroamps);
}

u64 At45db041::charge(Cycle poweredFor) const { return charge_ + kStandbyMicroamps * poweredFor; }

}  // namespace micafuzz
