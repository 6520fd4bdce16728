// A schedule is built from decisions in order of time: hold an event that comes due, let a held one go, or add one.
// A run does not depend on when a held event is let go until it is, so it shows all the choices for the next decision.
#include "fuzz/exhaustive.h"

#include <utility>

#include <algorithm>
#include <set>
#include <unordered_map>

namespace micafuzz {
namespace {

constexpr Cycle kBeforeFirstDecision = 512;
constexpr Cycle kFinestGrid = 32;
constexpr std::size_t kMostStates = 4'000'000;  // beyond them nothing is lost but merging

class Enumeration {
 public:
  Enumeration(Runner& runner, const std::function<bool(Harvest&)>& goOn)
      : runner_(runner),
        goOn_(goOn),
        scope_(*runner.options().exhaustive),
        given_(runner.options().given.motes[scope_.node]) {
    runner_.survey().isInScope = [this](const Scene& scene, const WatchedStep& step) { return isInScope(scene, step); };
  }
  Enumeration(const Enumeration&) = delete;
  Enumeration& operator=(const Enumeration&) = delete;
  ~Enumeration() { runner_.survey().isInScope = nullptr; }

  ExhaustiveTally run() {
    TestCase root = runner_.options().given;
    root.level = runner_.options().level;
    tally_.isComplete = explore({std::move(root), kNever, {0, RESET_vect}, scope_.preemptions, {}});
    tally_.instructions = instructions_.size();
    return tally_;
  }

 private:
  using Decision = std::pair<Cycle, Vector>;
  struct Node {
    TestCase test;
    Cycle firstDecision;
    Decision last;
    unsigned left;
    std::vector<InterruptEvent> held;
  };

  // A function's scope takes in what it calls, and the handlers that strike it.
  bool isInScope(const Scene& scene, const WatchedStep& step) {
    const CpuState& cpu = scene.cpu;
    if (!scope_.function.empty()) {
      const bool isInside = cpu.pc < scope_.function.size() && scope_.function[cpu.pc];
      if (isInside && (!spInFunction_ || cpu.sp > *spInFunction_ || step.instruction->op != Op::Ret)) {
        spInFunction_ = cpu.sp;
      } else if (!isInside && spInFunction_ && cpu.sp >= *spInFunction_) {
        spInFunction_.reset();
      }
      if (!spInFunction_) return false;
    }
    if (cpu.now < scope_.from || cpu.now >= scope_.until) return false;
    if (cpu.flags[I] != 0 && !cpu.justEnabled) instructions_.insert(cpu.pc);
    return true;
  }

  // The medium and the large memories are not in the hash, so with them no two states count as equal.
  bool hasMetState(const Node& node) {
    const Mote& mote = runner_.simulation().mote(scope_.node);
    const Platform::Bulk bulk = mote.board().bulk();
    if (runner_.simulation().moteCount() > 1 || runner_.trial().isBusy() || !runner_.options().golden.images.empty() ||
        !bulk.flash.empty() || !bulk.devices.serialFlash.empty() || !bulk.devices.externalSram.empty() ||
        node.test.specification) {
      return false;
    }
    const u64 hash = mote.hashOfLiveState();
    const auto met = states_.find(hash);
    if (met != states_.end() && met->second >= node.left) return true;
    if (states_.size() < kMostStates) states_[hash] = node.left;
    return false;
  }

  // Runs that decided at nearly the same time pause at the same cycles. Returns whether the run has merged.
  std::optional<bool> runNode(const Node& node) {
    const bool isRoot = node.firstDecision == kNever;
    const Watch watch{scope_.node, isRoot ? 0 : std::min(node.firstDecision, lastEntry(node.firstDecision))};
    spInFunction_.reset();
    isRoot ? runner_.startParent(node.test, watch, 0) : runner_.start(node.test, watch, true);
    if (!runner_.runUntil(node.last.first)) return std::nullopt;
    const Cycle until = std::min(scope_.until, node.test.duration);
    while (runner_.simulation().now() < until && !runner_.isOver()) {
      if (isRoot) runner_.takeSnapshot();
      const Cycle now = runner_.simulation().now();
      const Cycle grid =
          isRoot ? std::bit_ceil(until / 64 + 1) : std::bit_ceil(std::max(kFinestGrid, (now - node.last.first) / 2));
      if (!runner_.runUntil((now / grid + 1) * grid)) return std::nullopt;
      if (node.held.empty() && hasMetState(node)) return true;
    }
    if (!runner_.watchUntil(until + kAfterScope, runner_.survey().steps() + kStepsAfterScope)) return std::nullopt;
    return runner_.runUntil(kNever) ? std::optional(false) : std::nullopt;
  }

  // The watch begins outside the function, so that it sees the call.
  Cycle lastEntry(Cycle time) const {
    auto first = std::ranges::upper_bound(rootBoundaries_, time);
    for (; !scope_.function.empty() && first != rootBoundaries_.begin() && time - *(first - 1) < kLongestGap; --first) {
      time = *(first - 1);
    }
    return time - std::min(time, kBeforeFirstDecision);
  }

  bool decide(const Node& parent, Decision decision, unsigned cost, const auto& change) {
    if (decision <= parent.last) return true;
    Node child = parent;
    child.firstDecision = std::min(parent.firstDecision, decision.first);
    child.last = decision;
    child.left -= cost;
    change(child, child.test.motes[scope_.node]);
    child.test.sort();
    tally_.vectors |= only(decision.second);
    return explore(child);
  }

  // Returns false if it was stopped.
  bool explore(const Node& node) {
    const std::optional<bool> hasMerged = runNode(node);
    if (!hasMerged) return false;
    ++tally_.schedules;
    tally_.merged += *hasMerged;
    const std::vector<Cycle> boundaries = std::move(runner_.survey().sighting.boundaries);
    const std::vector<InterruptEvent> events = std::move(runner_.survey().sighting.events);
    if (node.firstDecision == kNever) rootBoundaries_ = boundaries;
    const FreeSources sources = runner_.sources(scope_.node);
    runner_.judge({}, !*hasMerged);
    Harvest harvest = std::exchange(runner_.harvest(), {});
    if (!goOn_(harvest)) return false;
    return release(node, boundaries) && (node.left == 0 || (add(node, boundaries, sources) && hold(node, events)));
  }

  bool release(const Node& node, const std::vector<Cycle>& boundaries) {
    for (std::size_t index = 0; index < node.held.size(); ++index) {
      const InterruptEvent& event = node.held[index];
      const auto letGo = [&](Cycle time) {
        return time <= event.due || time >= event.latest() ||
               decide(node, {time, event.vector}, 0, [&](Node& child, MoteSetup& mote) {
                 event.move(mote, time);
                 child.held.erase(child.held.begin() + static_cast<std::ptrdiff_t>(index));
               });
      };
      if (!std::ranges::all_of(boundaries, letGo)) return false;
    }
    return true;
  }

  bool add(const Node& node, const std::vector<Cycle>& boundaries, const FreeSources& sources) {
    const std::vector<Vector> vectors = sources.usable(node.test.level, given_);
    return std::ranges::all_of(boundaries, [&](Cycle time) {
      return std::ranges::all_of(vectors, [&](Vector vector) {
        const auto addEntry = [&](bool isForced) {
          return decide(node, {time, vector}, 1, [&](Node&, MoteSetup& mote) {
            mote.schedule.push_back({time, vector, isForced});
          });
        };
        return addEntry(false) && (node.test.level < Level::Any || addEntry(true));
      });
    });
  }

  bool hold(const Node& node, const std::vector<InterruptEvent>& events) {
    return node.test.level < Level::Shifted || std::ranges::all_of(events, [&](const InterruptEvent& event) {
             const bool reachesScope = event.means == InterruptEvent::Means::Hold && event.latest() >= scope_.from &&
                                       event.due < scope_.until;
             return !reachesScope || decide(node, {event.due, event.vector}, 1, [&](Node& child, MoteSetup& mote) {
               event.move(mote, event.latest());
               child.held.push_back(event);
             });
           });
  }

  static constexpr Cycle kAfterScope = 1 << 21;
  static constexpr u64 kStepsAfterScope = 3000;
  static constexpr Cycle kLongestGap = 4096;

  Runner& runner_;
  const std::function<bool(Harvest&)>& goOn_;
  const ExhaustiveScope& scope_;
  const MoteSetup& given_;
  std::optional<u16> spInFunction_;
  std::vector<Cycle> rootBoundaries_;
  std::set<u16> instructions_;
  std::unordered_map<u64, unsigned> states_;  // with the most decisions that were left there
  ExhaustiveTally tally_;
};

}  // namespace

ExhaustiveTally searchExhaustively(Runner& runner, const Knowledge& knowledge,
                                   const std::function<bool(Harvest&)>& goOn) {
  runner.beginBatch(knowledge, {Batch::Kind::Revisit, {}, 0, kNever});
  return Enumeration(runner, goOn).run();
}

}  // namespace micafuzz
