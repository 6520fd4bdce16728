// The windows that a log leaves open, whether or not anything has struck them: for each access, what its run does next
// with the same thing, and when an interrupt can come in between.
#pragma once

#include "trace/windows/footprint.h"

namespace micafuzz {

struct Gap {
  // The next step with the same byte: a store after a load, a load after a store, or SLEEP after a load.
  enum class Sequel : u8 { None, Update, Scratch, Sleep };
  enum class Fit : u8 { None, WithOtherValues, Exact };

  CodeAddress pc = 0;
  u16 address = 0;
  bool stores = false;
  Sequel sequel = Sequel::None;
  CodeAddress sequelPc = 0;
  // The access is one of a pass over a number or over members. Bytes are bits, as in a Footprint.
  CodeAddress nextPartPc = 0;
  u64 early = 0, late = 0;  // no late ones: the pass is over, or cannot be struck here
  u64 changed = 0;          // by its stores

  // Whether an intruder makes a window of the way to the sequel, and of that to the next part.
  Fit fitOfSequel(const Footprint& intruder) const;
  Fit fitOfParts(const Footprint& intruder) const;
};

class GapFinder {
 public:
  using Index = AccessRecord::Index;
  static constexpr Index kNone = ~Index{0};

  struct Links {
    u32 run = 0;
    Index lastClosed = kNone;  // an interrupt that is raised during this step is the first to come after the access
    Index sequel = kNone;
    Index nextPart = kNone;
    u32 pass = 0;
    u64 early = 0;
  };

  // The bytes on a stack that count as shared.
  void find(const AccessRecord& record, const VariableLayout& layout, const std::vector<bool>& isShared);
  const Links& linksOf(Index index) const { return links_[index]; }
  Gap gapAfter(const AccessRecord& record, Index access) const;

 private:
  struct Pass {
    u64 bytes = 0, changed = 0;
  };

  void findPasses(const AccessRecord& record, const VariableLayout& layout, const std::vector<bool>& isShared);
  void findSequels(const AccessRecord& record);

  std::vector<Links> links_;
  std::vector<bool> isInHandler_;  // by run
  std::vector<Pass> passes_;
  std::array<std::vector<Index>, 2> nextAccess_;  // by address, outside and inside handlers
};

}  // namespace micafuzz
