#include "devices/parts/cc2420.h"

#include "devices/parts/catalogue.h"
#include "radio/medium.h"

namespace micafuzz {
namespace {

// From MAIN on.
constexpr auto kCc2420ResetValues =
    std::to_array<u16>({0xF800, 0x0AE2, 0x0000, 0xE080, 0xA70F, 0xA0FF, 0x12E5, 0x0A56, 0x4165, 0x03C4, 0x0000,
                        0x0040, 0x0040, 0x0000, 0x233D, 0x3000, 0x7A94, 0xFFFF, 0x0000, 0x07F0, 0x3649, 0x0854,
                        0x012A, 0x0200, 0x5000, 0x2000, 0x82DD, 0x0000, 0x0000, 0x0000, 0x0000, 0x0010});
constexpr u64 kOscillatorStartMicroseconds = 860;
constexpr unsigned kShowsOscillator = 24;  // in CCAMUX
constexpr unsigned kIsRamAccess = 7, kIsRegisterRead = 6, kIsRamRead = 5;

}  // namespace

SharedPartKind Cc2420::kind() {
  static const auto kKind = std::make_shared<const PartKind>(PartKind{"cc2420", "",
                                                                      withSpiKeys({{"vreg", PartKey::Input, ""},
                                                                                   {"reset", PartKey::Input, ""},
                                                                                   {"fifo", PartKey::Output, ""},
                                                                                   {"fifop", PartKey::Output, ""},
                                                                                   {"cca", PartKey::Output, ""},
                                                                                   {"sfd", PartKey::Output, ""}}),
                                                                      make});
  return kKind;
}

void Cc2420::reset(Socket& socket) {
  enter(socket, State::PowerDown);
  const auto memory = ram_;
  *this = {};
  ram_ = memory;
  state_ = State::PowerDown;
  std::ranges::copy(kCc2420ResetValues, &registers_[MAIN]);
}

void Cc2420::pinsChanged(Socket& socket) {
  const bool works = socket.level(VREG_EN) && !socket.isPulledLow(RESETn);
  if (works == (state_ != State::Off) && socket.now > 0) return;
  reset(socket);
  if (!works) state_ = State::Off;
  showPins(socket);
}

void Cc2420::showPins(Socket& socket) {
  enum Iocfg0Bit : u8 { CCA_POLARITY = 7, SFD_POLARITY, FIFOP_POLARITY, FIFO_POLARITY };
  const auto show = [&](Key pin, Iocfg0Bit polarity, bool isActive) {
    socket.drive(pin, driveOf(state_ != State::Off && isActive != bit(registers_[IOCFG0], polarity)));
  };
  const bool hasOverflown = state_ == State::RxOverflow;
  const std::size_t unjudged = state_ == State::RxFrame && !isAccepted_ ? frame_.size() : 0;
  const bool isOverThreshold = rxFifo_.size() > (registers_[IOCFG0] & 0x7FU) + unjudged;
  show(FIFO, FIFO_POLARITY, !rxFifo_.empty() && !hasOverflown);
  show(FIFOP, FIFOP_POLARITY, hasOverflown || isOverThreshold || !completeFrames_.empty());
  show(SFD, SFD_POLARITY, state_ == State::RxFrame || isPastDelimiter_);
  show(CCA, CCA_POLARITY, (registers_[IOCFG1] & 0x1F) == kShowsOscillator ? isStable(socket) : isChannelClear(socket));
  planToHear(socket);
}

// "Status byte returned during address transfer and TXFIFO writing"
u8 Cc2420::status(const Socket& socket) const {
  return low(isStable(socket) << 6 | hasUnderflown_ << 5 | (state_ >= State::TxCalibrate) << 3 | isLocked() << 2 |
             isRssiValid(socket) << 1);
}

u16 Cc2420::readRegister(const Socket& socket, u8 address) const {
  constexpr std::array<u16, 9> kStateNumbers{0, 0, 1, 2, 6, 16, 17, 32, 37};
  constexpr int kRssiOffset = -45;
  if (address == FSMSTATE) return kStateNumbers[static_cast<std::size_t>(state_)];
  constexpr u16 CAL_DONE = 1U << 13, LOCK_STATUS = 1U << 10;
  if (address == FSCTRL && isLocked()) return registers_[FSCTRL] | CAL_DONE | LOCK_STATUS;
  if (address != RSSI || !isRssiValid(socket)) return registers_[address];
  const Decibels power = socket.medium().wpanPower(socket.node(), megahertz(), socket.now);
  return word(high(registers_[RSSI]), low(power / dB(1) - kRssiOffset));
}

void Cc2420::writeRegister(Socket& socket, u8 address, u16 value) {
  constexpr unsigned kResetn = 15, kSerialModes = 0x0F, SEC_MODE = 3;
  if (address == MAIN && !bit(value, kResetn)) reset(socket);
  if (address == MANFIDL || address == MANFIDH) return;
  registers_[address] = address == RSSI ? word(high(value), 0x80) : value;
  const bool showsTestSignal = address == IOCFG1 && (value & 0x3FF) != 0 && (value & 0x3FF) != kShowsOscillator;
  if ((address == MDMCTRL1 && (value & kSerialModes) != 0) || (address == SECCTRL0 && (value & SEC_MODE) != 0) ||
      showsTestSignal)
    socket.warnOfUnmodelled();
}

void Cc2420::spiSelected(Socket& /*socket*/, bool /*isSelected*/) { accessBytes_ = 0; }

u16 Cc2420::ramAddress() const {
  return low16(((unsigned{access_[1]} >> 6 << 7 | (access_[0] & 0x7FU)) + accessBytes_ - 2) % ram_.size());
}

u8 Cc2420::spiOutput(const Socket& socket) const {
  const u8 address = access_[0] & 0x3F;
  if (state_ == State::Off) return 0;
  if (accessBytes_ == 0) return status(socket);
  if (bit(access_[0], kIsRamAccess)) return accessBytes_ == 1 ? 0 : ram_[ramAddress()];
  if (address == RXFIFO) return rxFifo_.empty() ? 0 : rxFifo_.front();
  if (address == TXFIFO) return status(socket);
  const u16 value = bit(access_[0], kIsRegisterRead) ? readRegister(socket, address) : 0;
  return accessBytes_ == 1 ? high(value) : low(value);
}

// "Buffered transmit mode": a frame that was sent stays in the FIFO until the next is written.
void Cc2420::takeFifoByte(u8 byte) {
  if ((access_[0] & 0x3F) == TXFIFO) {
    if (std::exchange(wasSent_, false)) txBytes_ = 0;
    if (txBytes_ < kFifoBytes) ram_[txBytes_++] = byte;
  } else if (!bit(access_[0], kIsRegisterRead)) {
    if (rxFifo_.size() < kFifoBytes) rxFifo_.push_back(byte);
  } else if (!rxFifo_.empty()) {
    rxFifo_.erase(rxFifo_.begin());
    for (std::size_t& left : completeFrames_) --left;
    std::erase(completeFrames_, 0);
  }
}

// After a strobe or a register, the next access may follow without a new selection.
void Cc2420::spiInput(Socket& socket, u8 byte) {
  if (state_ == State::Off) return;
  if (accessBytes_ < access_.size()) access_[accessBytes_] = byte;
  const u8 address = access_[0] & 0x3F;
  const unsigned position = accessBytes_;
  bool isOver = false;
  if (bit(access_[0], kIsRamAccess)) {
    if (position >= 2 && !bit(access_[1], kIsRamRead) && isStable(socket)) ram_[ramAddress()] = byte;
  } else if (address >= TXFIFO) {
    if (position >= 1 && isStable(socket)) takeFifoByte(byte);
  } else if (address < MAIN) {
    isOver = true;
    strobe(socket, address);
  } else if (position == 2) {
    isOver = true;
    if (!bit(access_[0], kIsRegisterRead)) writeRegister(socket, address, word(access_[1], byte));
  }
  accessBytes_ = isOver ? 0 : position + 1;
  showPins(socket);
}

void Cc2420::strobe(Socket& socket, u8 command) {
  if (command == SXOSCON && state_ == State::PowerDown) {
    stableAt_ = socket.now + socket.microseconds(kOscillatorStartMicroseconds);
    enter(socket, State::Idle, stableAt_ - socket.now);
  }
  if (command == SXOSCOFF) enter(socket, State::PowerDown);
  if (!isStable(socket)) return;
  switch (command) {
    case SNOP:
    case SXOSCON: return;
    case SRXON: return state_ == State::RxOverflow ? void() : calibrateToReceive(socket);
    case STXONCCA:
      if (!isChannelClear(socket)) return;
      [[fallthrough]];
    case STXON: return beginTransmission(socket);
    case STXCAL:
    case SRFOFF: return enter(socket, State::Idle);
    case SFLUSHRX:
      rxFifo_.clear();
      completeFrames_.clear();
      if (state_ == State::RxFrame || state_ == State::RxOverflow) enter(socket, State::RxSearch);
      return;
    case SFLUSHTX: std::tie(txBytes_, wasSent_, hasUnderflown_) = std::tuple(0, false, false); return;
    case SACK:
    case SACKPEND: return acknowledge(socket, command == SACKPEND);
    default: socket.warnOfUnmodelled();  // encryption
  }
}

}  // namespace micafuzz
