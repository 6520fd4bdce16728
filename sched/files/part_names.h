// A mote's parts, their keys and their values, as users name and type them. All throw InputError.
#pragma once

#include "sched/mote.h"

namespace micafuzz {

const SharedPartKind& builtInPartKind(std::string_view name);
u8 parsePartName(std::string_view name, const MoteSetup& mote);
u8 parsePartKey(std::string_view name, const PartSetup& part);
// For a key that holds a number.
double parsePartNumber(const PartKey& key, std::string_view text, Clock clock);

// The key must be one that can change during a run.
PartChange parsePartChange(Cycle time, std::string_view part, std::string_view key, std::string_view value,
                           const MoteSetup& mote, Clock clock);
// "ds18b20 temperature=21.5"
std::string formatPartChange(const PartChange& change, const MoteSetup& mote);

// As it is at that time, which the mote must have reached.
PartValue readPart(Mote& mote, const MoteSetup& setup, std::string_view part, std::string_view key, Cycle time);

}  // namespace micafuzz
