// The serial flash, at its pins. Atmel's AT45DB041B datasheet.
#pragma once

#include "devices/parts/part.h"

namespace micafuzz {

class At45db041 final : public Copyable<At45db041> {
 public:
  enum Key : u8 { CS, SCK, SI, SO };
  using Page = std::array<u8, kSerialFlashPageBytes>;

  At45db041();

  static SharedPartKind kind();

  void pinsChanged(Socket& socket) override;
  void onDue(Socket& socket) override { showOutput(socket); }
  // In microampere cycles.
  u64 charge(Cycle poweredFor) const;

  static Page page(const BulkState& bulk, u16 number);
  static void setPage(BulkState& bulk, u16 number, const Page& contents);

 private:
  enum class Action : u8;
  struct Command;

  const Command* command() const;
  u8 nextOutput(const Chip& chip);
  void showOutput(Socket& socket) const;
  void takeByte(Socket& socket, u8 byte);
  void execute(Socket& socket, const Command& command);

  std::array<Page, 2> buffers_{};
  Cycle selectedAt_ = 0;
  u64 charge_ = 0;
  u16 page_ = 0;
  u16 offset_ = 0;
  std::array<u8, 4> header_{};  // the opcode and the address
  u8 bytesTaken_ = 0;           // it stops counting after the longest header
  u8 bitsTaken_ = 0;
  u8 shiftedIn_ = 0;
  u8 shiftingOut_ = 0;
  u8 outputMask_ = 0;  // the bit that is on SO, if any
  bool selected_ = false;
  bool SCK_ = false;
  bool pagesDiffered_ = false;
  bool owesClock_ = false;  // SCK was low at the selection, and no clock has been waited out for that
};

}  // namespace micafuzz
