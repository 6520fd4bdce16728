#include "devices/parts/harness.h"

#include "core-avr/random.h"
#include "devices/mcu.h"
#include "devices/parts/plugged.h"

namespace micafuzz {

Harness::Harness(Mcu& mcu, Medium& medium, u16 node, std::vector<SharedPart> setups)
    : mcu_(mcu), chip_(mcu.chip()), medium_(medium), node_(node), setups_(std::move(setups)) {
  for (const SharedPart& setup : setups_) {
    connections_.push_back(connect(*setup));
    Plugged plugged{Plugged::Model(setup->kind->make(*setup)), {}, std::vector<Drive>(setup->settings.size())};
    for (const PartSetup::Setting& setting : setup->settings) plugged.numbers.push_back(setting.number);
    if (plugged.model->hearsOtherMotes()) hearing_.push_back(low(fresh_.size()));
    fresh_.push_back(std::make_shared<Plugged>(plugged));
  }
}

Harness::Connections Harness::connect(const PartSetup& setup) {
  const PartKind& kind = *setup.kind;
  const bool isSoldered = setup.isSoldered();
  Connections found;
  for (std::size_t key = 0; key < kind.keys.size(); ++key) {
    const PartKey::Type type = kind.keys[key].type;
    if (type == PartKey::Analog) analogChannels_ |= 1U << static_cast<unsigned>(setup.settings[key].number);
    const std::optional<Pin> pin = setup.settings[key].pin;
    if (!pin) continue;
    const u8 mask = low(1U << pin->number);
    if (type != PartKey::Output || !isSoldered) {
      heard_[pin->port] |= mask;
      found.heard[pin->port] |= mask;
    }
    if (type == PartKey::Output || type == PartKey::Shared) driven_[pin->port] |= mask;
    if (type == PartKey::Output && !isSoldered) owned_[pin->port] |= mask;
    if (type == PartKey::Input && !isSoldered) listenedTo_[pin->port] |= mask;
  }
  const auto wired = [&](std::string_view name) {
    const std::optional<u8> key = kind.keyNamed(name);
    return key && setup.settings[*key].pin ? key : std::nullopt;
  };
  if (wired("sck") && wired("mosi")) {
    std::tie(found.sck, found.mosi) = std::tuple(wired("sck"), wired("mosi"));
    std::tie(found.cs, found.miso, found.mode) = std::tuple(wired("cs"), wired("miso"), kind.keyNamed("mode"));
    hasSpiSlave_ |= found.miso.has_value();
  }
  if (wired("scl") && wired("sda") && kind.keyNamed("address")) {
    std::tie(found.scl, found.sda, found.address) = std::tuple(wired("scl"), wired("sda"), kind.keyNamed("address"));
    const TwiLayout& own = chip_.layout.twi;
    found.isOnOwnTwi =
        own.TWCR != 0 && setup.settings[*found.scl].pin == own.pins[0] && setup.settings[*found.sda].pin == own.pins[1];
  }
  if ((found.baud = kind.keyNamed("baud"))) std::tie(found.rx, found.tx) = std::tuple(wired("rx"), wired("tx"));
  return found;
}

const Part& Harness::part(std::size_t index) const { return *states().plugged[index]->model; }

// `news` tells this call from others at the same time. It is 0 for a call that changes nothing but deadlines.
Socket Harness::socketOf(u8 index, u64 news) {
  std::shared_ptr<Plugged>& plugged = states().plugged[index];
  if (plugged.use_count() > 1) plugged = std::make_shared<Plugged>(*plugged);
  if (news != 0) states().historyHash = mix(states().historyHash + index, chip_.now, news);
  return {*this, *plugged, index, chip_.now};
}

void Harness::settleAfter(const std::function<void()>& call) {
  isCalling_ = true;
  call();
  // Parts that answer each other's edges at once would go on for ever.
  constexpr unsigned kMostRounds = 64;
  for (unsigned round = 0; portsWithNews_ != 0 && round < kMostRounds; ++round) {
    const Port port{low(std::countr_zero(portsWithNews_))};
    setBits(portsWithNews_, 1U << port, false);
    tellPins(port);
  }
  portsWithNews_ = 0;
  isCalling_ = false;
  plan();
}

void Harness::powerOn() {
  isCalling_ = false;
  error_ = nullptr;
  states().plugged = fresh_;
  settleAfter([this] {
    for (std::size_t index = 0; index < setups_.size(); ++index) {
      Socket socket = socketOf(low(index), 1);
      startBuses(socket);
      socket.part().powerOn(socket);
    }
  });
}

[[gnu::noinline]] void Harness::followPort(Port port) {
  if (states().plugged.empty()) return;
  setBits(portsWithNews_, 1U << port, true);
  if (!isCalling_) settleAfter([] {});
}

void Harness::tellPins(Port port) {
  const u16 seen = pinsAsSeen(port);
  const unsigned changed = std::exchange(states().pins[port], seen) ^ seen;
  for (std::size_t index = 0; index < setups_.size(); ++index) {
    if (((high(changed) | low(changed)) & connections_[index].heard[port]) == 0) continue;
    Socket socket = socketOf(low(index), u64{port + 1U} << 16 | seen);
    checkOutputs(socket);
    followBuses(socket);
    socket.part().pinsChanged(socket);
  }
}

void Harness::checkOutputs(Socket& socket) {
  for (std::size_t key = 0; key < socket.plugged_.drives.size(); ++key) {
    const Drive drive = socket.plugged_.drives[key];
    if ((drive != Drive::Low && drive != Drive::High) || socket.setup.kind->keys[key].type != PartKey::Output) continue;
    const Pin pin = socket.pin(low(key));
    if (driveOf(chip_.ports.level(pin)) != drive && Ports::isOutput(chip_, pin))
      socket.complain("two outputs on one pin", "the firmware drives " + pin.name() + " the other way");
  }
}

// Low wins, as on a line of open drains.
std::optional<bool> Harness::levelGivenTo(Pin pin) const {
  unsigned drives = 0;
  for (std::size_t index = 0; index < setups_.size(); ++index) {
    const std::vector<PartSetup::Setting>& settings = setups_[index]->settings;
    for (std::size_t key = 0; key < settings.size(); ++key) {
      if (settings[key].pin == pin) drives |= 1U << static_cast<unsigned>(states().plugged[index]->drives[key]);
    }
  }
  for (const Drive drive : {Drive::Low, Drive::High, Drive::PullUp, Drive::PullDown}) {
    if (bit(drives, static_cast<unsigned>(drive))) return drive == Drive::High || drive == Drive::PullUp;
  }
  return std::nullopt;
}

Harness::Earliest Harness::earliest() const {
  Earliest first;
  for (std::size_t index = 0; index < states().plugged.size(); ++index) {
    const auto& due = states().plugged[index]->due;
    const auto* time = std::ranges::min_element(due);
    if (*time < first.time) first = {*time, low(index), low(time - due.begin())};
  }
  return first;
}

void Harness::plan() {
  const bool endsRun = error_ || (!states().complaint.empty() && chip_.cpu.activity != Activity::Stopped);
  chip_.dueAt(Slot::Parts, endsRun ? chip_.now : earliest().time);
}

void Harness::onDue() {
  if (error_) std::rethrow_exception(std::exchange(error_, nullptr));
  if (!states().complaint.empty() && chip_.cpu.activity != Activity::Stopped) {
    chip_.cpu.stop(StopReason::ProtocolBroken, states().complaintId);
    return plan();
  }
  const Earliest first = earliest();
  if (first.time == kNever) return;
  settleAfter([&] {
    Socket socket = socketOf(first.part, first.deadline + 2U);
    socket.plugged_.due[first.deadline] = kNever;
    if (first.deadline == Plugged::SerialIn) return sampleSerialBit(socket);
    if (first.deadline == Plugged::SerialOut) return sendSerialBit(socket);
    socket.plugged_.wasHeld = false;
    socket.part().onDue(socket);
  });
}

void Harness::set(u8 part, u8 key, double value) {
  settleAfter([&] {
    Socket socket = socketOf(part, mix(key, std::bit_cast<u64>(value)));
    socket.plugged_.numbers[key] = value;
    socket.part().keyChanged(socket, key);
  });
}

void Harness::planToHear() {
  for (const u8 index : hearing_) {
    Socket socket = socketOf(index, 0);
    socket.part().planToHear(socket);
  }
  plan();
}

Upcoming Harness::upcoming() {
  const Earliest first = earliest();
  if (first.time == kNever || first.deadline != Plugged::Own || !states().complaint.empty() || error_) return {};
  const Socket socket(*this, *states().plugged[first.part], first.part, chip_.now);
  const std::optional<Part::Edge> edge = socket.plugged_.wasHeld ? std::nullopt : socket.part().nextEdge(socket);
  return edge ? Upcoming{mcu_.vectorsRaisedBy(socket.pin(edge->key), edge->level), edge->leeway} : Upcoming{};
}

void Harness::hold(Cycle until) {
  Socket socket = socketOf(earliest().part, until);
  socket.dueAt(until);
  socket.plugged_.wasHeld = true;
  plan();
}

void Harness::noteHold(Cycle until) {
  states().heldFrom = chip_.now;
  states().heldUntil = until;
}

PartValue Harness::read(u8 part, u8 key, Cycle time) {
  const Socket socket(*this, *states().plugged[part], part, std::max(time, chip_.now));
  if (std::optional<PartValue> value = socket.part().read(socket, key)) return *std::move(value);
  const PartKey& declared = socket.setup.kind->keys[key];
  if (declared.isPin()) return socket.level(key);
  if (declared.type == PartKey::Switch) return socket.isOn(key);
  if (declared.isNumber() || declared.type == PartKey::Analog) return socket.number(key);
  return socket.setup.settings[key].text;
}

}  // namespace micafuzz
