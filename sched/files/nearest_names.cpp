#include "sched/files/nearest_names.h"

#include <fmt/format.h>

#include <algorithm>
#include <boost/algorithm/string/case_conv.hpp>
#include <numeric>
#include <set>

#include "core-avr/input.h"

namespace micafuzz {
namespace {

constexpr std::size_t kNamesOffered = 3;
constexpr std::size_t kLongestCompared = 100;

std::size_t editDistance(std::string_view one, std::string_view other) {
  std::vector<std::size_t> row(other.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : one) {
    std::size_t diagonal = row[0]++;
    for (std::size_t i = 1; i < row.size(); ++i) {
      diagonal = std::exchange(row[i], std::min({row[i] + 1, row[i - 1] + 1, diagonal + (letter != other[i - 1])}));
    }
  }
  return row.back();
}

// Users leave out nesC's component, or the like.
std::size_t unlikeness(const std::string& typed, const std::string& known) {
  const std::size_t cut = known.find_last_of("$.");
  const std::size_t toEnd = cut == std::string::npos ? known.size() : editDistance(typed, known.substr(cut + 1)) + 1;
  const bool isPart = typed.size() > 2 && known.find(typed) != std::string::npos;
  return std::min({editDistance(typed, known), std::max(toEnd, cut == std::string::npos ? typed.size() : 0),
                   isPart ? 2 : std::string::npos});
}

}  // namespace

std::string unknownName(std::string_view name, std::string_view what, std::vector<std::string> known) {
  const auto plain = [](std::string_view text) {
    return boost::to_lower_copy(std::string(text.substr(0, kLongestCompared)));
  };
  std::set<std::pair<std::size_t, std::string>> ranked;
  for (std::string& each : known) {
    const std::size_t rank = unlikeness(plain(name), plain(each));
    ranked.emplace(rank, std::move(each));
  }
  std::vector<std::string> nearest;
  for (auto each = ranked.begin(); each != ranked.end() && nearest.size() < kNamesOffered; ++each)
    nearest.push_back(each->second);
  const std::string message = fmt::format("{} is not {}", quote(name), what);
  return nearest.empty() ? message : fmt::format("{}; nearest: {}", message, fmt::join(nearest, ", "));
}

}  // namespace micafuzz
