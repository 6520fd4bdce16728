#include "fuzz/search/known_states.h"

#include <algorithm>
#include <bit>

#include "core-avr/random.h"

namespace micafuzz {
namespace {

constexpr std::size_t kMostKnownStates = 1 << 16;
// The inputs count by themselves.
constexpr u32 kSlotsOfDevices = ~(1U << static_cast<unsigned>(Slot::Outside));

u64 hashOfBytes(const void* start, std::size_t size) {
  return std::hash<std::string_view>{}({static_cast<const char*>(start), size});
}

u64 hashOfRest(const auto& inputs, std::size_t used) {
  return used < inputs.size() ? mix(inputs.size() - used, inputs[used].time) : 0;
}

u64 hashOfInputsToCome(const Mote& mote, const TestCase& test) {
  const MoteSetup& setup = test.motes.front();
  const Mote::Progress& used = mote.progress();
  const auto onTheAir = std::ranges::upper_bound(test.radio, mote.cpuState().now, {}, &Transmission::time);
  u64 hash = mix(hashOfRest(setup.schedule, used.schedule), hashOfRest(setup.sensors, used.sensors),
                 hashOfRest(setup.pins, used.pins), hashOfRest(setup.stimuli, used.stimuli),
                 hashOfRest(test.radio, static_cast<std::size_t>(onTheAir - test.radio.begin())));
  for (unsigned port = 0; port < setup.serialPortCount(); ++port)
    hash = mix(hash, hashOfRest(setup.uart[port], used.uartMessage[port]), used.uartByte[port]);
  return hash;
}

// A counter and its flags go with the time. What lies below SP is dead, unless there is a heap.
u64 hashOf(const Mote& mote, const TestCase& test, const std::vector<u16>& timed) {
  const ChipDescription& chip = mote.board().chip();
  const CpuState& cpu = mote.cpuState();
  const McuState& devices = mote.board().state().mcu;
  std::array<u8, 0x200> registers;  // NOLINT(cppcoreguidelines-pro-type-member-init)
  const std::size_t count = std::min<std::size_t>(chip.sramStart, registers.size());
  std::copy_n(cpu.data.begin(), count, registers.begin());
  for (const u16 address : timed) registers.at(address) = 0;
  const unsigned end = chip.RAMEND + 1U;
  const unsigned staticEnd = std::min<unsigned>(mote.board().program().staticEnd(), end);
  const unsigned live = mote.mayHaveHeap() || cpu.sp < staticEnd ? staticEnd : std::min(cpu.sp + 1U, end);
  u64 pins = 0;
  for (u8 port = 0; port < kPortCount; ++port) pins = pins * 257 + devices.ports.levels(Port{port});
  return mix(hashOfBytes(registers.data(), count), hashOfBytes(&cpu.data[chip.sramStart], staticEnd - chip.sramStart),
             hashOfBytes(cpu.data.data() + live, end - live), hashOfBytes(&devices.analog, sizeof devices.analog), pins,
             cpu.pc, cpu.sp, cpu.sreg(), cpu.requests, devices.chip.due.slotsInUse() & kSlotsOfDevices,
             hashOfInputsToCome(mote, test));
}

void forEachWait(const Mote& mote, auto visit) {
  const Deadlines& due = mote.board().state().mcu.chip.due;
  for (u32 left = due.slotsInUse() & kSlotsOfDevices; left != 0; left &= left - 1) {
    const u8 slot = low(std::countr_zero(left));
    visit(slot, due[Slot{slot}] - std::min(due[Slot{slot}], mote.cpuState().now));
  }
}

}  // namespace

KnownStates::KnownStates(const ChipDescription& chip) {
  for (u16 address = kIoStart; address < chip.sramStart; ++address) {
    const RegisterInfo& info = chip.registers[address];
    if (info.reading == Reading::Computed && (info.unit.kind == Unit::Timer || info.unit.kind == Unit::TimerInterrupts))
      timedRegisters_.push_back(address);
  }
}

bool KnownStates::applyTo(const TestCase& test) {
  return test.motes.size() == 1 && !test.specification && test.motes.front().parts.empty() &&
         test.motes.front().twiDevices.empty();
}

void KnownStates::clear() {
  if (!hashes_.empty()) hashes_ = {};
  longestWaits_ = {};
}

void KnownStates::add(const Mote& mote, const TestCase& test) {
  if (hashes_.size() == kMostKnownStates) return;
  hashes_.insert(hashOf(mote, test, timedRegisters_));
  forEachWait(mote, [&](u8 slot, Cycle wait) { longestWaits_[slot] = std::max(longestWaits_[slot], wait); });
}

bool KnownStates::contain(const Mote& mote, const TestCase& test) const {
  // In another phase, the wait may be a little longer than any of the parent's.
  bool isUsual = !hashes_.empty();
  forEachWait(mote, [&](u8 slot, Cycle wait) { isUsual &= wait / 2 <= longestWaits_[slot]; });
  return isUsual && hashes_.contains(hashOf(mote, test, timedRegisters_));
}

}  // namespace micafuzz
