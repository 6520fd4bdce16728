#include "report/html/flow_figure.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "report/html/markup.h"
#include "sched/files/units.h"

namespace micafuzz {
namespace {

constexpr std::size_t kMostListed = 40;
constexpr std::size_t kMostUnseenArrows = 4;
constexpr std::size_t kMostFlowBytes = 3'000'000;

// The edges of one kind between the picked thing and one neighbour, by what tells them apart: was it seen?
using Bundle = std::map<std::string, bool>;
using Bundles = std::map<std::pair<std::string, std::string_view>, Bundle>;  // by neighbour and verb

struct FlowView {
  Bundles in, out;
  std::vector<std::size_t> blocks;  // of a routine
};

// In the order of the menu.
enum class ViewGroup : u8 { Handlers, MainAndTasks, Variables };
constexpr std::array<std::string_view, 3> kViewGroupNames{"Handlers", "Main program and tasks", "Shared variables"};
using FlowViews = std::map<std::pair<ViewGroup, std::string>, FlowView>;

std::size_t seenIn(const Bundle& bundle) {
  return static_cast<std::size_t>(std::ranges::count(bundle, true, &Bundle::value_type::second));
}

std::string_view verbOf(const ImageCoverage& coverage, const ImageCoverage::Edge& edge) {
  switch (edge.kind) {
    case FlowEdge::Kind::Preemption: return "struck by";

    case FlowEdge::Kind::TaskOrder: return "followed by";
    default: return coverage.nodes[edge.from].routine.empty() ? "woken by" : "returns to";
  }
}

FlowViews viewsOf(const ImageCoverage& coverage) {
  FlowViews views;
  const auto viewOf = [&](const ImageCoverage::Node& node) -> FlowView& {
    const bool isHandler = node.block.routine.kind == Routine::Kind::Handler;
    return views[{isHandler ? ViewGroup::Handlers : ViewGroup::MainAndTasks, node.routine}];
  };
  for (std::size_t index = 0; index < coverage.nodes.size(); ++index) {
    if (!coverage.nodes[index].routine.empty()) viewOf(coverage.nodes[index]).blocks.push_back(index);
  }
  for (const ImageCoverage::Edge& edge : coverage.edges) {
    // A resumption only mirrors its preemption.
    if (edge.kind == FlowEdge::Kind::Within || edge.kind == FlowEdge::Kind::Resumption) continue;
    const ImageCoverage::Node& from = coverage.nodes[edge.from];
    const ImageCoverage::Node& to = coverage.nodes[edge.to];
    const std::string block = edge.kind == FlowEdge::Kind::Preemption ? "from " + lineOf(from.place) : "";
    const auto note = [&](Bundles& bundles, const std::string& neighbour) {
      bundles[{neighbour.empty() ? "the sleeping CPU" : neighbour, verbOf(coverage, edge)}][block] |= edge.covered;
    };
    if (!from.routine.empty()) note(viewOf(from).out, to.routine);
    if (!to.routine.empty()) note(viewOf(to).in, from.routine);
  }
  for (const auto& [variable, store, load, covered] : coverage.sharedUses) {
    FlowView& view = views[{ViewGroup::Variables, variable}];
    view.in[{store, "writes"}]["read by " + load] |= covered;
    view.out[{load, "read by"}]["written by " + store] |= covered;
  }
  return views;
}

std::string seenItem(bool isSeen, const std::string& html) {
  return fmt::format("<li{}>{}{}", isSeen ? "" : " class=unseen", html, isSeen ? "" : " (not seen)");
}

std::string shortList(std::vector<std::string> items) {
  const std::size_t all = items.size();
  items.resize(std::min(all, kMostListed));
  return fmt::format("<ul class=places>{}{}</ul>", fmt::join(items, ""),
                     all > items.size() ? fmt::format("<li>&hellip; and {} more", all - items.size()) : "");
}

// Those that were seen come first, and many that were not are folded.
std::string arrowsOf(const Bundles& bundles, bool leadIn, std::string_view unit, const ChipDescription& chip) {
  std::vector<std::string> seenArrows, unseenArrows;
  for (const auto& [key, bundle] : bundles) {
    const std::size_t seen = seenIn(bundle);
    std::string node = fmt::format("<code>{}</code>", htmlTextOfCode(key.first, chip));
    if (bundle.contains("")) {
      node = fmt::format("<div>{} <small>{}seen</small></div>", node, seen > 0 ? "" : "not ");
    } else {
      std::vector<std::string> items;
      for (const bool wanted : {true, false}) {
        for (const auto& [text, isSeen] : bundle) {
          if (isSeen == wanted) items.push_back(seenItem(isSeen, htmlTextOfCode(text, chip)));
        }
      }
      node = fmt::format("<details><summary>{} <small>{} of {} seen</small></summary>{}</details>", node, seen,
                         counted(bundle.size(), unit), shortList(std::move(items)));
    }
    const std::string arrow = fmt::format("<span class=arrow>{}</span>", key.second);
    (seen > 0 ? seenArrows : unseenArrows)
        .push_back(fmt::format("<li{}>{}\n", seen > 0 ? "" : " class=unseen", leadIn ? node + arrow : arrow + node));
  }
  std::string unseen = fmt::format("<ul class=arrows>{}</ul>", fmt::join(unseenArrows, ""));
  if (unseenArrows.size() > kMostUnseenArrows) {
    unseen = fmt::format("<details><summary>{} arrows {}, not seen</summary>{}</details>", unseenArrows.size(),
                         leadIn ? "in" : "out", unseen);
  }
  return fmt::format("<div class={}><ul class=arrows>{}</ul>{}</div>", leadIn ? "in" : "out", fmt::join(seenArrows, ""),
                     unseen);
}

// The routine's own blocks, each with those that follow it.
std::string blocksOf(const FlowView& view, const ImageCoverage& coverage, const ChipDescription& chip) {
  constexpr std::array<std::string_view, kBlockKindNames.size()> kWords{"", "entry", "interrupts off from",
                                                                        "interrupts on from", "exit"};
  if (view.blocks.empty()) return "";
  const auto numberOf = [&](std::size_t node) {
    return std::ranges::lower_bound(view.blocks, node) - view.blocks.begin() + 1;
  };
  std::map<std::size_t, std::vector<std::ptrdiff_t>> next;
  for (const ImageCoverage::Edge& edge : coverage.edges) {
    if (edge.kind == FlowEdge::Kind::Within && std::ranges::binary_search(view.blocks, edge.from))
      next[edge.from].push_back(numberOf(edge.to));
  }
  std::vector<std::string> items;
  for (const std::size_t index : view.blocks) {
    const ImageCoverage::Node& node = coverage.nodes[index];
    const std::string_view words = kWords[static_cast<std::size_t>(node.block.kind)];
    items.push_back(seenItem(node.covered,
                             fmt::format("<b>{}</b> {}{}{}{}", items.size() + 1, words,
                                         words.ends_with("from") ? " " + htmlTextOfCode(lineOf(node.place), chip) : "",
                                         next[index].empty() ? "" : " &rarr; ", fmt::join(next[index], ", "))));
  }
  return fmt::format("<details><summary><small>its {}</small></summary>{}</details>",
                     counted(view.blocks.size(), "block"), shortList(std::move(items)));
}

std::ptrdiff_t seenWaysInto(const FlowView& view) {
  return std::ranges::count_if(view.in, [](const auto& each) { return seenIn(each.second) > 0; });
}

}  // namespace

std::string FlowFigures::draw(const ImageCoverage& coverage, const ChipDescription& chip) {
  std::array<std::string, kViewGroupNames.size()> options;
  std::string views;
  std::size_t leftOut = 0;
  const FlowViews all = viewsOf(coverage);
  // The page opens with the busiest of the first group.
  const auto chosen = std::ranges::min_element(
      all, {}, [](const auto& each) { return std::pair(each.first.first, -seenWaysInto(each.second)); });
  for (const auto& [key, view] : all) {
    if (size_ + views.size() > kMostFlowBytes) {
      ++leftOut;
      continue;
    }
    const auto& [group, name] = key;

    options[static_cast<std::size_t>(group)] +=
        fmt::format("<option id=o{}{}>{}{}", ++views_, key == chosen->first ? " selected" : "", htmlText(name),
                    seenWaysInto(view) > 0 || name == "main" ? "" : " (not seen)");
    const std::string_view unit = group == ViewGroup::Variables ? "pair" : "block";
    views += fmt::format("<div class=view id=v{}>{}<div class=picked><code>{}</code>{}</div>{}</div>\n", views_,
                         arrowsOf(view.in, true, unit, chip), htmlText(name), blocksOf(view, coverage, chip),
                         arrowsOf(view.out, false, unit, chip));
  }
  size_ += views.size();
  std::string menu;
  for (std::size_t group = 0; group < options.size(); ++group) {
    if (!options[group].empty())
      menu += fmt::format(R"(<optgroup label="{}">{}</optgroup>)", kViewGroupNames[group], options[group]);
  }
  return fmt::format("<div class=flow><label>Handler, task or variable <select>{}</select></label>\n{}{}</div>\n", menu,
                     views, leftOut == 0 ? "" : fmt::format("<p>The page has no room for {} more.</p>", leftOut));
}

std::string FlowFigures::style() const {
  std::string css;
  for (std::size_t view = 1; view <= views_; ++view)
    css += fmt::format("label:has(#o{0}:checked) ~ #v{0} {{ display: grid }}\n", view);
  return css;
}

}  // namespace micafuzz
