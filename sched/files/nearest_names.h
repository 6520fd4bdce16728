#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace micafuzz {

// `"cuont" is not a variable; the nearest names are count, counter and mode`. `what` is "a variable".
std::string unknownName(std::string_view name, std::string_view what, std::vector<std::string> known);

}  // namespace micafuzz
