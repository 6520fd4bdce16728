#include "sched/timeless_mote.h"

#include <bit>
#include <utility>

namespace micafuzz {

TimelessMote::TimelessMote(const TestCase& test, u16 node, Engine engine)
    : node_(node),
      medium_(test.motes.size()),
      mote_(test, node, medium_, signals_, {.engine = Engine::Reference}, {}),
      engine_(cpu, mote_.board().program(), *this, {.engine = engine}) {
  log_.onFull = [this] {
    log_.next = &logged_;
    cpu.deadline = 0;
  };
  engine_.probes().log = &log_;
  mote_.board().parts().judgesProtocols = false;
}

// The CPU sees neither the devices' deadline nor their requests.
auto TimelessMote::atDevicesTime(auto work) {
  struct Switch {
    TimelessMote& mote;
    Cycle ownCycles = std::exchange(mote.cpu.now, mote.time_);
    Cycle ownDeadline = std::exchange(mote.cpu.deadline, mote.nextEvent());
    VectorSet ownRequests = std::exchange(mote.cpu.requests, mote.requests_);

    ~Switch() {
      mote.cpu.now = ownCycles;
      mote.cpu.deadline = ownDeadline;
      mote.requests_ = std::exchange(mote.cpu.requests, ownRequests);
    }
  } const during{*this};
  return work();
}

void TimelessMote::resume(const TestCase& test, const Simulation::Snapshot& snapshot, Cycle time) {
  medium_ = snapshot.shared.medium;
  signals_.clear();
  mote_.resume(test.motes[node_], test.level, snapshot.motes[node_]);
  mote_.setAlarm(kNever);
  mote_.cpu().runUntil(time);
  time_ = cpu.now;
  requests_ = std::exchange(cpu.requests, 0);
}

std::optional<LoggedStep> TimelessMote::step(Cycle mostCycles) {
  const Cycle limit = cpu.now + cpu.cycles(mostCycles);
  cpu.deadline = kNever;
  while (cpu.now < limit && cpu.deadline != 0 && cpu.activity == Activity::Running) engine_.runStretch(limit);
  if (cpu.activity == Activity::Waking && !cpu.resetPending) {
    if (cpu.isProgrammingFlash) letTimePassUntil(cpu.wakeAt);
    if (cpu.activity == Activity::Waking) cpu.activity = Activity::Running;
  }
  return cpu.deadline == 0 ? std::optional(logged_) : std::nullopt;
}

void TimelessMote::letTimePassUntil(Cycle time) {
  time_ = std::clamp(time, time_, std::max(time_, kLongestTime));
  atDevicesTime([&] { mcu_.catchUp(time_); });
}

void TimelessMote::wakeUp() {
  if (!isAsleep()) return;
  cpu.activity = Activity::Running;
  wake();
}

void TimelessMote::interrupt(Vector vector) {
  wakeUp();
  cpu.requests = only(vector);
  engine_.enterInterrupt();
  cpu.requests = 0;
}

u8 TimelessMote::peek(u16 address) {
  return atDevicesTime([&] { return mote_.board().peek(address).value_or(0); });
}

u8 TimelessMote::read(u16 address, Cycle /*time*/) {
  return atDevicesTime([&] { return mcu_.read(address, time_); });
}

void TimelessMote::write(u16 address, u8 value, Cycle /*time*/) {
  atDevicesTime([&] { mcu_.write(address, value, time_); });
}

void TimelessMote::acknowledge(Vector vector) {
  atDevicesTime([&] {
    mcu_.catchUp(time_);
    mcu_.acknowledge(vector);
  });
}

bool TimelessMote::sleep() {
  return atDevicesTime([&] { return mcu_.sleep(); });
}

void TimelessMote::wake() {
  atDevicesTime([&] { mcu_.wake(); });
}

void TimelessMote::resetWatchdog() {
  atDevicesTime([&] { mcu_.resetWatchdog(); });
}

void TimelessMote::storeProgramMemory() {
  atDevicesTime([&] { mcu_.storeProgramMemory(); });
}

u8 TimelessMote::loadProgramMemory(u32 address) {
  return atDevicesTime([&] { return mcu_.loadProgramMemory(address); });
}

}  // namespace micafuzz
