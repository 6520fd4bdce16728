// All of a chip but its CPU: routes accesses and deadlines to the peripherals, and derives the requests.
#pragma once

#include <functional>
#include <vector>

#include "core-avr/bus.h"
#include "devices/adc.h"
#include "devices/analog.h"
#include "devices/eeprom.h"
#include "devices/hardware.h"
#include "devices/ports.h"
#include "devices/self_programming.h"
#include "devices/spi.h"
#include "devices/synchroniser.h"
#include "devices/twi.h"
#include "devices/usart.h"
#include "devices/usb_host.h"
#include "devices/usi.h"
#include "devices/watchdog.h"

namespace micafuzz {

struct McuState {
  ChipState chip;
  SlotTimes suspended;  // cycles left for events whose clock sleep has stopped
  SlotTimes heldUntil;  // so that no event is held twice
  Timers timers;
  Synchroniser synchroniser;
  std::array<Usart, kMostSerialPorts> usarts;
  Ports ports;
  Spi spi;
  Twi twi;
  Usi usi;
  Usb usb;
  UsbHost usbHost;
  AnalogInputs analog;
  Adc adc;
  Watchdog watchdog;
  Eeprom eeprom;
  SelfProgramming selfProgramming;
  PowerModeLog powerModes;
  // The ends of the timed sequences, or 0.
  Cycle IVSELWritableUntil = 0;
  Cycle JTDWritableUntil = 0;
  Cycle CLKPSWritableUntil = 0;
  ResetCause resetCause = ResetCause::PowerOn;
  bool brownedOut = false;
  std::array<u8, 6> reserved{};
};
static_assert(kIsPlainState<McuState>);

class Mcu final : public Bus, private Wiring {
 public:
  struct Settings {
    bool watchdogRestarts;
    bool jumpToResetRestarts;
    IdleConversion idleConversion;
  };

  Mcu(CpuState& cpu, McuState& state, BulkState& bulk, Program& program, Environment& environment, Settings settings);

  // The states must be new, and the chip must have its board. The CPU starts at `bootTime`.
  void powerOn(Cycle bootTime);

  // Reports changes of these registers as signals. Call it again when the state has been replaced.
  void watch(const std::vector<u16>& addresses);

  // Called after each access and device event, when the registers and requests are current.
  std::vector<std::function<void(Cycle now)>> onSettled;

  void catchUp(Cycle time) override;
  u8 read(u16 address, Cycle time) override;
  void write(u16 address, u8 value, Cycle time) override;
  Outlook foresee(u16 address) const override;
  void acknowledge(Vector vector) override;
  bool sleep() override;
  void wake() override;
  void resetWatchdog() override;
  void storeProgramMemory() override;
  u8 loadProgramMemory(u32 address) override;
  u8* accessExternal(u16 address) override;
  void reset() override;
  bool awaitsReset() const override;
  bool allowsJumpToReset() const override { return settings_.jumpToResetRestarts; }

  // What a read would give, without its effects.
  u8 peek(u16 address);
  // A timer runs on the watch crystal now.
  bool usesCrystal() const;

  // A port's pins as they are, which PINx shows a cycle later.
  struct PinLevels {
    u8 levels;
    Cycle steadyUntil;  // unless an access or a device's event comes first
  };
  PinLevels pinLevels(Port port, Cycle time) const;

  // The line into a serial port, by its number in ChipDescription::serialPorts. Nothing listens on one that the chip
  // lacks, or that a part has taken.
  bool isReceiving(unsigned port) const;
  Cycle frameCycles(unsigned port) const;
  // From a frame's start bit to its interrupt.
  Cycle cyclesUntilReceived(unsigned port) const;
  Cycle lineFreeAt(unsigned port) const {
    return isUsb(port) ? state_.usbHost.lineFreeAt() : state_.usarts[port].lineFreeAt();
  }

  // For the board and the environment, while they are being called.
  Chip& chip() { return chip_; }
  const Chip& chip() const { return chip_; }
  void setOutsideDeadline(Cycle time);
  // Another mote may have sent something to a part.
  void planToHear();
  void startBit(unsigned port, u8 byte);
  void setAnalogInput(unsigned input, u16 value, bool inMillivolts);
  void requestReset(ResetCause cause);
  // As the pin goes to that level.
  VectorSet vectorsRaisedBy(Pin pin, bool level) const;
  void addSpiReplies(const Bytes& replies);
  // As in BulkState::twiTransfers.
  void addTwiTransfer(const Bytes& transfer);

  // By port: whether a schedule may hold a received byte back, as if its sender had paused before it.
  std::array<bool, kMostSerialPorts> senderMayPause{};

  // Ways to make an enabled vector's event happen now, from the most to the least lifelike. Each says if it could.
  bool arriveFromOutside(Vector vector);
  bool completeEarly(Vector vector);
  bool force(Vector vector);

 private:
  struct Watched {
    u16 address;
    u8 value;
  };

  // mcu_dispatch.cpp: a row for each kind of unit, and one for each slot
  struct UnitRow {
    u8 (*read)(Mcu& mcu, unsigned number, u16 address) = nullptr;
    void (*write)(Mcu& mcu, unsigned number, u16 address, u8 value) = nullptr;
  };
  struct SlotRow {
    enum class Clock : u8 { Own, Io, Adc };

    void (*serve)(Mcu& mcu, unsigned number) = nullptr;
    Upcoming (*upcoming)(Mcu& mcu, unsigned number) = nullptr;
    Unit unit{};
    Clock clock = Clock::Own;  // with which the time up to its deadline stops, or slows down
  };
  static const std::array<UnitRow, Unit::Usb + 1> kUnitRows;
  static const std::array<SlotRow, kSlotCount> kSlotRows;
  static const SlotRow& rowOf(Slot slot) { return kSlotRows[static_cast<std::size_t>(slot)]; }
  void writeTimerInterrupts(u16 address, u8 value);
  void writeAdc(u16 address, u8 value);
  void raising(Vector vector) override;
  void followTriggers();

  void forEachTimer(auto visit) {
    for (const u8 number : layout_.timerNumbers) visit(state_.timers[number]);
  }
  bool isUsb(unsigned port) const { return port == 0 && layout_.usb.USBCON != 0; }
  bool hasUsart(unsigned port) const { return layout_.usarts[port].UDR != 0; }

  // mcu.cpp
  void beginAccess(Cycle time);
  void serve(Slot slot);
  bool isUp(Vector vector) const;
  void settle();
  void updateEnabled(u16 address);
  void settle(Vector vector);
  void publish(VectorSet raised);
  void publishDeadline();
  void tellObservers();
  void tellWatchers();
  u8 readUnit(u16 address, Cycle time);
  void writeAfterCatchingUp(u16 address, u8 value, Cycle time);
  void writeSPDR(u8 value);
  void writePort(const RegisterInfo& info, u16 address, u8 value);
  void followPortSetUp();
  void acknowledgeInFull(Vector vector);
  void writeToUnit(u16 address, u8 value);

  // mcu_outlook.cpp
  Outlook foreseePins(Port port) const;
  Outlook foreseeTimerFlags(u16 address) const;

  // mcu_system.cpp
  void writeSystem(u16 address, u8 value);
  void moveVectors(u8 value);
  void endVectorChange();
  void followPll(u16 address, u8 value);
  void writeJTD(u8 value);
  void resetPrescalers(u16 address, u8 before, u8 value);

  // mcu_reset.cpp
  void resetPeripherals();
  void leaveReset();
  void followSupply();

  // mcu_sleep.cpp
  bool convertsInIdle() const;
  bool enterSleepMode();

  // mcu_clocks.cpp
  bool isStoppedByPRR(Unit unit) const;
  SlotRow::Clock clockOf(Slot slot) const;
  void suspend(Slot slot);
  void stopIoClock(bool adcGoesOn, bool crystalGoesOn);
  void restartIoClock();
  void resumeClocks();
  void followPRR();
  void writeCLKPR(u8 value);

  // mcu_pins.cpp
  void pinsChanged(Port port, u8 mask) override;
  void followCounterPins(Port port, u8 mask);
  void followPinChanges(Port port, u8 mask);
  void followSensedPins(Port port, u8 mask);
  u8 withShiftedBits(const Chip& chip, Port port, u8 levels) const;
  void followComparator();

  // mcu_disturbance.cpp
  Upcoming upcoming(Slot slot);
  bool holdBack(Slot slot);
  bool isLineFree(unsigned port) const;
  bool isFreeInput(Pin pin) const;

  const McuLayout& layout_;
  McuState& state_;
  Chip chip_;
  Program& program_;
  Settings settings_;
  std::vector<Watched> watched_;
  bool watchesMoreThanOutputs_ = false;  // PORTx changes only by a write to its port, and by a reset
  bool pinsMayHaveRaised_ = false;       // a flag, in the write in hand
};

// These follow nearly every access.
inline bool Mcu::isUp(Vector vector) const {
  const McuLayout::Flag flag = layout_.flags[vector];
  return (chip_.cpu.data[flag.address] & flag.mask) != flag.whenDown;
}

// For what cannot have touched the flags of any other vector.
inline void Mcu::settle(Vector vector) {
  publish(isUp(vector) ? chip_.cpu.requests | only(vector) : chip_.cpu.requests & ~only(vector));
}

inline void Mcu::publish(VectorSet raised) {
  const ChipState& shared = state_.chip;
  chip_.cpu.requests = shared.IVCE ? 0 : (raised | shared.levelRequests | shared.forced) & shared.enabled;
  publishDeadline();
}

inline void Mcu::publishDeadline() {
  chip_.cpu.deadline = state_.chip.due.earliest();
  if (!onSettled.empty() || watchesMoreThanOutputs_) tellObservers();
}

}  // namespace micafuzz
