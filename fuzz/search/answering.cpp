#include "fuzz/search/answering.h"

#include <algorithm>

#include "fuzz/inputs/answers.h"
#include "fuzz/search/tuning.h"

namespace micafuzz {
namespace {

class Answering {
 public:
  Answering(Runner& runner, u16 node) : runner_(runner), node_(node) {}

  // Depth first, as a driver asks its questions one after the other.
  void run(const Candidate& candidate) {
    listen(candidate.test, candidate.from, true);
    while (!pending_.empty() && !runner_.isSpent()) {
      const Answer answer = std::move(pending_.back());
      pending_.pop_back();
      runner_.noteTry(keyOf(answer));
      TestCase test = candidate.test;
      test.motes[node_] = answer.setup;
      test.sort();
      listen(test, answer.time - std::min(answer.time, kBeforeAnswer), answer.endsWait);
    }
  }

 private:
  u64 keyOf(const Answer& answer) const { return mix(runner_.accountedNode(node_), answer.key); }

  void listen(const TestCase& test, Cycle from, bool goesOnAnyway) {
    const Mote& mote = runner_.simulation().mote(node_);
    Questions questions(mote, runner_.options().given.motes[node_]);
    tracer_.begin(mote.board().chip(), std::bind_front(&Questions::noteRead, &questions));
    runner_.start(test, {node_, from}, {.listener = &tracer_});
    runner_.runUntil(from);
    const auto now = [&] { return runner_.simulation().now(); };
    const u64 lastStep = mote.cpuState().instructions + kStepsOfAsking;
    while (!runner_.isOver() && now() < from + kLongestAsking && mote.cpuState().instructions < lastStep) {
      runner_.runUntil(now() + kStrideOfAsking, [&](const Event& event) {
        if (event.node == node_) questions.noteEvent(event);
      });
    }
    runner_.trial().judgeWatch();
    Random& random = runner_.random();
    std::vector<Answer> answers =
        questions.answers(test.motes[node_], tracer_.decisions(), runner_.pinLimit().spacing(), random);
    if (test != runner_.root()) runner_.runUntil(now() + random.logBetween(kStrideOfAsking, kLongestAsking / 4));
    const bool isNew = runner_.judge({{}, node_, from, from + kLongestAsking}, false) == Coverage::Novelty::Edge;
    const auto rank = [&](const Answer& each) { return std::pair(runner_.tries(keyOf(each)), ~each.time); };
    std::ranges::stable_sort(answers, {}, rank);
    const auto untried = std::ranges::count_if(answers, [&](const Answer& each) { return rank(each).first == 0; });
    answers.resize(
        std::min(answers.size(), static_cast<std::size_t>(untried) + (isNew || goesOnAnyway ? kAnswersOfRun : 0)));
    std::move(answers.rbegin(), answers.rend(), std::back_inserter(pending_));
  }

  Runner& runner_;
  u16 node_;
  InputTracer tracer_;
  std::vector<Answer> pending_;
};

}  // namespace

void supplyAnswers(Runner& runner, const Batch& batch) {
  if (!batch.candidate.test.isDriven()) Answering(runner, batch.candidate.node).run(batch.candidate);
}

}  // namespace micafuzz
