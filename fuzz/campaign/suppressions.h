// Findings that a user has seen and accepts; see docs/formats.md.
#pragma once

#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "oracle/story.h"

namespace micafuzz {

class Suppressions {
 public:
  // In place of a kind.
  static constexpr std::string_view kDoubt = "doubt";

  // Adds a file's rules. Throws InputError.
  void parse(std::string_view name, std::string_view text);
  bool cover(std::string_view kind, const Story& story) const { return !covering(kind, story).empty(); }
  // Each rule is given as "KIND NAME", safe to print.
  std::set<std::string> covering(std::string_view kind, const Story& story) const;
  std::set<std::string> all() const;

 private:
  struct Rule {
    std::string kind, pattern;

    std::string text() const;
  };

  std::vector<Rule> rules_;
};

}  // namespace micafuzz
