#include "oracle/hangs/life.h"

#include <fmt/format.h>

#include <algorithm>

namespace micafuzz {
namespace {

// Signs that come closer than this are kept as one burst, and a loop's exits are counted as often.
constexpr Cycle kGrain = 1 << 14;

}  // namespace

SimulationOptions showingLife(const TestCase& test, Engine engine) {
  SimulationOptions options{.cpu = {.engine = engine, .countBranches = true}, .watched = {}};
  for (const PortInfo& port : test.motes.front().image->chip->ports) {
    const auto hasOutputs = [&](const MoteSetup& mote) {
      const ChipDescription& chip = *mote.image->chip;
      return chip.isIo(port.PORT) && chip.registers[port.PORT].role == RegisterInfo::Role::Outputs;
    };
    if (std::ranges::all_of(test.motes, hasOutputs)) options.watched.push_back(port.PORT);
  }
  return options;
}

void startSparingInvariants(Simulation& simulation, const TestCase& test) {
  simulation.start(test);
  if (Participant* specification = simulation.participant()) specification->dropInvariantsFrom(0);
}

bool hasEnded(const Simulation& simulation, u16 node) {
  return simulation.mote(node).cpuState().activity == Activity::Stopped || simulation.failedNode();
}

std::string OutputChannel::name(const ChipDescription& chip) const {
  switch (type) {
    case Signal::Type::Led: return fmt::format("the {} LED", kLedNames[number]);
    case Signal::Type::Uart: return fmt::format("uart{}", number);
    case Signal::Type::Io: return Pin{chip.registers[number].port, pin}.name();
    case Signal::Type::Radio: return "the radio";
    case Signal::Type::Spi: return "the SPI";
    case Signal::Type::Twi: return "the TWI";
    case Signal::Type::Reset: return "the resets";
    default: return "a waiting loop";
  }
}

void runForSigns(Simulation& simulation, u16 node, Cycle until, const std::function<void(Sign, Cycle)>& onSign) {
  const Mote& mote = simulation.mote(node);
  std::map<u16, u8> outputs;
  for (const PortInfo& port : mote.board().chip().ports) outputs[port.PORT] = mote.cpuState().data[port.PORT];
  simulation.runUntil(until, [&](const Signal& signal) {
    using enum Signal::Type;
    const Signal::Type type = signal.type;
    if (signal.node != node || type == Schedule || type == End || type == Unmodelled || type == RadioEnd) return;
    if (type == Part) return;  // a display that shows the same is no worse for it
    if (type != Io) return onSign({{type, signal.channel}, signal.value}, signal.cycle);
    const unsigned changed = std::exchange(outputs[signal.channel], signal.value) ^ signal.value;
    for (u8 pin = 0; changed >> pin != 0; ++pin) {
      if (bit(changed, pin)) onSign({{type, signal.channel, pin}, bit(signal.value, pin)}, signal.cycle);
    }
  });
}

void Trail::note(Cycle time, u64 signs) {
  // In a run of hours, the distant past becomes one burst.
  constexpr std::size_t kMostBursts = 1 << 16;
  if (bursts_.size() == kMostBursts) {
    const auto kept = bursts_.begin() + kMostBursts / 2;
    kept->first = bursts_.front().first;
    bursts_.erase(bursts_.begin(), kept);
  }
  if (bursts_.empty() || time > last_ + kGrain) bursts_.push_back({time, time});
  bursts_.back().last = last_ = time;
  count_ += signs;
}

std::vector<Trail::Burst>::const_iterator Trail::firstEndingFrom(Cycle time) const {
  return std::ranges::lower_bound(bursts_, time, {}, &Burst::last);
}

Cycle Trail::longestPause(Cycle from, Cycle until) const {
  Cycle longest = kGrain;
  for (auto burst = firstEndingFrom(from); burst != bursts_.end(); ++burst) {
    if (burst != bursts_.begin()) longest = std::max(longest, burst->first - std::prev(burst)->last);
    if (burst->last >= until) break;
  }
  return longest;
}

bool Trail::showsLife(Cycle from, Cycle until) const {
  const auto burst = firstEndingFrom(from);
  return burst != bursts_.end() && burst->first < until;
}

void Life::record(Simulation& simulation, u16 node, Cycle until) {
  const Mote& mote = simulation.mote(node);
  until = std::min(until, simulation.test().duration);
  while (simulation.now() < until && !simulation.finished()) {
    const u64 exits = loop ? loop->exits(mote) : 0;
    runForSigns(simulation, node, loop ? std::min(until, simulation.now() + kGrain) : until,
                [&](Sign sign, Cycle time) { trails[sign.channel].note(time); });
    if (loop && loop->exits(mote) > exits) trails[{}].note(simulation.now(), loop->exits(mote) - exits);
  }
}

const Trail& Life::of(OutputChannel channel) const {
  static const Trail kNone;
  const auto found = trails.find(channel);
  return found == trails.end() ? kNone : found->second;
}

}  // namespace micafuzz
