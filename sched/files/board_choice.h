// Settles the motes' chips and boards and their clock: what the user says comes first, then what the firmware says.
#pragma once

#include <filesystem>
#include <optional>

#include "sched/files/part_statements.h"
#include "sched/files/words.h"

namespace micafuzz {

// What a command or a scenario says outright.
struct BoardChoice {
  std::optional<BoardKind> board{};
  const ChipDescription* chip = nullptr;
  std::optional<Clock> clock{};
};

struct ScenarioText {
  std::string_view name;
  std::string_view text;
  std::optional<std::filesystem::path> folder;  // of the files that it names; without one it may name none
  LuaLoader lua{};
  std::vector<std::string> parts{};  // as for --part: the first mote has them before the scenario's own
  const PartAttachments* attachments = nullptr;
};

struct Lineup {
  struct Member {
    SharedImage image;
    BoardKind board;
  };

  std::vector<Member> motes;
  Clock clock;
};

// Both heed the scenario's statements `mote`, `board` and `mcu`, which all its others depend on. They throw InputError.
// `firmware` has a file for each mote that the command names.
Lineup chooseLineup(const BoardChoice& asked, const std::vector<std::filesystem::path>& firmware,
                    const ScenarioText& scenario);
// For motes that have their images already. Their boards and clock only change if the scenario says so.
Lineup chooseLineup(const TestCase& given, const ScenarioText& scenario);

BoardKind parseBoard(std::string_view text);
// The statement `board NAME [CLOCK]` or `mcu NAME`. Takes nothing if the line is neither.
std::optional<BoardChoice> takeBoardChoice(Words& words);

// Whether each mote needs its own statements.
bool hasMixedHardware(const TestCase& test);
// They come before all other statements.
std::string formatBoards(const TestCase& test);

}  // namespace micafuzz
