// The micaz's radio. Texas Instruments' CC2420 datasheet (SWRS041).
#pragma once

#include "devices/parts/part.h"
#include "radio/decibels.h"
#include "radio/wpan_frames.h"

namespace micafuzz {

class Cc2420 final : public Copyable<Cc2420> {
 public:
  enum Key : u8 { VREG_EN, RESETn, FIFO, FIFOP, CCA, SFD };

  static SharedPartKind kind();

  // cc2420.cpp: its pins and the SPI
  void powerOn(Socket& socket) override { pinsChanged(socket); }
  void pinsChanged(Socket& socket) override;
  void spiSelected(Socket& socket, bool isSelected) override;
  u8 spiOutput(const Socket& socket) const override;
  void spiInput(Socket& socket, u8 byte) override;

  // cc2420_air.cpp
  void onDue(Socket& socket) override;
  bool hearsOtherMotes() const override { return true; }
  void planToHear(Socket& socket) override;

 private:
  // clang-format off
  enum Address : u8 {
    SNOP, SXOSCON, STXCAL, SRXON, STXON, STXONCCA, SRFOFF, SXOSCOFF, SFLUSHRX, SFLUSHTX, SACK, SACKPEND,
    MAIN = 0x10, MDMCTRL0, MDMCTRL1, RSSI, SYNCWORD, TXCTRL, RXCTRL0, RXCTRL1, FSCTRL, SECCTRL0, SECCTRL1, BATTMON,
    IOCFG0, IOCFG1, MANFIDL, MANFIDH, FSMSTATE = 0x2C, TXFIFO = 0x3E, RXFIFO
  };
  // clang-format on
  enum Mdmctrl0Bit : u8 { AUTOACK = 4, AUTOCRC, ADR_DECODE = 11, PAN_COORDINATOR, RESERVED_FRAME_MODE };
  enum RamAddress : u16 { IEEEADR = 0x160, PANID = 0x168, SHORTADR = 0x16A };
  // "Radio control state machine"
  enum class State : u8 { Off, PowerDown, Idle, RxCalibrate, RxSearch, RxFrame, RxOverflow, TxCalibrate, Transmit };
  static constexpr std::size_t kFifoBytes = 128;

  static Cycle symbols(const Socket& socket, u64 count) {
    return socket.microseconds(count * kWpanByteMicroseconds / 2);
  }
  bool isStable(const Socket& socket) const { return state_ >= State::Idle && socket.now >= stableAt_; }
  bool isListening() const { return state_ == State::RxSearch || state_ == State::RxFrame; }
  bool isLocked() const { return isListening() || state_ == State::Transmit; }
  bool isRssiValid(const Socket& socket) const { return isListening() && socket.now >= rssiValidAt_; }
  u16 megahertz() const { return low16(2048 + (registers_[FSCTRL] & 0x3FF)); }

  // cc2420.cpp
  void reset(Socket& socket);
  u8 status(const Socket& socket) const;
  u16 readRegister(const Socket& socket, u8 address) const;
  void writeRegister(Socket& socket, u8 address, u16 value);
  u16 ramAddress() const;
  void takeFifoByte(u8 byte);
  void strobe(Socket& socket, u8 command);
  void showPins(Socket& socket);

  // cc2420_air.cpp
  void enter(Socket& socket, State state, Cycle lasting = kNever);
  void calibrateToReceive(Socket& socket) { enter(socket, State::RxCalibrate, symbols(socket, 12)); }
  void beginTransmission(Socket& socket, Bytes acknowledgement = {});
  void acknowledge(Socket& socket, bool hasMorePending);
  std::optional<u8> byteToSend();
  void transmitByte(Socket& socket);
  Decibels outputPower() const;
  void listen(Socket& socket);
  void receiveByte(Socket& socket, u8 byte);
  bool isForUs(const WpanHeader& header) const;
  void endFrame(Socket& socket);
  void dropFrame(const Socket& socket);
  bool isChannelClear(const Socket& socket) const;

  std::array<u16, 64> registers_{};
  std::array<u8, 512> ram_{};  // the transmit FIFO is its start
  State state_ = State::Off;
  Cycle stateEndsAt_ = kNever, stableAt_ = 0, rssiValidAt_ = 0;
  Cycle listenedAt_ = 0;

  std::array<u8, 3> access_{};  // the first bytes of the one on the SPI
  unsigned accessBytes_ = 0;

  std::size_t txBytes_ = 0;  // in the FIFO
  bool wasSent_ = false, hasUnderflown_ = false;
  Bytes acknowledgement_;  // if that is being sent in place of the FIFO
  Bytes sent_;             // from the length on
  Cycle transmissionBegan_ = 0;
  std::size_t bytesOnAir_ = 0;
  bool isPastDelimiter_ = false;

  Bytes rxFifo_;
  std::vector<std::size_t> completeFrames_;  // how many of the FIFO's bytes must be read until one of each is
  Bytes frame_;                              // so far, from the length on
  u16 sender_ = 0;
  Decibels framePower_ = 0;
  Cycle byteDueBy_ = 0, deafUntil_ = 0;
  bool isAccepted_ = false, isQuiet_ = true, marksPending_ = false, owesAcknowledgement_ = false, wasDamaged_ = false;
  u8 sequence_ = 0;
};

}  // namespace micafuzz
