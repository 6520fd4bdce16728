#include "fuzz/inputs/interrupt_event.h"

#include <algorithm>
#include <span>

#include "devices/layout.h"
#include "devices/synchroniser.h"
#include "oracle/edge_rate.h"

namespace micafuzz {
namespace {

// Any delay would be physical, but the rest of the case has to wait as long.
constexpr Cycle kLongestOutsideDelay = 1 << 20;

std::optional<u8> receiverOf(const ChipDescription& chip, Vector vector) {
  const VectorInfo& info = chip.vectors[vector];
  return info.cause == VectorInfo::Cause::Receiver ? std::optional(info.number) : std::nullopt;
}

bool canRaise(const ChipDescription& chip, Pin pin, Vector vector) {
  const PinInterruptLayout& layout = layoutOf(chip).pinInterrupts;
  if (const PinInterruptLayout::External* external = layout.find(vector)) return external->pin == pin;
  const auto [PCINT, group] = layout.changes[pin.port][pin.number];
  return PCINT && layout.changeVectors[group] == vector;
}

std::optional<FreeSources::Capture> captureOf(const Mote& mote, Vector vector) {
  constexpr Cycle kThroughNoiseCanceler = 4;
  const Chip& chip = mote.board().mcu().chip();
  const VectorInfo& info = chip.description.vectors[vector];
  if (info.cause != VectorInfo::Cause::Timer) return std::nullopt;
  const TimerLayout& timer = layoutOf(chip.description).timers[info.number];
  if (timer.vectors[Counter::Capture] != vector || !timer.ICP) return std::nullopt;
  return FreeSources::Capture{*timer.ICP, chip.isSet(timer.ICES),
                              Synchroniser::kEdgeDelay + (chip.isSet(timer.ICNC) ? kThroughNoiseCanceler : 0)};
}

std::optional<InterruptEvent> lastEdge(const Mote& mote, const MoteSetup& setup, Vector vector, Cycle now) {
  const std::optional<FreeSources::Capture> capture = captureOf(mote, vector);
  if (!capture && !isRaisedByPin(setup.chip(), vector)) return std::nullopt;
  const auto raises = [&](const PinChange& each) {
    return capture ? each.pin == capture->pin && each.level == capture->level
                   : canRaise(setup.chip(), each.pin, vector);
  };
  const auto edge =
      std::find_if(std::make_reverse_iterator(std::ranges::upper_bound(setup.pins, now, {}, &PinChange::time)),
                   setup.pins.rend(), raises);
  if (edge == setup.pins.rend()) return std::nullopt;
  const bool isSynchronised = setup.chip().vectors[vector].cause == VectorInfo::Cause::PinChange;
  return InterruptEvent{.vector = vector,
                        .means = InterruptEvent::Means::Edge,
                        .due = edge->time + (capture          ? capture->delay
                                             : isSynchronised ? Synchroniser::kEdgeDelay
                                                              : 0),
                        .byte = static_cast<std::size_t>(setup.pins.rend() - edge - 1),
                        .frameStart = edge->time};
}

}  // namespace

VectorSet pinVectorsOf(const ChipDescription& chip) {
  return chip.vectorsOf(VectorInfo::Cause::Pin) | chip.vectorsOf(VectorInfo::Cause::PinChange);
}

InterruptEvent InterruptEvent::ofEntryAt(const ChipDescription& chip, Vector vector, Cycle time) {
  return {.vector = vector, .means = Means::Entry, .due = time, .isOfPin = isRaisedByPin(chip, vector)};
}

InterruptEvent InterruptEvent::ofDevice(const Mote& mote, Vector vector, Cycle due, Cycle period) {
  InterruptEvent event{vector, period > 1 ? Means::Hold : Means::None, due, period};
  event.isOfSpi = vector == layoutOf(mote.board().chip()).spi.vector;
  const std::optional<u8> port = receiverOf(mote.board().chip(), vector);
  if (!port || mote.isDriven() || !mote.board().mcu().isReceiving(*port)) return event;
  event.port = *port;
  event.means = Means::Byte;
  event.frameStart = due - std::min(due, mote.board().mcu().cyclesUntilReceived(*port));
  event.message = mote.progress().uartMessage[*port];
  event.byte = mote.progress().uartByte[*port];
  return event;
}

InterruptEvent InterruptEvent::ofEntry(const Mote& mote, const MoteSetup& setup, Vector vector, Cycle now) {
  const auto last =
      std::find_if(std::make_reverse_iterator(std::ranges::upper_bound(setup.schedule, now, {}, &ScheduleEntry::time)),
                   setup.schedule.rend(), [&](const ScheduleEntry& entry) { return entry.vector == vector; });
  if (const auto edge = lastEdge(mote, setup, vector, now);
      edge && (last == setup.schedule.rend() || last->time < edge->due))
    return *edge;
  return last == setup.schedule.rend() ? InterruptEvent{vector, Means::None, now}
                                       : ofEntryAt(setup.chip(), vector, last->time);
}

Cycle InterruptEvent::latest() const {
  return due + (means == Means::None ? 0 : means == Means::Hold ? period - 1 : kLongestOutsideDelay);
}

void InterruptEvent::move(MoteSetup& setup, Cycle time) const {
  // What follows an edge follows it as closely as before, so that each pulse keeps its width.
  if (means == Means::Edge) {
    if (byte >= setup.pins.size() || time < due) return;
    const Cycle delay = frameStart + (time - due) - setup.pins[byte].time;
    for (PinChange& change : std::span(setup.pins).subspan(byte)) change.time += delay;
    return;
  }
  const auto isOurs = [&](const ScheduleEntry& entry) {
    return entry.vector == vector && entry.time >= due && entry.time <= (means == Means::Hold ? latest() : due);
  };
  const bool hadEntry = std::erase_if(setup.schedule, isOurs) > 0;
  // The 256th pulse must stay the 256th.
  for (ScheduleEntry& entry : setup.schedule) {
    if (means == Means::Entry && entry.vector == vector && entry.time > due && entry.time <= time)
      entry.time += time - due;
  }
  if (means != Means::Byte || hadEntry) return setup.schedule.push_back({time, vector});

  // `message` and `byte` point just past it.
  std::vector<Transmission>& line = setup.uart[port];
  if ((byte == 0 && message == 0) || message - (byte == 0) >= line.size()) return;
  auto moved = line.begin() + static_cast<std::ptrdiff_t>(message - (byte == 0));
  const auto before =
      static_cast<std::ptrdiff_t>((byte == 0 ? moved->bytes.size() : std::min(byte, moved->bytes.size())) - 1);
  if (before > 0) {
    Transmission rest{0, {moved->bytes.begin() + before, moved->bytes.end()}};
    moved->bytes.resize(static_cast<std::size_t>(before));
    moved = line.insert(moved + 1, std::move(rest));
  }
  moved->time = frameStart + (time - due);
  for (auto later = moved + 1; later != line.end() && later->time < moved->time; ++later) later->time = moved->time;
}

// The last byte is late by the air's latency, and may be split between two of the receiver's. The next one
// shows that the message is over.
bool arrives(const Transmission& message, const InterruptEvent& event) {
  return (event.means == InterruptEvent::Means::None || event.isOfSpi) && event.due > message.time &&
         event.due <= message.time + (message.bytes.size() + 3) * Medium::kLatency;
}

void FreeSources::note(const Mote& mote) {
  const Platform& board = mote.board();
  everEnabled |= board.state().mcu.chip.enabled;
  if (mote.isDriven()) {
    everEnabled &= ~(pinVectorsOf(board.chip()) | board.chip().vectorsOf(VectorInfo::Cause::Receiver));
    return;
  }
  forEachVector(board.state().mcu.chip.enabled, [&](Vector vector) {
    const std::optional<Capture> capture = captureOf(mote, vector);
    if (capture && !board.parts().drivesPin(capture->pin)) captures.insert_or_assign(vector, *capture);
  });
  for (unsigned port = 0; port < kMostSerialPorts; ++port) {
    if (!board.mcu().isReceiving(port)) continue;
    frameCycles[port] = board.mcu().frameCycles(port);
    cyclesUntilReceived[port] = board.mcu().cyclesUntilReceived(port);
  }
}

std::vector<Vector> FreeSources::usable(Level level, const MoteSetup& given) const {
  std::vector<Vector> vectors;
  forEachVector(everEnabled, [&](Vector vector) {
    const std::optional<u8> port = receiverOf(given.chip(), vector);
    if (port ? frameCycles[*port] != 0 && given.uart[*port].empty()
             : level >= Level::Armed || (isRaisedByPin(given.chip(), vector) && given.pins.empty())) {
      vectors.push_back(vector);
    }
  });
  return vectors;
}

std::vector<Vector> FreeSources::capturing(const MoteSetup& given) const {
  std::vector<Vector> vectors;
  if (!given.pins.empty()) return vectors;
  for (const auto& [vector, capture] : captures) vectors.push_back(vector);
  return vectors;
}

void FreeSources::add(TestCase& test, u16 node, Vector vector, Cycle time, u8 byte) const {
  MoteSetup& setup = test.motes[node];
  if (const std::optional<u8> port = receiverOf(setup.chip(), vector)) {
    setup.uart[*port].push_back({time - std::min(time, cyclesUntilReceived[*port]), {byte}});
  } else if (const auto capture = captures.find(vector); capture != captures.end() && test.level < Level::Armed) {
    constexpr Cycle kPulseWidth = 64;
    const auto& [pin, level, delay] = capture->second;
    const Cycle edge = std::max(time, delay + kPulseWidth) - delay;
    setup.pins.insert(setup.pins.end(), {{edge - kPulseWidth, pin, !level}, {edge, pin, level}});
  } else {
    // Otherwise it might only hold back the device's own last event.
    setup.schedule.push_back({time, vector, test.level == Level::Any && !isRaisedByPin(setup.chip(), vector)});
  }
}

}  // namespace micafuzz
