#include "core-avr/random.h"
#include "devices/mcu.h"
#include "devices/parts/harness.h"
#include "devices/parts/plugged.h"

namespace micafuzz {

Socket::Socket(Harness& harness, Plugged& plugged, u8 index, Cycle time)
    : chip(harness.chip_),
      setup(*harness.setups_[index]),
      now(time),
      harness_(harness),
      plugged_(plugged),
      index_(index) {}

Part& Socket::part() const { return *plugged_.model; }
Medium& Socket::medium() const { return harness_.medium_; }
u16 Socket::node() const { return harness_.node_; }
double Socket::number(u8 key) const { return plugged_.numbers[key]; }

bool Socket::isDue() const { return plugged_.due[Plugged::Own] != kNever; }
void Socket::dueAt(Cycle time) { plugged_.due[Plugged::Own] = std::max(time, now); }

Cycle Socket::heldSince(Cycle time) const {
  const PartStates& states = harness_.states();
  return states.heldFrom >= time && states.heldUntil <= now ? states.heldUntil - states.heldFrom : 0;
}

// Only on a change, or an idle part would let go of a pin that the outside world drives.
void Socket::drive(u8 key, Drive drive) {
  if (!isWired(key) || plugged_.drives[key] == drive) return;
  const std::optional<bool> before = harness_.levelGivenTo(pin(key));
  plugged_.drives[key] = drive;
  const std::optional<bool> after = harness_.levelGivenTo(pin(key));
  if (after != before) chip.ports.drive(chip, pin(key), after);
  harness_.checkOutputs(*this);
}

void Socket::setVoltage(u8 key, u16 millivolts) {
  harness_.mcu_.setAnalogInput(static_cast<unsigned>(number(key)), millivolts, true);
}

void Socket::sendSerial(u8 byte) {
  constexpr std::size_t kMostWaitingBytes = 1 << 16;
  Bytes& waiting = plugged_.bus.serial.out;
  if (!harness_.connections_[index_].tx || waiting.size() == kMostWaitingBytes) return;
  waiting.push_back(byte);
  if (plugged_.due[Plugged::SerialOut] == kNever) plugged_.due[Plugged::SerialOut] = now;
}

// A signal has room for one byte, so the text goes as a radio's bytes do.
void Socket::tell(std::string_view text) {
  const std::string whole = setup.name + ' ' + std::string(text);
  for (const char& letter : whole) chip.emit(Signal::Type::Part, index_, low(letter), &letter == &whole.back());
}

void Socket::complain(std::string_view rule, std::string_view detail) {
  if (setup.isSoldered() || !harness_.judgesProtocols) return;
  const std::string text = std::string(rule) + (detail.empty() ? "" : ": ") + std::string(detail);
  if (setup.strictness == PartSetup::Strictness::Tells) return tell("protocol broken: " + text);
  PartStates& states = harness_.states();
  if (!states.complaint.empty()) return;
  states.complaint = setup.name + ": " + text;
  u64 id = index_;
  for (const char letter : rule) id = mix(id, letter);
  states.complaintId = low16(id);
}

void Socket::throwLater(std::exception_ptr error) {
  if (harness_.judgesProtocols && !harness_.error_) harness_.error_ = std::move(error);
}

}  // namespace micafuzz
