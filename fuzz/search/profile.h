// Where in one mote's run a disturbance could matter: when it was awake, and which events could have been held.
#pragma once

#include <map>

#include "core-avr/random.h"
#include "fuzz/inputs/interrupt_event.h"
#include "trace/event.h"

namespace micafuzz {

class Profile {
 public:
  struct Stretch {
    Cycle start, end;
  };
  struct Holdable {
    Cycle time, period;
    Vector vector;
  };

  void awake(Stretch stretch, Random& random);
  void interrupted(Vector vector, Cycle time, Random& random) { strikes_[vector].add(time, random); }
  void holdable(Upcoming event, Cycle time, Random& random);
  void sent(const Event& event, Random& random) { transmissions.add({event.cycle, event.air}, random); }
  void noteDevices(const Mote& mote);
  void finish(const Mote& mote, const MoteSetup& given, Cycle from);

  // A cycle at which the CPU was running. Rare kinds of activity are picked as often as common ones.
  Cycle busyMoment(Random& random) const;
  std::optional<Holdable> pickHoldable(Random& random) const;

  FreeSources sources;
  std::vector<u8> freeChannels;
  bool listens = false;  // to the radio
  bool usesCrystal = false;
  bool hasChosen = false;  // the specification
  Reservoir<Transmission, 32> transmissions;
  Cycle start = 0;
  Cycle end = 0;
  u64 work = 0;  // from the start to the end

 private:
  // The length of a stretch tells well enough what ran in it.
  std::map<Cycle, Reservoir<Stretch, 8>> stretchesByLength_;
  std::map<Vector, Reservoir<Cycle, 128>> strikes_;
  std::map<Vector, Reservoir<Holdable, 512>> holdables_;
};

}  // namespace micafuzz
