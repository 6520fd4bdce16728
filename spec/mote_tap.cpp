#include "spec/mote_tap.h"

#include <fmt/format.h>

#include "core-avr/input.h"
#include "radio/tinyos/frames.h"
#include "trace/event.h"

namespace micafuzz {
namespace {

constexpr std::size_t kLongestMessageBytes = 4096;
constexpr std::size_t kMostUnreadBytes = 1 << 16;
constexpr std::size_t kMostAlreadyTold = 16;

}  // namespace

MoteTap::MoteTap(Mote& mote, u16 node, std::shared_ptr<const FirmwareNames> names, Listener& listener)
    : mote_(mote),
      node_(node),
      names_(std::move(names)),
      listener_(listener),
      onStoreOver_([this](const StoreTracker::Store& store) {
        tell("stored", {store.changed.start, store.changed.size, store.pc});
      }),
      calls_(cpu(), mote.board().program(), {}) {
  mote.attach(*this);
  calls_.addListener(*this);
}

// The state may come from another simulation, whose marks this one lacks.
void MoteTap::restore(const Snapshot& snapshot) {
  state_ = snapshot.state;
  calls_.restore(snapshot.calls);
  for (const auto& [sp, frames] : snapshot.calls.frames) mote_.board().program().hookCode(frames.front().returnTo);
  for (const auto* pcs : {&state_.code, &state_.restPoints}) {
    for (const CodeAddress pc : *pcs) mote_.board().program().hookCode(pc);
  }
  for (const u16 address : state_.registers) mote_.hookRegister(address);
  if (!state_.pinLevels.empty()) followPins();
  if ((state_.stores.tracked() & ~marked_).any()) {
    for (u16 address = chip().sramStart; address <= chip().RAMEND; ++address) {
      if (state_.stores.tracked()[address]) track(address);
    }
  }
  updateStepping();
}

void MoteTap::planAlarm() {
  const Cycle inItsCycle = std::min(state_.waitingSince, state_.nextPinEdge);
  const Cycle due = std::min({inItsCycle, state_.wantsRestFrom, listener_.alarmFor(*this)});
  mote_.setAlarm(due == inItsCycle ? due : std::min(std::max(due, cpu().now), state_.nextPinEdge));
}

void MoteTap::followPins() {
  if (std::exchange(followsPins_, true)) return;
  mote_.board().mcu().onSettled.emplace_back([this](Cycle now) { lookAtPins(now); });
}

// An alarm at the next edge is all that it takes to be called then.
void MoteTap::lookAtPins(Cycle now) {
  bool hasChanged = false;
  Cycle nextEdge = kNever;
  for (auto& [port, known] : state_.pinLevels) {
    const auto [levels, steadyUntil] = mote_.board().mcu().pinLevels(port, now);
    const u8 changed = std::exchange(known, levels) ^ levels;
    if (changed != 0) tellLater(now, fmt::format("port {}", low(port)), {{"levels", levels}, {"changed", changed}});
    hasChanged |= changed != 0;
    nextEdge = std::min(nextEdge, steadyUntil);
  }
  if (std::exchange(state_.nextPinEdge, nextEdge) != nextEdge) planAlarm();
  if (hasChanged) tellLater(now, "pins", Json::array());
}

void MoteTap::updateStepping() {
  mote_.cpu().probes().hooksEveryStep = state_.wantsInterruptsOn || !state_.stores.isIdle();
}

void MoteTap::hookCode(CodeAddress pc) {
  state_.code.insert(pc);
  mote_.board().program().hookCode(pc);
}

void MoteTap::listen(const std::string& event, Cycle now) {
  if (!state_.events.insert(event).second) return;
  const std::string subject = event.substr(event.find(' ') + 1);
  if (event.starts_with("pins ") || event.starts_with("port ")) {
    const bool isOfRegister = event.starts_with("pins ");
    const Port port =
        isOfRegister ? chip().registers[chip().registerNamed(subject).value()].port : Port{low(std::stoi(subject))};
    state_.pinLevels[port] = mote_.board().mcu().pinLevels(port, timeFor(now)).levels;
    if (isOfRegister) state_.events.insert("pins");
    followPins();
    lookAtPins(timeFor(now));
  }
  // In a network, only the other motes' chips may have it.
  if (const auto vector = chip().vectorNamed(subject); vector && event.starts_with("interrupt "))
    state_.interrupts.emplace(*vector, event);
  if (const auto address = chip().registerNamed(subject); address && event.starts_with("register "))
    mote_.hookRegister(*state_.registers.insert(*address).first);
}

void MoteTap::track(u16 address) {
  if (!chip().isSram(address) || (state_.stores.tracked()[address] && marked_[address])) return;
  const Extent variable = state_.stores.track(address, names_->layout());
  for (u16 each = variable.start; each < variable.end(); ++each) {
    marked_.set(each);
    mote_.board().program().hookStores(each);
  }
}

Json MoteTap::watch(u16 address, u16 size) {
  using Scope = StoreTracker::Scope;
  StoreTracker& stores = state_.stores;
  bool isHalfway = false;
  std::optional<u16> inOpenVariable;
  for (u16 each = std::max(address, chip().sramStart); each <= chip().RAMEND && each < address + size; ++each) {
    track(each);
    stores.takeInterest(each);
    stores.awaitEnd(Scope::Number, each);
    isHalfway |= stores.isHalfway(Scope::Number, each);
    if (stores.isHalfway(Scope::Variable, each)) inOpenVariable = each;
  }
  if (isHalfway) return nullptr;
  if (!inOpenVariable) return read(address, size);
  const Extent number = StoreTracker::extentAt(Scope::Number, *inOpenVariable, names_->layout());
  return {{"bytes", read(address, size)},
          {"address", *inOpenVariable},
          {"variable", StoreTracker::extentAt(Scope::Variable, *inOpenVariable, names_->layout()).start},
          {"number", number.contains(address) && address + size <= number.end() ? Json(number.start) : Json()}};
}

std::string MoteTap::read(u16 address, std::size_t size) {
  if (chip().isSram(address) && size <= chip().RAMEND + 1U - address)
    return {cpu().data.begin() + address, cpu().data.begin() + address + size};
  std::string bytes;
  for (std::size_t each = address; each < address + size; ++each) {
    const std::optional<u8> byte = each <= 0xFFFF ? mote_.board().peek(low16(each)) : std::nullopt;
    if (!byte) throw InputError(fmt::format("the address 0x{:x} is outside memory", each));
    bytes += static_cast<char>(*byte);
  }
  return bytes;
}

// A device may be in the midst of its work, so its registers are not for writing.
void MoteTap::write(u16 address, const std::string& bytes) {
  for (const char byte : bytes) {
    if (chip().isIo(address) || !mote_.board().poke(address, low(byte))) {
      throw InputError(fmt::format("the address 0x{:x} is not in SRAM", address));
    }
    ++address;
  }
  for (StepObserver* observer : mote_.cpu().probes().steps) observer->wasDiverted(cpu());
}

void MoteTap::divert(CodeAddress pc, u16 sp) {
  cpu().pc = pc;
  cpu().sp = sp;
  for (StepObserver* observer : mote_.cpu().probes().steps) observer->wasDiverted(cpu());
}

Json MoteTap::enterFunction(CodeAddress pc, u16 sp) {
  CodeAddress returnTo = 0;
  for (const char byte : read(low16(sp + 1), chip().returnAddressBytes())) returnTo = returnTo << 8 | low(byte);
  calls_.tapEntry({Function::Kind::Unsized, pc}, sp, returnTo);
  return std::exchange(changedFrames_, {});
}

Json MoteTap::beginCall(u16 sp) {
  calls_.tapEntry({}, sp, cpu().pc);
  return std::exchange(changedFrames_, {});
}

Json MoteTap::loseCalls() {
  calls_.leaveTapped();
  return std::exchange(changedFrames_, {});
}

void MoteTap::opened(const CallFrame& frame) {
  mote_.board().program().hookCode(frame.returnTo);
  changedFrames_["opened"] = frame.slot;
}

void MoteTap::left(const CallFrame& frame) {
  changedFrames_[calls_.isReturning() ? "returned" : "lost"].push_back(frame.slot);
}

void MoteTap::wantInterruptsOn() {
  state_.wantsInterruptsOn = true;
  updateStepping();
}

void MoteTap::addRestPoint(CodeAddress pc) {
  state_.restPoints.insert(pc);
  mote_.board().program().hookCode(pc);
}

bool MoteTap::findRestPoints() {
  const Program& program = mote_.board().program();
  bool sleeps = false;
  for (u32 pc = 0; pc < program.words(); ++pc) {
    const Instruction& instruction = program.at(pc);
    sleeps |= instruction.op == Op::Sleep;
    if (instruction.op == Op::Jump && instruction.k == pc && instruction.landmark == Landmark::None) addRestPoint(pc);
  }
  return sleeps || !state_.restPoints.empty();
}

void MoteTap::wantRest(Cycle from) {
  if (state_.passesUntilRest > 0) return;
  state_.wantsRestFrom = std::min(state_.wantsRestFrom, from);
  planAlarm();
}

// As an interrupt would: datasheet 2467, "Interrupt Response Time".
void MoteTap::wake() {
  state_.wantsWaking = true;
  cpu().haltUntil(cpu().now + cpu().wakeCycles + cpu().cycles(mote_.board().program().interruptEntryCycles()));
}

bool MoteTap::reached() {
  const std::pair here{cpu().pc, cpu().sp};
  if (std::erase(state_.alreadyTold, here) > 0) return true;
  const auto staysHere = [&] { return cpu().pc == here.first && cpu().activity == Activity::Running; };
  calls_.tapArrival();
  if (state_.code.contains(here.first) || !changedFrames_.is_null())
    tell("reached", {here.first, here.second, std::exchange(changedFrames_, {})});
  if (staysHere() && state_.passesUntilRest > 0 && state_.restPoints.contains(here.first) &&
      --state_.passesUntilRest == 0) {
    tell("rested", {false});
  }
  if (!staysHere() || cpu().now < cpu().deadline) return staysHere();
  // An input was asked for at this very instruction.
  if (state_.alreadyTold.size() == kMostAlreadyTold) state_.alreadyTold.clear();
  state_.alreadyTold.push_back(here);
  return false;
}

void MoteTap::storing(u16 address, u8 value) {
  const Instruction& store = mote_.board().program().at(cpu().lastPc);
  state_.stores.storing(cpu(), {address, value, store.op == Op::StoreIndirect && store.k == 0}, names_->layout(),
                        onStoreOver_);
  updateStepping();
}

// What a device does of itself is told at once, so the events that still wait are this instruction's.
void MoteTap::stepped() {
  for (Json& arguments : state_.waiting) arguments[2] = true;
  state_.stores.stepped(cpu(), onStoreOver_);
  if (cpu().flags[I] != 0 && std::exchange(state_.wantsInterruptsOn, false)) tell("unlocked");
  updateStepping();
}

void MoteTap::entered(Vector vector) {
  state_.stores.interrupted(low16(cpu().sp + chip().returnAddressBytes()));
  for (const auto& [wanted, event] : state_.interrupts) {
    if (wanted == vector) tell("happened", {event, Json::array()});
  }
}

void MoteTap::tellIfAsleep() {
  const bool staysAsleep = cpu().activity == Activity::Sleeping && (cpu().requests & cpu().wakeSources) == 0;
  if (staysAsleep && std::exchange(state_.passesUntilRest, 0) > 0) tell("rested", {true});
}

void MoteTap::fellAsleep() {
  state_.stores.paused(onStoreOver_);
  updateStepping();
  tellIfAsleep();
}

void MoteTap::wokeUp() {
  if (std::exchange(state_.wantsWaking, false)) tell("woke");
}

void MoteTap::ended() {
  tellWaiting(cpu().now);
  state_.stores.paused(onStoreOver_);
  tell("ended");
}

void MoteTap::tellLater(Cycle now, const std::string& event, Json fields) {
  if (fields.is_null() || !state_.events.contains(event)) return;
  state_.waiting.push_back({event, std::move(fields)});
  state_.waitingSince = std::min(state_.waitingSince, now);
  planAlarm();
}

void MoteTap::gatherSerialFrame(const Signal& signal) {
  Bytes& frame = state_.serialFrames[signal.channel];
  if (signal.value != kSerialDelimiter) {
    if (frame.size() < kLongestMessageBytes) frame.push_back(signal.value);
  } else {
    tellLater(signal.cycle, "serial", serialFields(std::exchange(frame, {})));
  }
}

// The oldest quarter goes at once, so that a long run does not move the text at each byte.
void MoteTap::keepUnread(const Signal& signal) {
  std::string& unread = state_.unread[signal.channel];
  if (unread.size() == kMostUnreadBytes + kMostUnreadBytes / 4) unread.erase(0, kMostUnreadBytes / 4);
  unread += static_cast<char>(signal.value);
}

void MoteTap::gatherPartText(const Signal& signal) {
  state_.partText.push_back(signal.value);
  if (signal.detail == 0) return;
  const auto [part, text] = partTextOf(std::exchange(state_.partText, {}));
  state_.partTexts[part] = text;
  tellLater(signal.cycle, "part", {{"part", part}, {"text", text}});
}

void MoteTap::emitted(const Signal& signal) {
  if (signal.type == Signal::Type::Uart) keepUnread(signal);
  if (signal.type == Signal::Type::Part) gatherPartText(signal);
  if (state_.events.empty()) return;
  switch (signal.type) {
    case Signal::Type::Led:
      return tellLater(signal.cycle, "led", {{"led", kLedNames[signal.channel]}, {"on", signal.value != 0}});
    case Signal::Type::Io:
      return tellLater(signal.cycle, fmt::format("register {}", chip().registers[signal.channel].name),
                       {{"value", signal.value}});
    case Signal::Type::Reset:
      state_.alreadyTold.clear();
      return tellLater(signal.cycle, "reset", {{"cause", kResetCauseNames[signal.value]}});
    case Signal::Type::Uart:
      tellLater(signal.cycle, fmt::format("uart{}", signal.channel), {{"byte", signal.value}});
      return gatherSerialFrame(signal);
    case Signal::Type::Radio:
      if (state_.air.size() < kLongestMessageBytes) state_.air.push_back(signal.value);
      return;
    case Signal::Type::RadioEnd: return tellLater(signal.cycle, "radio", packetFields(std::exchange(state_.air, {})));
    default: return;
  }
}

void MoteTap::incoming(unsigned port, u8 byte) {
  tellLater(mote_.board().mcu().chip().now, fmt::format("incoming uart{}", port), {{"byte", byte}});
}

void MoteTap::tellWaiting(Cycle now) {
  state_.waitingSince = kNever;
  for (Json& arguments : std::exchange(state_.waiting, {}))
    listener_.deliver(*this, now, "happened", std::move(arguments));
}

void MoteTap::alarmed(Cycle now) {
  tellWaiting(now);
  listener_.alarmed(*this, now);
  if (state_.wantsRestFrom <= now) {
    state_.wantsRestFrom = kNever;
    // A loop that has just passed its test may have missed what came last, so it has to go round once more.
    state_.passesUntilRest = 2;
    tellIfAsleep();
  }
  planAlarm();
}

}  // namespace micafuzz
