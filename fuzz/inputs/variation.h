// Other data for a case whose timing is to stay: many a race does harm only with certain values.
#pragma once

#include "core-avr/random.h"
#include "sched/mote.h"

namespace micafuzz {

// The channels that the mote has sampled, and to which neither the user, a specification nor the radio gives a value.
std::vector<u8> freeChannels(const Mote& mote, const MoteSetup& given);

// Each channel takes a new value at each of these times. The case has to be sorted afterwards.
void addSensorNoise(MoteSetup& setup, const std::vector<u8>& channels, const std::vector<Cycle>& times, Random& random);

// Changes bytes of the last made-up message that begins before `time`, but not its length. Says if there is one.
bool varyLastMessage(TestCase& test, const TestCase& given, u16 node, Cycle time, Random& random);

struct MadeUpMessage {
  Transmission* message = nullptr;
  std::optional<std::size_t> port;  // none for the radio
};
// The last one that starts before `time`, on a line for which the user gave nothing.
MadeUpMessage lastMadeUpMessage(TestCase& test, const TestCase& given, u16 node, Cycle time);

// Its limits, anything between them, or something near the usual value.
double otherValueOf(const PartKey& key, double usual, Random& random);

}  // namespace micafuzz
