// Pairs a survey's windows with the handlers' ways that should strike them, the likeliest first.
#pragma once

#include "fuzz/search/meetings.h"
#include "fuzz/search/risk.h"
#include "fuzz/search/runner.h"

namespace micafuzz {

// What strikes: an event that the run has, or a new one from a free source.
struct Intruder {
  u64 key;
  const Observations::Way* way;
  bool isNew = false;
  std::optional<Vector> waker{};  // a new event that wakes the CPU for it
};

struct Pair {
  // A pair of a new kind differs from all that were tried in its instructions or in what the handler does to their
  // bytes. Further ones differ in the values, the callers, or the rest of the handler's way.
  struct Keys {
    u64 kind, exact;
  };

  unsigned tries;
  Risk risk;
  std::size_t commonness;
  u64 chance;
  Keys keys;
  Intruder intruder;
  const WindowGroup* windows;  // null with a waker, which brings its own
};

class Pairing {
 public:
  // After the survey. `freeWays` has all that a new event of each free source may do.
  Pairing(Runner& runner, const Batch& batch, const Observations& observations,
          const std::map<Vector, Observations::Way>& freeWays, bool stackIsTight);

  // It also enters the open windows into the batch's account.
  std::vector<Pair> pairs();
  // These also take the windows of other runs.
  Risk riskOf(const Observations::Window& window, const Intruder& intruder) const;
  Pair::Keys keysOf(const Observations::Window& window, const Intruder& intruder) const;
  // Those that the pair would strike, and how well its values fit each.
  std::vector<std::pair<WindowId, Gap::Fit>> windowsOf(const Observations::Window& window,
                                                       const Intruder& intruder) const;

 private:
  const Observations::Window& firstOf(const WindowGroup& group) const { return observations_.windows[group.front()]; }
  bool isLongest(const Observations::Way& way) const { return way.longest == longest_[way.vector]; }
  std::vector<const WindowGroup*> groupsTouchedBy(const Observations::Way& way) const;
  VectorSet reentrantVectors() const;
  std::set<u16> registersThatPartsSee() const;
  void account(const WindowGroup& group, const Intruder& intruder);
  void add(Risk risk, Pair::Keys keys, const Intruder& intruder, const WindowGroup* windows);

  Runner& runner_;
  const Batch& batch_;
  const Observations& observations_;
  const std::map<Vector, Observations::Way>& freeWays_;
  const VariableLayout& layout_ = runner_.trial().layoutOf(batch_.candidate.node);
  const ChipDescription& chip_ = *layout_.image().chip;
  u16 node_ = runner_.accountedNode(batch_.candidate.node);
  std::vector<WindowGroup> groups_ = groupWindows(observations_);
  VectorSet reentrant_ = reentrantVectors();
  std::set<u16> seenByParts_ = registersThatPartsSee();
  std::multimap<u16, const WindowGroup*> groupsByResource_;
  std::vector<Intruder> intruders_;
  std::array<Cycle, kMostVectors> longest_{};  // of each vector's ways
  const Observations::Way* slowest_ = nullptr;
  Footprint ofOthers_;               // than the slowest
  std::map<Vector, u16> lowestSps_;  // by context, if the stack is tight
  std::vector<Pair> pairs_;
};

}  // namespace micafuzz
