#include "fuzz/adequacy/reach.h"

#include <set>

#include "fuzz/search/coverage.h"

namespace micafuzz {
namespace {

// Motes with one image share their features, so this has the same ones as the whole network.
TestCase oneMoteOfEachImage(const TestCase& given) {
  TestCase few;
  few.clock = given.clock;
  std::set<SharedImage> seen;
  for (const MoteSetup& mote : given.motes) {
    if (seen.insert(mote.image).second) few.motes.push_back(mote);
  }
  return few;
}

// Follows the code from where it is known to have been, along the outcomes that its branches have had.
class ReachWalk {
 public:
  ReachWalk(const Program& program, Reach& reach) : program_(program), reach_(reach) {}

  void run() {
    findWaysOut();
    std::vector<CodeAddress> pending = knownPlaces();
    while (!pending.empty()) {
      const auto spot = reach_.instructions.find(pending.back());
      pending.pop_back();
      if (spot == reach_.instructions.end() || std::exchange(spot->second.isReached, true)) continue;
      const auto& [pc, state] = *spot;
      for (const CodeAddress next : successorsOf(pc, state)) {
        if (next == program_.at(pc).k || !isStuckInCall(pc)) pending.push_back(next);
      }
    }
  }

 private:
  std::vector<CodeAddress> knownPlaces() const {
    std::vector<CodeAddress> places{program_.startAddress()};
    for (const auto& [pc, spot] : reach_.instructions) {
      if (spot.wasTaken || spot.wasPassed || spot.struckBy != 0) places.push_back(pc);
      const Symbol* function = spot.wasTaken || spot.wasPassed ? reach_.image->symbols.codeAround(pc) : nullptr;
      if (function != nullptr && function->size > 0) places.push_back(function->address / 2);
      forEachVector(spot.struckBy, [&](Vector vector) { places.push_back(vector * program_.chip().wordsPerVector()); });
    }
    return places;
  }

  std::vector<CodeAddress> successorsOf(CodeAddress pc, const Reach::Spot& spot) const {
    const Instruction& instruction = program_.at(pc);
    std::vector<CodeAddress> next;
    if (instruction.op == Op::Jump || instruction.op == Op::Call || spot.wasTaken) next.push_back(instruction.k);
    if (spot.isBranch ? spot.wasPassed : instruction.op != Op::Jump && !leaves(pc)) next.push_back(program_.after(pc));
    return next;
  }

  bool leaves(CodeAddress pc) const {
    const Op op = program_.at(pc).op;
    return op == Op::Ret || op == Op::Reti || op == Op::Ijmp;
  }

  bool isStuckInCall(CodeAddress pc) const {
    return program_.at(pc).op == Op::Call && !waysOut_.contains(program_.at(pc).k);
  }

  // So that what follows a call of abort, or of a loop that never ended, is not reached.
  void findWaysOut() {
    std::multimap<CodeAddress, CodeAddress> predecessors;
    std::vector<CodeAddress> pending;
    for (const auto& [pc, spot] : reach_.instructions) {
      if (leaves(pc)) pending.push_back(pc);
      for (const CodeAddress next : successorsOf(pc, spot)) predecessors.emplace(next, pc);
    }
    while (!pending.empty()) {
      const CodeAddress pc = pending.back();
      pending.pop_back();
      const bool isCall = program_.at(pc).op == Op::Call;
      if (isStuckInCall(pc) || (isCall && !waysOut_.contains(program_.after(pc))) || !waysOut_.insert(pc).second)
        continue;
      for (auto [each, end] = predecessors.equal_range(pc); each != end; ++each) pending.push_back(each->second);
    }
  }

  const Program& program_;
  Reach& reach_;
  std::set<CodeAddress> waysOut_;  // from which the function's end is reached
};

}  // namespace

std::vector<Reach> reachOf(const TestCase& given, const std::vector<u64>& features) {
  const TestCase few = oneMoteOfEachImage(given);
  Simulation simulation(few, {.cpu = {.engine = Engine::Reference, .countBranches = true}, .watched = {}});
  Coverage reached(simulation);
  reached.add(features);

  std::vector<Reach> all;
  for (std::size_t node = 0; node < few.motes.size(); ++node) {
    const Program& program = simulation.mote(node).board().program();
    Reach& reach = all.emplace_back(Reach{few.motes[node].image, {}});
    for (CodeAddress pc = 0; pc < program.words(); pc += program.at(pc).words) {
      const Instruction& instruction = program.at(pc);
      if (!instruction.isExecutable()) continue;
      Reach::Spot& spot = reach.instructions[pc];
      spot.isBranch = instruction.isConditional();
      spot.wasPassed = spot.isBranch && reached.hasEdge(node, instruction.branchIndex, false);
      spot.wasTaken = spot.isBranch && reached.hasEdge(node, instruction.branchIndex, true);
      for (u8 vector = 0; vector < program.chip().vectorCount(); ++vector) {
        if (reached.has(reached.strikeFeature(node, Vector{vector}, pc))) spot.struckBy |= only(Vector{vector});
      }
    }
    ReachWalk(program, reach).run();
  }
  return all;
}

}  // namespace micafuzz
