// The text format in which users write test cases; see docs/formats.md.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

#include "sched/files/board_choice.h"
#include "sched/files/hardware_statements.h"
#include "sched/files/schedule_file.h"
#include "sched/test_case.h"

namespace micafuzz {

// Adds to `test`. `mote` lines load images from `folder`; without one they are refused. Throws InputError.
void parseScenario(std::string_view name, std::string_view text, const std::optional<std::filesystem::path>& folder,
                   TestCase& test);
// If `test` has parts already, they stand for the scenario's.
void parseScenario(const ScenarioText& scenario, TestCase& test);
// A new case, from what a command gives: see chooseLineup. Its duration is kNever unless the scenario has one.
TestCase newTestCase(const BoardChoice& asked, const std::vector<std::filesystem::path>& firmware,
                     const ScenarioText& scenario);

// A scenario that says only what the motes' memories hold. It replaces all that `test` said of them.
void parseMemoryFile(std::string_view name, std::string_view text, TestCase& test);
std::string formatMemoryFile(const std::vector<std::vector<Patch>>& byNode);

// Leaves out the images, the level and the specification.
std::string formatScenario(const TestCase& test);

}  // namespace micafuzz
