#include "fuzz/inputs/mutator.h"

#include <algorithm>
#include <utility>

#include "fuzz/inputs/variation.h"
#include "radio/tinyos/frames.h"

namespace micafuzz {
namespace {

constexpr std::size_t kMostAddedInputs = 1024;  // of each kind
constexpr u64 kMostBlindEntries = 32;
constexpr u64 kWorkOfShortestReach = 16'000;
constexpr unsigned kLooksForEventInReach = 16;
constexpr Cycle kRadioByteCycles = Medium::kLatency;
constexpr i64 kWatchCrystalTolerance = 50;  // ppm

}  // namespace

void Mutator::begin(const TestCase& parent, std::span<const ComparedValue> comparisons) {
  mutant_ = {parent, low16(random_.below(parent.motes.size()))};
  comparisons_ = comparisons;
}

Mutant Mutator::mutate(const TestCase& parent, std::span<const ComparedValue> comparisons) {
  using Mutation = bool (Mutator::*)();
  static constexpr auto kMutations = std::to_array<Mutation>(
      {&Mutator::holdEvent,        &Mutator::holdEvent,     &Mutator::holdManyEvents, &Mutator::strike,
       &Mutator::strike,           &Mutator::strikeInBurst, &Mutator::dropEntries,    &Mutator::changeSensor,
       &Mutator::changeSensor,     &Mutator::sendUartBytes, &Mutator::sendUartBytes,  &Mutator::sendRadioMessage,
       &Mutator::sendRadioMessage, &Mutator::changeMessage, &Mutator::changeMessage,  &Mutator::changeMessage,
       &Mutator::changeMessage,    &Mutator::loseMessage,   &Mutator::moveMessage,    &Mutator::changePhase});
  begin(parent, comparisons);
  isBlind_ = false;
  // A run lasts from the first change to the last. Twice the reach is half as likely, so each gets as much time.
  const u64 work = std::max(profile().work, kWorkOfShortestReach);
  const u64 parts = work / kWorkOfShortestReach >> std::countr_zero(random_.next() | u64{1} << 32);
  reach_ = parts == 0 ? kLongestTime : (profile().end - profile().start) / parts;
  for (u64 wanted = random_.oneIn(2) ? 1 : random_.logBetween(1, 5); wanted > 0;) {
    if (changeChoices() || changePart() || (this->*random_.pick(kMutations))())
      --wanted;  // changePhase applies sooner or later
  }
  settleSchedule();
  if (mutant_.hasNewInput) queueMessages();
  return std::move(mutant_);
}

Mutant Mutator::guess(const TestCase& parent) {
  begin(parent, {});
  isBlind_ = true;
  std::vector<Vector> vectors;
  forEachVector(profile().sources.everEnabled, [&](Vector vector) { vectors.push_back(vector); });
  for (u64 left = random_.logBetween(1, kMostBlindEntries); left > 0 && !vectors.empty(); --left) {
    schedule(random_.pick(vectors), moment());
  }
  for (const auto addInput : {&Mutator::changeSensor, &Mutator::sendUartBytes, &Mutator::sendRadioMessage}) {
    for (u64 left = random_.logBetween(0, kMostBlindEntries / 2); left > 0; --left) (this->*addInput)();
  }
  changeChoices();
  changePart();
  settleSchedule();
  return std::move(mutant_);
}

void Mutator::settleSchedule() {
  test().sort();
  mutant_.firstChange = std::min(mutant_.firstChange, pinLimit_.enforce(test(), mutant_.node));
}

// A message waits for the one before it. With its true time, the watch finds it, and so do later changes.
void Mutator::queueMessages() {
  for (std::size_t port = 0; port < kMostSerialPorts; ++port) {
    if (!givenMote().uart[port].empty()) continue;
    Cycle freeAt = 0;
    for (Transmission& message : mote().uart[port]) {
      if (message.time < freeAt) changedAt(std::exchange(message.time, freeAt));
      freeAt = std::min(message.time + message.bytes.size() * profile().sources.frameCycles[port], kLongestTime);
    }
  }
}

bool Mutator::changedAt(Cycle time) {
  mutant_.firstChange = std::min(mutant_.firstChange, time);
  mutant_.lastChange = std::max(mutant_.lastChange, time);
  return true;
}

bool Mutator::sentAt(Cycle start, Cycle length) {
  mutant_.hasNewInput = true;
  return changedAt(start) && changedAt(start + length);
}

MessageMaker Mutator::messages(std::span<const ComparedValue> comparisons) {
  return {mote(), mote().id.value_or(given_.motes.size() > 1 ? mutant_.node : 1), comparisons, random_};
}

Cycle Mutator::near(Cycle time, Cycle furthest) {
  const Cycle distance = random_.logBetween(1, furthest);
  return std::min(random_.oneIn(2) ? time + distance : time - std::min(time, distance), kLongestTime);
}

// Changes that are to work together must be close together.
Cycle Mutator::moment() {
  if (isBlind_) return random_.below(test().duration);
  if (mutant_.firstChange != kNever && !random_.oneIn(4)) return near(mutant_.lastChange, 1 << 14);
  if (!mote().schedule.empty() && random_.oneIn(3)) return near(random_.pick(mote().schedule).time, 1 << 12);
  return profile().busyMoment(random_);
}

bool Mutator::schedule(Vector vector, Cycle time) {
  if (time >= test().duration || mote().schedule.size() >= givenMote().schedule.size() + kMostAddedInputs) return false;
  // At the level `any` some entries come on top of the device's own events, and do not move them.
  mote().schedule.push_back({time, vector, test().level == Level::Any && random_.oneIn(3)});
  return changedAt(time);
}

std::optional<Vector> Mutator::pickVector() {
  VectorSet allowed = profile().sources.everEnabled;
  if (test().level < Level::Armed) {
    const auto event = test().level == Level::Shifted ? profile().pickHoldable(random_) : std::nullopt;
    allowed &= (givenMote().pins.empty() ? pinVectorsOf(mote().chip()) : 0) | (event ? only(event->vector) : 0);
  }
  std::vector<Vector> vectors;
  forEachVector(allowed, [&](Vector vector) { vectors.push_back(vector); });
  return vectors.empty() ? std::nullopt : std::optional(random_.pick(vectors));
}

bool Mutator::isInReach(Cycle time) const {
  return mutant_.firstChange == kNever || (time <= mutant_.firstChange + reach_ && mutant_.lastChange <= time + reach_);
}

std::optional<Profile::Holdable> Mutator::pickEventInReach() {
  for (unsigned look = 0; look < kLooksForEventInReach; ++look) {
    const auto event = profile().pickHoldable(random_);
    if (!event || isInReach(event->time)) return event;
  }
  return std::nullopt;
}

bool Mutator::holdEvent() {
  const auto event = pickEventInReach();
  if (!event || test().level < Level::Shifted) return false;
  const Cycle longest = event->period - 1;
  const std::array delays{random_.between(1, longest), random_.logBetween(1, longest),
                          longest - random_.logBetween(0, longest - 1)};
  return schedule(event->vector, event->time + random_.pick(delays));
}

// Each of a periodic source's events in turn gets a new phase, so one run tries many.
bool Mutator::holdManyEvents() {
  const auto event = pickEventInReach();
  if (!event || test().level < Level::Shifted) return false;
  Cycle time = event->time + random_.below(event->period);
  u64 added = 0;
  const u64 wanted = random_.logBetween(2, 256);
  for (; added < wanted && (added < 2 || isInReach(time)) && schedule(event->vector, time); ++added) {
    time += event->period + random_.logBetween(1, event->period - 1);
  }
  return added > 0;
}

bool Mutator::strike() {
  const std::optional<Vector> vector = pickVector();
  if (!vector) return false;
  const Cycle time = moment();
  return isInReach(time) && schedule(*vector, time);
}

bool Mutator::strikeInBurst() {
  const std::optional<Vector> vector = pickVector();
  if (!vector || (test().level < Level::Armed && !isRaisedByPin(mote().chip(), *vector))) return false;
  const Cycle start = moment();
  const Cycle shortest = isRaisedByPin(mote().chip(), *vector) ? pinLimit_.spacing() : 32;
  const Cycle spacing = random_.logBetween(shortest, std::max<Cycle>(4 * shortest, 4096));
  u64 added = 0;
  for (const u64 wanted = random_.logBetween(2, 511); added < wanted && schedule(*vector, start + added * spacing);)
    ++added;
  return added > 0;
}

bool Mutator::dropEntries() {
  std::vector<ScheduleEntry>& entries = mote().schedule;
  if (entries.empty()) return false;
  const u64 count = random_.logBetween(1, entries.size());
  const auto first = entries.begin() + static_cast<std::ptrdiff_t>(random_.between(0, entries.size() - count));
  changedAt(first->time);
  entries.erase(first, first + static_cast<std::ptrdiff_t>(count));
  return true;
}

bool Mutator::changeSensor() {
  const std::vector<u8>& channels = profile().freeChannels;
  if (channels.empty() || mote().sensors.size() >= givenMote().sensors.size() + kMostAddedInputs) return false;
  mote().sensors.push_back({random_.oneIn(4) ? profile().start : moment(), random_.pick(channels), reading()});
  return sentAt(mote().sensors.back().time, 0);
}

u16 Mutator::reading() {
  const std::array<u64, 4> readings{0, kLargestReading, random_.between(0, kLargestReading),
                                    random_.logBetween(1, kLargestReading)};
  if (comparisons_.empty() || random_.oneIn(2)) return low16(random_.pick(readings));
  const ComparedValue& compared = pickComparison(comparisons_, random_);
  // Firmware often keeps only the high bits.
  const u64 shift = random_.oneIn(2) ? 0 : compared.isWide ? random_.below(8) : 2;
  return low16(((compared.wanted + random_.between(0, 3) / 2 * (random_.between(0, 1) * 2 - 1)) << shift) %
               (kLargestReading + 1));
}

bool Mutator::sendUartBytes() {
  std::vector<std::size_t> listening;
  for (std::size_t port = kMostSerialPorts; port-- > 0;) {
    if (profile().sources.frameCycles[port] != 0) listening.push_back(port);
  }
  if (listening.empty()) return false;
  const std::size_t port = listening.size() == 1 ? listening.front() : random_.pick(listening);
  const Cycle frame = profile().sources.frameCycles[port];
  std::vector<Transmission>& line = mote().uart[port];
  if (!givenMote().uart[port].empty() || line.size() >= kMostAddedInputs) return false;
  const Cycle arrival = moment();
  Bytes bytes =
      !line.empty() && !isBlind_ && random_.oneIn(4) ? random_.pick(line).bytes : messages(comparisons_).forUart();
  line.push_back({arrival - std::min(arrival, profile().sources.cyclesUntilReceived[port]), std::move(bytes)});
  return sentAt(line.back().time, frame * line.back().bytes.size());
}

// What the motes send themselves is the best guess at what they understand.
bool Mutator::sendRadioMessage() {
  std::vector<Transmission>& air = test().radio;
  if (!profile().listens || !given_.radio.empty() || given_.isDriven() || air.size() >= kMostAddedInputs) return false;
  const std::vector<Transmission>& known =
      !air.empty() && random_.oneIn(2) ? air : random_.pick(profiles_).transmissions.items;
  const std::optional<Packet> heard =
      known.empty() || isBlind_ || random_.oneIn(2) ? std::nullopt : findPacket(random_.pick(known).bytes);
  MessageMaker maker = messages(comparisons_);
  Bytes bytes = maker.forRadio(heard && heard->crcOk ? heard->bytes : maker.packet());
  if (heard && random_.oneIn(2)) maker.changeRadio(bytes);
  // A second message straight after the first finds the firmware still busy with it.
  const Transmission* before = air.empty() || isBlind_ || !random_.oneIn(3) ? nullptr : &random_.pick(air);
  const Cycle time = before != nullptr
                         ? before->time + before->bytes.size() * kRadioByteCycles + random_.logBetween(0, 1 << 18)
                         : moment();
  air.push_back({time, std::move(bytes)});
  return sentAt(time, air.back().bytes.size() * kRadioByteCycles);
}

// It is mostly the message in which the firmware looked for something else.
bool Mutator::changeMessage() {
  const bool answers = !comparisons_.empty() && !random_.oneIn(4);
  const std::span compared = answers ? std::span(&pickComparison(comparisons_, random_), 1) : comparisons_;
  const Cycle time = answers ? compared.front().time : random_.oneIn(2) ? moment() : random_.below(test().duration);
  const auto [message, port] = lastMadeUpMessage(test(), given_, mutant_.node, time);
  if (message == nullptr) return false;
  const Cycle byteCycles = port ? std::max<Cycle>(profile().sources.frameCycles[*port], 1) : kRadioByteCycles;
  // What had not yet arrived cannot have been compared.
  const std::size_t arrived = (time - message->time) / byteCycles + 1;
  if (answers && port && arrived < message->bytes.size() && !contentsOfSerialFrame(message->bytes))
    message->bytes.resize(arrived);
  port ? messages(compared).changeUart(message->bytes) : messages(compared).changeRadio(message->bytes);
  return sentAt(message->time, message->bytes.size() * byteCycles);
}

// Noise drowns one packet, or all links get bit errors.
bool Mutator::loseMessage() {
  const std::vector<Transmission>& sent = random_.pick(profiles_).transmissions.items;
  if (sent.empty() || test().motes.size() == 1 || given_.isDriven()) return false;
  const Transmission& lost = random_.pick(sent);
  if (given_.topology.bitErrorsPerBillion == 0 && random_.oneIn(8)) {
    test().topology.bitErrorsPerBillion = static_cast<u32>(random_.logBetween(100'000, 10'000'000));
    test().topology.seed = low16(random_.next());
    return changedAt(lost.time);
  }
  if (!given_.radio.empty() || test().radio.size() >= kMostAddedInputs) return false;
  Bytes noise(random_.between(2, 8));
  for (u8& byte : noise) byte = low(random_.next());
  const Cycle time = lost.time + (lost.bytes.size() - random_.logBetween(1, lost.bytes.size())) * kRadioByteCycles;
  test().radio.push_back({time, std::move(noise)});
  return changedAt(time);
}

// Never past its neighbours: the order of messages is part of what they say.
bool Mutator::moveMessage() {
  const auto move = [&](auto& list) {
    if (list.empty()) return false;
    std::ranges::stable_sort(list, {}, [](const auto& each) { return each.time; });
    const std::size_t index = random_.below(list.size());
    list[index].time = std::clamp(near(list[index].time, 1 << 20), index > 0 ? list[index - 1].time : 0,
                                  index + 1 < list.size() ? list[index + 1].time : kLongestTime);
    return changedAt(list[index].time);
  };
  const unsigned ports = mote().serialPortCount();
  return (ports > 0 && move(mote().uart[random_.below(ports)])) || move(mote().pins) || move(test().radio);
}

// The way to other inputs or answers from a specification is to let it choose otherwise.
bool Mutator::changeChoices() {
  if (!profile().hasChosen) return false;
  if (test().seeds.size() >= kMostAddedInputs || !random_.oneIn(isBlind_ ? 1 : 3)) return false;
  test().seeds.push_back({random_.oneIn(4) ? 0 : moment(), static_cast<u32>(random_.next())});
  mutant_.hasNewChoices = true;
  return changedAt(test().seeds.back().time);
}

// A key that the case gives or sets stays as it is.
bool Mutator::changePart() {
  std::vector<PartChange> free;
  for (std::size_t index = 0; index < mote().parts.size() && !given_.isDriven(); ++index) {
    const PartSetup& part = *mote().parts[index];
    for (std::size_t key = 0; key < part.settings.size(); ++key) {
      const auto setsIt = [&](const PartChange& change) { return change.part == index && change.key == key; };
      if (part.kind->keys[key].change == PartKey::Varied && part.settings[key].text.empty() &&
          std::ranges::none_of(givenMote().partChanges, setsIt))
        free.push_back({0, low(index), low(key), part.settings[key].number});
    }
  }
  std::vector<PartChange>& changes = mote().partChanges;
  if (free.empty() || changes.size() >= givenMote().partChanges.size() + kMostAddedInputs || !random_.oneIn(3))
    return false;
  PartChange change = random_.pick(free);
  const PartKey& key = mote().parts[change.part]->kind->keys[change.key];
  change.time = random_.oneIn(4) ? profile().start : moment();
  if (key.type != PartKey::Switch) {
    change.value = otherValueOf(key, change.value, random_);
    changes.push_back(change);
    return sentAt(change.time, 0);
  }
  // A button is pressed a few times, at a hand's pace.
  const Cycle start = change.time;
  for (u64 left = 2 * random_.logBetween(1, 4); left > 0; --left) {
    change.value = 1 - change.value;
    changes.push_back(change);
    change.time = std::min(change.time + test().clock.microseconds(1000 * random_.logBetween(10, 2000)), kLongestTime);
  }
  return sentAt(start, changes.back().time - start);
}

// Such a case cannot fork from a snapshot, so it is tried seldom while anything else applies.
bool Mutator::changePhase() {
  if (!random_.oneIn(8)) return false;
  if (test().motes.size() > 1 && givenMote().bootTime == 0 && random_.oneIn(2)) {
    mote().bootTime = random_.logBetween(1, std::max<Cycle>(test().duration / 4, 1));
  } else if (profile().usesCrystal && givenMote().crystal == Crystal{}) {
    mote().crystal = {random_.below(Crystal::periodAt(test().clock)),
                      static_cast<i64>(random_.between(0, 2 * kWatchCrystalTolerance)) - kWatchCrystalTolerance};
  }
  return changedAt(profile().busyMoment(random_));
}

}  // namespace micafuzz
