// Logs one mote's accesses on the fast engine, and has the windows that were struck and the stray steps judged.
#pragma once

#include <map>

#include "oracle/races/close_look.h"
#include "oracle/races/stack_oracle.h"
#include "sched/timeless_mote.h"
#include "trace/windows/log_reader.h"
#include "trace/windows/window.h"

namespace micafuzz {

class RaceOracle {
 public:
  struct Request {
    std::function<Simulation&()> spare;  // always the same one, like that which was watched
    std::function<bool(RaceKind, CodeAddress place)> isWanted;
    bool looksBriefly = false;  // at a stray step, and not from where the watch began; a longer look may follow
  };

  RaceOracle(Simulation& run, u16 node, Engine engine, const VariableLayout& layout, const Scheduler& scheduler);

  // `reader` may be null.
  void begin(LogReader* reader);
  // The first interrupt from then on may have struck a window that has not yet closed.
  bool isOpen(Cycle struckAt);
  std::vector<Race> stop();
  // Stops. Adds the steps of its replays to `steps`.
  std::vector<Race> finish(const Request& request, u64& steps);

 private:
  void read(AccessRecord::Index from, AccessRecord::Index end);
  void findWindows(const AccessRecord::Intrusion& intrusion);
  std::vector<Race> judgeStrays(const Request& request);
  std::vector<Race> judgeWindows(const Request& request, u64& steps);

  Simulation& run_;
  u16 node_;
  Engine engine_;
  const Program& program_ = run_.mote(node_).board().program();
  const VariableLayout& layout_;
  const Scheduler& scheduler_;
  StackOracle stacks_{run_.mote(node_), layout_};
  StrayFinder strays_{program_, layout_, scheduler_};
  AccessRecord record_;
  std::optional<TimelessMote> replayed_;
  std::optional<CloseLook> closeLook_;
  std::vector<bool> isNamedByLoad_ = std::vector<bool>(0x10000);

  // Since `begin`.
  LogReader* reader_ = nullptr;
  Simulation::Snapshot start_;
  std::vector<Window> windows_;
  std::map<u64, unsigned> timesFound_;
};

}  // namespace micafuzz
