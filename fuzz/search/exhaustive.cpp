// A schedule is built from decisions in order of time: hold an event that comes due, let a held one go, or add one.
// A run does not depend on when a held event is let go until it is, so it shows all the choices for the next decision.
#include "fuzz/search/exhaustive.h"

#include <utility>

#include <algorithm>
#include <bitset>
#include <unordered_map>

#include "sched/cancellation.h"

namespace micafuzz {
namespace {

constexpr Cycle kBeforeFirstDecision = 512;
constexpr Cycle kFinestGrid = 32;
constexpr std::size_t kMostStates = 4'000'000;  // beyond them nothing is lost but merging

// A run has a choice at every instruction, far too many to keep. So it is run again for each page of them.
template <class Item>
class Page {
 public:
  Page() = default;
  explicit Page(u64 number) : first_(number * kItems) {}

  void offer(const Item& item) {
    if (offered_++ - first_ < kItems) items_.push_back(item);
  }
  const std::vector<Item>& items() const { return items_; }
  bool isLast() const { return offered_ <= first_ + kItems; }

 private:
  static constexpr u64 kItems = 1 << 14;

  u64 first_ = 0;
  u64 offered_ = 0;
  std::vector<Item> items_;
};

class Enumeration final : private AccessListener {
 public:
  Enumeration(Runner& runner, const std::function<bool(BatchResult&)>& goOn)
      : runner_(runner),
        goOn_(goOn),
        scope_(*runner.options().exhaustive),
        given_(runner.options().given.motes[scope_.node]) {}

  ExhaustiveTally run() {
    TestCase root = runner_.options().given;
    root.level = runner_.options().level;
    try {
      tally_.isComplete = explore({std::move(root), kNever, {0, RESET_vect}, scope_.preemptions, {}});
    } catch (const Cancelled&) {
      BatchResult result = runner_.endBatch();
      goOn_(result);
    }
    tally_.instructions = instructions_.count();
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
  struct Choices {
    Page<Cycle> boundaries;  // of the instructions in scope that an interrupt could follow
    Page<InterruptEvent> events;
  };

  // A function's scope takes in what it calls, and the handlers that strike it.
  bool isInScope(const WatchState& state, const WatchedStep& step) {
    const CpuState& cpu = state.cpu;
    if (!scope_.function.empty()) {
      const bool isInside = cpu.pc < scope_.function.size() && scope_.function[cpu.pc];
      if (isInside && (!spInFunction_ || cpu.sp > *spInFunction_ || step.instruction->op != Op::Ret)) {
        spInFunction_ = cpu.sp;
      } else if (!isInside && spInFunction_ && cpu.sp >= *spInFunction_) {
        spInFunction_.reset();
      }
      if (!spInFunction_) return false;
    }
    return cpu.now >= scope_.from && cpu.now < scope_.until;
  }

  void stepped(const WatchState& state, const WatchedStep& step) override {
    const CpuState& cpu = state.cpu;
    if (step.stores && step.address < state.chip.sramStart) runner_.noteSources(scope_.node);
    if (!isInScope(state, step) || cpu.flags[I] == 0 || cpu.justEnabled) return;
    instructions_.set(cpu.pc);
    choices_.boundaries.offer(cpu.now);
    if (tally_.schedules > 0 || scope_.function.empty()) return;
    if (rootVisits_.empty() || cpu.now - rootVisits_.back().second >= kLongestGap) rootVisits_.emplace_back(cpu.now, 0);
    rootVisits_.back().second = cpu.now;
  }

  // The survey's list would grow with the run.
  void takeEvents() {
    for (const InterruptEvent& event : std::exchange(runner_.survey().observations.events, {}))
      choices_.events.offer(event);
  }

  void runUntil(Cycle limit) {
    for (; runner_.simulation().now() < limit && !runner_.isOver(); takeEvents())
      runner_.runUntil(std::min(limit, runner_.simulation().now() + kBetweenTakingEvents));
  }

  // The medium and the large memories are not in the hash, so with them no two states count as equal.
  bool hasMetState(const Node& node) {
    const Mote& mote = runner_.simulation().mote(scope_.node);
    const Platform::Bulk bulk = mote.board().bulk();
    if (runner_.simulation().moteCount() > 1 || !runner_.options().golden.images.empty() || !bulk.flash.empty() ||
        !bulk.devices.serialFlash.empty() || !bulk.devices.externalSram.empty() || node.test.specification) {
      return false;
    }
    const u64 hash = mote.hashOfLiveState();
    const auto met = states_.find(hash);
    if (met != states_.end() && met->second >= node.left) return true;
    if (states_.size() < kMostStates) states_[hash] = node.left;
    return false;
  }

  // Runs that decided at nearly the same time pause at the same cycles. Returns whether `merges` ended it at one.
  bool runNode(const Node& node, u64 page, const std::function<bool()>& merges) {
    const bool isRoot = node.firstDecision == kNever;
    const Watch watch{scope_.node, isRoot ? 0 : std::min(node.firstDecision, lastEntry(node.firstDecision))};
    spInFunction_.reset();
    const Runner::Look look{Survey::Records::Events, this};
    isRoot ? runner_.startParent(node.test, watch, 0, look) : runner_.start(node.test, watch, look);
    choices_ = {Page<Cycle>(page), Page<InterruptEvent>(page)};
    runUntil(node.last.first);
    const Cycle until = std::min(scope_.until, node.test.duration);
    while (runner_.simulation().now() < until && !runner_.isOver()) {
      if (isRoot) runner_.takeSnapshot();
      const Cycle now = runner_.simulation().now();
      const Cycle grid =
          isRoot ? std::bit_ceil(until / 64 + 1) : std::bit_ceil(std::max(kFinestGrid, (now - node.last.first) / 2));
      runUntil((now / grid + 1) * grid);
      if (node.held.empty() && merges()) return true;
    }
    runner_.watchUntil(until + kAfterScope, kStepsAfterScope);
    runner_.runUntil(kNever);
    takeEvents();
    return false;
  }

  // The watch begins outside the function, so that it sees the call.
  Cycle lastEntry(Cycle time) const {
    const auto later = std::ranges::upper_bound(rootVisits_, std::pair(time, kNever));
    if (later != rootVisits_.begin() && time < std::prev(later)->second + kLongestGap) time = std::prev(later)->first;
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
    const bool hasMerged = runNode(node, 0, [&] { return hasMetState(node); });
    const Cycle mergedAt = hasMerged ? runner_.simulation().now() : kNever;
    ++tally_.schedules;
    tally_.merged += hasMerged;
    const FreeSources sources = runner_.sources(scope_.node);
    runner_.judge({}, !hasMerged);
    BatchResult result = std::exchange(runner_.result(), {});
    if (!goOn_(result)) return false;

    const bool mayAdd = node.left > 0 && !sources.usable(node.test.level, given_).empty();
    for (u64 nextPage = 1;; ++nextPage) {
      const auto [boundaries, events] = std::exchange(choices_, {});
      if (!release(node, boundaries.items())) return false;
      if (node.left > 0 && !(add(node, boundaries.items(), sources) && hold(node, events.items()))) return false;
      const bool needsBoundaries = !boundaries.isLast() && (mayAdd || !node.held.empty());
      if (!needsBoundaries && (node.left == 0 || events.isLast())) return true;
      runNode(node, nextPage, [&] { return runner_.simulation().now() >= mergedAt; });
    }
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
  static constexpr Cycle kBetweenTakingEvents = 1 << 20;

  Runner& runner_;
  const std::function<bool(BatchResult&)>& goOn_;
  const ExhaustiveScope& scope_;
  const MoteSetup& given_;
  std::optional<u16> spInFunction_;
  Choices choices_;                                  // of the run in hand
  std::vector<std::pair<Cycle, Cycle>> rootVisits_;  // to the function: from when to when
  std::bitset<kMostFlashBytes / 2> instructions_;
  std::unordered_map<u64, unsigned> states_;  // with the most decisions that were left there
  ExhaustiveTally tally_;
};

}  // namespace

ExhaustiveTally searchExhaustively(Runner& runner, const Knowledge& knowledge,
                                   const std::function<bool(BatchResult&)>& goOn) {
  runner.beginBatch(knowledge, {Batch::Kind::Revisit, {}, 0, kNever});
  return Enumeration(runner, goOn).run();
}

}  // namespace micafuzz
