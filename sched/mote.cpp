#include "sched/mote.h"

#include <algorithm>

#include "sched/tinyos/mote_address.h"

namespace micafuzz {
namespace {

Cycle timeAt(const auto& list, std::size_t index) { return index < list.size() ? list[index].time : kNever; }

// A lone mote keeps the id in its image.
Image imageOf(const TestCase& test, u16 node) {
  const MoteSetup& setup = test.motes[node];
  Image image = *setup.image;
  if (setup.id || test.motes.size() > 1) presetTinyOsAddress(image, setup.id.value_or(node));
  return image;
}

bool mayUseHeap(const Image& image) {
  return image.symbols.variables().empty() || image.symbols.variable("__brkval") != nullptr;
}

auto takeFirst(auto& list) {
  const auto first = list.front();
  list.erase(list.begin());
  return first;
}

}  // namespace

Mote::Mote(const TestCase& test, u16 node, Medium& medium, std::vector<Signal>& signals, CpuOptions options,
           std::vector<u16> watched)
    : board_(imageOf(test, node), node, medium, *this, options,
             {test.motes[node].board, test.clock, test.resets, test.motes[node].fuses,
              test.motes[node].id.value_or(node) + u64{1}, test.idleConversion, test.motes[node].parts}),
      node_(node),
      serialPorts_(test.motes[node].serialPortCount()),
      signals_(signals),
      watched_(std::move(watched)),
      isDriven_(test.isDriven()),
      isTest_(test.isTest()),
      hasHeap_(mayUseHeap(*test.motes[node].image)) {
  board_.mcu().senderMayPause.fill(isTest_);
}

void Mote::start(const MoteSetup& setup, Level level) {
  progress_ = {};
  std::ranges::fill(cpu().probes().branches, BranchCount{});
  board_.mcu().watch({});
  board_.powerOn(setup.bootTime, setup.crystal, setup.memories, setup.twiDevices);
  adopt(setup, level);
}

void Mote::resume(const MoteSetup& setup, Level level, const Snapshot& snapshot) {
  progress_ = snapshot.progress;
  if (!cpu().probes().branches.empty()) std::ranges::copy(snapshot.branches, cpu().probes().branches.begin());
  board_.restore(snapshot.state, snapshot.bulk);
  adopt(setup, level);
}

void Mote::adopt(const MoteSetup& setup, Level level) {
  setup_ = &setup;
  level_ = level;
  for (auto& times : movableTimes_) times.clear();
  for (const ScheduleEntry& entry : setup.schedule) {
    if (!entry.forced) movableTimes_[entry.vector].push_back(entry.time);
  }
  mayHold = true;
  gate_.adopt(setup.intervention.get());
  cpu().probes().gate = setup.intervention ? &gate_ : nullptr;
  watchRegisters();
  planInputs();
}

void Mote::watchRegisters() {
  std::vector<u16> addresses = watched_;
  addresses.insert(addresses.end(), hookedRegisters_.begin(), hookedRegisters_.end());
  board_.mcu().watch(addresses);
}

void Mote::hookRegister(u16 address) {
  if (std::ranges::count(hookedRegisters_, address) != 0) return;
  hookedRegisters_.push_back(address);
  watchRegisters();
}

bool Mote::isProbed() const {
  const Probes& probes = board_.cpu().probes();
  return probes.flow != nullptr || !probes.steps.empty() || hooks_ != nullptr || onHoldable != nullptr ||
         !board_.mcu().onSettled.empty();
}

void Mote::setAlarm(Cycle time) {
  progress_.alarm = time;
  planInputs();
}

Mote::Requests& Mote::requestsAt(Cycle time) {
  progress_.requests.time = std::max(time, cpuState().now);
  return progress_.requests;
}

// What lies below SP is dead, unless there is a heap; and so are the statistics and the end of a hold that is over.
u64 Mote::hashOfLiveState() const {
  PlatformState state = board_.state();
  const u16 floor = board_.program().staticEnd();
  if (!hasHeap_ && state.cpu.sp >= floor && state.cpu.sp <= board_.chip().RAMEND) {
    std::fill(&state.cpu.data[floor], &state.cpu.data[state.cpu.sp] + 1, 0);
  }
  state.cpu.instructions = 0;
  state.mcu.powerModes = {};
  state.parts.radioCharge = state.parts.ledCharge = {};
  for (Cycle& until : state.mcu.heldUntil.times) until = until < state.cpu.now ? kNever : until;
  return std::hash<std::string_view>{}({reinterpret_cast<const char*>(&state), sizeof state}) ^
         board_.partStates().historyHash;
}

void Mote::emit(const Signal& signal) {
  if (hooks_ != nullptr) hooks_->emitted(signal);
  if (signal.type == Signal::Type::Io && std::ranges::count(watched_, signal.channel) == 0) return;
  signals_.emplace_back(signal).node = node_;
}

Cycle Mote::holdUntil(Upcoming event, Cycle now) {
  if (onHoldable) onHoldable(event, now);
  const Cycle end = now + (level_ >= Level::Shifted ? std::max<Cycle>(event.period, 1) : 1);
  Cycle until = end;
  const auto nextEntry = [&](Vector vector) {
    const auto found = std::ranges::lower_bound(movableTimes_[vector], now);
    return found == movableTimes_[vector].end() ? kNever : *found;
  };
  forEachVector(event.vectors, [&](Vector vector) {
    progress_.claims[vector].horizon = std::max(progress_.claims[vector].horizon, end);
    until = std::min(until, nextEntry(vector));
  });
  if (until == end) return now;
  forEachVector(event.vectors, [&](Vector vector) {
    if (nextEntry(vector) != until) return;
    progress_.claims[vector].time = until;
    progress_.claims[vector].held = until > now;
  });
  if (until > now) need(Level::Shifted);
  progress_.heldCycles += until - std::clamp(progress_.heldUntil, now, until);
  progress_.heldUntil = std::max(progress_.heldUntil, until);
  return until;
}

// Takes the weakest means that makes the entry true.
Effect Mote::fulfil(const ScheduleEntry& entry) {
  Mcu& mcu = board_.mcu();
  const Progress::Claim& claim = progress_.claims[entry.vector];
  if (!entry.forced && claim.time == entry.time) return claim.held ? Effect::Held : Effect::OnTime;
  if (!mcu.chip().isEnabled(entry.vector)) return Effect::NotEnabled;
  // A test says all that comes from outside. An entry that has missed its byte or edge must not make one up.
  if (!entry.forced && !isTest_ && mcu.arriveFromOutside(entry.vector)) return Effect::FromOutside;
  if (!entry.forced && level_ >= Level::Armed && mcu.completeEarly(entry.vector)) {
    need(Level::Armed);
    return Effect::Early;
  }
  if (level_ < Level::Any) return Effect::NotAllowed;
  if (!mcu.force(entry.vector)) return Effect::AlreadyPending;
  need(Level::Any);
  return Effect::Forced;
}

Cycle Mote::nextUartByte(unsigned port) const {
  return std::max(timeAt(setup_->uart[port], progress_.uartMessage[port]), board_.mcu().lineFreeAt(port));
}

Cycle Mote::nextRequestedByte(unsigned port) const {
  const Requests& requests = progress_.requests;
  return requests.uart[port].empty() ? kNever : std::max(requests.time, board_.mcu().lineFreeAt(port));
}

Cycle Mote::nextRequest() const {
  const Requests& requests = progress_.requests;
  if (!requests.sensors.empty() || !requests.pins.empty() || !requests.partChanges.empty() ||
      !requests.interrupts.empty() || requests.resets)
    return requests.time;
  Cycle first = kNever;
  for (unsigned port = 0; port < serialPorts_; ++port) first = std::min(first, nextRequestedByte(port));
  return first;
}

// The specification answers for what it asks, so an interrupt comes by whatever means and needs no level.
void Mote::applyRequest(Cycle now) {
  Requests& requests = progress_.requests;
  Mcu& mcu = board_.mcu();
  if (!requests.sensors.empty()) {
    const SensorValue value = takeFirst(requests.sensors);
    mcu.setAnalogInput(value.channel, value.reading, value.inMillivolts);
  } else if (!requests.pins.empty()) {
    applyRequestedPin(now);
  } else if (!requests.partChanges.empty()) {
    const PartChange change = takeFirst(requests.partChanges);
    board_.parts().set(change.part, change.key, change.value);
  } else if (std::exchange(requests.resets, false)) {
    mcu.requestReset(ResetCause::Pin);
  } else if (!requests.interrupts.empty()) {
    const Vector vector = takeFirst(requests.interrupts);
    if (mcu.chip().isEnabled(vector) && !mcu.arriveFromOutside(vector) && !mcu.completeEarly(vector)) mcu.force(vector);
  } else {
    unsigned port = 0;
    while (nextRequestedByte(port) > now) ++port;
    startByte(port, takeFirst(requests.uart[port]));
  }
}

// A test says in which order things happen, and not to the cycle when. So a schedule may hold an edge back.
void Mote::applyRequestedPin(Cycle now) {
  constexpr u64 kLeewayMicroseconds = 1000;
  Requests& requests = progress_.requests;
  const Mcu& mcu = board_.mcu();
  const auto [time, pin, level] = requests.pins.front();
  const VectorSet vectors = mcu.chip().ports.level(pin) != level ? mcu.vectorsRaisedBy(pin, level) : 0;
  if (isTest_ && mayHold && vectors != 0 && !std::exchange(requests.wasPinHeld, true)) {
    requests.time = holdUntil({vectors, mcu.chip().microseconds(kLeewayMicroseconds)}, now);
    if (requests.time > now) return;
  }
  requests.wasPinHeld = false;
  takeFirst(requests.pins);
  board_.drivePin(pin, level);
}

void Mote::startByte(unsigned port, u8 byte) {
  board_.mcu().startBit(port, byte);
  if (hooks_ != nullptr) hooks_->incoming(port, byte);
}

void Mote::planInputs() {
  Cycle first =
      std::min({timeAt(setup_->sensors, progress_.sensors), timeAt(setup_->pins, progress_.pins),
                timeAt(setup_->stimuli, progress_.stimuli), timeAt(setup_->schedule, progress_.schedule),
                timeAt(setup_->partChanges, progress_.partChanges), nextRequest(), progress_.alarm, gate_.nextPause()});
  for (unsigned port = 0; port < serialPorts_; ++port) first = std::min(first, nextUartByte(port));
  board_.mcu().setOutsideDeadline(first);
}

void Mote::apply(const Stimulus& stimulus) {
  switch (stimulus.kind) {
    case Stimulus::Kind::ResetPin: return board_.mcu().requestReset(ResetCause::Pin);
    case Stimulus::Kind::SpiReplies: return board_.mcu().addSpiReplies(stimulus.bytes);
    case Stimulus::Kind::TwiTransfer: return board_.mcu().addTwiTransfer(stimulus.bytes);
  }
}

// One input a call, so that each finds the requests as the one before left them.
void Mote::applyInputs(Cycle now) {
  if (timeAt(setup_->sensors, progress_.sensors) <= now) {
    const SensorValue& value = setup_->sensors[progress_.sensors++];
    board_.mcu().setAnalogInput(value.channel, value.reading, value.inMillivolts);
  } else if (timeAt(setup_->pins, progress_.pins) <= now) {
    const PinChange& change = setup_->pins[progress_.pins++];
    board_.drivePin(change.pin, change.level);
  } else if (timeAt(setup_->stimuli, progress_.stimuli) <= now) {
    apply(setup_->stimuli[progress_.stimuli++]);
  } else if (timeAt(setup_->partChanges, progress_.partChanges) <= now) {
    const PartChange& change = setup_->partChanges[progress_.partChanges++];
    board_.parts().set(change.part, change.key, change.value);
  } else if (timeAt(setup_->schedule, progress_.schedule) <= now) {
    const ScheduleEntry& entry = setup_->schedule[progress_.schedule++];
    emit({now, Signal::Type::Schedule, entry.vector, static_cast<u8>(fulfil(entry)), 0, 0, &board_.chip()});
  } else if (nextRequest() <= now) {
    applyRequest(now);
  } else if (gate_.nextPause() <= now) {
    gate_.pause();
  } else if (progress_.alarm <= now) {
    progress_.alarm = kNever;
    hooks_->alarmed(now);
  } else {
    unsigned port = 0;
    while (port < serialPorts_ && nextUartByte(port) > now) ++port;
    if (port == serialPorts_) return planInputs();  // a byte that was held has put off the next
    const Bytes& bytes = setup_->uart[port][progress_.uartMessage[port]].bytes;
    startByte(port, bytes[progress_.uartByte[port]++]);
    if (progress_.uartByte[port] == bytes.size()) {
      progress_.uartByte[port] = 0;
      ++progress_.uartMessage[port];
    }
  }
  planInputs();
}

}  // namespace micafuzz
