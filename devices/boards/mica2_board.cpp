#include "devices/boards/mica2_board.h"

#include "devices/parts/at45db041.h"
#include "devices/parts/harness.h"

namespace micafuzz {
namespace {

// The battery monitor is a fixed voltage, which the ADC measures against the supply.
constexpr Pin kBatteryMonitorPower{PortA, 5};
constexpr unsigned kBatteryChannel = 7;
constexpr u32 kBatteryMonitorMicrovolts = 1'223'000;

// Measured on a mica2 at 3 V by Shnayder and others, "Simulating the Power Consumption of Large-Scale Sensor Network
// Applications", SenSys 2004. By PowerMode.
constexpr std::array<u64, kPowerModeCount> kCpuMicroamps{3200, 1000, 103, 110, 103, 110, 216, 223, 8000, 0};

}  // namespace

void Mica2Board::portChanged(Port port) {
  if (port == PortA) return updateLeds();
  if (port == PortD && radio_.followPins()) state_.radioCharge.draw(radioChip_.microamps(), chip_.now);
}

std::optional<u32> Mica2Board::microvoltsAt(unsigned channel) const {
  if (channel == kRssiChannel) return 1000U * radio_.rssiMillivolts();
  if (channel == kBatteryChannel && mcu_.ports.level(kBatteryMonitorPower)) return kBatteryMonitorMicrovolts;
  return std::nullopt;
}

bool Mica2Board::isSensor(unsigned channel) const {
  return channel != kRssiChannel || radioChip_.mode() == Cc1000::Mode::Off;
}

std::optional<Energy> Mica2Board::energy(Cycle now) const {
  const auto joules = [&](u64 charge) { return chip_.state.clock.secondsOf(charge) * supplyMillivolts() / 1e9; };
  const auto cpuCharge = [&](u8 mode) { return kCpuMicroamps[mode] * mcu_.powerModes.cyclesIn(mode, now); };
  u64 asleep = 0;
  for (u8 mode = 0; mode < kActive; ++mode) asleep += cpuCharge(mode);
  const auto& flash = dynamic_cast<const At45db041&>(chip_.parts->part(chip_.parts->setups().size() - 1));
  return Energy{joules(cpuCharge(kActive)), joules(asleep), joules(state_.radioCharge.charge(now)),
                joules(state_.ledCharge.charge(now)),
                joules(flash.charge(now - std::min(now, chip_.state.poweredOnAt)))};
}

}  // namespace micafuzz
