// The stretches of source that remove a failure when they are made atomic; see docs/results.md.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "core-avr/chips/description.h"

namespace micafuzz {

struct Fix {
  struct Stretch {
    std::string path;  // of the source file; empty without line information
    std::string function;
    u32 from = 0;  // lines, or without a path the byte addresses of instructions
    u32 to = 0;

    bool hasLines() const { return !path.empty(); }
    bool overlaps(const Stretch& other) const;
    // "gauge.c:24-25" or "0x16e-0x172 in take_tips". Safe to print.
    std::string text() const;
    bool operator==(const Stretch&) const = default;
  };

  std::vector<Stretch> stretches;  // at least one
  std::set<std::string> against;   // the names of vectors
  Cycle latency = 0;               // the longest that one of them was seen to wait
  u64 runs = 0;                    // that were made with it in force
  // The variables and registers of the library that was struck, if one was.
  std::set<u16> libraryState{};
  std::set<std::string> alsoRemoves{};  // the titles of further failures

  // Joins it with those that it overlaps.
  void add(Stretch stretch);
  // Whether a user would see them as one: they overlap, or guard calls into one library.
  bool isOneWith(const Fix& other) const;
  void join(const Fix& other);
  // "make gauge.c:24-25 atomic against INT4; ...". Safe to print, as is the next.
  std::string text() const;
  std::string alsoRemovesText() const;

  bool operator==(const Fix&) const = default;
};

constexpr std::string_view kNoFix = "none found; no stretch of code removed the failure when it was made atomic";

}  // namespace micafuzz
