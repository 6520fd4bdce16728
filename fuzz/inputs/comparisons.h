// What the firmware compares its inputs with. It takes the interpreter, so only runs with new inputs are followed.
#pragma once

#include <span>
#include <utility>

#include "core-avr/random.h"
#include "trace/accesses/access_watcher.h"

namespace micafuzz {

// An input was compared with something else. Values have one or two bytes.
struct ComparedValue {
  u16 seen, wanted;
  bool isWide;
  bool extends = false;  // a string ended after `seen`, and was to go on with `wanted`
  CodeAddress pc = 0;
  Cycle time = 0;

  bool repeats(const ComparedValue& other) const {
    return seen == other.seen && wanted == other.wanted && pc == other.pc;
  }
};

// Late ones are likelier, and so is an instruction that compared once: a parser tests every byte for a line's end.
const ComparedValue& pickComparison(std::span<const ComparedValue> comparisons, Random& random);

class Comparisons final : public AccessListener {
 public:
  // It gets a hash of each comparison that has come out equal.
  explicit Comparisons(std::function<void(u64 match, Cycle time)> onMatch) : onMatch_(std::move(onMatch)) {
    wantsEveryRound = false;
  }

  void begin();
  // Those that came out unequal, the latest last.
  std::vector<ComparedValue> take() { return std::exchange(unequal_, {}); }

 private:
  // An instruction has compared equal values several times in a row.
  struct Streak {
    CodeAddress pc = 0;
    unsigned length = 0;
    u16 lastValue = 0;
  };

  void stepped(const WatchState& state, const WatchedStep& step) override;
  void noteComparison(const WatchState& state, const WatchedStep& step);
  void noteUnequal(ComparedValue compared, const WatchedStep& step);

  std::function<void(u64, Cycle)> onMatch_;
  std::vector<ComparedValue> unequal_;
  ComparedValue lowBytes_{};
  Streak streak_;
};

}  // namespace micafuzz
