// Tells whether the main program does nothing but wait for a device, such as a pin that nothing drives.
#pragma once

#include <map>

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
  // Those that went the same way again and again. None if it did other work too.
  std::vector<Poll> polls() const;

 private:
  struct Tally {
    Poll poll;
    unsigned count = 0;
  };

  void stepped(const WatchState& state, const WatchedStep& step) override;

  std::map<CodeAddress, Tally> tallies_;
  bool works_ = false;
};

}  // namespace micafuzz
