#include "bench/table.h"

#include <fmt/format.h>

#include <cmath>
#include <fstream>

namespace micafuzz::bench {
namespace {

constexpr double kNotMeasured = std::numeric_limits<double>::quiet_NaN();

}  // namespace

double Table::seconds(const std::string& work, const std::string& contender) const {
  const Result* result = contest_.best(work, contender);
  return result != nullptr ? result->seconds : kNotMeasured;
}

double Table::peakMiB(const std::string& work) const {
  const Result* result = contest_.best(work, "fast");
  return result != nullptr ? static_cast<double>(result->peakKiB) / 1024 : kNotMeasured;
}

double Table::ratio(const std::string& work, const std::string& ours, const std::string& peer) {
  const double value = seconds(work, peer) / seconds(work, ours);
  if (!std::isnan(value) && ours == "fast") plotted_[peer][work] = value;
  return value;
}

void Table::row(const std::string& title, double value, const std::string& remark) {
  if (std::isnan(value)) return fmt::print("{:<72} not measured\n", title);
  fmt::print("{:<72} {:>9.2f}{}\n", title, value, remark.empty() ? "" : "  " + remark);
}

void Table::mean(const std::string& title, const std::vector<std::string>& works, const std::string& ours,
                 const std::string& peer) {
  std::vector<std::string> measured = works;
  std::erase_if(measured, [&](const std::string& work) { return std::isnan(ratio(work, ours, peer)); });
  if (measured.empty()) return row(title, kNotMeasured);
  double logs = 0;
  for (const std::string& work : measured) logs += std::log(ratio(work, ours, peer));
  row(title, std::exp(logs / static_cast<double>(measured.size())),
      fmt::format("geometric mean of {}{}", measured.size(),
                  measured == works ? "" : fmt::format("; {} not measured", works.size() - measured.size())));
  for (const std::string& work : measured) {
    const std::string& ourRemark = contest_.best(work, ours)->remark;
    row("  " + work, ratio(work, ours, peer),
        ourRemark.empty() ? "" : fmt::format("{}; {}: {}", ourRemark, peer, contest_.best(work, peer)->remark));
  }
}

void Table::writePlotData(const std::vector<std::string>& peers) const {
  std::ofstream file(BUILD_FOLDER "/bench/ratios.txt");
  for (const std::string& peer : peers) {
    if (!plotted_.contains(peer)) continue;
    for (const auto& [work, value] : plotted_.at(peer)) file << fmt::format("{} {} {:.1f}\n", peer, work, value);
  }
}

}  // namespace micafuzz::bench
