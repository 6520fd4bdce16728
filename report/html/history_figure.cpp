#include "report/html/history_figure.h"

#include <fmt/format.h>

#include <algorithm>

#include "sched/files/units.h"

namespace micafuzz {
namespace {

double percentOf(u64 part, u64 whole) {
  return 100 * static_cast<double>(part) / static_cast<double>(std::max<u64>(whole, 1));
}

}  // namespace

std::string historyFigure(const std::vector<Checkpoint::Sample>& history, const CampaignStatus& status) {
  const auto chart = [&](const std::string& caption, std::size_t top, std::size_t Checkpoint::Sample::*value) {
    std::string points = "0,100";
    for (const Checkpoint::Sample& sample : history)
      points += fmt::format(" {:.1f},{:.1f}", percentOf(sample.runs, status.runs), 100 - percentOf(sample.*value, top));
    return fmt::format(R"(<figure class=history><figcaption>{}</figcaption><small>{}</small>)"
                       R"(<svg aria-hidden=true viewBox="0 0 100 100" preserveAspectRatio=none>)"
                       R"(<polyline points="{}"/></svg><small class=ends><span>0</span>{}</small></figure>)"
                       "\n",
                       caption, top, points, counted(status.runs, "run"));
  };
  return "<div class=charts>" +
         chart(fmt::format("<b>{} of {} branch edges</b> were taken. Each branch in the binary has two.",
                           status.edgesReached, status.edges),
               status.edges, &Checkpoint::Sample::edges) +
         chart(fmt::format("<b>{}</b>: pairs of an interrupt and an instruction that it struck.",
                           counted(status.strikes, "strike point")),
               status.strikes, &Checkpoint::Sample::strikes) +
         "</div>\n";
}

}  // namespace micafuzz
