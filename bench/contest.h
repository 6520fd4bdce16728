// Pieces of work, each done by several contenders, and the best time of each.
#pragma once

#include <functional>
#include <map>
#include <vector>

#include "bench/contenders.h"

namespace micafuzz::bench {

class Contest {
 public:
  // Gives nullopt if something that it needs is not at hand, and throws if the result is wrong.
  using Attempt = std::function<std::optional<Result>()>;

  void enter(const std::string& work, const std::string& contender, const Attempt& attempt, int times = 3);

  // Those named GROUP/NAME, in the order of entry, whether they have run or not.
  std::vector<std::string> worksIn(const std::string& group) const;
  // Null if it has not run.
  const Result* best(const std::string& work, const std::string& contender) const;
  bool sawWrongResult() const { return wrongResult_; }

 private:
  std::vector<std::string> works_;
  std::map<std::pair<std::string, std::string>, Result> best_;
  bool wrongResult_ = false;
};

}  // namespace micafuzz::bench
