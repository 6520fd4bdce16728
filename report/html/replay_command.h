// The command that repeats a case, for a shell in the folder where `fuzz` was run.
#pragma once

#include <filesystem>
#include <string>

namespace micafuzz {

// Safe to print.
std::string replayCommandFor(std::string_view program, const std::filesystem::path& caseFile);

}  // namespace micafuzz
