// Tells whether the main program does nothing but wait for a device, such as a pin that nothing drives.
#pragma once

#include <map>
#include <set>

#include "trace/accesses/access_watcher.h"

namespace micafuzz {

struct Poll {
  CodeAddress pc = 0;  // of the branch
  bool isTaken = false;
  u16 address = 0;
  std::optional<u8> bit{};
};

class PollFinder final : public AccessListener {
 public:
  // Those that went the same way again and again, where the other leads out. None if it did other work too.
  std::vector<Poll> polls(const Program& program) const;

 private:
  struct Tally {
    Poll poll;
    unsigned count = 0;
  };

  bool leadsOut(const Program& program, const Poll& poll) const;
  void stepped(const WatchState& state, const WatchedStep& step) override;

  std::map<CodeAddress, Tally> tallies_;
  std::set<CodeAddress> executed_;
  bool works_ = false;
};

}  // namespace micafuzz
