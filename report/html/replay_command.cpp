#include "report/html/replay_command.h"

#include <fmt/format.h>

#include <boost/algorithm/string.hpp>

#include "core-avr/input.h"

namespace micafuzz {
namespace {

std::string shellWord(const std::string& word) {
  if (boost::all(word, boost::is_alnum() || boost::is_any_of("+,-./:@_"))) return word;
  if (printable(word) == word) return "'" + boost::replace_all_copy(word, "'", R"('\'')") + "'";
  // Within $'...' the shell undoes what `printable` does.
  return "$'" + printable(boost::replace_all_copy(boost::replace_all_copy(word, "\\", "\\\\"), "'", "\\'")) + "'";
}

}  // namespace

std::string replayCommandFor(std::string_view program, const std::filesystem::path& caseFile) {
  const bool looksLikeOption = caseFile.string().starts_with('-');
  return fmt::format("{} replay {}", shellWord(std::string(program)),
                     shellWord(looksLikeOption ? "." / caseFile : caseFile));
}

}  // namespace micafuzz
