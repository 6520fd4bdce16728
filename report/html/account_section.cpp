#include "report/html/account_section.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "report/account_text.h"
#include "report/html/markup.h"

namespace micafuzz {
namespace {

std::string stateWord(WindowState state) {
  return fmt::format("<b{}>{}</b>", state <= WindowState::Untried ? " class=failed" : "", nameOf(state));
}

}  // namespace

std::string accountSection(const WindowStates& account, bool namesMotes) {
  std::string html = "<h2 id=windows>Shared variables</h2>";
  if (account.variables.empty())
    return html + "<p>The search has met no variable that a handler shares with code that it can strike.</p>\n";
  html += fmt::format(
      "<p>A <i>window</i> is two accesses to a shared variable between which a handler can strike. There are {}. A "
      "harmless one was struck, and nothing went wrong. A protected variable is only used while the handler cannot "
      "strike. An unjudged one has no window either, but it takes an assertion to show whether it is used in the right "
      "order with others.</p>\n",
      tallyOf(account));
  for (const WindowStates::Variable& variable : account.variables) {
    html += fmt::format("<details{}><summary><code>{}</code>{}: {}</summary><p>Shared with {}.</p><ul>",
                        variable.state <= WindowState::Untried ? " open" : "", htmlText(variable.name),
                        namesMotes ? fmt::format(" on mote {}", variable.node) : "", stateWord(variable.state),
                        fmt::join(variable.against, ", "));
    for (const WindowStates::Window& window : account.windows) {
      if (window.node != variable.node || window.variable != variable.name) continue;
      html += fmt::format("<li>{}: from <code>{}</code> to <code>{}</code>, against {}{}{}", stateWord(window.state),
                          htmlText(window.from), htmlText(window.to), window.against, window.reason.empty() ? "" : "; ",
                          htmlText(std::string(window.reason)));
    }
    html += "</ul></details>\n";
  }
  return html;
}

}  // namespace micafuzz
