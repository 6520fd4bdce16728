#include <fmt/format.h>

#include <cmath>
#include <fstream>

#include "bench/contest.h"

namespace micafuzz::bench {
namespace {

constexpr double kNotMeasured = std::numeric_limits<double>::quiet_NaN();

enum class Bound : bool { AtLeast, AtMost };

class Table {
 public:
  explicit Table(const Contest& contest) : contest_(contest) {}

  double seconds(const std::string& work, const std::string& contender) const {
    const Result* result = contest_.best(work, contender);
    return result != nullptr ? result->seconds : kNotMeasured;
  }

  void row(const std::string& title, double value, Bound bound, double target) {
    if (std::isnan(value)) return fmt::print("{:<64} not measured\n", title);
    const bool isMet = bound == Bound::AtLeast ? value >= target : value <= target;
    fmt::print("{:<64} {:>8.2f}  {} {:g}: {}\n", title, value, bound == Bound::AtLeast ? "at least" : "at most", target,
               isMet ? "met" : "MISSED");
  }

  // How many times as fast as the peer. It goes into the plot too.
  double ratio(const std::string& work, const std::string& ours, const std::string& peer) {
    const double value = seconds(work, peer) / seconds(work, ours);
    if (!std::isnan(value) && ours == "fast") plotted_[peer][work] = value;
    return value;
  }

  // Prints the single ratios, and gives their geometric mean.
  double mean(const std::vector<std::string>& works, const std::string& ours, const std::string& peer) {
    std::vector<std::string> parts;
    double product = 1;
    for (const std::string& work : works) {
      product *= ratio(work, ours, peer);
      parts.push_back(fmt::format("{} {:.1f}", work, ratio(work, ours, peer)));
    }
    const double value = std::pow(product, 1.0 / static_cast<double>(works.size()));
    if (!std::isnan(value))
      fmt::print("{} is {:.1f} times {} (geometric mean of {})\n", ours, value, peer, fmt::join(parts, ", "));
    return value;
  }

  void writePlotData() const {
    std::ofstream file(BUILD_FOLDER "/bench/ratios.txt");
    for (const auto& [peer, ratios] : plotted_) {
      for (const auto& [work, value] : ratios) file << fmt::format("{} {} {:.1f}\n", peer, work, value);
    }
  }

 private:
  const Contest& contest_;
  std::map<std::string, std::map<std::string, double>> plotted_;
};

void reportWorkloads(Table& table) {
  const std::vector<std::string> first{"crc", "sort", "float", "ticks"};
  const std::vector<std::string> further{"cipher", "printf", "parser", "tasks"};
  const double againstQemu = table.mean({"crc", "sort", "float"}, "fast", "qemu");
  const double againstSimavr = table.mean(first, "fast", "simavr");
  const double interpreted = table.mean(first, "reference", "simavr");
  const double furtherAgainstQemu = table.mean(further, "fast", "qemu");
  const double furtherAgainstSimavr = table.mean(further, "fast", "simavr");
  table.mean(further, "reference", "simavr");
  fmt::print("\n");
  double least = againstSimavr;
  for (const std::string& work : first) least = std::min(least, table.ratio(work, "fast", "simavr"));
  table.row("crc, sort, float: times QEMU", againstQemu, Bound::AtLeast, 2.5);
  table.row("those and ticks: times simavr", againstSimavr, Bound::AtLeast, 8);
  table.row("  the least of them", least, Bound::AtLeast, 5);
  table.row("  on the interpreter", interpreted, Bound::AtLeast, 1.5);
  table.row("cipher, printf, parser, tasks: times QEMU", furtherAgainstQemu, Bound::AtLeast, 2.5);
  table.row("  times simavr", furtherAgainstSimavr, Bound::AtLeast, 8);
}

void reportMotes(Table& table, const Contest& contest) {
  for (const auto& [name, seconds] : kLoneMotes)
    table.row(fmt::format("{}, one mote: times Avrora", name), table.ratio(name, "fast", "avrora"), Bound::AtLeast, 10);
  table.row("Surge, 25 motes: times Avrora", table.ratio("Surge-25", "fast", "avrora"), Bound::AtLeast, 50);
  const double thousand = table.seconds("Surge-1000", "fast");
  table.row("Surge, 1,000 motes: times real time", kNetworkSeconds / thousand, Bound::AtLeast, 1);
  table.row("  time a mote, against 100 motes", thousand / 10 / table.seconds("Surge-100", "fast"), Bound::AtMost, 2);
  const Result* large = contest.best("Surge-1000", "fast");
  table.row("  MiB a mote", large != nullptr ? static_cast<double>(large->peakKiB) / 1024 / 1000 : kNotMeasured,
            Bound::AtMost, 1);
}

}  // namespace

void reportTargets(const Contest& contest) {
  Table table(contest);
  reportWorkloads(table);
  reportMotes(table, contest);
  table.row("Fuzzing Oscilloscope: times a process of Avrora's a schedule",
            table.ratio("schedule", "one-job", "avrora"), Bound::AtLeast, 2000);
  table.row("  two jobs, times one", table.ratio("schedule", "two-jobs", "one-job"), Bound::AtLeast, 1.8);
  table.row("Coverage probes: times the time of a plain run", table.ratio("probes", "none", "coverage"), Bound::AtMost,
            2);
  table.row("  with all oracles all along", table.ratio("probes", "none", "races"), Bound::AtMost, 3);
  table.row("Start to first instruction, ms", 1000 * table.seconds("start", "fast"), Bound::AtMost, 10);
  table.writePlotData();
}

}  // namespace micafuzz::bench
