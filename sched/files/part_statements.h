// The scenario statements `part` and `set`; see docs/parts.md. All throw InputError.
#pragma once

#include <filesystem>

#include "sched/files/words.h"
#include "sched/test_case.h"

namespace micafuzz {

// What a stored case carries in place of the files that a part names.
struct PartAttachment {
  std::string source;
  std::map<u64, Bytes> blocks;
  u64 size = 0;
};
using PartAttachments = std::map<std::pair<std::size_t, std::size_t>, PartAttachment>;  // by mote and part

struct PartSources {
  std::optional<std::filesystem::path> folder;  // or else the attachments
  LuaLoader lua;
  const PartAttachments* attachments = nullptr;
};

// What follows the word `part`.
void addPart(Words& words, std::size_t node, const PartSources& sources, TestCase& test);
// What follows the word `set`.
void addPartChanges(Words& words, Clock clock, MoteSetup& mote);
// Once all motes and their parts are known. Gives each wire its far end.
void connectWires(TestCase& test);
// No part's output may be on a pin or a UART that the case drives itself.
void checkInputsAgainstParts(const MoteSetup& mote);

std::string formatParts(const MoteSetup& mote);

}  // namespace micafuzz
