#include "bench/ratios.h"

#include <fmt/format.h>

#include "bench/entries.h"
#include "bench/table.h"

namespace micafuzz::bench {
namespace {

void reportFirstFailures(Table& table, const Contest& contest) {
  const std::vector<std::string> works = contest.worksIn("first-failure");
  table.mean("To the first failure: times as fast as the baseline", works, "fast", "baseline");
  double ourSeconds = 0, baselineSeconds = 0;
  unsigned foundLessOften = 0;
  for (const std::string& work : works) {
    const Result* ours = contest.best(work, "fast");
    const Result* baseline = contest.best(work, "baseline");
    if (ours == nullptr || baseline == nullptr) continue;
    ourSeconds += ours->seconds;
    baselineSeconds += baseline->seconds;
    if (ours->found < baseline->found) ++foundLessOften;
  }
  if (ourSeconds == 0) return;
  Table::row("  by the sum of their times", baselineSeconds / ourSeconds,
             fmt::format("{:.1f} s; baseline: {:.1f} s", ourSeconds, baselineSeconds));
  Table::row("  races found less often", foundLessOften);
}

void reportFuzzing(Table& table, const Contest& contest) {
  table.mean("Campaigns: times the baseline's runs a CPU second", contest.worksIn("campaign"), "fast", "baseline");
  reportFirstFailures(table, contest);
  Table::row("Fuzzing Oscilloscope: times a process of Avrora's a schedule",
             table.ratio("schedule", "one-job", "avrora"));
  Table::row("  two jobs, times one", table.ratio("schedule", "two-jobs", "one-job"));
  Table::row("Coverage probes: times the time of a plain run", table.ratio("probes", "none", "coverage"));
  Table::row("  with all oracles all along", table.ratio("probes", "none", "races"));
  const Result* memory = contest.best("memory", "fast");
  Table::row("One job on a large image: peak MiB", table.peakMiB("memory"), memory != nullptr ? memory->remark : "");
}

void reportWorkloads(Table& table, const Contest& contest) {
  table.mean("Applications: times simavr", contest.worksIn("application"), "fast", "simavr");
  const std::string withoutTicks = "all but ticks, whose timer QEMU lacks";
  table.mean("ATmega328P, " + withoutTicks + ": times QEMU", contest.worksIn("atmega328p"), "fast", "qemu");
  table.mean("ATmega2560, " + withoutTicks + ": times QEMU", contest.worksIn("atmega2560"), "fast", "qemu");

  const std::vector<std::string> computing{"crc", "sort", "float", "cipher", "printf", "parser", "tasks"};
  std::vector<std::string> all = computing;
  all.emplace_back("ticks");
  table.mean("ATmega128, all but ticks: times QEMU's ATmega1280", computing, "fast", "qemu");
  table.mean("ATmega128: times simavr", all, "fast", "simavr");
  table.mean("ATmega128, on the interpreter: times simavr", all, "reference", "simavr");
  Table::row("Start to first instruction, ms", 1000 * table.seconds("start", "fast"));
}

void reportMotes(Table& table) {
  for (const auto& [name, seconds] : kLoneMotes)
    Table::row(fmt::format("{}, one mote: times Avrora", name), table.ratio(name, "fast", "avrora"));
  Table::row("Surge, 25 motes: times Avrora", table.ratio("Surge-25", "fast", "avrora"));
  const double onGrid = table.seconds("Surge-1000", "fast");
  Table::row("Surge, 1,000 motes on a grid: times real time", kNetworkSeconds / onGrid);
  Table::row("  time a mote, against 100 motes", onGrid / 10 / table.seconds("Surge-100", "fast"));
  Table::row("  MiB a mote", table.peakMiB("Surge-1000") / 1000);
  const double thousand = table.seconds("crowd/1000", "fast"), hundred = table.seconds("crowd/100", "fast");
  Table::row("Surge, 1,000 motes that all hear each other: time a mote, against 100", thousand / 10 / hundred,
             fmt::format("{:.2f} s; 100 motes: {:.2f} s", thousand, hundred));
}

}  // namespace

void reportRatios(const Contest& contest) {
  Table table(contest);
  fmt::print("\n");
  reportFuzzing(table, contest);
  fmt::print("\n");
  reportWorkloads(table, contest);
  fmt::print("\n");
  reportMotes(table);
  table.writePlotData({"avrora", "qemu", "simavr"});
}

}  // namespace micafuzz::bench
