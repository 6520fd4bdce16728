// Hangs. Firmware may stop on purpose, so standing still is a failure only where it can be proven a deadlock, where the
// same inputs with other timing keep the firmware going, or where it waits for input that cannot reach it.
//
// A search first asks the cheap questions about the run in hand, and then has a suspect judged.
#pragma once

#include "oracle/hangs/question_finder.h"
#include "oracle/races/race.h"

namespace micafuzz {

class HangOracle {
 public:
  // How long to wait for a channel that is not overdue yet. The given case has no other to be compared with.
  enum class Look : u8 { Brief, Thorough, AtGivenCase };

  // How far `suspect` may run on.
  static Cycle reachOf(const TestCase& test) { return stretchOf(test) + test.clock.hz / 16; }

  HangOracle(const TestCase& given, Engine engine);

  // Runs `simulation` on until the mote shows the signs of life that the given case shows. Mostly that is soon. If it
  // does not, gives the place that a verdict would name.
  std::optional<CodeAddress> suspect(Simulation& simulation, u16 node, Look look);
  // A case that may show a deaf receiver. Adds its instructions to `work`.
  std::optional<TestCase> suspectDeafness(const Simulation& simulation, u64& work) {
    return questions_.unansweredAfter(simulation, work);
  }
  // Of the last stretch of the case.
  std::optional<Race> judge(const TestCase& test, u16 node);

 private:
  struct Signs {
    std::optional<WaitLoop> loop;  // at the start
    bool leftLoop = false;
    bool output = false;
    bool ended = false;
  };
  struct Usual {
    Signs signs;
    Life life;
  };

  static Signs observe(Simulation& simulation, u16 node, Cycle until, Life& life, bool seeksLoop = true);
  // Those that every quarter of the last stretch shows.
  Signs steadySigns(const TestCase& test, Life& life);
  const Usual& usual();
  std::map<OutputChannel, Cycle> awaitedChannels(Cycle now, Look look);
  std::optional<std::string> judgeStandstill(const TestCase& test, const Signs& signs);
  CodeAddress placeOfLastWait(TestCase test);

  TestCase given_;
  Simulation simulation_;
  std::optional<Usual> usual_;
  QuestionFinder questions_{simulation_, given_};
};

}  // namespace micafuzz
