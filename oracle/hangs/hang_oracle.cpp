#include "oracle/hangs/hang_oracle.h"

#include <algorithm>

#include "oracle/hangs/deafness_oracle.h"
#include "oracle/hangs/silence_oracle.h"
#include "oracle/hangs/variations.h"

namespace micafuzz {
namespace {

constexpr Cycle kFirstStride = 1 << 14;
// About what a short run costs. Firmware that sleeps gets through a whole stretch with it.
constexpr u64 kInstructionsOfBriefLook = 50'000;

// Firmware that drops a key while it is busy may rightly wait for it, and goes on when it is sent again.
std::vector<TestCase> repeatsOf(const TestCase& test, Cycle time) {
  std::vector<TestCase> repeats;
  for (std::size_t port = 0; port < test.motes.front().uart.size(); ++port) {
    const std::vector<Transmission>& messages = test.motes.front().uart[port];
    if (messages.empty() || messages.back().bytes.empty()) continue;
    Transmission again = messages.back();
    again.time = time;
    for (const Bytes& bytes : {messages.back().bytes, Bytes{messages.back().bytes.back()}}) {
      again.bytes = bytes;
      repeats.emplace_back(test).motes.front().uart[port].push_back(again);
      repeats.back().sort();
    }
  }
  return repeats;
}

}  // namespace

// What the given case does later than it is followed here is taken to be what it did last.
HangOracle::HangOracle(const TestCase& given, Engine engine)
    : given_(given), simulation_(given, showingLife(given, engine)) {
  const Cycle stretch = stretchOf(given);
  given_.duration = std::clamp(given.duration + reachOf(given), 2 * stretch, kStretchesOfPatience * stretch);
}

HangOracle::Signs HangOracle::observe(Simulation& simulation, u16 node, Cycle until, Life& life, bool seeksLoop) {
  const Mote& mote = simulation.mote(node);
  Signs signs{seeksLoop ? findWaitLoop(mote) : std::nullopt};
  const u64 exits = signs.loop ? signs.loop->exits(mote) : 0;
  runForSigns(simulation, node, until, [&](Sign sign, Cycle time) {
    signs.output = true;
    life.trails[sign.channel].note(time);
  });
  signs.leftLoop = !signs.loop || signs.loop->exits(mote) != exits;
  signs.ended = hasEnded(simulation, node);
  return signs;
}

HangOracle::Signs HangOracle::steadySigns(const TestCase& test, Life& life) {
  const Cycle quarter = stretchOf(test) / 4;
  startSparingInvariants(simulation_, test);
  life.record(simulation_, 0, test.duration - 4 * quarter);
  Signs steady{std::nullopt, true, true};
  for (Cycle left = 4; left-- > 0;) {
    Signs signs = observe(simulation_, 0, test.duration - left * quarter, life);
    steady = {signs.loop ? std::move(signs.loop) : std::move(steady.loop), steady.leftLoop && signs.leftLoop,
              steady.output && signs.output, signs.ended};
  }
  return steady;
}

const HangOracle::Usual& HangOracle::usual() {
  if (!usual_) {
    Life life;
    Signs signs = steadySigns(given_, life);
    usual_ = {std::move(signs), std::move(life)};
  }
  return *usual_;
}

// With the pause after which each is overdue.
std::map<OutputChannel, Cycle> HangOracle::awaitedChannels(Cycle now, Look look) {
  const Cycle stretch = stretchOf(given_);
  const Cycle from = std::min(now, given_.duration - stretch);
  std::map<OutputChannel, Cycle> awaited;
  for (const auto& [channel, trail] : usual().life.trails) {
    const bool goesOn =
        trail.showsLife(from, from + stretch) && trail.last() > from + SilenceOracle::marginAfter(from, given_);
    if (look == Look::AtGivenCase ? trail.showsLife(0, now) : goesOn)
      awaited[channel] = trail.longestPause(from, from + stretch);
  }
  return awaited;
}

std::optional<CodeAddress> HangOracle::suspect(Simulation& simulation, u16 node, Look look) {
  const CpuState& cpu = simulation.mote(node).cpuState();
  const Cycle begin = simulation.now();
  const Cycle end = begin + reachOf(given_);
  const Cycle start = end - stretchOf(given_);
  Life leadIn;
  leadIn.record(simulation, node, start);  // a buffer may have to fill first
  const std::optional<WaitLoop> loop = findWaitLoop(simulation.mote(node));
  Life life;
  if (loop && loop->isDeadlock())
    return observe(simulation, node, end, life).ended ? std::nullopt : std::optional(loop->pc);
  if (simulation.moteCount() > 1 || given_.isDriven()) return std::nullopt;

  std::map<OutputChannel, Cycle> awaited = awaitedChannels(start, look);
  // Work that ends by itself is mostly ended early by other inputs too, and it is dear to find that out each time.
  if (!hasSameInputs(simulation.test(), given_)) {
    std::erase_if(awaited, [&](const auto& each) {
      return usual().life.of(each.first).last() < given_.duration - stretchOf(given_);
    });
  }
  const bool waitsForSomething = loop && !loop->decisions.empty();
  bool silent = usual().signs.output;
  bool staysInLoop = loop.has_value();
  const bool mustLeaveLoop = usual().signs.leftLoop || (look == Look::AtGivenCase && waitsForSomething);
  const u64 lastInstruction = look == Look::Brief ? cpu.instructions + kInstructionsOfBriefLook : kNever;
  const auto isSuspect = [&] { return silent || (staysInLoop && mustLeaveLoop) || !awaited.empty(); };
  for (Cycle stride = kFirstStride; isSuspect() && simulation.now() < end; stride *= 2) {
    const Signs signs = observe(simulation, node, std::min(end, simulation.now() + stride), life, staysInLoop);
    if (signs.ended) return std::nullopt;
    silent &= !signs.output;
    staysInLoop &= !signs.leftLoop;
    std::erase_if(awaited, [&](const auto& each) {
      const auto& [channel, pause] = each;
      const bool isOverdue = simulation.now() > std::max(begin, leadIn.of(channel).last()) + pause;
      return life.trails.contains(channel) || (cpu.instructions > lastInstruction && !isOverdue);
    });
  }
  return isSuspect() ? std::optional(staysInLoop ? loop.value().pc : 0) : std::nullopt;
}

// All of the firmware has stopped, or its main loop has, while the siblings go on steadily.
std::optional<std::string> HangOracle::judgeStandstill(const TestCase& test, const Signs& signs) {
  bool silent = !signs.output;
  bool confined = !signs.leftLoop && !signs.loop->decisions.empty();
  if (!silent && !confined) return std::nullopt;
  for (const TestCase& sibling : siblingsOf(test)) {
    if (sibling == test) return std::nullopt;
    Life life;
    const Signs calm = steadySigns(sibling, life);
    silent &= calm.output;
    confined =
        confined && calm.leftLoop && !calm.ended && (!signs.output || !calm.loop || calm.loop->pc != signs.loop->pc);
    if (!silent && !confined) return std::nullopt;
  }
  for (const TestCase& repeat : repeatsOf(test, test.duration - stretchOf(test))) {
    Life life;
    const Signs later = steadySigns(repeat, life);
    if (later.output && later.leftLoop) return std::nullopt;
  }
  return silent ? "all output ceased, while with other timing of the same inputs it goes on"
                : "the firmware never left a waiting loop, while with other timing of the same inputs it goes on";
}

// The loop that it is stuck in may not show at once: a handler may be running, or a queue still filling.
CodeAddress HangOracle::placeOfLastWait(TestCase test) {
  constexpr Cycle kLooks = 8;
  const Cycle stretch = stretchOf(test);
  test.duration += stretch;
  startSparingInvariants(simulation_, test);
  simulation_.runUntil(test.duration - stretch);
  for (Cycle look = 0; look < kLooks; ++look) {
    simulation_.runUntil(simulation_.now() + kShifts[1]);
    if (!findWaitLoop(simulation_.mote(0))) continue;
    Life life;
    const Signs signs = observe(simulation_, 0, test.duration, life);
    return signs.leftLoop ? 0 : signs.loop.value().pc;
  }
  return 0;
}

std::optional<Race> HangOracle::judge(const TestCase& test, u16 node) {
  if (test.duration < stretchOf(test)) return std::nullopt;
  Race race;
  race.kind = RaceKind::Hang;
  race.node = node;
  race.cycle = test.duration - stretchOf(test);
  startSparingInvariants(simulation_, test);
  simulation_.runUntil(race.cycle);
  Life life;
  const Signs signs = observe(simulation_, node, test.duration, life);
  if (signs.ended) return std::nullopt;
  if (!signs.leftLoop) {
    race.place = signs.loop->pc;
    race.accesses = {{{race.cycle, 0, race.place}, "went on waiting"}};
    race.summary = "the firmware waits, with interrupts off, for something that nothing can change";
    if (signs.loop->isDeadlock()) return race;
  }
  if (!canBeVaried(test)) return std::nullopt;

  std::optional<std::string> summary = judgeStandstill(test, signs);
  if (const std::optional<unsigned> port = DeafnessOracle::portAsked(test); port && !summary)
    return DeafnessOracle(simulation_, test, *port).judge();
  if (!summary) {
    summary = SilenceOracle(simulation_, test, signs.leftLoop ? std::nullopt : signs.loop).judge();
    if (summary && signs.leftLoop) race.place = placeOfLastWait(test);
  }
  if (!summary) return std::nullopt;
  race.summary = *std::move(summary);
  return race;
}

}  // namespace micafuzz
