#include "devices/boards/rounds/mote_round.h"

#include <cstddef>
#include <cstring>

namespace micafuzz {
namespace {

PlatformState& scratchState() {
  thread_local const auto state = std::make_unique<PlatformState>();
  return *state;
}

// As offsets and sizes.
std::array<std::pair<std::size_t, std::size_t>, 2> usedPartsOfState(const ChipDescription& chip) {
  constexpr std::size_t kData = offsetof(PlatformState, cpu) + offsetof(CpuState, data);
  constexpr std::size_t kRest = kData + sizeof(CpuState::data);
  return {{{0, kData + chip.RAMEND + 1}, {kRest, sizeof(PlatformState) - kRest}}};
}

}  // namespace

void RoundTally::addBranches(u64 rounds, Platform& mote) const {
  std::vector<BranchCount>& totals = mote.cpu().probes().branches;
  for (const auto& [index, each] : branches) {
    totals[index].reached += static_cast<u32>(rounds * each.reached);
    totals[index].fellThrough += static_cast<u32>(rounds * each.fellThrough);
  }
}

RoundRecorder::RoundRecorder(Platform& mote)
    : expected(scratchState()),
      mote_(mote),
      cpu_(mote.state().cpu, mote.program(), *this, {.engine = Engine::Reference}),
      partHistory_(mote.partStates().historyHash) {
  for (const auto& [offset, size] : usedPartsOfState(mote.chip()))
    std::memcpy(reinterpret_cast<u8*>(&expected) + offset, reinterpret_cast<const u8*>(&mote.state()) + offset, size);
  const Probes& probes = mote.cpu().probes();
  cpu_.probes().flow = probes.flow;
  cpu_.probes().log = probes.log;
  cpu_.probes().stacks = probes.stacks;
  cpu_.probes().branches.resize(probes.branches.size());
}

RoundTally RoundRecorder::finish() {
  RoundTally tally{.instructions = mote_.state().cpu.instructions - expected.cpu.instructions, .branches = {}};
  const std::vector<BranchCount>& branches = cpu_.probes().branches;
  for (std::size_t index = 0; index < branches.size(); ++index) {
    if (branches[index].reached != 0) tally.branches.emplace_back(index, branches[index]);
  }
  tally.addBranches(1, mote_);
  return tally;
}

bool RoundRecorder::isAsExpected() const {
  for (const auto& [offset, size] : usedPartsOfState(mote_.chip())) {
    const auto part = [offset = offset](const PlatformState& state) {
      return reinterpret_cast<const u8*>(&state) + offset;
    };
    if (std::memcmp(part(expected), part(mote_.state()), size) != 0) return false;
  }
  return mote_.partStates().historyHash == partHistory_;
}

u8 RoundRecorder::read(u16 address, Cycle time) {
  return allowing(chip().description.registers[address].reading == Reading::Stored).read(address, time);
}

}  // namespace micafuzz
