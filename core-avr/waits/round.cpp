#include "core-avr/waits/round.h"

#include <algorithm>
#include <utility>

namespace micafuzz {
namespace {

u8 valueAt(Round::Location location, const CpuState& cpu) {
  return location >= Round::kFirstFlag ? cpu.flags[location - Round::kFirstFlag] : cpu.data[location];
}

}  // namespace

void Round::loosen(const CpuState& cpu) {
  for (const auto [location, value, isWritten] : inputs) {
    if (mayHaveParameters && !isWritten && location < kFirstFlag && value != valueAt(location, cpu) &&
        parameters.size() < parameters.capacity())
      parameters.push_back(location);
  }
}

u64 Round::countAlike(const CpuState& cpu, const Bus& bus, u16 stackFloor, Cycle end) {
  const auto isUnchanged = [&](Input input) { return input.value == valueAt(input.location, cpu); };
  if (cycles == 0 || cpu.now + cycles >= end || cpu.sp != sp || lowestSp + 1 < stackFloor ||
      cpu.clockShift != clockShift || (hasInterruptsOn && cpu.requests != 0) ||
      !std::ranges::all_of(inputs, isUnchanged)) {
    return 0;
  }
  u64 most = (end - 1 - cpu.now) / cycles;
  const Cycle earlierStart = std::exchange(start, cpu.now);
  for (LanePlan::Read& read : reads) read.time += start - earlierStart;
  for (LanePlan::Read& read : reads) {
    const Outlook& outlook = read.outlook = bus.foresee(read.address);
    const bool isSteady = read.lowByte == LanePlan::kZeros;
    const Cycle until = isSteady ? std::min(outlook.until, outlook.nextCount) : outlook.until;
    if (read.time >= until || (isSteady && outlook.value != read.value)) return 0;
    if (until < end) most = std::min(most, (until - 1 - read.time) / cycles + 1);
  }
  if (!lanes.hasGuards()) return most;
  boost::container::static_vector<u8, decltype(parameters)::static_capacity + decltype(echoes)::static_capacity> values;
  for (const Location location : parameters) values.push_back(cpu.data[location]);
  for (const Echo& echo : echoes) values.push_back(cpu.data[echo.location]);
  return lanes.countRounds(reads, {values.data(), values.size()}, cycles, most);
}

void Round::pass(u64 rounds, CpuState& cpu, std::span<BranchCount> counts) const {
  if (rounds == 0) return;
  for (const Echo& echo : echoes) {
    const u16 count = reads[echo.read].outlook.valueAt(reads[echo.read].time + (rounds - 1) * cycles);
    cpu.data[echo.location] = echo.isHighByte ? high(count) : low(count);
  }
  cpu.now += rounds * cycles;
  cpu.instructions += rounds * instructions;
  if (counts.empty()) return;
  for (const Branch branch : branches) {
    counts[branch.index].reached += static_cast<u32>(rounds);
    if (branch.fallsThrough) counts[branch.index].fellThrough += static_cast<u32>(rounds);
  }
}

}  // namespace micafuzz
