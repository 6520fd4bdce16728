// What is on its way over the wires between motes.
#pragma once

#include <algorithm>
#include <deque>
#include <map>

#include "core-avr/types.h"

namespace micafuzz {

class Cables {
 public:
  // From one end to the other. Motes that are wired run less than this far apart.
  static constexpr Cycle kLatency = 256;

  struct Change {
    u64 number;
    Cycle time;  // at the far end
    u8 state;
  };

  void send(u32 cable, Cycle now, u8 state) {
    Cable& line = cables_[cable];
    line.changes.push_back({line.sent++, now + kLatency, state});
    hasNews = true;
  }

  // The first with at least this number.
  const Change* find(u32 cable, u64 number) const {
    const auto line = cables_.find(cable);
    if (line == cables_.end()) return nullptr;
    const std::deque<Change>& changes = line->second.changes;
    const auto found = std::ranges::lower_bound(changes, number, {}, &Change::number);
    return found == changes.end() ? nullptr : &*found;
  }

  void forgetBefore(Cycle time) {
    for (auto& [number, line] : cables_) {
      while (!line.changes.empty() && line.changes.front().time + kLatency < time) line.changes.pop_front();
    }
  }

  bool hasNews = false;  // that the listeners have not been told of

 private:
  struct Cable {
    std::deque<Change> changes;
    u64 sent = 0;
  };

  std::map<u32, Cable> cables_;
};

}  // namespace micafuzz
