#include "report/html/reached_source.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "core-avr/image/source_map.h"
#include "report/html/markup.h"
#include "report/html/source_listing.h"
#include "sched/files/units.h"

namespace micafuzz {
namespace {

constexpr std::size_t kMostNamedVectors = 4;
constexpr std::size_t kLongestFunctionName = 200;
constexpr std::string_view kReachedSign = "&#x25cf;";
constexpr std::string_view kPartlySign = "&#x25d0;";
constexpr std::string_view kUnreachedSign = "&#x25cb;";

// Of a line or a function.
struct CodeTally {
  std::size_t instructions = 0, reached = 0;
  bool hasOneWayBranch = false;
  VectorSet struckBy = 0;

  void add(const Reach::Spot& spot) {
    ++instructions;
    reached += spot.isReached;
    hasOneWayBranch |= spot.wasTaken != spot.wasPassed;
    struckBy |= spot.struckBy;
  }
};

struct ReachedFile {
  std::vector<std::string> text;
  std::map<unsigned, CodeTally> lines;
};

std::string strikeNote(VectorSet vectors, const ChipDescription& chip) {
  std::vector<std::string_view> names;
  forEachVector(vectors, [&](Vector vector) { names.push_back(chip.vectors[vector].name); });
  const std::size_t all = names.size();
  names.resize(std::min(all, kMostNamedVectors));
  return fmt::format("struck by {}{}", fmt::join(names, ", "),
                     all > names.size() ? fmt::format(" and {} more", all - names.size()) : "");
}

LineMark markOf(const CodeTally& tally, const ChipDescription& chip) {
  if (tally.reached == 0) return {"unreached", std::string(kUnreachedSign), ""};
  const bool isPartial = tally.hasOneWayBranch || tally.reached < tally.instructions;
  return {isPartial ? "partly" : "reached", std::string(isPartial ? kPartlySign : kReachedSign),
          tally.struckBy != 0 ? strikeNote(tally.struckBy, chip) : ""};
}

template <class Key>
std::string foldedListing(const std::string& title, std::string_view unit, const std::map<Key, CodeTally>& tallies,
                          const std::string& rows, std::size_t& rowsLeft) {
  const auto reached = std::ranges::count_if(tallies, [](const auto& each) { return each.second.reached > 0; });
  const auto struck = std::ranges::count_if(tallies, [](const auto& each) { return each.second.struckBy != 0; });
  const auto rowCount = static_cast<std::size_t>(std::ranges::count(rows, '\n'));
  const bool fits = rowCount <= rowsLeft;
  rowsLeft -= fits ? rowCount : 0;
  return fmt::format(
      "<details class=file><summary><b>{}</b> <small>{} of {} reached, {} struck</small>"
      "<meter aria-hidden=true value={} max={}></meter></summary>\n{}</details>\n",
      htmlText(title), reached, counted(tallies.size(), unit), struck, reached, tallies.size(),
      fits ? "<div class=listing>" + rows + "</div>"
           : "<p>The page has no room for this. <code>micafuzz coverage --lcov</code> gives every line.</p>");
}

}  // namespace

std::string reachLegend() {
  return fmt::format(
      "<p class=legend><span class=reached>{} reached</span> <span class=partly>{} in part, or a branch went one way "
      "only</span> <span class=unreached>{} not reached</span></p>\n",
      kReachedSign, kPartlySign, kUnreachedSign);
}

std::string reachedSource(const Reach& reach, std::size_t& rowsLeft) {
  const ChipDescription& chip = *reach.image->chip;
  const SourceMap source(reach.image);
  const Symbol* defaultHandler = reach.image->symbols.code("__bad_interrupt");
  std::map<std::filesystem::path, ReachedFile> files;
  std::map<std::string_view, ReachedFile*> filesBySpelling;
  const auto fileAt = [&](std::string_view path) -> ReachedFile& {
    ReachedFile*& known = filesBySpelling[path];
    if (known != nullptr) return *known;
    const auto [file, isNew] = files.try_emplace(std::filesystem::path(path).lexically_normal());
    if (isNew) file->second.text = sourceLines(path);
    return *(known = &file->second);
  };
  std::map<std::string, CodeTally> functions;
  for (const auto& [pc, spot] : reach.instructions) {
    // Inlined code counts for its own line, and for those that call it.
    const std::vector<ScopedLine> lines = source.linesAt(pc);
    bool hasSource = false;
    for (const ScopedLine& each : lines) {
      ReachedFile& file = fileAt(each.path);
      if (each.line == 0 || each.line > file.text.size()) continue;
      file.lines[each.line].add(spot);
      hasSource = true;
    }
    // Each vector without a handler is another name for this one.
    const bool isDefault = defaultHandler != nullptr && defaultHandler->address == 2 * pc;
    const std::string_view function = isDefault ? defaultHandler->name : lines.front().function;
    if (!hasSource) functions[std::string(function.substr(0, kLongestFunctionName))].add(spot);
  }

  std::string html;
  for (const auto& [path, file] : files) {
    if (file.lines.empty()) continue;
    std::map<unsigned, LineMark> marks;
    for (const auto& [number, tally] : file.lines) marks[number] = markOf(tally, chip);
    const bool hasNamesake = std::ranges::count_if(files, [name = path.filename()](const auto& each) {
                               return each.first.filename() == name;
                             }) > 1;
    html += foldedListing(hasNamesake ? path : path.filename(), "line", file.lines, listingAround(file.text, marks),
                          rowsLeft);
  }
  if (functions.empty()) return html;
  std::string rows;
  for (const auto& [name, tally] : functions) {
    rows += listingRow("",
                       fmt::format("{}: {} of {}", name.empty() ? "(no symbol)" : withHandlerNames(name, chip),
                                   tally.reached, counted(tally.instructions, "instruction")),
                       markOf(tally, chip));
  }
  return html + foldedListing("Code without source", "function", functions, rows, rowsLeft);
}

}  // namespace micafuzz
