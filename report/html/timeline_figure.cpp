#include "report/html/timeline_figure.h"

#include <fmt/format.h>

#include <algorithm>

#include "report/html/markup.h"
#include "sched/files/units.h"
#include "trace/contexts/timeline.h"

namespace micafuzz {
namespace {

constexpr std::size_t kColumns = 1000;
constexpr std::size_t kNarrowestBar = 4;
constexpr std::size_t kColumnsOfPin = 130;  // on a phone
constexpr std::size_t kMostSpans = 20'000;
constexpr Cycle kLeastMargin = 60;
constexpr Cycle kBeforeFindingShown = 4000;
constexpr std::array<std::string_view, 4> kLaneClasses{"main", "handler", "task", "asleep"};

struct TimeAxis {
  Cycle from, to;

  std::size_t columnOf(Cycle cycle) const { return (cycle - from) * kColumns / (to - from); }
};

// All runs of one routine, however many and however deeply nested.
struct Lane {
  std::string name;
  ContextSpan::Kind kind;
  std::size_t runs = 0, open = 0, mostOpen = 0;
  std::vector<bool> begun = std::vector<bool>(kColumns);
  std::vector<bool> running = std::vector<bool>(kColumns);
};

// A race's accesses, else the failure, and the steps shortly before.
TimeAxis axisAround(const Finding& finding) {
  const Failure& failure = finding.failure;
  std::vector<Cycle> moments;
  if (failure.race) {
    for (const Race::Access& access : failure.race->accesses) moments.push_back(access.moment.cycle);
  }
  if (failure.symptom.race == RaceKind::None || moments.empty()) moments.push_back(failure.cycle);
  auto [first, last] = std::ranges::minmax(moments);
  const Cycle earliest = first - std::min(first, kBeforeFindingShown);
  for (const Story::Step& step : finding.story.steps) {
    if (moments.size() < 2 && step.node == failure.symptom.node && step.cycle >= earliest)
      first = std::min(first, step.cycle);
  }
  if (first == last) first = earliest;
  const Cycle margin = std::max((last - first) / 8, kLeastMargin);
  return {first - std::min(first, margin), last + margin};
}

std::vector<Lane> lanesOf(const std::vector<ContextSpan>& spans, TimeAxis axis) {
  std::vector<Lane> lanes;
  const auto paint = [&](std::vector<bool>& columns, Cycle start, Cycle end) {
    const std::size_t first = std::min(axis.columnOf(start), kColumns - kNarrowestBar);
    const std::size_t stop = std::max(axis.columnOf(end), first + kNarrowestBar);
    for (std::size_t column = first; column < stop && start < end; ++column) columns[column] = true;
  };
  std::vector<std::pair<const ContextSpan*, std::size_t>> nest;  // with the lane of each
  Cycle now = axis.from;
  const auto runInnermostUntil = [&](Cycle end) {
    if (!nest.empty()) paint(lanes[nest.back().second].running, now, end);
    now = end;
  };
  const auto unwindTo = [&](std::size_t depth) {
    for (; nest.size() > depth; nest.pop_back()) {
      runInnermostUntil(nest.back().first->end);
      --lanes[nest.back().second].open;
    }
  };
  for (const ContextSpan& span : spans) {
    unwindTo(span.depth);
    runInnermostUntil(span.start);
    auto lane = std::ranges::find(lanes, span.name, &Lane::name);
    if (lane == lanes.end()) lane = lanes.insert(lane, {span.name, span.kind});
    ++lane->runs;
    lane->mostOpen = std::max(lane->mostOpen, ++lane->open);
    paint(lane->begun, span.start, span.end);
    nest.emplace_back(&span, lane - lanes.begin());
  }
  unwindTo(0);
  return lanes;
}

std::string barsOf(const std::vector<bool>& columns) {
  std::string path;
  for (auto start = std::ranges::find(columns, true); start != columns.end();) {
    const auto end = std::find(start, columns.end(), false);
    path += fmt::format("M{} .5H{}", start - columns.begin(), end - columns.begin());
    start = std::find(end, columns.end(), true);
  }
  return path;
}

std::string laneRow(const Lane& lane) {
  std::string repeats = lane.runs > 1 ? fmt::format(" <small>{} times</small>", lane.runs) : "";
  if (lane.mostOpen > 1) repeats += fmt::format(" <small>nested {} deep</small>", lane.mostOpen);
  return fmt::format(R"(<div class="lane {}"><span><code>{}</code>{}</span>)"
                     R"(<svg aria-hidden=true viewBox="0 0 {} 1" preserveAspectRatio=none>)"
                     R"(<path class=waiting d="{}"/><path d="{}"/></svg></div>)"
                     "\n",
                     kLaneClasses[static_cast<std::size_t>(lane.kind)], htmlText(lane.name), repeats, kColumns,
                     barsOf(lane.begun), barsOf(lane.running));
}

// Steps in one column share a pin, and a pin that would cover another goes below it.
std::string pinsOf(const Finding& finding, TimeAxis axis) {
  std::map<std::size_t, std::pair<std::size_t, std::size_t>> numbersByColumn;
  for (std::size_t number = 1; const Story::Step& step : finding.story.steps) {
    if (step.node == finding.failure.symptom.node && step.cycle >= axis.from && step.cycle < axis.to)
      numbersByColumn.try_emplace(axis.columnOf(step.cycle), number, number).first->second.second = number;
    ++number;
  }
  std::string html;
  std::vector<std::size_t> freeFrom;  // by row
  for (const auto& [column, numbers] : numbersByColumn) {
    const auto [first, last] = numbers;
    std::size_t row = 0;
    while (row < freeFrom.size() && freeFrom[row] > column) ++row;
    freeFrom.resize(std::max(freeFrom.size(), row + 1));
    freeFrom[row] = column + kColumnsOfPin;
    html += fmt::format(R"(<span class=pin style="--at:{};--row:{}"><b class=step>{}{}</b></span>)", column, row, first,
                        last > first ? fmt::format("&ndash;{}", last) : "");
  }
  return fmt::format(R"(<div class=pins aria-hidden=true style="--rows:{}">{}</div>)", freeFrom.size(), html);
}

}  // namespace

std::string timelineFigure(const Finding& finding, const SchedulerNames& scheduler) {
  const TimeAxis axis = axisAround(finding);
  const u16 node = finding.failure.symptom.node;
  const std::vector<ContextSpan> spans = contextTimeline(finding.test, node, axis.from, axis.to, scheduler, kMostSpans);
  std::string lanes;
  for (const Lane& lane : lanesOf(spans, axis)) lanes += laneRow(lane);
  return fmt::format(
      "<figure class=timeline><div class=lanes>{}{}</div><figcaption>Who had the CPU{} for {} from {}, left to right. "
      "A faint bar waits, and the numbers are the steps below.{}</figcaption></figure>\n",
      lanes, pinsOf(finding, axis), finding.test.motes.size() > 1 ? fmt::format(" of mote {}", node) : "",
      counted(axis.to - axis.from, "cycle"), formatTime(axis.from, finding.test.clock),
      spans.size() >= kMostSpans ? fmt::format(" The bars end early, after {} runs.", kMostSpans) : "");
}

}  // namespace micafuzz
