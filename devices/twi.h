// "Two-wire Serial Interface", a byte at a time. The bus's other parties are parts, or in BulkState.
#pragma once

#include "devices/chip.h"

namespace micafuzz {

class Twi {
 public:
  void write(Chip& chip, u16 address, u8 value);
  void onDue(Chip& chip);
  // Begins whatever can begin now on the bus.
  void proceed(Chip& chip);
  void reset(Chip& chip);

  bool isMaster() const { return role_ == Role::Master; }
  Upcoming upcoming(const Chip& chip) const;

 private:
  // All but the first two while another master has the bus.
  enum class Role : u8 { Idle, Master, Bystander, Slave, GeneralCallSlave };
  enum class Step : u8 { None, Start, Address, Send, Receive, Stop };

  Step nextAsMaster(const Chip& chip) const;
  Step nextOfOtherMaster(const Chip& chip) const;
  Cycle stepCycles(const Chip& chip) const;
  void finishAsMaster(Chip& chip, Step step);
  void finishOfOtherMaster(Chip& chip, Step step);
  void answerAddress(Chip& chip, u8 SLA);
  void report(Chip& chip, u8 status);

  u16 position_ = 0;  // how many bytes of the transfer have passed, the address too
  Role role_ = Role::Idle;
  Step step_ = Step::None;
  u8 status_ = 0;  // the last one reported
  u8 peer_ = 0;
  [[maybe_unused]] std::array<u8, 2> reserved_{};
};
static_assert(kIsPlainState<Twi>);

}  // namespace micafuzz
