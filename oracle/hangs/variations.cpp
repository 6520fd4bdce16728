#include "oracle/hangs/variations.h"

#include <algorithm>

#include "core-avr/random.h"

namespace micafuzz {
namespace {

bool comesFromOutside(const ScheduleEntry& entry, const MoteSetup& mote) {
  const VectorInfo::Cause cause = mote.chip().vectors[entry.vector].cause;
  return cause == VectorInfo::Cause::Pin || cause == VectorInfo::Cause::PinChange;
}

// `visit` gets each list that holds inputs, and a test of which of its elements are.
void forInputLists(auto& test, const auto& visit) {
  auto& mote = test.motes.front();
  const auto all = [](const auto&) { return true; };
  visit(mote.schedule, [&](const ScheduleEntry& entry) { return comesFromOutside(entry, mote); });
  visit(mote.pins, all);
  visit(mote.partChanges, all);
  visit(test.radio, all);
  for (auto& messages : mote.uart) visit(messages, all);
}

TestCase blanked(TestCase test, const Bytes& kept, u8 letter, u8 digit) {
  for (std::vector<Transmission>& messages : test.motes.front().uart) {
    for (Transmission& message : messages) {
      for (u8& byte : message.bytes) {
        if (byte == '\n' || byte == '\r' || std::ranges::find(kept, byte) != kept.end()) continue;
        byte = byte >= '0' && byte <= '9' ? digit : letter;
      }
    }
  }
  return test;
}

}  // namespace

// Holding a conversion changes which value of a series it sees, and the firmware may stop because of that value.
bool canBeVaried(const TestCase& test) {
  const auto changes = [](const SensorValue& value) { return value.time > 0; };
  return test.motes.size() == 1 && !test.isDriven() && std::ranges::none_of(test.motes.front().sensors, changes);
}

TestCase calmed(TestCase test, Cycle from) {
  MoteSetup& mote = test.motes.front();
  std::erase_if(mote.schedule,
                [&](const ScheduleEntry& entry) { return entry.time >= from && !comesFromOutside(entry, mote); });
  return test;
}

std::vector<TestCase> siblingsOf(const TestCase& test) {
  const TestCase calm = calmed(test);
  if (!lastInputBy(calm, kNever)) return {calm};
  std::vector<TestCase> siblings;
  for (const Cycle shift : kShifts) {
    for (const i64 direction : {1, -1}) siblings.push_back(withInputsMoved(calm, direction * static_cast<i64>(shift)));
  }
  return siblings;
}

bool hasSameInputs(const TestCase& one, const TestCase& other) {
  const auto inputsOf = [](const TestCase& test) {
    const MoteSetup& mote = test.motes.front();
    std::vector<ScheduleEntry> pulses = mote.schedule;
    std::erase_if(pulses, [&](const ScheduleEntry& entry) { return !comesFromOutside(entry, mote); });
    return std::tuple(pulses, mote.pins, mote.partChanges, mote.uart, test.radio);
  };
  return inputsOf(one) == inputsOf(other);
}

std::optional<Cycle> lastInputBy(const TestCase& test, Cycle time) {
  std::optional<Cycle> last;
  forInputLists(test, [&](const auto& list, const auto& isInput) {
    for (const auto& each : list) {
      if (each.time <= time && isInput(each)) last = std::max(last.value_or(0), each.time);
    }
  });
  return last;
}

void repeatInputs(TestCase& test, Cycle from, Cycle until, Cycle time) {
  forInputLists(test, [&](auto& list, const auto& isInput) {
    for (auto each : std::vector(list)) {
      if (each.time < from || each.time > until || !isInput(each)) continue;
      each.time += time - from;
      list.push_back(std::move(each));
    }
  });
  test.sort();
}

void shiftTimers(TestCase& test, Cycle from, Cycle until) {
  constexpr unsigned kTimes = 4;
  MoteSetup& mote = test.motes.front();
  Random random(from);
  for (u8 vector = 1; vector < mote.chip().vectorCount(); ++vector) {
    if (mote.chip().vectors[vector].cause != VectorInfo::Cause::Timer) continue;
    for (unsigned time = 0; time < kTimes; ++time)
      mote.schedule.push_back({random.between(from, until), Vector{vector}});
  }
  test.level = std::max(test.level, Level::Shifted);
  test.sort();
}

void prodInputs(TestCase& test, const Platform& board, Cycle time) {
  const Cycle press = test.clock.hz / 4;  // outlasts debouncing
  MoteSetup& mote = test.motes.front();
  for (std::size_t port = 0; port < mote.chip().ports.size(); ++port) {
    const PortInfo& info = mote.chip().ports[port];
    const unsigned inputs = info.pins & ~unsigned{board.state().cpu.data[info.DDR]};
    for (u8 number = 0; inputs >> number != 0; ++number) {
      for (Cycle step = 0; bit(inputs, number) && step < 4; ++step)
        mote.pins.push_back({time + step * press, {Port{low(port)}, number}, step % 2 == 0});
    }
  }
  for (unsigned port = 0; port < mote.serialPortCount(); ++port) {
    if (board.mcu().isReceiving(port)) mote.uart[port].push_back({time, {' ', '\r', '\n'}});
  }
  test.sort();
}

// Two, since any one letter may be a command.
std::array<TestCase, 2> withBlankMessages(const TestCase& test, const Bytes& kept) {
  return {blanked(test, kept, 'z', '1'), blanked(test, kept, 'J', '7')};
}

}  // namespace micafuzz
