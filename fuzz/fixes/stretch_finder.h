// From steps of a run to the smallest stretch of source that holds them all, and from there to its code.
#pragma once

#include "fuzz/fixes/passage.h"
#include "oracle/fix.h"
#include "sched/intervention.h"

namespace micafuzz {

class StretchFinder {
 public:
  struct Found {
    Fix::Stretch stretch;
    std::vector<CodeAddress> code;
    CodeAddress start;  // where the first of the steps entered it
  };

  // `program` must outlive it.
  StretchFinder(const SharedImage& image, const Program& program) : image_(image), source_(image), program_(program) {}

  // In the innermost function that the steps do not leave. What a library does counts as its caller's line.
  Found around(const Passage& passage, std::size_t first, std::size_t last) const;
  void addTo(AtomicCode& atomic, const std::vector<CodeAddress>& code) const;
  // A call from the user's source into code that has none.
  struct LibraryCall {
    std::size_t first, last;  // its steps
    std::set<u16> state;      // the variables and registers that they name
  };
  std::vector<LibraryCall> libraryCallsIn(const Passage& passage) const;

 private:
  // One of the calls or inlined calls that lead to a step.
  struct Level {
    Passage::Spot spot;
    ScopedLine line;
  };

  std::vector<Level> levelsOf(const Passage& passage, std::size_t step) const;
  Fix::Stretch linesOf(const Passage& passage, const std::vector<std::size_t>& telling, std::size_t depth) const;
  bool hasEffect(CodeAddress pc) const;
  bool leavesFunction(CodeAddress pc) const;
  std::vector<CodeAddress> codeOf(const Fix::Stretch& stretch) const;

  SharedImage image_;
  SourceMap source_;
  const Program& program_;
};

// The positions at which the atomic code makes an interrupt wait.
std::vector<bool> heldPositions(const Passage& passage, const AtomicCode& atomic);

}  // namespace micafuzz
