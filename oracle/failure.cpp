#include "oracle/failure.h"

#include <fmt/format.h>

#include <algorithm>

#include "core-avr/input.h"

namespace micafuzz {
namespace {

// avr-libc: __assert(function, file, line, expression), with the arguments in r24, r22, r20 and r18.
constexpr unsigned kAssertLine = 20;
constexpr unsigned kAssertExpression = 18;

std::string stringAt(const CpuState& cpu, const ChipDescription& chip, u16 address) {
  constexpr std::size_t kLongest = 200;
  std::string text;
  for (; address <= chip.RAMEND && cpu.data[address] != 0 && text.size() < kLongest; ++address) {
    text += static_cast<char>(cpu.data[address]);
  }
  return printable(text);
}

std::string overflowedInto(const Image& image, u16 address) {
  if (address < image.chip->sramStart) return "left SRAM";
  const Symbol* variable = image.symbols.variableAround(address);
  return variable != nullptr ? "ran into the variable " + printable(variable->sourceName) : "ran into static data";
}

std::pair<std::string, std::string> kindAndSummary(const CpuState& cpu, const Program& program,
                                                   const SharedImage& image) {
  const ChipDescription& chip = program.chip();
  const SourceMap source(image);
  const std::string here = source.find(cpu.pc).text();
  const std::string last = source.find(cpu.lastPc).text();
  const std::string lastInstruction =
      disassemble(chip, program.wordAt(cpu.lastPc), program.wordAt(chip.wrapped(cpu.lastPc + 1)));
  switch (cpu.stopReason) {
    case StopReason::Aborted: return {"abort", fmt::format("{} failed an assert or called abort", last)};
    case StopReason::AssertionFailed:
      return {"assertion", fmt::format("assert({}) of line {} failed in {}",
                                       stringAt(cpu, chip, cpu.pair(kAssertExpression)), cpu.pair(kAssertLine), last)};
    case StopReason::IllegalInstruction:
      return {"illegal-instruction",
              fmt::format("no instruction has the opcode 0x{:04x}, met in {} after `{}` in {} on the {}",
                          program.wordAt(cpu.pc), here, lastInstruction, last, chip.title)};
    case StopReason::OutsideProgram:
      if (cpu.instructions == 0) return {"outside-program", "there is no code at the reset vector"};
      return {"outside-program", fmt::format("execution left the program for 0x{:x}, after `{}` in {}", 2 * cpu.pc,
                                             lastInstruction, last)};
    case StopReason::OutsideMemory:
      return {"outside-memory",
              fmt::format("access to 0x{:x}, outside memory, by `{}` in {}", cpu.stopDetail, lastInstruction, last)};
    case StopReason::StackOverflow:
      return {"stack-overflow", fmt::format("the stack {} at 0x{:x}, in {}", overflowedInto(*image, cpu.stopDetail),
                                            cpu.stopDetail, last)};
    case StopReason::JumpToReset:
      return {"unexpected-reset", fmt::format("`{}` in {} led to the reset vector", lastInstruction, last)};
    case StopReason::WatchdogReset: return {"unexpected-reset", fmt::format("the watchdog reset the chip in {}", last)};
    case StopReason::UnhandledInterrupt:
      return {"unhandled-interrupt", fmt::format("interrupt {} (vector {}) has no handler; it struck {}",
                                                 chip.vectors[cpu.stopDetail].name, cpu.stopDetail, here)};
    case StopReason::FlashBusy:
      return {"flash-busy",
              fmt::format("{} needed the RWW section while SPM had it disabled, after `{}` in {}",
                          cpu.stopDetail != 0 ? fmt::format("interrupt {}", chip.vectors[cpu.stopDetail].name) : here,
                          lastInstruction, last)};
    default: return {"exit", fmt::format("the program ended with status {}", static_cast<i16>(cpu.stopDetail))};
  }
}

}  // namespace

Symptom symptomOf(u16 node, const CpuState& cpu) {
  switch (cpu.stopReason) {
    case StopReason::Exited:
    case StopReason::SpecificationBroken:
    case StopReason::ProtocolBroken:
    case StopReason::UnhandledInterrupt: return {node, cpu.stopReason, cpu.stopDetail};
    // The compiler may share one call among several assertions.
    case StopReason::AssertionFailed: return {node, cpu.stopReason, u32{cpu.pair(kAssertLine)} << 16 ^ cpu.lastPc};
    // Whoever happens to be running is not the one to blame.
    case StopReason::StackOverflow:
    case StopReason::WatchdogReset: return {node, cpu.stopReason, 0};
    default: return {node, cpu.stopReason, cpu.lastPc};
  }
}

Symptom symptomOf(const Difference& difference) {
  const Event& event = difference.earlier();
  const u16 channel = event.type == Signal::Type::Led ? 0 : event.channel;
  return {event.node, StopReason::None, u32{high(channel)} << 16 | word(static_cast<u8>(event.type), low(channel))};
}

Symptom symptomOf(const Race& race) { return {race.node, StopReason::None, race.place, race.kind, race.severity}; }

Failure failureOf(const Race& race) {
  return {symptomOf(race), race.cycle, std::string(kRaceKindNames[static_cast<std::size_t>(race.kind)]),
          printable(race.summary), race};
}

Failure failureOf(const Simulation& simulation, u16 node) {
  const CpuState& cpu = simulation.mote(node).cpuState();
  if (cpu.stopReason == StopReason::SpecificationBroken) {
    return {symptomOf(node, cpu), cpu.now, "specification", simulation.participant()->violation()};
  }
  if (cpu.stopReason == StopReason::ProtocolBroken) {
    return {symptomOf(node, cpu), cpu.now, "protocol",
            fmt::format("{}, in {}", printable(simulation.mote(node).board().partStates().complaint),
                        SourceMap(simulation.test().motes[node].image).find(cpu.lastPc).text())};
  }
  auto [kind, summary] =
      kindAndSummary(cpu, simulation.mote(node).board().program(), simulation.test().motes[node].image);
  return {symptomOf(node, cpu), cpu.now, std::move(kind), std::move(summary)};
}

Failure failureOf(const Difference& difference, const std::string& authority, Clock clock) {
  return {symptomOf(difference), difference.earlier().cycle, authority + "-difference",
          "first difference: " + difference.text(clock)};
}

}  // namespace micafuzz
