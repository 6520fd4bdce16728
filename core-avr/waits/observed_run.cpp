#include "core-avr/waits/observed_run.h"

#include <algorithm>
#include <utility>

namespace micafuzz {

bool ObservedRun::mayCount() const {
  return !cpu_.isProgrammingFlash && !cpu_.justEnabled && !interpreter_.mustRunEveryStep() &&
         interpreter_.hasStackInSram() && version_ == program_.version();
}

void ObservedRun::restartIfAsked() {
  bool restarts = std::exchange(version_, program_.version()) != program_.version();
  for (StepObserver* observer : probes_.steps)
    restarts |= std::exchange(observer->waits, Waits::AreCounted) == Waits::Restart;
  if (restarts) waits_.forget();
}

bool ObservedRun::isAtTrap(Cycle limit) const {
  const WaitCounter::Trap& trap = waits_.traps()[WaitCounter::trapFor(cpu_.pc)];
  return trap.head == cpu_.pc && cpu_.now + cpu_.cycles(trap.fewestCycles) < std::min(limit, cpu_.deadline);
}

Cycle ObservedRun::countRounds(Cycle limit) {
  const Cycle before = cpu_.now;
  waits_.countRounds(interpreter_.guardedFloor(), std::min(limit, cpu_.deadline));
  const Cycle counted = cpu_.now - before;
  if (counted == 0) return 0;
  for (StepObserver* observer : probes_.steps) observer->missed(counted);
  return counted;
}

void ObservedRun::run(Cycle limit) {
  const auto seesAllRounds = [](const auto* watcher) { return watcher != nullptr && watcher->waits == Waits::AreRun; };
  if (std::ranges::any_of(probes_.steps, seesAllRounds) || seesAllRounds(probes_.log)) return interpreter_.run(limit);
  restartIfAsked();
  const Cycle start = cpu_.now;
  Cycle counted = 0;
  Cycle pause = std::min(limit, start + waits_.cyclesUntilLook());
  if (waits_.hasTraps()) {
    do {
      if (isAtTrap(limit) && mayCount()) counted += countRounds(limit);
      // It must not pause for a look before the last rounds have run.
      if (counted > 0) pause = limit;
      interpreter_.step();
    } while (interpreter_.undisturbedBefore(pause));
  } else {
    interpreter_.run(pause);
  }
  waits_.noteRun(cpu_.now - start - counted);
  if (waits_.cyclesUntilLook() > 0) return;
  const Cycle end = interpreter_.undisturbedBefore(limit) && mayCount() ? std::min(limit, cpu_.deadline) : 0;
  if (const std::optional<CodeAddress> head = waits_.look(interpreter_.guardedFloor(), end)) waits_.setTrap(*head);
}

}  // namespace micafuzz
