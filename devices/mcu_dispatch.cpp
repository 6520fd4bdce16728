// Which peripheral answers for each kind of register, and for each deadline.
#include "devices/comparator.h"
#include "devices/mcu.h"
#include "devices/parts/harness.h"

namespace micafuzz {

constinit const decltype(Mcu::kUnitRows) Mcu::kUnitRows = [] {
  std::remove_const_t<decltype(kUnitRows)> rows{};
  rows[Unit::System].write = [](Mcu& mcu, unsigned, u16 address, u8 value) { mcu.writeSystem(address, value); };
  rows[Unit::Ports].read = [](Mcu& mcu, unsigned, u16 address) {
    const Port port = mcu.chip_.description.registers[address].port;
    return mcu.withShiftedBits(mcu.chip_, port, mcu.state_.ports.readPIN(mcu.chip_, port));
  };
  rows[Unit::ExternalInterrupts].write = [](Mcu& mcu, unsigned, u16 address, u8 value) {
    mcu.chip_.store(address, value);
    mcu.state_.ports.followInterruptControl(mcu.chip_);
  };
  // Each event of a timer that could raise a request has a deadline of its own, so a read raises none.
  rows[Unit::Timer] = {[](Mcu& mcu, unsigned number, u16 address) {
                         const u8 value = mcu.state_.timers[number].read(mcu.chip_, address);
                         mcu.publishDeadline();
                         return value;
                       },
                       [](Mcu& mcu, unsigned number, u16 address, u8 value) {
                         mcu.state_.timers[number].write(mcu.chip_, address, value);
                       }};
  rows[Unit::TimerInterrupts] = {
      [](Mcu& mcu, unsigned, u16 address) {
        mcu.forEachTimer([&](Timer& timer) { timer.sync(mcu.chip_); });
        mcu.publishDeadline();
        return mcu.chip_[address];
      },
      [](Mcu& mcu, unsigned, u16 address, u8 value) { mcu.writeTimerInterrupts(address, value); }};
  rows[Unit::Usart] = {[](Mcu& mcu, unsigned number, u16 address) {
                         const u8 value = mcu.state_.usarts[number].read(mcu.chip_, address);
                         mcu.settle();
                         return value;
                       },
                       [](Mcu& mcu, unsigned number, u16 address, u8 value) {
                         mcu.state_.usarts[number].write(mcu.chip_, address, value);
                       }};
  rows[Unit::Spi] = {
      [](Mcu& mcu, unsigned, u16 address) {
        const u8 value = mcu.state_.spi.read(mcu.chip_, address);
        mcu.settle(mcu.layout_.spi.vector);
        return value;
      },
      [](Mcu& mcu, unsigned, u16 address, u8 value) { mcu.state_.spi.write(mcu.chip_, address, value); }};
  rows[Unit::Twi].write = [](Mcu& mcu, unsigned, u16 address, u8 value) {
    mcu.state_.twi.write(mcu.chip_, address, value);
  };
  rows[Unit::Adc] = {[](Mcu& mcu, unsigned, u16 address) { return mcu.state_.adc.read(mcu.chip_, address); },
                     [](Mcu& mcu, unsigned, u16 address, u8 value) { mcu.writeAdc(address, value); }};
  rows[Unit::Comparator].write = [](Mcu& mcu, unsigned, u16 address, u8 value) {
    mcu.chip_.store(address, value);
    mcu.followComparator();
  };
  rows[Unit::Eeprom] = {[](Mcu& mcu, unsigned, u16) { return mcu.state_.eeprom.readEECR(mcu.chip_); },
                        [](Mcu& mcu, unsigned, u16 address, u8 value) {
                          mcu.state_.eeprom.write(mcu.chip_, address, value);
                          // "If the EEPROM is written in the middle of an SPM Page Load operation, all data loaded will
                          // be lost."
                          if (Eeprom::isWriting(mcu.chip_)) mcu.state_.selfProgramming.eraseBuffer();
                        }};
  rows[Unit::SelfProgramming].write = [](Mcu& mcu, unsigned, u16, u8 value) {
    mcu.state_.selfProgramming.writeSPMCSR(mcu.chip_, value);
  };
  rows[Unit::Watchdog] = {[](Mcu& mcu, unsigned, u16) { return mcu.state_.watchdog.read(mcu.chip_); },
                          [](Mcu& mcu, unsigned, u16, u8 value) { mcu.state_.watchdog.write(mcu.chip_, value); }};
  rows[Unit::Usi].write = [](Mcu& mcu, unsigned, u16 address, u8 value) {
    mcu.state_.usi.write(mcu.chip_, address, value);
    mcu.followTriggers();
  };
  rows[Unit::Usb] = {[](Mcu& mcu, unsigned, u16) { return mcu.state_.usb.readUEDATX(mcu.chip_); },
                     [](Mcu& mcu, unsigned, u16 address, u8 value) {
                       mcu.state_.usb.write(mcu.chip_, address, value);
                       mcu.state_.usbHost.followDevice(mcu.chip_, mcu.state_.usb);
                     }};
  return rows;
}();

constinit const decltype(Mcu::kSlotRows) Mcu::kSlotRows = [] {
  using Clock = SlotRow::Clock;
  std::remove_const_t<decltype(kSlotRows)> rows{};
  const auto row = [&](Slot slot) -> SlotRow& { return rows[static_cast<std::size_t>(slot)]; };
  for (u8 number = 0; number < kMostTimers; ++number) {
    row(timerSlot(number)) = {[](Mcu& mcu, unsigned timer) {
                                mcu.state_.timers[timer].sync(mcu.chip_);
                                mcu.state_.timers[timer].plan(mcu.chip_);
                              },
                              [](Mcu& mcu, unsigned timer) { return mcu.state_.timers[timer].upcoming(mcu.chip_); },
                              {Unit::Timer, number}};
  }
  row(Slot::CrystalLatch).serve = [](Mcu& mcu, unsigned) {
    mcu.forEachTimer([&](Timer& timer) {
      if (timer.isAsynchronous(mcu.chip_)) timer.onCrystalEdge(mcu.chip_);
    });
  };
  row(Slot::Synchroniser).serve = [](Mcu& mcu, unsigned) {
    mcu.state_.synchroniser.onDue(mcu.chip_, mcu.state_.timers);
  };
  for (u8 number = 0; number < kMostSerialPorts; ++number) {
    row(transmitSlot(number)) = {
        [](Mcu& mcu, unsigned port) { mcu.state_.usarts[port].onTransmitDue(mcu.chip_); },
        [](Mcu& mcu, unsigned port) { return mcu.state_.usarts[port].upcomingTransmit(mcu.chip_); },
        {Unit::Usart, number},
        Clock::Io};
    row(receiveSlot(number)) = {[](Mcu& mcu, unsigned port) { mcu.state_.usarts[port].onReceiveDue(mcu.chip_); },
                                [](Mcu& mcu, unsigned port) {
                                  return mcu.state_.usarts[port].upcomingReceive(mcu.chip_, mcu.senderMayPause[port]);
                                },
                                {Unit::Usart, number}};
  }
  row(Slot::Spi) = {[](Mcu& mcu, unsigned) { mcu.state_.spi.onByteDone(mcu.chip_); },
                    [](Mcu& mcu, unsigned) { return mcu.state_.spi.upcoming(mcu.chip_); },
                    {Unit::Spi},
                    Clock::Io};
  row(Slot::SpiSlaveStart) = {
      [](Mcu& mcu, unsigned) { mcu.state_.spi.onSlaveStart(mcu.chip_); }, nullptr, {Unit::Spi}, Clock::Io};
  row(Slot::Twi) = {[](Mcu& mcu, unsigned) { mcu.state_.twi.onDue(mcu.chip_); },
                    [](Mcu& mcu, unsigned) { return mcu.state_.twi.upcoming(mcu.chip_); },
                    {Unit::Twi},
                    Clock::Io};
  row(Slot::Adc) = {[](Mcu& mcu, unsigned) { mcu.state_.adc.onDue(mcu.chip_); },
                    [](Mcu& mcu, unsigned) { return mcu.state_.adc.upcoming(mcu.chip_); },
                    {Unit::Adc},
                    Clock::Adc};
  row(Slot::Eeprom) = {[](Mcu& mcu, unsigned) { Eeprom::onWritten(mcu.chip_); },
                       [](Mcu& mcu, unsigned) { return Eeprom::upcoming(mcu.chip_); }};
  row(Slot::SelfProgramming) = {[](Mcu& mcu, unsigned) { mcu.state_.selfProgramming.onDue(mcu.chip_); },
                                [](Mcu& mcu, unsigned) { return mcu.state_.selfProgramming.upcoming(mcu.chip_); }};
  row(Slot::VectorChange).serve = [](Mcu& mcu, unsigned) { mcu.endVectorChange(); };
  row(Slot::Watchdog) = {[](Mcu& mcu, unsigned) {
                           if (!mcu.state_.watchdog.onDue(mcu.chip_)) return;
                           mcu.settings_.watchdogRestarts ? mcu.requestReset(ResetCause::Watchdog)
                                                          : mcu.chip_.cpu.stop(StopReason::WatchdogReset);
                         },
                         [](Mcu& mcu, unsigned) { return Watchdog::upcoming(mcu.chip_); }};
  row(Slot::PllLock).serve = [](Mcu& mcu, unsigned) { mcu.chip_.set(mcu.layout_.pll.PLOCK, true); };
  row(Slot::UsbFrame) = {[](Mcu& mcu, unsigned) { mcu.state_.usbHost.onFrameDue(mcu.chip_, mcu.state_.usb); },
                         [](Mcu& mcu, unsigned) { return mcu.state_.usbHost.upcomingFrame(mcu.chip_); },
                         {Unit::Usb},
                         Clock::Io};
  row(Slot::UsbTransfer) = {[](Mcu& mcu, unsigned) { mcu.state_.usbHost.onTransferDue(mcu.chip_, mcu.state_.usb); },
                            nullptr,
                            {Unit::Usb},
                            Clock::Io};
  row(Slot::Parts) = {[](Mcu& mcu, unsigned) { mcu.chip_.parts->onDue(); },
                      [](Mcu& mcu, unsigned) { return mcu.chip_.parts->upcoming(); }};
  row(Slot::Outside).serve = [](Mcu& mcu, unsigned) { mcu.chip_.environment.applyInputs(mcu.chip_.now); };
  return rows;
}();

void Mcu::writeTimerInterrupts(u16 address, u8 value) {
  forEachTimer([&](Timer& timer) { timer.sync(chip_); });
  chip_.store(address, value);
  if (layout_.enabledFrom[address] == 0) return;
  updateEnabled(address);
  forEachTimer([&](Timer& timer) { timer.plan(chip_); });
}

void Mcu::writeAdc(u16 address, u8 value) {
  state_.adc.write(chip_, address, value);
  if (Comparator::mayBorrowMultiplexer(chip_) || address == layout_.comparator.ACME.address) followComparator();
  followTriggers();
}

// A timer has a deadline only for the events that something waits for.
void Mcu::followTriggers() {
  ChipState& shared = state_.chip;
  const Vector source = Adc::triggerSource(chip_);
  const Vector usiClock = Usi::isClockedByTimer(chip_) ? layout_.timers[0].vectors[Counter::CompareA] : RESET_vect;
  const VectorSet followed = (only(source) | only(usiClock)) & ~only(RESET_vect);
  if (followed == shared.followed && source == shared.adcTrigger) return;
  forEachTimer([&](Timer& timer) { timer.sync(chip_); });
  shared.followed = followed;
  // "Switching from a trigger source that is cleared to a trigger source that is set will generate a positive edge."
  const Vector before = std::exchange(shared.adcTrigger, source);
  if (before != RESET_vect && !isUp(before) && isUp(source)) state_.adc.trigger(chip_);
  forEachTimer([&](Timer& timer) { timer.plan(chip_); });
}

void Mcu::raising(Vector vector) {
  if (vector == state_.chip.adcTrigger && !isUp(vector) && !isStoppedByPRR({Unit::Adc})) state_.adc.trigger(chip_);
  if (vector == layout_.timers[0].vectors[Counter::CompareA] && Usi::isClockedByTimer(chip_))
    state_.usi.onCompareMatch(chip_);
}

}  // namespace micafuzz
