#include "oracle/races/window_text.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "trace/accesses/wide_values.h"
#include "trace/wide_registers.h"

namespace micafuzz {
namespace {

Race raceOf(const Window& window) {
  Race race;
  race.kind = kindOf(window);
  race.place = window.culprit();
  race.address = window.value.start;
  race.name = window.name;
  race.against = window.vector;
  race.window = window.last.ownCycles - window.first.ownCycles;
  race.cycle = std::max(window.last.cycle, window.resumedAt);
  return race;
}

std::string nameOfValue(const Window& window, const VariableLayout& layout) {
  const ChipDescription& chip = *layout.image().chip;
  const bool isWideRegister = window.value.size == 2 && chip.isIo(window.value.start);
  return isWideRegister ? std::string(wideNameOf(chip, chip.registers[window.value.start])) : window.name;
}

}  // namespace

RaceKind kindOf(const Window& window) {
  using enum RaceKind;
  constexpr std::array kKinds{LostUpdate,     TornRead,       TornWrite,    TempCorrupted,     SharedScratch,
                              HandlerReentry, MixedMembers,   MixedMembers, TornStackPointer,  TornRead,
                              MissedCompare,  BrokenSequence, LostWakeup,   ClobberedRegister, DeadFrame};
  return window.isReentry && window.shape < Window::Shape::StackPointer
             ? HandlerReentry
             : kKinds[static_cast<std::size_t>(window.shape)];
}

Race describeRace(const Window& window, const VariableLayout& layout, Severity severity) {
  Race race = raceOf(window);
  const std::string name = nameOfValue(window, layout);
  const std::string_view who = window.isByThread  ? "another thread"
                               : window.isReentry ? "a second run of the handler"
                                                  : "a handler";
  const std::string before = formatValue(window.value, window.before);
  const std::string after = formatValue(window.value, window.after);
  const std::string seen = formatValue(window.value, window.seen);
  const auto tell = [&](std::string first, std::string intruder, std::string last, std::string summary) {
    race.accesses = {
        {window.first, std::move(first)}, {window.intruder, std::move(intruder)}, {window.last, std::move(last)}};
    race.summary = std::move(summary);
  };
  const std::string neverHeld =
      fmt::format("{} was read as {}, which it never held: it went from {} to {}", name, seen, before, after);
  const std::string& firstPart = window.firstPart;
  const std::string& lastPart = window.lastPart;
  switch (window.shape) {
    case Window::Shape::Update: {
      const bool isOverwritten = window.value.contains(window.closes.address);
      tell("read " + before, "wrote " + after,
           isOverwritten ? "wrote " + seen : "wrote " + layout.nameOf(window.closes.address),
           fmt::format("{} changed {} from {} to {}, and {}", who, name, before, after,
                       !isOverwritten                  ? "a store went through a stale copy"
                       : severity != Severity::Failure ? "it was overwritten unseen"
                       : window.seen == 0              ? "it was cleared when the old value had been taken"
                                                       : "a stale copy overwrote that"));
      break;
    }
    case Window::Shape::TornRead:
      tell("began to read " + before, "wrote " + after, "read the rest, and so got " + seen, neverHeld);
      break;
    case Window::Shape::TornWrite: {
      const std::string written = formatValue(window.value, window.written.value_or(0));
      tell("began to write " + after, window.written ? "wrote " + written : "read " + seen, "wrote the rest",
           window.written
               ? fmt::format("{} was left at {}, a mixture of {} and {}'s {}", name, seen, after, who, written)
               : neverHeld);
      break;
    }
    case Window::Shape::Temp: {
      const bool writes = window.closes.kind == LoggedStep::Store;
      const std::string bytes = window.written
                                    ? fmt::format("the high byte 0x{:02x} for 0x{:02x}", *window.written, window.before)
                                    : "another high byte than its own";
      tell(writes ? fmt::format("put 0x{:02x} into TEMP", window.before)
                  : "read the low byte, which put the high byte into TEMP",
           window.written ? fmt::format("put 0x{:02x} into TEMP", *window.written) : "used TEMP",
           writes ? "wrote the low byte" : "read the high byte",
           fmt::format("{} was {} with {}: {} used TEMP in between", name, writes ? "written" : "read", bytes, who));
      break;
    }
    case Window::Shape::Scratch:
    case Window::Shape::Reentry:
      tell("wrote " + before, "wrote " + after,
           window.isStuck() ? "went on waiting for its result" : "went on with what it took for its own",
           fmt::format("{} used {} while it was in use, and left {} for {}", who, name, after, before));
      break;
    case Window::Shape::MemberReads:
      tell("read " + firstPart, "changed both", "read " + lastPart,
           fmt::format("{} was read before {} changed it, and {} after", firstPart, who, lastPart));
      break;
    case Window::Shape::Clock:
      tell("read " + firstPart, "counted the timer's wrap", "read " + lastPart,
           fmt::format("{} was read before the timer wrapped, and {} after, so the time is off by a whole wrap; "
                       "an atomic read must also count a wrap that is still pending",
                       firstPart, lastPart));
      break;
    case Window::Shape::MemberWrites:
      tell("wrote " + firstPart, "used both", "wrote " + lastPart,
           fmt::format("{} used the new {} with the old {}", who, firstPart, lastPart));
      break;
    default:
      tell("wrote one half of SP", "was struck, and the handler pushed from " + seen, "wrote the other half",
           fmt::format("{} ran with SP at {}, halfway from {} to {}, and overwrote what lay there", who, seen, before,
                       after));
      race.address = 0;
  }
  race.severity = severity;
  if (severity != Severity::Failure && race.kind != RaceKind::TornRead && race.kind != RaceKind::TornWrite)
    race.kind = RaceKind::Interleaving;
  return race;
}

Race describeDamage(const Window& window, const VariableLayout& layout, const std::map<u16, u8>& damaged) {
  Race race = raceOf(window);
  race.window = 0;
  if (window.shape == Window::Shape::DeadFrame) {
    race.accesses = {{window.first, "went on after the frame had returned"},
                     {window.intruder, fmt::format("wrote to 0x{:x}", window.seen)}};
    race.summary =
        fmt::format("a handler stored through {} into a frame that had returned, and hit the one that took its place",
                    layout.nameOf(window.value.start));
    return race;
  }
  std::vector<std::string> names;
  names.reserve(damaged.size());
  for (const auto& [address, value] : damaged) names.push_back(address == SREG ? "SREG" : fmt::format("r{}", address));
  race.accesses = {{window.first, "was struck"},
                   {window.intruder, fmt::format("returned with {} changed", fmt::join(names, ", "))}};
  race.summary =
      fmt::format("a handler did not restore {}, which the struck code still needed", fmt::join(names, ", "));
  return race;
}

Race describeAlarm(const Window& window, const VariableLayout& layout, unsigned countsBehind) {
  Race race = raceOf(window);
  race.accesses = {
      {window.first, "read the count"}, {window.intruder, "was struck"}, {window.last, "wrote the compare value"}};
  race.summary = fmt::format("{} was set when the count had passed it by {}, so the alarm comes a whole wrap late",
                             nameOfValue(window, layout), countsBehind);
  return race;
}

Race describeSequence(const Window& window) {
  Race race = raceOf(window);
  race.accesses = {{window.first, "allowed a change for four cycles"},
                   {window.intruder, "was struck"},
                   {window.last, "made the change too late"}};
  race.summary =
      fmt::format("an interrupt came between two timed writes to {}, so the chip ignored the second", window.name);
  return race;
}

Race describeWakeup(const Window& window, const VariableLayout& layout, Severity severity) {
  Race race = raceOf(window);
  race.severity = severity;
  race.cycle = window.last.cycle + window.sleptFor;
  race.accesses = {{window.first, fmt::format("read 0x{:02x} and found no work", window.before)},
                   {window.intruder, fmt::format("wrote 0x{:02x}", window.after)},
                   {window.last, "went to sleep"}};
  race.summary = fmt::format("the CPU slept for {}{} cycles with work posted: {} had changed since it was tested",
                             window.wokeAt ? "" : "the remaining ", window.sleptFor, layout.nameOf(window.value.start));
  return race;
}

}  // namespace micafuzz
