#include "oracle/races/close_look.h"

#include <boost/scope_exit.hpp>

namespace micafuzz {

CloseLook::CloseLook(Simulation& again, u16 node, const VariableLayout& layout, const Scheduler& scheduler)
    : again_(again), watcher_(again.mote(node), again.test().motes[node].image, layout, scheduler) {
  wantsEveryRound = false;
}

std::vector<Race> CloseLook::judge(std::span<const StrayFinder::Stray> strays) {
  constexpr Cycle kStride = 256;
  log_.take();
  for (auto stray = strays.begin(); stray != strays.end();) {
    again_.runUntil(again_.safelyBefore(stray->from));
    watcher_.attach(*this);
    BOOST_SCOPE_EXIT_ALL(&) { watcher_.detach(); };
    for (; stray != strays.end() && again_.safelyBefore(stray->from) <= again_.now(); ++stray)
      again_.runUntil(stray->at + 1);
    while (queue_.isBusy() && !again_.finished()) again_.runUntil(again_.now() + kStride);
    if (again_.finished()) break;
  }
  return log_.take();
}

void CloseLook::stepped(const WatchState& /*state*/, const WatchedStep& step) {
  if (step.stores) bounds_.follow(step);
  queue_.follow(step);
  wantsEveryStep = queue_.isBusy();
}

void CloseLook::refusedTask(TaskId task) {
  queue_.refused(watcher_.taskName(task), watcher_.step().moment);
  wantsEveryStep = true;
}

void CloseLook::startedOver() {
  bounds_.clear();
  queue_.clear();
}

}  // namespace micafuzz
