// What a set of cases covers of one image, with names and source places. All text is safe to print.
#pragma once

#include "fuzz/adequacy/criterion.h"
#include "trace/calls/code_map.h"
#include "trace/contexts/run_recorder.h"
#include "trace/flow_graphs/structure.h"

namespace micafuzz {

constexpr std::array<std::string_view, 5> kBlockKindNames{"idle", "entry", "atomic", "non-atomic", "exit"};
constexpr std::array<std::string_view, 5> kEdgeKindNames{"within", "idle", "preemption", "resumption", "task-order"};

struct ImageCoverage {
  struct Tally {
    std::size_t covered = 0;
    std::size_t total = 0;
    std::size_t revealed = 0;  // of both: those that the static analysis lacks, and a run has shown
  };
  struct Node {
    FlowBlock block;
    std::string routine;  // empty for the idle node
    SourcePlace place;
    bool covered;
  };
  struct Edge {
    FlowEdge::Kind kind;
    std::size_t from, to;  // in `nodes`
    bool covered;
  };
  // A store and a load in different contexts, each as `lineOf` gives it.
  struct SharedUse {
    std::string variable, store, load;
    bool covered;
  };
  // A requirement that no case meets. "`what` `other`" is a sentence.
  struct Gap {
    SourcePlace place;
    std::string what;
    std::string other;
  };
  struct TreeNode {
    std::string routine;
    std::size_t parent;
  };
  struct Code {
    SourcePlace place;
    RunRecord::Count count;
    bool isBranch;
  };
  struct Entry {
    SourcePlace opening;
    u64 calls;
  };

  std::string image;
  bool isComplete = true;  // no limit cut the analysis or a run short
  ByCriterion<Tally> tallies;
  ByCriterion<std::vector<Gap>> gaps;           // by file and line, else by address
  std::vector<std::vector<TreeNode>> contexts;  // posting trees, breadth first
  std::vector<Node> nodes;                      // a routine's are together
  std::vector<Edge> edges;
  std::vector<SharedUse> sharedUses;
  std::vector<CodeAddress> executed;
  std::vector<Code> code;        // each instruction that has a source line
  std::vector<Entry> functions;  // those that have one
};

ImageCoverage describeCoverage(const SharedImage& image, const Program& program, const Scheduler& scheduler,
                               const Structure& structure, const RunRecord& record);

// "send at radio.c:52", "send+0x1a" or "0x4f2".
std::string lineOf(const SourcePlace& place);

}  // namespace micafuzz
