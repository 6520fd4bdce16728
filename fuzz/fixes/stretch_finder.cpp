#include "fuzz/fixes/stretch_finder.h"

#include <algorithm>
#include <map>
#include <set>

#include "sched/cancellation.h"
#include "trace/flow_graphs/code_idioms.h"

namespace micafuzz {
namespace {

// A user cannot edit what comes with the compiler.
bool isEditable(const ScopedLine& line) {
  constexpr std::array<std::string_view, 4> kToolchainFolders{"/avr/include/", "/libgcc/", "/avr-libc", "/rustc/"};
  return line.line != 0 && std::ranges::none_of(kToolchainFolders, [&](std::string_view folder) {
           return line.path.find(folder) != std::string_view::npos;
         });
}

bool transfersControl(const Instruction& instruction) {
  return instruction.op >= Op::Jump && instruction.op <= Op::Sbis;
}

}  // namespace

std::vector<StretchFinder::Level> StretchFinder::levelsOf(const Passage& passage, std::size_t step) const {
  throwIfCancelled();
  std::vector<Level> levels;
  for (const Passage::Spot& spot : passage.spotsOf(step)) {
    for (const ScopedLine& line : source_.linesAt(spot.pc)) levels.push_back({spot, line});
  }
  return levels;
}

// The compiler moves all else freely from line to line.
bool StretchFinder::hasEffect(CodeAddress pc) const {
  const Instruction& instruction = program_.at(pc);
  switch (instruction.op) {
    case Op::Load:
    case Op::Store: return instruction.place != Place::CpuRegister;
    case Op::LoadIndirect:
    case Op::StoreIndirect:
    case Op::Sbi:
    case Op::Cbi:
    case Op::Sbic:
    case Op::Sbis:
    case Op::Sleep: return true;
    default: return isRealCall(instruction, pc);
  }
}

// The compiler's own helpers, whose names begin with two underscores, are jumped to in the midst of a frame.
bool StretchFinder::leavesFunction(CodeAddress pc) const {
  const Instruction& instruction = program_.at(pc);
  if (instruction.op != Op::Jump) return isRealCall(instruction, pc);
  const Symbol* target = image_->symbols.codeAround(instruction.k);
  return target != nullptr && target->size > 0 && target->address == 2 * instruction.k &&
         target != image_->symbols.codeAround(pc) && !target->name.starts_with("__");
}

// In every inlined copy, and with the arithmetic of other lines that the compiler has put in between.
std::vector<CodeAddress> StretchFinder::codeOf(const Fix::Stretch& stretch) const {
  const auto isInStretch = [&](const ScopedLine& each) {
    return each.line >= stretch.from && each.line <= stretch.to && each.path == stretch.path;
  };
  std::vector<CodeAddress> code;
  std::vector<CodeAddress> between;
  bool mayBeBetween = false;
  for (CodeAddress pc = 0; pc < program_.words(); pc += program_.at(pc).words) {
    if (program_.at(pc).isExecutable() && std::ranges::any_of(source_.linesAt(pc), isInStretch)) {
      if (mayBeBetween) code.insert(code.end(), between.begin(), between.end());
      code.push_back(pc);
      between.clear();
      mayBeBetween = true;
    } else if (mayBeBetween) {
      between.push_back(pc);
      mayBeBetween = !hasEffect(pc) && !transfersControl(program_.at(pc));
    }
  }
  return code;
}

// Without DWARF, code that was inlined from another file does not say which line called it. The lines are then of the
// file in which the interrupt has struck, and reach as far as its next line beyond such code.
Fix::Stretch StretchFinder::linesOf(const Passage& passage, const std::vector<std::size_t>& telling,
                                    std::size_t depth) const {
  constexpr u32 kMostLinesToCall = 6;
  constexpr std::size_t kMostStepsOfInlinedCall = 32;
  const auto lineAt = [&](std::size_t step) { return levelsOf(passage, step)[depth].line; };
  ScopedLine own = lineAt(telling.front());
  if (passage.struck > telling.front() && passage.struck <= telling.back()) {
    const std::vector<Level> struck = levelsOf(passage, passage.struck);
    if (depth < struck.size() && isEditable(struck[depth].line) && struck[depth].line.path != own.path)
      own = struck[depth].line;
  }
  Fix::Stretch stretch{std::string(own.path), std::string(own.function), own.line, own.line};
  for (const std::size_t step : telling) {
    if (const ScopedLine line = lineAt(step); line.path == own.path) {
      stretch.from = std::min(stretch.from, line.line);
      stretch.to = std::max(stretch.to, line.line);
    }
  }
  const std::size_t last = telling.back();
  const std::size_t end = std::min(passage.steps.size(), last + kMostStepsOfInlinedCall);
  for (std::size_t step = last; step < end && passage.steps[step].call == passage.steps[last].call; ++step) {
    const std::vector<Level> levels = levelsOf(passage, step);
    if (depth >= levels.size() || levels[depth].line.path != own.path) continue;
    const u32 next = levels[depth].line.line;
    if (step != last && next > stretch.to && next - stretch.to <= kMostLinesToCall) stretch.to = next - 1;
    break;
  }
  return stretch;
}

StretchFinder::Found StretchFinder::around(const Passage& passage, std::size_t first, std::size_t last) const {
  std::vector<std::size_t> telling;
  std::set<std::pair<u32, CodeAddress>> seen;
  for (std::size_t step = first; step <= last; ++step) {
    const Passage::Step& each = passage.steps[step];
    if (step == first || step == last || (hasEffect(each.pc) && seen.emplace(each.call, each.pc).second))
      telling.push_back(step);
  }
  const std::vector<Level> start = levelsOf(passage, first);
  std::size_t shared = start.size();
  for (const std::size_t step : telling) {
    const std::vector<Level> levels = levelsOf(passage, step);
    const auto differing = std::ranges::mismatch(start, levels, [](const Level& one, const Level& other) {
      return one.spot.call == other.spot.call && one.line.inlinedCall == other.line.inlinedCall;
    });
    shared = std::min(shared, static_cast<std::size_t>(differing.in1 - start.begin()));
  }
  std::size_t editable = shared;
  while (editable > 0 && !isEditable(start[editable - 1].line)) --editable;
  // All steps are of one routine, so they share its outermost call.
  const std::size_t depth = (editable > 0 ? editable : shared) - 1;
  const Level& level = start[depth];

  Found found{{"", std::string(level.line.function)}, {}, level.spot.pc};
  if (editable > 0) {
    found.stretch = linesOf(passage, telling, depth);
    found.code = codeOf(found.stretch);
  } else {
    const CodeAddress end = levelsOf(passage, last)[depth].spot.pc;
    found.stretch.from = 2 * std::min(found.start, end);
    found.stretch.to = 2 * std::max(found.start, end);
  }
  for (std::size_t step = first; step <= last; ++step) {
    if (passage.steps[step].call == level.spot.call) found.code.push_back(passage.steps[step].pc);
  }
  found.code.push_back(found.start);
  return found;
}

void StretchFinder::addTo(AtomicCode& atomic, const std::vector<CodeAddress>& code) const {
  atomic.holds.resize(program_.chip().flashWords());
  for (const CodeAddress pc : code) {
    atomic.holds[pc] = true;
    if (leavesFunction(pc)) atomic.calls.push_back(pc);
  }
  std::ranges::sort(atomic.calls);
  atomic.calls.erase(std::unique(atomic.calls.begin(), atomic.calls.end()), atomic.calls.end());
}

std::vector<StretchFinder::LibraryCall> StretchFinder::libraryCallsIn(const Passage& passage) const {
  std::map<CodeAddress, bool> known;
  const auto isOfUser = [&](CodeAddress pc) {
    const auto [entry, isNew] = known.try_emplace(pc);
    if (isNew) entry->second = std::ranges::any_of(source_.linesAt(pc), isEditable);
    return entry->second;
  };
  std::vector<LibraryCall> calls;
  for (std::size_t step = 1; step < passage.steps.size(); ++step) {
    const Passage::Step& each = passage.steps[step];
    if (isOfUser(each.pc)) continue;
    if (passage.calls[each.call].caller == passage.steps[step - 1].call && isOfUser(passage.steps[step - 1].pc))
      calls.push_back({step, step - 1, {}});
    if (calls.empty() || calls.back().last + 1 != step) continue;
    calls.back().last = step;
    const Instruction& instruction = program_.at(each.pc);
    if ((instruction.op == Op::Load || instruction.op == Op::Store) && hasEffect(each.pc))
      calls.back().state.insert(instruction.address());
  }
  return calls;
}

std::vector<bool> heldPositions(const Passage& passage, const AtomicCode& atomic) {
  std::vector<bool> isHeldCall;
  for (const auto& [caller, from] : passage.calls)
    isHeldCall.push_back(caller && (isHeldCall[*caller] || atomic.holdsInCallAt(from)));
  std::vector<bool> held;
  for (const Passage::Step& step : passage.steps) held.push_back(isHeldCall[step.call] || atomic.holdsAt(step.pc));
  held.push_back(false);
  return held;
}

}  // namespace micafuzz
