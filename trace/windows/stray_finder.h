// Finds the steps in a log that may be a store gone astray, or a task that was refused. Only the interpreter can tell,
// since it takes to know where a pointer came from, or where a result goes.
#pragma once

#include <map>
#include <span>
#include <unordered_map>

#include "core-avr/access_log.h"
#include "core-avr/image/variable_layout.h"
#include "trace/tinyos/scheduler.h"

namespace micafuzz {

class StrayFinder {
 public:
  struct Stray {
    enum class Kind : u8 { PastArray, OverReturnAddress, Refusal };

    Kind kind;
    CodeAddress pc;  // of the store, or where the post returns to
    Cycle from;      // a look from then on mostly sees all that it needs
    Cycle at;
  };

  StrayFinder(const Program& program, const VariableLayout& layout, const Scheduler& scheduler);

  void clear();
  void read(std::span<const LoggedStep> steps, std::size_t firstNew);
  // The first and the latest of those that look alike.
  std::vector<Stray> strays() const;

 private:
  using Steps = std::span<const LoggedStep>;  // up to the one in hand

  Extent indexedArrayOf(CodeAddress pc) const;
  void followArrayStore(Steps steps);
  void followReturn(Steps steps);
  void note(Stray::Kind kind, CodeAddress pc, u32 detail, Steps steps, std::size_t stepsBack);

  const Program& program_;
  const VariableLayout& layout_;
  std::optional<u8> full_;
  CodeAddress postStart_ = 0, postEnd_ = 0;

  std::unordered_map<CodeAddress, Extent> lastArrays_;  // by the instruction that has stored there
  // By address above SP: one more than the instruction that has stored there since a return last passed it, or 0.
  std::vector<CodeAddress> stackStores_;
  std::size_t lowestStore_ = 0;
  std::map<std::tuple<Stray::Kind, CodeAddress, u32>, std::pair<Stray, Stray>> found_;
};

}  // namespace micafuzz
