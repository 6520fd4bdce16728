#include "report/html/finding_code.h"

#include <fmt/format.h>

#include <boost/algorithm/string.hpp>

#include "report/html/markup.h"
#include "report/html/source_listing.h"

namespace micafuzz {
namespace {

constexpr unsigned kInstructionsAfter = 3;

// Beside its line, a step need not name it.
std::string noteOn(const Story::Step& step, std::size_t number, const ChipDescription& chip) {
  const std::string place = step.place.text();
  const std::string deed =
      step.text.starts_with(place + " ")
          ? step.text.substr(place.size() + 1)
          : boost::replace_first_copy(boost::replace_first_copy(step.text, "in " + place, "here"), place, "here");
  return fmt::format("<span><b class=step>{}</b> {}</span>", number, htmlTextOfCode(deed, chip));
}

class FindingCode {
 public:
  explicit FindingCode(const Finding& finding) : finding_(finding) {
    const u16 node = finding.failure.symptom.node;
    for (const SourcePlace& place : finding.story.places) markAt(node, place).classes = "involved";
    for (std::size_t number = 1; const Story::Step& step : finding.story.steps) {
      if (step.place.address != 0) {
        LineMark& mark = markAt(step.node, step.place);
        mark.classes = "involved";
        mark.note += noteOn(step, number, finding.test.motes[step.node].chip());
      }
      ++number;
    }
    if (!finding.story.fix) return;
    for (const Fix::Stretch& stretch : finding.story.fix->stretches) markFix(stretch);
  }

  std::string html() const {
    std::string html;
    for (const Excerpt& excerpt : excerpts_) {
      if (excerpt.marks.empty()) continue;
      const Image& image = *finding_.test.motes[excerpt.node].image;
      const bool isSource = !excerpt.lines.empty();
      html += fmt::format(
          "<figure class=listing><figcaption>{}{}</figcaption>\n{}</figure>\n",
          isSource ? htmlText(std::filesystem::path(excerpt.name).filename().string())
                   : htmlTextOfCode(excerpt.name, *image.chip) + " <small>instructions, for want of source</small>",
          finding_.test.motes.size() > 1 ? fmt::format(" <small>on mote {}</small>", excerpt.node) : "",
          isSource ? listingAround(excerpt.lines, excerpt.marks) : instructionRows(image, excerpt.marks));
    }
    return html;
  }

 private:
  // A source file with marks by line, or a function with marks by word address.
  struct Excerpt {
    u16 node;
    std::string name;
    std::vector<std::string> lines;
    std::map<unsigned, LineMark> marks{};
  };

  Excerpt& excerptOf(u16 node, const std::string& name, bool isFile) {
    const auto known =
        std::ranges::find_if(excerpts_, [&](const Excerpt& each) { return each.node == node && each.name == name; });
    if (known != excerpts_.end()) return *known;
    return excerpts_.emplace_back(Excerpt{node, name, isFile ? sourceLines(name) : std::vector<std::string>{}});
  }

  LineMark& markAt(u16 node, const SourcePlace& place) {
    if (place.line != 0) {
      Excerpt& file = excerptOf(node, place.path, true);
      if (place.line <= file.lines.size()) return file.marks[place.line];
    }
    return excerptOf(node, place.symbol.empty() ? "Flash" : place.symbol, false).marks[place.address / 2];
  }

  void markFix(const Fix::Stretch& stretch) {
    if (!stretch.hasLines()) return;
    Excerpt& file = excerptOf(finding_.failure.symptom.node, stretch.path, true);
    for (unsigned line = stretch.from; line <= stretch.to && line <= file.lines.size(); ++line) {
      LineMark& mark = file.marks[line];
      mark.classes += " guarded";
      if (line != stretch.from) continue;
      mark.note += fmt::format("<strong>Fix: make {} atomic</strong>",
                               stretch.to > line ? fmt::format("lines {} to {}", line, stretch.to) : "this line");
    }
  }

  static std::string instructionRows(const Image& image, const std::map<unsigned, LineMark>& marks) {
    const ChipDescription& chip = *image.chip;
    std::map<CodeAddress, std::string> rows;
    std::set<CodeAddress> followers;
    for (const auto& [marked, mark] : marks) {
      CodeAddress pc = chip.wrapped(marked);
      for (unsigned count = 0; count <= kInstructionsAfter; ++count) {
        const u16 next = image.wordAt(chip.wrapped(pc + 1));
        rows[pc] = listingRow(fmt::format("{:x}", 2 * pc), disassemble(chip, image.wordAt(pc), next),
                              count == 0 ? mark : LineMark{});
        pc = chip.wrapped(pc + decode(chip, pc, image.wordAt(pc), next).words);
        followers.insert(pc);
      }
    }
    std::string html;
    for (const auto& [pc, row] : rows)
      html += (html.empty() || followers.contains(pc) ? "" : listingRow("&hellip;", "", {"gap", "", ""})) + row;
    return html;
  }

  const Finding& finding_;
  std::vector<Excerpt> excerpts_;  // the one to fix comes first
};

}  // namespace

std::string findingCode(const Finding& finding) { return FindingCode(finding).html(); }

}  // namespace micafuzz
