// Brings the pairs of one surveyed case together, and notes what was tried.
#pragma once

#include "fuzz/search/course.h"
#include "fuzz/search/pairs.h"
#include "fuzz/search/surveyed_case.h"

namespace micafuzz {

class Striker {
 public:
  enum class Pass : u8 {
    NewKinds,  // an early instance of each, once
    Again,     // any instance of those whose windows are still unstruck
    Further    // other values, callers and ways of the kinds that were tried
  };
  // A strike where the stack is deepest.
  struct Nest {
    u16 sp;
    Vector vector;
    Candidate candidate;
  };

  Striker(Runner& runner, const Batch& batch, SurveyedCase& surveyed);

  const std::vector<Pair>& pairs() const { return pairs_; }
  // Says whether there was a way to bring the two together.
  bool attempt(const Pair& pair, Pass pass);
  bool isStruck(const Pair& pair) const;
  // Why its windows will be out of reach, if they stay unstruck.
  void noteReach(const Pair& pair);
  // Whether it is where a handler's stack is deepest, below an earlier strike by that handler.
  bool deepens(const Pair& pair, const Nest& nest) const;

  std::vector<Nest> nests;

 private:
  const Observations::Window& firstOf(const Pair& pair) const { return observations_.windows[pair.windows->front()]; }
  bool noteTry(Pair::Keys keys);
  std::vector<WindowId> windowsFitting(const Observations::Window& window, const Intruder& intruder) const;
  std::vector<WindowId> windowsOf(const Pair& pair) const;
  void noteAim(const Observations::Window& window, const Intruder& intruder);
  u64 choicesOf(bool takesAny) const;
  u32 pick(const std::vector<u32>& instances, bool takesAny);

  // Says whether this one was made before and is not worth making again.
  bool repeats(u64 aim);
  bool steer(Course& course, const Pair& pair);
  void arrange(const Meeting& meeting, const Pair& pair);
  bool wakeAndStrike(const Pair& pair, bool takesAny);
  std::vector<Observations::Window> probe(TestCase test, const InterruptEvent& event, Cycle expected, const Pair& pair);
  Cycle reachAfterAccess(const Pair& pair) const;
  void strike(TestCase test, Cycle from, Cycle time, Risk risk);
  void strikeForLonger(TestCase test, const InterruptEvent& tick, Cycle time);
  void strikeWithOtherData(const TestCase& test, Cycle from, Cycle time, Risk risk);

  Runner& runner_;
  SurveyedCase& case_;
  const Candidate& candidate_ = case_.candidate;
  const TestCase& parent_ = case_.parent;
  const Observations& observations_ = case_.observations;
  Random& random_ = runner_.random();
  bool isGlance_;  // it has no runs to spare for the windows nearby
  Pairing pairing_;
  std::vector<Pair> pairs_ = pairing_.pairs();
  Pass pass_ = Pass::NewKinds;
  std::set<u64> aims_;  // the courses taken and the strikes made
};

}  // namespace micafuzz
