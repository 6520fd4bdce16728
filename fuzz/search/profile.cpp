#include "fuzz/search/profile.h"

#include "fuzz/inputs/variation.h"

namespace micafuzz {
namespace {

const auto& pickFromAnyClass(const auto& classes, Random& random) {
  return random.pick(
      std::next(classes.begin(), static_cast<std::ptrdiff_t>(random.below(classes.size())))->second.items);
}

// Keeps the five leading bits.
Cycle roughly(Cycle length) {
  const auto dropped = std::bit_width(length >> 5);
  return length >> dropped << dropped;
}

}  // namespace

void Profile::awake(Stretch stretch, Random& random) {
  stretchesByLength_[roughly(stretch.end - stretch.start)].add(stretch, random);
}

void Profile::holdable(Upcoming event, Cycle time, Random& random) {
  forEachVector(event.vectors, [&](Vector vector) { holdables_[vector].add({time, event.period, vector}, random); });
}

void Profile::noteDevices(const Mote& mote) {
  sources.note(mote);
  listens = listens || mote.board().state().radio.chip.mode() == Cc1000::Mode::Receive;
}

void Profile::finish(const Mote& mote, const MoteSetup& given, Cycle from) {
  noteDevices(mote);
  freeChannels = micafuzz::freeChannels(mote, given);
  usesCrystal = mote.board().mcu().usesCrystal();
  start = from;
  end = std::max(from, mote.cpuState().now);
}

Cycle Profile::busyMoment(Random& random) const {
  // Firmware that never sleeps has one stretch; what it does soon after an interrupt is the rare part.
  if (!strikes_.empty() && random.oneIn(4)) return pickFromAnyClass(strikes_, random) + random.logBetween(1, 4096);
  if (stretchesByLength_.empty() || random.oneIn(8)) return start + random.below(end - start);
  const Stretch& stretch = pickFromAnyClass(stretchesByLength_, random);
  const Cycle length = stretch.end - stretch.start;
  return stretch.start + (random.oneIn(8) ? random.logBetween(0, length) : random.below(length));
}

std::optional<Profile::Holdable> Profile::pickHoldable(Random& random) const {
  return holdables_.empty() ? std::nullopt : std::optional(pickFromAnyClass(holdables_, random));
}

}  // namespace micafuzz
