#include "fuzz/adequacy/image_coverage.h"

#include <fmt/format.h>

#include <algorithm>

#include "core-avr/input.h"
#include "trace/calls/trampolines.h"

namespace micafuzz {
namespace {

// Symbols can be of any length, and every gap holds a few.
constexpr std::size_t kLongestName = 200;

std::string shortened(const std::string& name) {
  return name.size() <= kLongestName ? name : printable(name.substr(0, kLongestName)) + "...";
}

class CoverageDescriber {
 public:
  CoverageDescriber(const SharedImage& image, const Program& program, const Scheduler& scheduler,
                    const Structure& structure, const RunRecord& record)
      : code_(image), program_(program), scheduler_(scheduler), structure_(structure), record_(record) {}

  ImageCoverage describe() {
    result_.image = printable(code_.image().name);
    result_.isComplete = structure_.isComplete && record_.isComplete;
    for (const PostingTree& tree : structure_.contexts) {
      auto& nodes = result_.contexts.emplace_back();
      for (const PostingTree::Node& node : tree.nodes) nodes.push_back({nameOf(node.routine), node.parent});
    }
    describeGraph();
    describePairs();
    describeBranches();
    describeCode();
    for (std::vector<ImageCoverage::Gap>& gaps : result_.gaps.values) {
      std::ranges::stable_sort(gaps, {}, [](const ImageCoverage::Gap& gap) {
        const bool lacksLine = gap.place.line == 0;
        return std::tuple<bool, const std::string&, unsigned, const std::string&>(
            lacksLine, gap.place.path, lacksLine ? gap.place.address : gap.place.line, gap.what);
      });
    }
    return std::move(result_);
  }

 private:
  const std::string& nameOf(Routine routine) {
    const auto [known, isNew] = names_.try_emplace(routine);
    if (isNew) known->second = shortened(routineName(routine, code_.image(), scheduler_));
    return known->second;
  }

  SourcePlace placeOf(CodeAddress pc) { return withShortNames(code_.placeOf(pc)); }

  static SourcePlace withShortNames(SourcePlace place) {
    for (std::string* name : {&place.function, &place.symbol, &place.file}) *name = shortened(*name);
    return place;
  }

  SourcePlace placeOf(const FlowBlock& block) {
    if (block.kind == FlowBlock::Kind::Idle) return {};
    const auto entry = structure_.entries.find(block.routine);
    const CodeAddress first = entry != structure_.entries.end() ? entry->second : block.start;
    if (block.kind == FlowBlock::Kind::Entry || block.kind == FlowBlock::Kind::Exit) return placeOf(first);
    const Instruction& start = program_.at(block.start);
    const bool isVector = block.routine.kind != Routine::Kind::Task && start.op == Op::Jump;
    if (isVector || behindTrampoline(code_.image(), block.start) != block.start) return placeOf(first);
    // What changes I mostly has a line in <util/atomic.h>, and the next instruction one of the user's.
    const bool changesI = start.op == Op::Bset || start.op == Op::Bclr || (start.op == Op::Store && start.k == SREG);
    return placeOf(block.start + (changesI ? start.words : 0U));
  }

  void count(Criterion criterion, bool isStatic, bool isCovered) {
    ImageCoverage::Tally& tally = result_.tallies[criterion];
    ++tally.total;
    tally.covered += isCovered;
    tally.revealed += !isStatic;
  }

  void describeGraph() {
    std::set<FlowEdge> edges = structure_.requirements.edges;
    edges.insert(record_.edges.begin(), record_.edges.end());
    std::map<FlowBlock, std::size_t> indexOf{{FlowBlock{}, 0}};
    for (const FlowEdge& edge : edges) indexOf.insert({{edge.from, 0}, {edge.to, 0}});
    for (auto& [block, index] : indexOf) {
      index = result_.nodes.size();
      result_.nodes.push_back({block, block == FlowBlock{} ? "" : nameOf(block.routine), placeOf(block), false});
    }
    for (const FlowEdge& edge : edges) {
      const bool isCovered = record_.edges.contains(edge);
      result_.edges.push_back({edge.kind, indexOf[edge.from], indexOf[edge.to], isCovered});
      result_.nodes[indexOf[edge.from]].covered |= isCovered;
      result_.nodes[indexOf[edge.to]].covered |= isCovered;
      if (edge.kind == FlowEdge::Kind::Within) continue;
      count(Criterion::InterContextEdges, structure_.requirements.edges.contains(edge), isCovered);
      if (!isCovered) result_.gaps[Criterion::InterContextEdges].push_back(gapOf(edge));
    }
  }

  ImageCoverage::Gap gapOf(const FlowEdge& edge) {
    const std::string& from = nameOf(edge.from.routine);
    const std::string& to = nameOf(edge.to.routine);
    switch (edge.kind) {
      case FlowEdge::Kind::Preemption: return {placeOf(edge.from), blockName(edge.from) + " is never preempted by", to};
      case FlowEdge::Kind::Resumption: return {placeOf(edge.to), blockName(edge.to) + " is never resumed after", from};
      case FlowEdge::Kind::TaskOrder: return {placeOf(edge.to), to + " is never next in its context after", from};
      default: break;
    }
    if (edge.from == FlowBlock{}) return {placeOf(edge.to), to + " never comes from", "idle"};
    return {placeOf(edge.from), from + " never returns to", "idle"};
  }

  // A block that begins in a helper is told from its like by the call.
  std::string blockName(const FlowBlock& block) {
    const bool isInHelper = block.caller != 0 && code_.placeOf(block.start).symbol != nameOf(block.routine);
    if (!isInHelper) return nameOf(block.routine);
    return fmt::format("{}, by way of {},", nameOf(block.routine), lineOf(placeOf(block.caller)));
  }

  const std::string& variableAt(u16 address) {
    const auto [known, isNew] = variables_.try_emplace(address);
    if (!isNew) return known->second;
    const Symbol* symbol = code_.image().symbols.variableAround(address);
    return known->second =
               symbol != nullptr ? shortened(printable(symbol->sourceName)) : fmt::format("[0x{:x}]", address);
  }

  void describePairs() {
    std::map<DefinitionUse, u16> pairs = structure_.requirements.pairs;
    pairs.insert(record_.pairs.begin(), record_.pairs.end());
    for (const auto& [pair, address] : pairs) {
      const Criterion criterion = pair.crossesContexts ? Criterion::InterContextUses : Criterion::Uses;
      const bool isCovered = record_.pairs.contains(pair);
      count(criterion, structure_.requirements.pairs.contains(pair), isCovered);
      if (pair.crossesContexts) {
        result_.sharedUses.push_back(
            {variableAt(address), lineOf(placeOf(pair.definition)), lineOf(placeOf(pair.use)), isCovered});
      }
      if (isCovered) continue;
      result_.gaps[criterion].push_back(
          {placeOf(pair.use), variableAt(address) + " is never read as stored by", lineOf(placeOf(pair.definition))});
    }
  }

  RunRecord::Count countAt(u32 pc) const {
    return pc < record_.counts.size() ? record_.counts[pc] : RunRecord::Count{};
  }

  void describeBranches() {
    std::set<BranchOutcome> outcomes = structure_.requirements.branches;
    outcomes.insert(record_.branches.begin(), record_.branches.end());
    for (const BranchOutcome& outcome : outcomes) {
      const bool isCovered = record_.branches.contains(outcome);
      count(Criterion::Branches, structure_.requirements.branches.contains(outcome), isCovered);
      if (isCovered) continue;
      result_.gaps[Criterion::Branches].push_back({placeOf(outcome.pc),
                                                   fmt::format("the branch at 0x{:x} is never", 2U * outcome.pc),
                                                   outcome.taken ? "taken" : "passed"});
    }
  }

  void describeCode() {
    for (u32 pc = 0; pc < program_.words(); pc += program_.at(pc).words) {
      const Instruction& instruction = program_.at(pc);
      if (!instruction.isExecutable()) continue;
      if (countAt(pc).executed > 0) result_.executed.push_back(pc);
      const SourcePlace& place = code_.placeOf(pc);
      if (place.line != 0) result_.code.push_back({withShortNames(place), countAt(pc), instruction.isConditional()});
      if (place.offset != 0 || place.symbol.empty()) continue;
      const SourcePlace opening = code_.openingOf(pc);
      if (opening.line != 0) result_.functions.push_back({withShortNames(opening), countAt(pc).executed});
    }
  }

  CodeMap code_;
  const Program& program_;
  const Scheduler& scheduler_;
  const Structure& structure_;
  const RunRecord& record_;
  std::map<Routine, std::string> names_;
  std::map<u16, std::string> variables_;
  ImageCoverage result_;
};

}  // namespace

ImageCoverage describeCoverage(const SharedImage& image, const Program& program, const Scheduler& scheduler,
                               const Structure& structure, const RunRecord& record) {
  return CoverageDescriber(image, program, scheduler, structure, record).describe();
}

std::string lineOf(const SourcePlace& place) {
  if (place.line == 0 && place.function.empty()) return fmt::format("0x{:x}", place.address);
  if (place.line == 0) return fmt::format("{}+0x{:x}", place.function, place.offset);
  return fmt::format("{}{}{}:{}", place.function, place.function.empty() ? "" : " at ", place.file, place.line);
}

}  // namespace micafuzz
