// Reads the tracing outputs through the tools that they are for.
#pragma once

#include <fmt/format.h>

#include <boost/algorithm/string.hpp>
#include <catch2/catch.hpp>
#include <cmath>
#include <regex>
#include <sstream>

#include "tests/cli/command.h"

namespace micafuzz::testing::tracing {

inline Words operator+(Words words, const Words& more) {
  words.insert(words.end(), more.begin(), more.end());
  return words;
}

// By "scope.name": "CYCLE:VALUE" for each change, with bits in hexadecimal. The file goes through FST and back first.
inline std::map<std::string, Words> wavesIn(const std::filesystem::path& vcd) {
  const std::filesystem::path fst = scratch("wave.fst");
  const Outcome converted = execute({"vcd2fst", vcd, fst});
  REQUIRE(converted.status == 0);
  CHECK(converted.errors.empty());
  std::istringstream text(execute({"fst2vcd", fst}).output);
  std::map<std::string, std::string> names;  // by code
  Words scopes;
  for (std::string word, code, name; text >> word && word != "$enddefinitions";) {
    if (word == "$scope" && text >> name >> name) scopes.push_back(name);
    if (word == "$upscope") scopes.pop_back();
    if (word == "$var" && text >> name >> name >> code >> name) names[code] = boost::join(scopes + Words{name}, ".");
  }
  std::map<std::string, Words> waves;
  long cycle = 0;
  for (std::string word; text >> word;) {
    std::string rest = word.substr(1);
    if (word[0] == '#') cycle = std::lround(std::stod(rest) * 7'372'800e-9);
    if (word[0] == '#' || word[0] == '$') continue;
    std::string value = word.substr(0, 1);
    if (word[0] == 's' || word[0] == 'b') {
      value = word[0] == 's' ? rest : rest[0] == 'z' ? "z" : fmt::format("{:x}", std::stoull(rest, nullptr, 2));
      text >> rest;
    }
    waves[names.at(rest)].push_back(fmt::format("{}:{}", cycle, value));
  }
  return waves;
}

// By function, and "PROGRAM TOTALS": the cycles awake, all cycles, and instructions that callgrind_annotate shows.
inline std::map<std::string, std::array<u64, 3>> costsIn(const std::filesystem::path& profile, bool inclusive) {
  const Outcome outcome = execute({"callgrind_annotate", "--threshold=100", "--auto=no", "--show-percs=no",
                                   inclusive ? "--inclusive=yes" : "--inclusive=no", profile});
  REQUIRE(outcome.status == 0);
  CHECK(outcome.errors.empty());
  static const std::regex kRow(R"(([\d,]+) +([\d,]+) +([\d,]+) +([^:]*:)?(.*?)( \[.*\])?)");
  std::map<std::string, std::array<u64, 3>> costs;
  forEachLine("report", outcome.output, [&](std::string_view line) {
    std::cmatch row;
    if (!std::regex_match(line.begin(), line.end(), row, kRow)) return;
    for (std::size_t i = 0; i < 3; ++i) costs[row[5]][i] += std::stoull(boost::erase_all_copy(row[i + 1].str(), ","));
  });
  return costs;
}

inline std::vector<nlohmann::json> statisticsOf(const Words& words, const std::string& type) {
  return eventsIn(command(words + Words{"--stats", "--format", "jsonl"}), type);
}

// Returns the profile's own costs.
inline std::map<std::string, std::array<u64, 3>> checkAllOutputsAgreeWithTheRun(
    Words words, const std::string& signals = "registers,variables,UDR0") {
  words = words + Words{"--format", "jsonl"};
  const Outcome plain = command(words);
  const std::filesystem::path vcd = scratch("vcd");
  const std::filesystem::path profile = scratch("profile");
  const Outcome traced = command(words + Words{"--vcd", vcd, "--vcd-signal", signals, "--profile", profile,
                                               "--call-trace", "/dev/null", "--pcap", "/dev/null"});
  CHECK(traced.status == plain.status);
  CHECK(traced.errors == plain.errors);
  CHECK((traced.output == plain.output));

  auto costs = costsIn(profile, false);
  const auto waves = wavesIn(vcd);
  u64 cycles = 0;
  u64 instructions = 0;
  for (const nlohmann::json& end : eventsIn(plain, "end")) {
    cycles += end["cycle"].get<u64>();
    instructions += end["instructions"].get<u64>();
    const Words& red = waves.at(fmt::format("node{}.pins.PA2", end["node"].get<int>()));
    for (const nlohmann::json& led : eventsIn(plain, "led")) {
      if (led["node"] != end["node"] || led["led"] != "red" || led["cycle"] < 100'000) continue;
      CHECK_THAT(red, Catch::VectorContains(fmt::format("{}:{}", led["cycle"].get<u64>(), led["on"] ? 0 : 1)));
    }
  }
  CHECK(costs["PROGRAM TOTALS"][1] == cycles);
  CHECK(costs["PROGRAM TOTALS"][2] == instructions);
  return costs;
}

}  // namespace micafuzz::testing::tracing
