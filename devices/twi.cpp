#include "devices/twi.h"

#include <algorithm>
#include <utility>

#include "devices/parts/harness.h"
#include "devices/ports.h"

namespace micafuzz {
namespace {

enum TwcrBit : u8 { TWEN = 2, TWWC, TWSTO, TWSTA, TWEA, TWINT };
constexpr unsigned TWGCE = 0;
constexpr unsigned kTWPS = 3;

// avr-libc's names. The code for NACK follows the one for ACK.
enum TwiStatus : u8 {
  TW_START = 0x08,
  TW_REP_START = 0x10,
  TW_MT_SLA_ACK = 0x18,
  TW_MT_DATA_ACK = 0x28,
  TW_MT_DATA_NACK = 0x30,
  TW_MR_SLA_ACK = 0x40,
  TW_MR_DATA_ACK = 0x50,
  TW_SR_SLA_ACK = 0x60,
  TW_SR_GCALL_ACK = 0x70,
  TW_SR_DATA_ACK = 0x80,
  TW_SR_GCALL_DATA_ACK = 0x90,
  TW_SR_STOP = 0xA0,
  TW_ST_SLA_ACK = 0xA8,
  TW_ST_DATA_ACK = 0xB8,
  TW_ST_LAST_DATA = 0xC8,
  TW_NO_INFO = 0xF8,
};

constexpr u64 kOtherMastersBitMicroseconds = 10;  // 100 kHz

constexpr u8 answered(TwiStatus ifAcknowledged, bool ack) { return low(ifAcknowledged + (ack ? 0 : 8)); }

void emitTwi(Chip& chip, TwiEvent event, u8 byte = 0) { chip.emit(Signal::Type::Twi, 0, byte, static_cast<u8>(event)); }
void emitTwiByte(Chip& chip, u8 byte, bool ack) { emitTwi(chip, ack ? TwiEvent::Ack : TwiEvent::Nack, byte); }

}  // namespace

void Twi::write(Chip& chip, u16 address, u8 value) {
  if (address == chip.layout.twi.TWDR) {
    chip.set(chip.layout.twi.TWCR, TWWC, !chip.isSet(chip.layout.twi.TWCR, TWINT));
    if (chip.isSet(chip.layout.twi.TWCR, TWWC)) return;
  }
  chip.store(address, value);
  if (address != chip.layout.twi.TWCR) return;
  if (bit(value, TWINT)) {
    chip.set(chip.layout.twi.TWCR, TWINT, false);
    chip[chip.layout.twi.TWSR] |= TW_NO_INFO;
  }
  for (const Pin pin : chip.layout.twi.pins)
    chip.ports.takeOver(chip, pin, bit(value, TWEN) ? Takeover{Takeover::Input, true} : Takeover{});
  if (!bit(value, TWEN)) return reset(chip);
  // Of a slave, TWSTO only lets go of the bus.
  if (role_ != Role::Master && bit(value, TWSTO)) {
    chip.set(chip.layout.twi.TWCR, TWSTO, false);
    role_ = std::min(role_, Role::Bystander);
  }
  proceed(chip);
}

void Twi::reset(Chip& chip) {
  chip.set(chip.layout.twi.TWCR, TWSTO, false);
  role_ = role_ <= Role::Master ? Role::Idle : Role::Bystander;
  step_ = Step::None;
  chip.cancel(Slot::Twi);
  proceed(chip);
}

// While TWINT is set the clock is held low, and all wait.
void Twi::proceed(Chip& chip) {
  const bool enabled = chip.isSet(chip.layout.twi.TWCR, TWEN);
  if (step_ != Step::None || (enabled && chip.isSet(chip.layout.twi.TWCR, TWINT))) return;
  if (role_ == Role::Idle) {
    if (enabled && chip.isSet(chip.layout.twi.TWCR, TWSTA)) {
      role_ = Role::Master;
    } else if (chip.bulk.twiTransfers.empty()) {
      return;
    } else {
      role_ = Role::Bystander;
      emitTwi(chip, TwiEvent::Start);
    }
    status_ = TW_NO_INFO;
    position_ = 0;
  }
  step_ = isMaster() ? nextAsMaster(chip) : nextOfOtherMaster(chip);
  if (step_ != Step::None) chip.dueIn(Slot::Twi, stepCycles(chip));
}

Twi::Step Twi::nextAsMaster(const Chip& chip) const {
  if (chip.isSet(chip.layout.twi.TWCR, TWSTO)) return Step::Stop;
  if (chip.isSet(chip.layout.twi.TWCR, TWSTA)) return Step::Start;
  if (status_ <= TW_REP_START) return Step::Address;
  if (status_ <= TW_MT_DATA_NACK) return Step::Send;
  return status_ == TW_MR_SLA_ACK || status_ == TW_MR_DATA_ACK ? Step::Receive : Step::None;
}

Twi::Step Twi::nextOfOtherMaster(const Chip& chip) const {
  const Bytes& transfer = chip.bulk.twiTransfers.front();
  if (position_ == 0) return Step::Address;
  if (role_ == Role::Bystander || position_ == transfer.size()) return Step::Stop;
  return bit(transfer[0], 0) ? Step::Send : Step::Receive;
}

// "Bit Rate Generator OldUnit". A byte has nine bits, with its acknowledgement.
Cycle Twi::stepCycles(const Chip& chip) const {
  const Cycle own =
      16 + (Cycle{2} * chip.cpu.data[chip.layout.twi.TWBR] << 2 * (chip.cpu.data[chip.layout.twi.TWSR] & kTWPS));
  const Cycle period =
      isMaster() ? chip.cycles(own) : std::max<Cycle>(chip.microseconds(kOtherMastersBitMicroseconds), 16);
  return period * (step_ == Step::Start || step_ == Step::Stop ? 1 : 9);
}

void Twi::report(Chip& chip, u8 status) {
  status_ = status;
  chip[chip.layout.twi.TWSR] = blend(status, chip[chip.layout.twi.TWSR], kTWPS);
  chip.set(chip.layout.twi.TWCR, TWINT, true);
}

void Twi::onDue(Chip& chip) {
  const Step step = std::exchange(step_, Step::None);
  isMaster() ? finishAsMaster(chip, step) : finishOfOtherMaster(chip, step);
  proceed(chip);
}

void Twi::finishAsMaster(Chip& chip, Step step) {
  if (step == Step::Start) {
    emitTwi(chip, TwiEvent::Start);
    chip.parts->twiStart();
    return report(chip, status_ == TW_NO_INFO ? TW_START : TW_REP_START);
  }
  if (step == Step::Stop) {
    emitTwi(chip, TwiEvent::Stop);
    chip.parts->twiStop();
    role_ = Role::Idle;
    return chip.set(chip.layout.twi.TWCR, TWSTO, false);
  }
  if (step == Step::Address) peer_ = chip[chip.layout.twi.TWDR] >> 1;
  const auto found = chip.bulk.twiDevices.find(peer_);
  TwiDevice* device = found == chip.bulk.twiDevices.end() || chip.parts->hasTwiSlave(peer_) ? nullptr : &found->second;
  const bool ack = step == Step::Receive ? chip.isSet(chip.layout.twi.TWCR, TWEA)
                                         : chip.parts->twiWrite(chip[chip.layout.twi.TWDR]) || device != nullptr;
  if (step == Step::Address) {
    report(chip, answered(bit(chip[chip.layout.twi.TWDR], 0) ? TW_MR_SLA_ACK : TW_MT_SLA_ACK, ack));
  } else if (step == Step::Send) {
    if (device != nullptr)
      (status_ == TW_MT_SLA_ACK ? device->pointer : device->registers[device->pointer++]) = chip[chip.layout.twi.TWDR];
    report(chip, answered(TW_MT_DATA_ACK, ack));
  } else {
    chip[chip.layout.twi.TWDR] = device != nullptr ? device->registers[device->pointer++] : chip.parts->twiRead();
    report(chip, answered(TW_MR_DATA_ACK, ack));
  }
  emitTwiByte(chip, chip[chip.layout.twi.TWDR], ack);
}

void Twi::answerAddress(Chip& chip, u8 SLA) {
  const TwiLayout& at = chip.layout.twi;
  const bool isOwn = ((SLA ^ chip[at.TWAR]) & ~(at.TWAMR != 0 ? chip[at.TWAMR] : 0) & 0xFE) == 0;
  const bool generalCall = SLA == 0 && chip.isSet(chip.layout.twi.TWAR, TWGCE);
  const bool ack =
      chip.isSet(chip.layout.twi.TWCR, TWEN) && chip.isSet(chip.layout.twi.TWCR, TWEA) && (generalCall || isOwn);
  emitTwiByte(chip, SLA, ack);
  if (!ack) return;
  role_ = generalCall ? Role::GeneralCallSlave : Role::Slave;
  chip[chip.layout.twi.TWDR] = SLA;
  report(chip, generalCall ? TW_SR_GCALL_ACK : bit(SLA, 0) ? TW_ST_SLA_ACK : TW_SR_SLA_ACK);
}

void Twi::finishOfOtherMaster(Chip& chip, Step step) {
  if (step == Step::Stop) {
    emitTwi(chip, TwiEvent::Stop);
    if (role_ != Role::Bystander) report(chip, TW_SR_STOP);
    role_ = Role::Idle;
    return chip.bulk.twiTransfers.pop_front();
  }
  const Bytes& transfer = chip.bulk.twiTransfers.front();
  if (step != Step::Address && role_ == Role::Bystander) return;
  const u8 byte = transfer[position_++];
  if (step == Step::Address) return answerAddress(chip, byte);
  const bool willing = chip.isSet(chip.layout.twi.TWCR, TWEA);
  const bool ack = step == Step::Receive ? willing : position_ < transfer.size();
  if (step == Step::Receive) {
    chip[chip.layout.twi.TWDR] = byte;
    report(chip, answered(role_ == Role::Slave ? TW_SR_DATA_ACK : TW_SR_GCALL_DATA_ACK, ack));
  } else {
    report(chip, ack && !willing ? u8{TW_ST_LAST_DATA} : answered(TW_ST_DATA_ACK, ack));
  }
  emitTwiByte(chip, chip[chip.layout.twi.TWDR], ack);
  if (!ack || !willing) role_ = Role::Bystander;
}

// Any party may stretch the clock.
Upcoming Twi::upcoming(const Chip& chip) const {
  if (role_ == Role::Bystander || (isMaster() && step_ == Step::Stop)) return {};
  return {only(chip.layout.twi.vector), stepCycles(chip)};
}

}  // namespace micafuzz
