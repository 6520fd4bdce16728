// Prints figures from a contest. One that needs a result that is missing is NaN, and is printed as not measured.
#pragma once

#include "bench/contest.h"

namespace micafuzz::bench {

class Table {
 public:
  explicit Table(const Contest& contest) : contest_(contest) {}

  double seconds(const std::string& work, const std::string& contender) const;
  double peakMiB(const std::string& work) const;
  // How many times as fast as the peer. The fast engine's ratios go into the plot too.
  double ratio(const std::string& work, const std::string& ours, const std::string& peer);

  static void row(const std::string& title, double value, const std::string& remark = "");
  // The geometric mean of the ratios that were measured, and a row for each of them.
  void mean(const std::string& title, const std::vector<std::string>& works, const std::string& ours,
            const std::string& peer);

  // For ratios.gnuplot.
  void writePlotData(const std::vector<std::string>& peers) const;

 private:
  const Contest& contest_;
  std::map<std::string, std::map<std::string, double>> plotted_;
};

}  // namespace micafuzz::bench
