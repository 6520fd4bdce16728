// What all slaves on a 1-Wire bus share: the time slots and the ROM commands. Maxim's DS18B20 and DS2401 datasheets.
#pragma once

#include "devices/parts/part.h"

namespace micafuzz {

// Its first key is the bus.
class OneWireSlave : public Part {
 public:
  void powerOn(Socket& socket) override { socket.drive(kBus, Drive::PullUp); }
  void pinsChanged(Socket& socket) override;
  void onDue(Socket& socket) override;

 protected:
  static u8 crcOf(std::span<const u8> bytes);
  void setRom(u8 family, u64 serial);

  // Once the master has picked it, each slot is one that it reads or one that it answers.
  virtual void takeByte(Socket& /*socket*/, u8 /*byte*/, unsigned /*position*/) { sendUntilReset({}); }
  virtual bool hasAlarm(const Socket& /*socket*/) { return false; }
  // Ones follow the bytes; but zeros come in their place until `busyUntil`.
  void sendUntilReset(Bytes bytes, Cycle busyUntil = 0);

 private:
  static constexpr u8 kBus = 0;
  enum class Phase : u8 { Idle, BeforePresence, RomCommand, MatchRom, ReadRom, SearchRom, Taking, Sending };

  std::optional<bool> bitToSend(const Socket& socket) const;
  void beginSlot(Socket& socket);
  void endPulse(Socket& socket);
  void endSlot(Socket& socket, bool written);
  void takeRomCommand(const Socket& socket);
  void enter(Phase phase);

  u64 rom_ = 0;  // the bit that is sent first is lowest
  Bytes sending_;
  Cycle busyUntil_ = 0;
  Cycle fellAt_ = 0;
  Cycle lastSlotAt_ = 0;
  Phase phase_ = Phase::Idle;
  unsigned slots_ = 0;  // of this phase
  u8 byte_ = 0;
  bool masterPullsLow_ = false;
};

// The mica2's id chip. Its keys are the bus and its serial number.
SharedPartKind ds2401Kind();

}  // namespace micafuzz
