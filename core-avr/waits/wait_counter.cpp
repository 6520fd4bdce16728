#include "core-avr/waits/wait_counter.h"

#include <algorithm>
#include <utility>

#include "core-avr/waits/walker.h"

namespace micafuzz {
namespace {

constexpr Cycle kLongestBetweenLooks = 1 << 19;
// More than any block of translated code needs, so that none of a trap's is left to the interpreter.
constexpr Cycle kShortestWait = 160;
constexpr unsigned kGuessesAtLeftovers = 3;

// In translated instructions. One that is logged is dearer, as the oracles read it.
constexpr i64 kCostOfVisit = 40;
constexpr i64 kCostOfWalkedStep = 24;
constexpr i64 kWorthOfLoggedStep = 8;
constexpr i64 kFirstCredit = 6000;
constexpr i64 kMostCredit = 40'000;

}  // namespace

void WaitCounter::forget() {
  traps_.fill({});
  untilLook_ = betweenLooks_ = kFirstLook;
}

std::optional<CodeAddress> WaitCounter::look(u16 stackFloor, Cycle end) {
  untilLook_ = betweenLooks_;
  if (cpu_.now + cpu_.cycles(kShortestWait) >= end) return std::nullopt;
  betweenLooks_ = std::min(2 * betweenLooks_, kLongestBetweenLooks);
  Walker walker(cpu_, program_, bus_, stackFloor, end, found_);
  if (!walker.findHead() || traps_[trapFor(walker.pc())].head == walker.pc()) return std::nullopt;
  Walker::Outcome outcome = Walker::Outcome::Retry;
  for (unsigned guess = 0; guess < kGuessesAtLeftovers && outcome == Walker::Outcome::Retry; ++guess)
    outcome = walker.learnRound();
  return outcome == Walker::Outcome::Learned ? std::optional(walker.pc()) : std::nullopt;
}

void WaitCounter::setTrap(CodeAddress head) {
  std::unique_ptr<Loop>& loop = loops_[trapFor(head)];
  if (!loop) loop = std::make_unique<Loop>();
  *loop = {.round = found_, .credit = kFirstCredit};
  traps_[trapFor(head)] = {head, fewestCyclesFor(found_)};
}

u32 WaitCounter::fewestCyclesFor(const Round& round) const {
  return static_cast<u32>(std::max(kShortestWait, (roundsToRun(round) + 2) * (round.cycles >> round.clockShift)));
}

bool WaitCounter::learn(Loop& loop, u16 stackFloor, Cycle end) {
  Walker::Outcome outcome = Walker::Outcome::Retry;
  for (unsigned guess = 0; guess < kGuessesAtLeftovers && outcome == Walker::Outcome::Retry; ++guess) {
    Walker walker(cpu_, program_, bus_, stackFloor, end, loop.round);
    outcome = walker.learnRound();
    loop.credit -= kCostOfWalkedStep * walker.steps();
  }
  return outcome == Walker::Outcome::Learned;
}

u64 WaitCounter::roundsAlike(Loop& loop, u16 stackFloor, Cycle end) {
  Round& round = loop.round;
  if (const u64 rounds = round.countAlike(cpu_, bus_, stackFloor, end)) return rounds;
  round.loosen(cpu_);
  if (!learn(loop, stackFloor, end) && !round.parameters.empty()) {
    // A variable that is set from a parameter looks like a leftover, although it keeps its value.
    const auto parameters = std::exchange(round.parameters, {});
    round.leftovers.clear();
    round.mayHaveParameters = !learn(loop, stackFloor, end);
    if (round.mayHaveParameters) round.parameters = parameters;
  }
  return round.countAlike(cpu_, bus_, stackFloor, end);
}

void WaitCounter::countRounds(u16 stackFloor, Cycle end) {
  Trap& trap = traps_[trapFor(cpu_.pc)];
  Loop& loop = *loops_[trapFor(cpu_.pc)];
  Round& round = loop.round;
  const Cycle sinceVisit = cpu_.now - std::exchange(loop.lastVisit, cpu_.now);
  loop.undisturbedRounds = round.cycles == 0 || sinceVisit <= round.cycles ? loop.undisturbedRounds + 1 : 0;
  loop.credit -= kCostOfVisit;
  // The loop has taken a longer way, rather than been interrupted.
  if (std::exchange(loop.betweenVisits, sinceVisit) == sinceVisit && isLogged_ && loop.undisturbedRounds == 0)
    roundsAlike(loop, stackFloor, end);
  // A restored state may lie before the rounds that were counted last.
  const bool isAboutToChange = cpu_.now <= loop.changesAt && loop.changesAt - cpu_.now <= 2 * round.cycles;
  if (!isAboutToChange && (!isLogged_ || loop.undisturbedRounds >= 2)) {
    const u64 alike = roundsAlike(loop, stackFloor, end);
    const u64 counted = alike - std::min(alike, roundsToRun(round));
    loop.changesAt = cpu_.now + alike * round.cycles;
    round.pass(counted, cpu_, probes_.branches);
    loop.credit += static_cast<i64>(counted * round.instructions) * (isLogged_ ? kWorthOfLoggedStep : 1);
    if (counted > 0) trap.fewestCycles = fewestCyclesFor(round);
  }
  loop.hasPaid |= loop.credit >= kMostCredit;
  loop.credit = std::min(loop.credit, kMostCredit);
  if (loop.credit >= 0) return;
  trap = {};
  // It may only be busy for a while.
  if (loop.hasPaid) untilLook_ = betweenLooks_ = std::max(kFirstLook, betweenLooks_ / 4);
}

}  // namespace micafuzz
