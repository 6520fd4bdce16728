#include "fuzz/inputs/answers.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "fuzz/inputs/fields.h"

namespace micafuzz {
namespace {

constexpr std::size_t kMostReads = 4096;
// A pin that is read a few times may be a jumper, and the firmware is not held up by it.
constexpr u64 kReadsOfWait = 16;
constexpr Cycle kThroughSynchroniser = 4;
constexpr std::size_t kMostMadeUpSlaves = 4;  // firmware that scans the bus would get 127
constexpr std::size_t kMostAnswers = 512;

std::string describeSlave(u8 address, const TwiDevice& slave) {
  std::string text = fmt::format("a TWI slave at 0x{:02x}", address);
  for (std::size_t index = 0; index < slave.registers.size(); ++index) {
    if (slave.registers[index] != 0)
      text += fmt::format(", register 0x{:02x} = 0x{:02x}", index, slave.registers[index]);
  }
  return text;
}

}  // namespace

void tellAnswers(Story& story, const TestCase& test, const CampaignOptions& options) {
  for (std::size_t node = 0; node < test.motes.size(); ++node) {
    const auto isMadeUp = [&](const auto& isIn) {
      return !isIn(options.given.motes[node]) &&
             std::ranges::none_of(options.seedCases, [&](const TestCase& seed) { return isIn(seed.motes[node]); });
    };
    const MoteSetup& mote = test.motes[node];
    std::set<std::string> parts;
    for (const PinChange& change : mote.pins) {
      if (isMadeUp(
              [&](const MoteSetup& other) { return std::ranges::count(other.pins, change.pin, &PinChange::pin) > 0; }))
        parts.insert("the level of " + change.pin.name());
    }
    for (const Stimulus& reply : mote.stimuli) {
      if (isMadeUp([&](const MoteSetup& other) { return std::ranges::count(other.stimuli, reply) > 0; }))
        parts.insert("an SPI slave");
    }
    for (const auto& slave : mote.twiDevices) {
      const auto isIn = [&](const MoteSetup& other) {
        return other.twiDevices.contains(slave.first) && other.twiDevices.at(slave.first) == slave.second;
      };
      if (isMadeUp(isIn)) parts.insert(describeSlave(slave.first, slave.second));
    }
    if (parts.empty()) continue;
    story.steps.insert(
        story.steps.begin(),
        {0, low16(node), fmt::format("the search made up what nobody provided: {}", fmt::join(parts, "; ")), {}});
  }
}

u8 Questions::freePinsOf(Port port) const {
  const Chip& chip = mote_.board().mcu().chip();
  u8 free = 0;
  for (u8 number = 0; number < 8; ++number) {
    const Pin pin{port, number};
    if (chip.description.has(pin) && !Ports::isOutput(chip, pin) && !chip.parts->drivesPin(pin) &&
        std::ranges::count(given_.pins, pin, &PinChange::pin) == 0)
      free |= low(1 << number);
  }
  return free;
}

std::optional<u16> Questions::noteRead(const RegisterInfo& from, u8 value, Moment moment) {
  if (reads_.size() == kMostReads) return std::nullopt;
  const Chip& chip = mote_.board().mcu().chip();
  const u16 number = low16(reads_.size());
  Read read{from.unit.kind, moment, from.port};
  if (from.role == RegisterInfo::Role::PinLevels) {
    // A loop that reads the same again and again asks one question.
    const auto [last, isFirst] = lastPinReads_.try_emplace({moment.pc, from.port}, number);
    if (!isFirst && values_[last->second] == value) return last->second;
    last->second = number;
    read.unit = Unit::Ports;
    read.freePins = freePinsOf(from.port);
  } else {
    const bool isOfSlave =
        read.unit == Unit::Twi || (read.unit == Unit::Spi && !chip.board->hasSpiMaster() && !chip.parts->hasSpiSlave());
    if (from.role != RegisterInfo::Role::Data || !given_.stimuli.empty() || !isOfSlave) return std::nullopt;
  }
  if (read.unit == Unit::Twi) {
    for (const auto& [address, device] : chip.bulk.twiDevices) read.registers[address] = low(device.pointer - 1);
  }
  reads_.push_back(std::move(read));
  values_.push_back(value);
  return number;
}

void Questions::noteEvent(const Event& event) {
  if (event.type == Signal::Type::Spi) spiTransfers_.push_back(event.cycle);
  if (event.type != Signal::Type::Twi || !given_.stimuli.empty()) return;
  const TwiEvent what{event.detail};
  if (std::exchange(followsStart_, what == TwiEvent::Start) && hasByte(what))
    twiCalls_.push_back({event.cycle, low(event.value >> 1),
                         what == TwiEvent::Ack || mote_.board().parts().hasTwiSlave(event.value >> 1)});
}

bool Questions::changePins(MoteSetup& setup, std::size_t index, u8 value, Cycle spacing) const {
  const Read& read = reads_[index];
  const u8 changed = (values_[index] ^ value) & read.freePins;
  for (u8 number = 0; number < 8; ++number) {
    if (!bit(changed, number)) continue;
    const Pin pin{read.port, number};
    Cycle time = read.moment.cycle - std::min(read.moment.cycle, kThroughSynchroniser);
    std::erase_if(setup.pins, [&](const PinChange& each) { return each.pin == pin && each.time >= time; });
    for (const PinChange& earlier : setup.pins) {
      if (earlier.pin == pin) time = std::max(time, earlier.time + spacing);
    }
    setup.pins.push_back({time, pin, bit(value, number)});
  }
  return changed != 0;
}

bool Questions::change(MoteSetup& setup, std::size_t index, u8 value, Cycle spacing) const {
  const Read& read = reads_[index];
  if (read.unit == Unit::Ports) return changePins(setup, index, value, spacing);
  if (read.unit == Unit::Spi) {
    const auto after = std::ranges::upper_bound(spiTransfers_, read.moment.cycle + 1);
    if (after == spiTransfers_.begin()) return false;
    // The reply is taken as the transfer ends. Later ones were for questions that may not come now.
    const Cycle time = *std::prev(after) - 1;
    std::erase_if(setup.stimuli, [&](const Stimulus& each) { return each.time >= time; });
    setup.stimuli.push_back({time, Stimulus::Kind::SpiReplies, {value}});
    return true;
  }
  const auto after = std::ranges::upper_bound(twiCalls_, read.moment.cycle, {}, &Call::time);
  if (after == twiCalls_.begin()) return false;
  const u8 address = std::prev(after)->address;
  if (!read.registers.contains(address) || given_.twiDevices.contains(address)) return false;
  setup.twiDevices[address].registers[read.registers.at(address)] = value;
  return true;
}

std::vector<Answer> Questions::answers(const MoteSetup& setup, const std::vector<Decision>& decisions, Cycle spacing,
                                       Random& random) const {
  std::vector<Answer> answers;
  std::map<u8, Cycle> unanswered;
  for (const Call& call : twiCalls_) {
    if (!call.isAnswered && call.address != 0) unanswered.try_emplace(call.address, call.time);
  }
  for (const auto& [address, time] : unanswered) {
    if (setup.twiDevices.size() >= given_.twiDevices.size() + kMostMadeUpSlaves) break;
    answers.push_back({setup, time, mix(address), true});
    answers.back().setup.twiDevices[address];
  }
  if (setup.pins.size() + setup.stimuli.size() >= given_.pins.size() + given_.stimuli.size() + kMostAnswers)
    return answers;
  // Of a wait the first question is answered, else any.
  std::map<u64, const Decision*> chosen;
  for (const Decision& decision : decisions) {
    if (!chosen.try_emplace(decision.key, &decision).second && decision.times < kReadsOfWait && random.oneIn(2))
      chosen[decision.key] = &decision;
  }
  for (const auto& [key, decision] : chosen) {
    const Read& first = reads_[decision->of.first];
    const bool isWait = decision->times >= kReadsOfWait;
    if (first.unit == Unit::Ports && !isWait) continue;
    u64 variant = 0;
    for (const Bytes& solution : solutionsOf(*decision, values_)) {
      Answer answer{setup, first.moment.cycle, mix(key, decision->seen == decision->wanted, ++variant), isWait};
      bool hasChanged = false;
      for (std::size_t index = decision->of.first; index < decision->of.end && solution.size() == values_.size();
           ++index)
        hasChanged |= change(answer.setup, index, solution[index], spacing);
      if (hasChanged) answers.push_back(std::move(answer));
    }
  }
  return answers;
}

}  // namespace micafuzz
