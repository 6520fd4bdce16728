#include "sched/test_case.h"

#include <fmt/format.h>

#include <algorithm>

#include "core-avr/input.h"
#include "radio/tinyos/frames.h"
#include "radio/wpan_frames.h"

namespace micafuzz {
namespace {

template <class Timed>
void sortByTime(std::vector<Timed>& list) {
  if (!std::ranges::is_sorted(list, {}, &Timed::time)) std::ranges::stable_sort(list, {}, &Timed::time);
}

}  // namespace

unsigned MoteSetup::serialPortCount() const {
  unsigned count = kMostSerialPorts;
  while (count > 0 && !chip().serialPorts[count - 1].exists) --count;
  return count;
}

BoardKind defaultBoardFor(const ChipDescription& chip) {
  return chip.name == descriptionOf(BoardKind::Mica2).chip ? BoardKind::Mica2 : BoardKind::Bare;
}

bool TestCase::hasRadio() const { return std::ranges::any_of(motes, &MoteSetup::hasRadio); }

bool TestCase::hasMicaz() const { return std::ranges::count(motes, BoardKind::Micaz, &MoteSetup::board) > 0; }

Bytes TestCase::onAir(std::span<const u8> message) const {
  if (!hasMicaz()) return radioFrame(message);
  if (message.size() > kLongestWpanFrame - 2)
    throw InputError(fmt::format("a micaz's frame has at most {} bytes before its CRC", kLongestWpanFrame - 2));
  return wpanTransmission(message);
}

void TestCase::addMote(SharedImage image) {
  if (motes.size() == kMostMotes) throw InputError(fmt::format("more than the limit of {} motes", kMostMotes));
  MoteSetup& mote = motes.emplace_back();
  mote.image = std::move(image);
  mote.board = defaultBoardFor(mote.chip());
}

void TestCase::sort() {
  sortByTime(radio);
  sortByTime(seeds);
  for (MoteSetup& mote : motes) {
    std::ranges::sort(mote.schedule);
    mote.schedule.erase(std::unique(mote.schedule.begin(), mote.schedule.end()), mote.schedule.end());
    sortByTime(mote.sensors);
    sortByTime(mote.pins);
    sortByTime(mote.stimuli);
    sortByTime(mote.partChanges);
    for (auto& port : mote.uart) sortByTime(port);
  }
}

TestCase withInputsMoved(TestCase test, i64 cycles) {
  const auto move = [&](auto& list) {
    for (auto& each : list) {
      if (each.time > 0) each.time = static_cast<Cycle>(std::max<i64>(static_cast<i64>(each.time) + cycles, 0));
    }
  };
  move(test.radio);
  for (MoteSetup& mote : test.motes) {
    move(mote.schedule);
    move(mote.sensors);
    move(mote.pins);
    move(mote.stimuli);
    move(mote.partChanges);
    std::ranges::for_each(mote.uart, move);
  }
  test.sort();
  return test;
}

}  // namespace micafuzz
