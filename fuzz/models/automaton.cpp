#include "fuzz/models/automaton.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <tuple>

#include "core-avr/input.h"
#include "fuzz/dot_text.h"

namespace micafuzz {
namespace {

constexpr std::size_t kLongestDrawnText = 60;
constexpr std::size_t kMostLinesOnArrow = 12;
// With more arrows, routing them round the states takes `dot` minutes.
constexpr std::size_t kMostRoutedArrows = 400;

std::string drawnText(std::string_view text) {
  if (text.size() <= kLongestDrawnText) return asDotText(printable(text));
  std::size_t cut = kLongestDrawnText;
  // Not inside a UTF-8 character, which has up to three bytes after its first.
  while (cut > kLongestDrawnText - 3 && (low(text[cut]) & 0xC0) == 0x80) --cut;
  return asDotText(printable(text.substr(0, cut))) + "...";
}

std::string arrowLabel(const std::vector<const Automaton::Transition*>& parallel) {
  std::vector<std::string> lines;
  for (const Automaton::Transition* each : parallel) {
    if (lines.size() == kMostLinesOnArrow) {
      lines.push_back(fmt::format("and {} more", parallel.size() - kMostLinesOnArrow));
      break;
    }
    lines.push_back(drawnText(each->step) + (each->output.empty() ? "" : " / " + drawnText(each->output)));
  }
  return fmt::to_string(fmt::join(lines, "\\n"));
}

}  // namespace

std::string drawAutomaton(const Automaton& automaton) {
  // An arrow has one style, so observable transitions merge only with each other.
  std::map<std::tuple<std::size_t, std::size_t, bool>, std::vector<const Automaton::Transition*>> arrows;
  for (const auto& each : automaton.transitions) arrows[{each.from, each.to, each.isObservable}].push_back(&each);

  std::string dot = "digraph model {\n  rankdir=LR;\n  node [shape=box, style=rounded];\n";
  if (arrows.size() > kMostRoutedArrows) dot += "  splines=line; nslimit=1; nslimit1=1; mclimit=0.1;\n";
  dot += "  start [shape=point, style=solid];\n";
  const bool allAccept = std::ranges::all_of(automaton.states, &Automaton::State::isAccepting);
  for (std::size_t number = 0; const Automaton::State& state : automaton.states) {
    dot += fmt::format("  s{} [label=\"{}\"{}];\n", number++, drawnText(state.label),
                       state.isAccepting && !allAccept ? ", peripheries=2" : "");
  }
  dot += "  start -> s0;\n";
  for (const auto& [ends, parallel] : arrows) {
    const auto [from, to, isObservable] = ends;
    dot += fmt::format("  s{} -> s{} [label=\"{}\"{}];\n", from, to, arrowLabel(parallel),
                       isObservable ? ", style=dashed" : "");
  }
  return dot + "}\n";
}

}  // namespace micafuzz
