#include "devices/mcu.h"

#include <algorithm>
#include <tuple>
#include <utility>

#include "devices/external_memory.h"
#include "devices/parts/harness.h"

namespace micafuzz {

Mcu::Mcu(CpuState& cpu, McuState& state, BulkState& bulk, Program& program, Environment& environment, Settings settings)
    : layout_(layoutOf(program.chip())),
      state_(state),
      chip_{program.chip(), layout_, cpu, state.chip, bulk, state.ports, state.analog, *this, environment},
      program_(program),
      settings_(settings) {}

void Mcu::watch(const std::vector<u16>& addresses) {
  watched_.clear();
  for (const u16 address : addresses) {
    if (std::ranges::count(watched_, address, &Watched::address) == 0) watched_.push_back({address, chip_[address]});
  }
  watchesMoreThanOutputs_ = !std::ranges::all_of(watched_, [&](const Watched& each) {
    return chip_.description.isIo(each.address) &&
           chip_.description.registers[each.address].role == RegisterInfo::Role::Outputs;
  });
}

// Requests are derived afresh after anything has happened; there is no queue to go stale.
void Mcu::settle() {
  VectorSet raised = 0;
  forEachVector(state_.chip.enabled, [&](Vector vector) {
    if (isUp(vector)) raised |= only(vector);
  });
  publish(raised);
}

[[gnu::noinline]] void Mcu::tellObservers() {
  for (const auto& observer : onSettled) observer(chip_.now);
  tellWatchers();
}

[[gnu::noinline]] void Mcu::tellWatchers() {
  for (Watched& each : watched_) {
    if (each.value == chip_[each.address]) continue;
    each.value = chip_[each.address];
    chip_.emit(Signal::Type::Io, each.address, each.value);
  }
}

void Mcu::updateEnabled(u16 address) {
  forEachVector(layout_.enabledFrom[address], [&](Vector vector) {
    setBits(state_.chip.enabled, only(vector), chip_.isSet(chip_.description.vectors[vector].enable));
  });
}

[[gnu::noinline]] void Mcu::catchUp(Cycle time) {
  while (chip_.cpu.deadline <= time) {
    chip_.now = chip_.cpu.deadline;
    const Slot slot = state_.chip.due.first();
    if (chip_.environment.mayHold && holdBack(slot)) {
      publishDeadline();
    } else if (slot == Slot::Spi && !chip_.isSet(layout_.spi.SPCR, MSTR)) {
      state_.spi.onByteDone(chip_);
      settle(layout_.spi.vector);
    } else {
      serve(slot);
      settle();
    }
  }
}

void Mcu::beginAccess(Cycle time) {
  if (chip_.cpu.deadline <= time) catchUp(time);
  chip_.now = time;
}

[[gnu::noinline]] void Mcu::serve(Slot slot) {
  chip_.cancel(slot);
  rowOf(slot).serve(*this, rowOf(slot).unit.number);
}

// A radio or a display streams through SPDR, and that makes most of the accesses.
u8 Mcu::read(u16 address, Cycle time) {
  if (address != layout_.spi.SPDR || chip_.cpu.deadline <= time || !state_.spi.isReadWithoutEffect())
    return readUnit(address, time);
  return state_.spi.received();
}

[[gnu::noinline]] u8 Mcu::readUnit(u16 address, Cycle time) {
  beginAccess(time);
  const RegisterInfo& info = chip_.description.registers[address];
  const auto read = kUnitRows[info.unit.kind].read;
  return info.reading == Reading::Stored || read == nullptr ? chip_[address] : read(*this, info.unit.number, address);
}

u8 Mcu::peek(u16 address) {
  const RegisterInfo& info = chip_.description.registers[address];
  if (info.reading == Reading::Stored) return chip_[address];
  const std::tuple saved{chip_.cpu, state_, std::exchange(watched_, {}), std::exchange(onSettled, {})};
  state_.chip.warned = ~u64{0};
  // An event that is due must not be served: what it does outside the chip could not be undone.
  const auto readAlone = [&](u16 each) {
    chip_.cpu.deadline = kNever;
    return read(each, chip_.cpu.now);
  };
  // A high byte gives TEMP, which only a read of its low byte fills.
  if (address == info.highByte) readAlone(info.lowByte);
  const u8 value = readAlone(address);
  std::tie(chip_.cpu, state_, watched_, onSettled) = saved;
  return value;
}

void Mcu::write(u16 address, u8 value, Cycle time) {
  if (chip_.cpu.deadline <= time) return writeAfterCatchingUp(address, value, time);
  chip_.now = time;
  if (address == layout_.spi.SPDR) return writeSPDR(value);
  const RegisterInfo& info = chip_.description.registers[address];
  info.unit.kind == Unit::Ports ? writePort(info, address, value) : writeToUnit(address, value);
}

[[gnu::noinline]] void Mcu::writeAfterCatchingUp(u16 address, u8 value, Cycle time) {
  catchUp(time);
  write(address, value, time);
}

[[gnu::noinline]] void Mcu::writeSPDR(u8 value) {
  if (state_.spi.loadIfIdle(chip_, value)) return publishDeadline();
  writeToUnit(layout_.spi.SPDR, value);
}

// Bit-banging mostly changes pins that can raise no flag.
[[gnu::noinline]] void Mcu::writePort(const RegisterInfo& info, u16 address, u8 value) {
  pinsMayHaveRaised_ =
      layout_.usi.USICR != 0 || (info.role == RegisterInfo::Role::Directions && layout_.clockPins[info.port] != 0);
  state_.ports.write(chip_, info, address, value);
  pinsMayHaveRaised_ ? followPortSetUp() : publishDeadline();
  if (!watched_.empty()) tellWatchers();
}

[[gnu::noinline]] void Mcu::followPortSetUp() {
  for (const u8 number : layout_.usartNumbers) state_.usarts[number].followClockSource(chip_);
  if (layout_.usi.USICR != 0) state_.usi.followPins(chip_);
  settle();
}

[[gnu::noinline]] void Mcu::writeToUnit(u16 address, u8 value) {
  const Unit unit = chip_.description.registers[address].unit;
  const auto write = kUnitRows[unit.kind].write;
  // "Power Reduction Register": the registers of a stopped peripheral cannot be written.
  if (write != nullptr && !chip_.isSet(layout_.stoppedBy[address])) write(*this, unit.number, address, value);
  updateEnabled(address);
  settle();
}

void Mcu::acknowledge(Vector vector) {
  chip_.now = chip_.cpu.now;
  // A pin that is held low has no flag.
  if (!bit(layout_.onlyClearFlag & ~(state_.chip.levelRequests | state_.chip.forced), vector))
    return acknowledgeInFull(vector);
  chip_.cpu.requests &= ~only(vector);
  chip_.set({layout_.flags[vector].address, layout_.flags[vector].mask}, false);
  publishDeadline();
}

[[gnu::noinline]] void Mcu::acknowledgeInFull(Vector vector) {
  const VectorInfo& info = chip_.description.vectors[vector];
  if (info.trigger == Trigger::Flag) chip_.set(info.flag, false);
  state_.chip.forced &= ~only(vector);
  if (vector == layout_.watchdog.vector) {
    Watchdog::acknowledge(chip_);
    updateEnabled(info.enable.address);
  }
  settle(vector);
}

void Mcu::resetWatchdog() {
  beginAccess(chip_.cpu.now);
  state_.watchdog.restart(chip_);
  settle();
}

void Mcu::storeProgramMemory() {
  beginAccess(chip_.cpu.now - chip_.cycles(program_.at(chip_.cpu.lastPc).cycles));
  state_.selfProgramming.store(chip_, program_);
  settle();
}

u8 Mcu::loadProgramMemory(u32 address) {
  beginAccess(chip_.cpu.now - chip_.cycles(program_.at(chip_.cpu.lastPc).cycles));
  return state_.selfProgramming.load(chip_, program_, address);
}

u8* Mcu::accessExternal(u16 address) {
  u8* cell = externalMemoryCell(chip_, address);
  if (cell != nullptr) chip_.cpu.now += externalMemoryCycles(chip_, address);
  return cell;
}

bool Mcu::isReceiving(unsigned port) const {
  return isUsb(port) ? state_.usbHost.hasOpenedPort() : isLineFree(port) && state_.usarts[port].isReceiving(chip_);
}

// The mica2's flash shares a pin with USART1, but leaves it alone until it is selected.
bool Mcu::isLineFree(unsigned port) const { return hasUsart(port) && !chip_.parts->ownsPin(layout_.usarts[port].RXD); }

Cycle Mcu::frameCycles(unsigned port) const {
  return isUsb(port) ? UsbHost::byteCycles(chip_) : hasUsart(port) ? state_.usarts[port].frameCycles(chip_) : 0;
}

Cycle Mcu::cyclesUntilReceived(unsigned port) const {
  return hasUsart(port) ? state_.usarts[port].cyclesUntilReceived(chip_) : frameCycles(port);
}

void Mcu::startBit(unsigned port, u8 byte) {
  if (isUsb(port)) state_.usbHost.send(chip_, state_.usb, byte);
  if (hasUsart(port)) state_.usarts[port].startBit(chip_, byte);
}

void Mcu::addSpiReplies(const Bytes& replies) {
  chip_.bulk.spiReplies.insert(chip_.bulk.spiReplies.end(), replies.begin(), replies.end());
}

void Mcu::addTwiTransfer(const Bytes& transfer) {
  if (layout_.twi.TWCR == 0) return;
  chip_.bulk.twiTransfers.push_back(transfer);
  state_.twi.proceed(chip_);
}

void Mcu::planToHear() {
  chip_.parts->planToHear();
  chip_.cpu.deadline = state_.chip.due.earliest();
}

void Mcu::setOutsideDeadline(Cycle time) {
  chip_.dueAt(Slot::Outside, time);
  chip_.cpu.deadline = state_.chip.due.earliest();
}

}  // namespace micafuzz
