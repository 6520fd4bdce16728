// "USART" and "USART in SPI Mode". Frames pass whole where they can, and bit by bit where something drives or senses
// the pins.
#pragma once

#include "devices/chip.h"

namespace micafuzz {

class Usart {
 public:
  void reset(const Chip& chip, u8 port);
  u8 read(Chip& chip, u16 address);
  void write(Chip& chip, u16 address, u8 value);
  void onTransmitDue(Chip& chip);
  void onReceiveDue(Chip& chip);

  void pinsChanged(Chip& chip, Port port, u8 mask);
  // The mode, or the direction of XCK, may have changed.
  void followClockSource(Chip& chip);
  // Puts the bit that is being sent, and a master's XCK, into a value of PINx.
  u8 withOutputPins(const Chip& chip, Port port, u8 levels) const;
  // When that may next change.
  Cycle nextOutputEdge(const Chip& chip, Port port) const;

  // It listens to a sender that has a clock of its own.
  bool isReceiving(const Chip& chip) const;
  // The other end sends in the format that the firmware has set up.
  Cycle frameCycles(const Chip& chip) const { return bitCycles(chip) * frameBits(chip); }
  // From a frame's start bit to its interrupt.
  Cycle cyclesUntilReceived(const Chip& chip) const;
  Cycle lineFreeAt() const { return lineFreeAt_; }
  void startBit(Chip& chip, u8 byte);

  Upcoming upcomingTransmit(const Chip& chip) const;
  Upcoming upcomingReceive(const Chip& chip, bool senderMayPause) const;
  // The frame in hand, and so those after it, began that much later.
  void delayLine(Cycle cycles) { lineFreeAt_ += cycles; }
  // A zero byte that a sender could have begun one frame ago. Fails if the line was in use.
  bool receiveFromIdleLine(Chip& chip);
  void forceReceive(Chip& chip);

 private:
  struct Frame {
    u16 data;
    u16 errors;  // as in UCSRA
  };

  const UsartLayout& layout(const Chip& chip) const { return chip.layout.usarts[port_]; }

  // usart.cpp
  bool isSpiMaster(const Chip& chip) const;
  void writeUCSRC(Chip& chip, u8 value);
  unsigned dataBits(const Chip& chip) const;
  unsigned bitsBeforeStop(const Chip& chip) const;
  unsigned frameBits(const Chip& chip) const;
  Cycle bitCycles(const Chip& chip) const;
  u16 frameOf(const Chip& chip, unsigned data) const;
  bool isClockedByPin(const Chip& chip) const;
  bool drivesClock(const Chip& chip) const;
  bool isTransmitting(const Chip& chip) const;
  void takeOverPins(Chip& chip) const;
  void transmitIfReady(Chip& chip);
  void shiftOut(Chip& chip);
  void onTransmitted(Chip& chip);

  // usart_receiver.cpp
  u8 readUDR(Chip& chip);
  void exchangeSpiByte(Chip& chip);
  void buffer(Chip& chip, Frame frame);
  void flushReceiver(Chip& chip);
  void detectStart();
  void sampleBit(Chip& chip);
  void receive(Chip& chip);
  void showReceiveStatus(Chip& chip) const;

  Cycle lineFreeAt_ = 0;
  Cycle UBRRHReadAt_ = kNever;
  std::array<Frame, 3> received_{};  // the two-level buffer, then the shift register
  // Frames as on the line, with the start bit lowest.
  u16 incoming_ = 0;
  u16 outgoing_ = 0;
  u16 transmitBuffer_ = 0;
  u8 receivedCount_ = 0;
  u8 bitsSampled_ = 0;
  u8 bitsToSend_ = 0;  // of a frame that goes bit by bit
  bool sendingWhole_ = false;
  bool sampling_ = false;
  bool frameLost_ = false;
  bool bufferedWhileOff_ = false;
  u8 port_ = 0;
  u8 UCSRC_ = 0;  // on some chips it has no address of its own
  [[maybe_unused]] std::array<u8, 5> reserved_{};
};
static_assert(kIsPlainState<Usart>);

}  // namespace micafuzz
