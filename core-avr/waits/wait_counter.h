// Counts the rounds of loops that only wait, instead of running them. It decides when that is worth trying.
//
// Now and then it looks ahead of the CPU for such a loop. It sets a trap at its head, and the engine asks it there.
#pragma once

#include <algorithm>
#include <memory>
#include <optional>

#include "core-avr/program.h"
#include "core-avr/waits/round.h"

namespace micafuzz {

class WaitCounter {
 public:
  struct Trap {
    CodeAddress head = ~CodeAddress{0};
    u32 fewestCycles = 0;  // of the CPU: with no more than so many left, the engine need not ask
  };
  static constexpr std::size_t kTraps = 16;
  static constexpr std::size_t trapFor(CodeAddress head) { return head % kTraps; }

  // In a log, the rounds on either side of an interrupt must show.
  WaitCounter(CpuState& cpu, const Program& program, const Bus& bus, Probes& probes, bool isLogged)
      : cpu_(cpu), program_(program), bus_(bus), probes_(probes), isLogged_(isLogged) {}

  void forget();
  const Trap* traps() const { return traps_.data(); }
  bool hasTraps() const {
    return std::ranges::any_of(traps_, [](const Trap& each) { return each.head != Trap{}.head; });
  }

  // How long the CPU may run until the next look. Counted rounds are no part of that.
  Cycle cyclesUntilLook() const { return untilLook_; }
  void noteRun(Cycle cycles) { untilLook_ -= std::min(cycles, untilLook_); }
  // Nothing happens outside the CPU before `end`. Gives the head of a loop that waits, if one is near.
  std::optional<CodeAddress> look(u16 stackFloor, Cycle end);
  void setTrap(CodeAddress head);

  // At a trap. The engine must run on to `end`, as only the last rounds bring the state up to date.
  void countRounds(u16 stackFloor, Cycle end);

 private:
  static constexpr Cycle kFirstLook = 256;

  struct Loop {
    Round round;
    i64 credit = 0;  // in instructions that were saved, less what that has cost
    bool hasPaid = false;
    Cycle lastVisit = 0;
    Cycle betweenVisits = 0;  // the last two
    unsigned undisturbedRounds = 0;
    Cycle changesAt = 0;  // about then the rounds that were counted last come to an end
  };

  bool learn(Loop& loop, u16 stackFloor, Cycle end);
  u64 roundsAlike(Loop& loop, u16 stackFloor, Cycle end);
  u64 roundsToRun(const Round& round) const { return isLogged_ ? 2 : round.roundsToRunLast(); }
  u32 fewestCyclesFor(const Round& round) const;

  CpuState& cpu_;
  const Program& program_;
  const Bus& bus_;
  Probes& probes_;
  bool isLogged_;
  std::array<Trap, kTraps> traps_{};
  std::array<std::unique_ptr<Loop>, kTraps> loops_;
  Round found_;  // by the last look
  Cycle betweenLooks_ = kFirstLook;
  Cycle untilLook_ = kFirstLook;
};

}  // namespace micafuzz
