// Lines of source or instructions, with notes beside them.
#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

namespace micafuzz {

// All three are markup.
struct LineMark {
  std::string classes, sign, note;
};

// Empty if the file is not on this machine, or does not look like source.
std::vector<std::string> sourceLines(const std::filesystem::path& path);

std::string listingRow(std::string_view label, std::string_view text, const LineMark& mark = {});
// The lines in `marks`, which count from 1, and a few around each.
std::string listingAround(const std::vector<std::string>& lines, const std::map<unsigned, LineMark>& marks);

}  // namespace micafuzz
