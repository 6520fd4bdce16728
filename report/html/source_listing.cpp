#include "report/html/source_listing.h"

#include <fmt/format.h>

#include <boost/algorithm/string.hpp>
#include <set>

#include "core-avr/input.h"
#include "report/html/markup.h"

namespace micafuzz {
namespace {

constexpr unsigned kLinesAround = 3;
constexpr std::size_t kLongestShownLine = 300;

}  // namespace

// The firmware names the file, so only what looks like source may get into the page.
std::vector<std::string> sourceLines(const std::filesystem::path& path) {
  static const std::set<std::string> kExtensions{".c", ".h", ".cc", ".cpp", ".cxx", ".hpp", ".ino", ".nc", ".rs", ".s"};
  std::error_code error;
  std::vector<std::string> lines;
  if (!kExtensions.contains(boost::to_lower_copy(path.extension().string())) || !is_regular_file(path, error))
    return lines;
  try {
    boost::split(lines, boost::trim_right_copy(readFile(path)), boost::is_any_of("\n"));
  } catch (const InputError&) {
    lines.clear();  // the instructions are shown instead
  }
  return lines;
}

std::string listingRow(std::string_view label, std::string_view text, const LineMark& mark) {
  return fmt::format("<div{}><span>{}</span><i>{}</i><code>{}{}</code>{}</div>\n",
                     mark.classes.empty() ? "" : fmt::format(R"( class="{}")", mark.classes), label, mark.sign,
                     htmlText(text.substr(0, kLongestShownLine)), text.size() > kLongestShownLine ? "&hellip;" : "",
                     mark.note.empty() ? "" : fmt::format("<small>{}</small>", mark.note));
}

std::string listingAround(const std::vector<std::string>& lines, const std::map<unsigned, LineMark>& marks) {
  std::string html;
  for (unsigned number = 1, lastShown = 0; number <= lines.size(); ++number) {
    const auto near = marks.lower_bound(number - std::min(number, kLinesAround));
    if (near == marks.end() || near->first > number + kLinesAround) continue;
    if (lastShown != 0 && lastShown + 1 != number) html += listingRow("&hellip;", "", {"gap", "", ""});
    const std::string text = boost::replace_all_copy(boost::trim_right_copy(lines[number - 1]), "\t", "    ");
    html += listingRow(std::to_string(number), text, marks.contains(number) ? marks.at(number) : LineMark{});
    lastShown = number;
  }
  return html;
}

}  // namespace micafuzz
