#include "report/account_text.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "sched/files/units.h"

namespace micafuzz {

std::string tallyOf(const WindowStates& account) {
  using enum WindowState;
  std::vector<std::string> counts;
  for (const WindowState state : {Failed, Untried, Harmless, Unreachable})
    counts.push_back(fmt::format("{} {}", account.count(state), nameOf(state)));
  return fmt::to_string(fmt::join(counts, ", "));
}

std::vector<std::string> accountLines(const WindowStates& account, bool namesMotes, std::size_t most) {
  if (account.variables.empty()) return {};
  const auto onMote = [&](u16 node) { return namesMotes ? fmt::format(" on mote {}", node) : ""; };
  const auto rest = [&](std::size_t count) { return fmt::format("and {} more in report.json", count - most); };
  std::vector<std::string> lines{
      fmt::format("{}; their windows: {}", counted(account.variables.size(), "shared variable"), tallyOf(account))};
  for (const auto& window : std::span(account.windows).first(std::min(account.windows.size(), most))) {
    lines.push_back(fmt::format("  {:<12} {}{} from {} to {}, against {}{}{}", nameOf(window.state), window.variable,
                                onMote(window.node), window.from, window.to, window.against,
                                window.reason.empty() ? "" : ": ", window.reason));
  }
  if (account.windows.size() > most) lines.push_back(fmt::format("  {}", rest(account.windows.size())));
  for (const WindowState state : {WindowState::Unjudged, WindowState::Protected}) {
    std::vector<std::string> names;
    for (const WindowStates::Variable& variable : account.variables) {
      if (variable.state == state) names.push_back(variable.name + onMote(variable.node));
    }
    if (const std::size_t count = names.size(); count > most) {
      names.resize(most);
      names.push_back(rest(count));
    }
    if (names.empty()) continue;
    lines.push_back(
        fmt::format("  {:<12} {}{}", nameOf(state), fmt::join(names, ", "),
                    state == WindowState::Unjudged ? ": a wrong order of these takes an assertion to show" : ""));
  }
  return lines;
}

}  // namespace micafuzz
