// The features of a run that its log shows: flows between contexts, orders of tasks, carries and depths of the stack.
#pragma once

#include "fuzz/search/coverage.h"
#include "trace/windows/log_reader.h"

namespace micafuzz {

class TraitReader final : public LogReader {
 public:
  using Sink = std::function<void(Coverage::Trait, u64 value, Cycle time)>;

  explicit TraitReader(Sink sink) : sink_(std::move(sink)) {}

  void began() override;
  void read(const AccessRecord& record, const VariableLayout& layout, AccessRecord::Index from,
            AccessRecord::Index end) override;

 private:
  struct Definition {
    u32 watch = 0;  // those of earlier ones need no clearing
    Vector context = RESET_vect;
    CodeAddress pc = 0;
    CodeAddress lastUse = 0;
  };

  void noteDepth(const LoggedStep& step);
  void noteFlow(const LoggedStep& step, Vector context, const VariableLayout& layout);

  Sink sink_;
  u32 watch_ = 0;
  std::vector<Definition> definitions_;  // by address
  std::optional<u64> lastTask_;
  u16 lowestSp_ = 0;
};

}  // namespace micafuzz
