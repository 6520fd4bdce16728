#include "fuzz/search/known_states.h"

#include <algorithm>
#include <bit>

namespace micafuzz {
namespace {

constexpr std::size_t kMostRegisters = 0x200;
constexpr std::size_t kMostKnownStates = 1 << 16;
// The inputs count by themselves.
constexpr u32 kSlotsOfDevices = ~(1U << static_cast<unsigned>(Slot::Outside));

void addInputsToCome(KeyMaker& key, const Mote& mote, const TestCase& test) {
  const auto addRest = [&](const auto& inputs, std::size_t used) {
    key.add(inputs.size() - used, used < inputs.size() ? inputs[used].time : 0);
  };
  const MoteSetup& setup = test.motes.front();
  const Mote::Progress& used = mote.progress();
  const auto onTheAir = std::ranges::upper_bound(test.radio, mote.cpuState().now, {}, &Transmission::time);
  addRest(setup.schedule, used.schedule);
  addRest(setup.sensors, used.sensors);
  addRest(setup.pins, used.pins);
  addRest(setup.stimuli, used.stimuli);
  addRest(test.radio, static_cast<std::size_t>(onTheAir - test.radio.begin()));
  for (unsigned port = 0; port < kMostSerialPorts; ++port) {
    addRest(setup.uart[port], used.uartMessage[port]);
    key.add(port, used.uartByte[port]);
  }
}

// A counter and its flags go with the time. What lies below SP is dead, unless there is a heap.
u64 hashOf(const Mote& mote, const TestCase& test, const Bytes& timelessBits) {
  const ChipDescription& chip = mote.board().chip();
  const CpuState& cpu = mote.cpuState();
  const McuState& devices = mote.board().state().mcu;
  const std::span<const u8> data(cpu.data.data(), chip.RAMEND + 1U);
  std::array<u8, kMostRegisters> registers;  // NOLINT(cppcoreguidelines-pro-type-member-init)
  std::transform(timelessBits.begin(), timelessBits.end(), data.begin(), registers.begin(), std::bit_and{});
  const std::size_t staticEnd = std::min<std::size_t>(mote.board().program().staticEnd(), data.size());
  const std::size_t live =
      mote.mayHaveHeap() || cpu.sp < staticEnd ? staticEnd : std::min<std::size_t>(cpu.sp + 1U, data.size());
  KeyMaker key;
  key.add(data.first(staticEnd).subspan(chip.sramStart));
  key.add(data.subspan(live));
  key.add({registers.data(), timelessBits.size()});
  key.add({reinterpret_cast<const u8*>(&devices.analog), sizeof devices.analog});
  for (u8 port = 0; port < kPortCount; ++port) key.add(port, devices.ports.levels(Port{port}));
  key.add(cpu.pc, cpu.sp);
  key.add(cpu.sreg(), cpu.requests);
  key.add(0, devices.chip.due.slotsInUse() & kSlotsOfDevices);
  addInputsToCome(key, mote, test);
  return key.key();
}

void forEachWait(const Mote& mote, auto visit) {
  const Deadlines& due = mote.board().state().mcu.chip.due;
  for (u32 left = due.slotsInUse() & kSlotsOfDevices; left != 0; left &= left - 1) {
    const u8 slot = low(std::countr_zero(left));
    visit(slot, due[Slot{slot}] - std::min(due[Slot{slot}], mote.cpuState().now));
  }
}

}  // namespace

KnownStates::KnownStates(const ChipDescription& chip)
    : timelessBits_(std::min<std::size_t>(chip.sramStart, kMostRegisters), 0xFF) {
  for (u16 address = kIoStart; address < chip.sramStart; ++address) {
    const RegisterInfo& info = chip.registers[address];
    if (info.reading == Reading::Computed && (info.unit.kind == Unit::Timer || info.unit.kind == Unit::TimerInterrupts))
      timelessBits_.at(address) = 0;
  }
}

bool KnownStates::applyTo(const TestCase& test) {
  return test.motes.size() == 1 && !test.specification && test.motes.front().parts.empty() &&
         test.motes.front().twiDevices.empty();
}

void KnownStates::clear() {
  hashes_.clear();
  longestWaits_ = {};
}

void KnownStates::add(const Mote& mote, const TestCase& test) {
  if (hashes_.size() == kMostKnownStates) return;
  hashes_[hashOf(mote, test, timelessBits_)];
  forEachWait(mote, [&](u8 slot, Cycle wait) { longestWaits_[slot] = std::max(longestWaits_[slot], wait); });
}

bool KnownStates::contain(const Mote& mote, const TestCase& test) const {
  // In another phase, the wait may be a little longer than any of the parent's.
  bool isUsual = hashes_.size() > 0;
  forEachWait(mote, [&](u8 slot, Cycle wait) { isUsual &= wait / 2 <= longestWaits_[slot]; });
  return isUsual && hashes_.contains(hashOf(mote, test, timelessBits_));
}

}  // namespace micafuzz
