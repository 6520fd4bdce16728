#include <catch2/catch.hpp>
#include <set>

#include "core-avr/input.h"
#include "core-avr/random.h"
#include "fuzz/models/genetic_search.h"
#include "fuzz/models/identification.h"
#include "fuzz/models/tour.h"

namespace micafuzz::testing {
namespace {

Automaton automatonOf(std::size_t states, std::vector<Automaton::Transition> transitions) {
  Automaton automaton{{}, std::move(transitions)};
  for (std::size_t state = 0; state < states; ++state) automaton.states.push_back({"s" + std::to_string(state)});
  return automaton;
}

// The first transition into each state comes from an earlier one, so all are reachable.
Automaton randomCostedAutomaton(Random& random, std::size_t states, std::size_t transitions, u64 dearest) {
  Automaton automaton = automatonOf(states, {});
  for (auto& state : automaton.states) state.isAccepting = random.oneIn(2);
  for (std::size_t next = 1; next <= transitions; ++next) {
    const std::size_t from = random.below(std::min(next, states)), to = next < states ? next : random.below(states);
    automaton.transitions.push_back({from, to, "go", "", random.between(1, dearest)});
  }
  return automaton;
}

using CostAndWalks = std::pair<u64, std::size_t>;

// Dijkstra over (state, transitions taken). Gives the most transitions that finished walks can take, and their price.
std::pair<int, CostAndWalks> tourByBruteForce(const Automaton& automaton) {
  std::pair<int, CostAndWalks> best{};
  std::set<std::tuple<u64, std::size_t, std::size_t, u32>> queue{{0, 1, 0, 0}};
  std::set<std::pair<std::size_t, u32>> settled;
  while (!queue.empty()) {
    const auto [cost, walks, state, taken] = queue.extract(queue.begin()).value();
    if (!settled.emplace(state, taken).second) continue;
    if (automaton.states[state].isAccepting) {
      if (std::popcount(taken) > best.first) best = {std::popcount(taken), {cost, walks}};
      queue.emplace(cost, walks + 1, 0, taken);
    }
    for (std::size_t index = 0; index < automaton.transitions.size(); ++index) {
      const auto& each = automaton.transitions[index];
      if (each.from == state) queue.emplace(cost + each.cost, walks, each.to, taken | 1U << index);
    }
  }
  return best;
}

bool isJoinedUp(const Automaton& automaton, const Walk& walk) {
  std::size_t state = 0;
  for (const std::size_t index : walk) {
    if (automaton.transitions.at(index).from != state) return false;
    state = automaton.transitions[index].to;
  }
  return !walk.empty();
}

// A complete machine on the inputs 'a' onwards, with the outputs 0 and 1.
struct MealyTable {
  struct Cell {
    std::size_t to, output;
  };
  std::vector<std::vector<Cell>> rows;

  const Cell& cell(std::size_t state, const std::string& step) const {
    return rows[state][static_cast<std::size_t>(step[0] - 'a')];
  }
};

// Whether `table`, started in `start`, gives every output that `model` defines from `modelStart`.
bool conformsTo(const MealyTable& table, std::size_t start, const Automaton& model, std::size_t modelStart) {
  std::vector<std::pair<std::size_t, std::size_t>> pairs{{modelStart, start}};
  for (std::size_t next = 0; next < pairs.size(); ++next) {
    for (const auto& each : model.transitions) {
      if (each.from != pairs[next].first) continue;
      const auto [to, output] = table.cell(pairs[next].second, each.step);
      if (std::to_string(output) != each.output) return false;
      if (std::ranges::count(pairs, std::pair{each.to, to}) == 0) pairs.emplace_back(each.to, to);
    }
  }
  return true;
}

bool passesSuite(const MealyTable& table, const Automaton& model, const CheckingSuite& suite) {
  for (const Walk& walk : suite.walks) {
    std::size_t state = 0;
    for (const std::size_t index : walk) {
      const auto [to, output] = table.cell(state, model.transitions[index].step);
      if (std::to_string(output) != model.transitions[index].output) return false;
      state = to;
    }
  }
  return true;
}

// Whether some word that is defined in both states gives different outputs.
bool answerDifferently(const Automaton& model, std::size_t one, std::size_t other) {
  std::vector<std::pair<std::size_t, std::size_t>> pairs{{one, other}};
  for (std::size_t next = 0; next < pairs.size(); ++next) {
    for (const auto& first : model.transitions) {
      for (const auto& second : model.transitions) {
        if (pairs[next] != std::pair{first.from, second.from} || first.step != second.step) continue;
        if (first.output != second.output) return true;
        if (std::ranges::count(pairs, std::pair{first.to, second.to}) == 0) pairs.emplace_back(first.to, second.to);
      }
    }
  }
  return false;
}

// A model whose states are reachable and can be told apart, and a correct implementation of it.
std::pair<Automaton, MealyTable> randomMinimalMachine(Random& random, std::size_t states, char inputs, bool isPartial) {
  for (;;) {
    Automaton model = automatonOf(states, {});
    MealyTable table;
    std::set<std::size_t> reached{0};
    for (std::size_t state = 0; reached.contains(state); ++state) {
      auto& row = table.rows.emplace_back();
      for (char step = 'a'; step < 'a' + inputs; ++step) {
        row.push_back({random.below(states), random.below(2)});
        if (isPartial && random.oneIn(4)) continue;
        model.transitions.push_back({state, row.back().to, {step}, std::to_string(row.back().output)});
        reached.insert(row.back().to);
      }
    }
    bool isGood = table.rows.size() == states;
    for (std::size_t one = 0; one < states; ++one) {
      for (std::size_t other = 0; other < one; ++other) isGood = isGood && answerDifferently(model, one, other);
    }
    if (isGood) return {model, table};
  }
}

// Changes each cell, from the row `firstRow` on, to every output and target. Counts the suite's wrong verdicts.
int misjudgedMutants(MealyTable table, const Automaton& model, const CheckingSuite& suite, std::size_t firstRow = 0) {
  int wrong = 0;
  for (std::size_t row = firstRow; row < table.rows.size(); ++row) {
    for (MealyTable::Cell& cell : table.rows[row]) {
      const MealyTable::Cell original = cell;
      for (std::size_t choice = 0; choice < 2 * table.rows.size(); ++choice) {
        cell = {choice / 2, choice % 2};
        wrong += passesSuite(table, model, suite) != conformsTo(table, 0, model, 0);
      }
      cell = original;
    }
  }
  return wrong;
}

bool isWellFormedSuite(const Automaton& model, CheckingSuite suite) {
  std::ranges::sort(suite.walks);
  const auto isPrefix = [](const Walk& one, const Walk& next) {
    return std::ranges::mismatch(one, next).in1 == one.end();
  };
  return std::ranges::adjacent_find(suite.walks, isPrefix) == suite.walks.end() &&
         std::ranges::all_of(suite.walks, [&](const Walk& walk) { return isJoinedUp(model, walk); });
}

std::string notesOf(const CheckingSuite& suite) {
  std::string text;
  for (const std::string& note : suite.notes) text += note + "\n";
  return text;
}

// How many steps follow `heading` in the notes; 0 if it is not there.
long notedLength(const CheckingSuite& suite, const std::string& heading) {
  for (const std::string& note : suite.notes) {
    if (note.starts_with(heading)) return std::ranges::count(note, ',') + 1;
  }
  return 0;
}

// Tries every word of up to `longest` steps on two inputs; 0 if none gives each of `states` an answer of its own.
long shortestIdentifyingLength(const MealyTable& table, const std::vector<std::size_t>& states, long longest) {
  for (long length = 1; length <= longest; ++length) {
    for (std::size_t word = 0; word < std::size_t{1} << length; ++word) {
      std::vector<std::size_t> answers(table.rows.size());
      for (std::size_t start = 0; start < answers.size(); ++start) {
        for (std::size_t state = start, step = 0; static_cast<long>(step) < length; ++step) {
          const auto [to, output] = table.rows[state][word >> step & 1];
          answers[start] = 2 * answers[start] + output;
          state = to;
        }
      }
      const auto isUnique = [&](std::size_t state) { return std::ranges::count(answers, answers[state]) == 1; };
      if (std::ranges::all_of(states, isUnique)) return length;
    }
  }
  return 0;
}

// Approach level plus the normalised branch distance of the first guard that fails.
double penaltyOfGuardedPath(const std::vector<i64>& genes) {
  const i64 a = genes[0], b = genes[1], c = genes[2], d = genes[3];
  double level = 4;
  for (const i64 distance : {std::abs(a - 12345), std::abs(b - 2 * a - 7), std::abs(a + b + c - 60000),
                             std::max<i64>(c + 1 - d, 0) + std::abs(d % 97 - 13)}) {
    --level;
    if (distance != 0) return level + static_cast<double>(distance) / static_cast<double>(distance + 1);
  }
  return 0;
}

}  // namespace

TEST_CASE("a tour has the cost and the number of walks that brute force finds") {
  Random random(1);
  for (int round = 0; round < 600; ++round) {
    const u64 dearest = std::array<u64, 3>{1, 4, 1'000'000}[random.below(3)];
    const std::size_t states = random.between(1, 6);
    const Automaton automaton = randomCostedAutomaton(random, states, random.between(states - 1, 9), dearest);
    const Tour tour = transitionTour(automaton);
    std::set<std::size_t> taken;
    u64 cost = 0;
    for (const Walk& walk : tour.walks) {
      REQUIRE(isJoinedUp(automaton, walk));
      REQUIRE(automaton.states[automaton.transitions[walk.back()].to].isAccepting);
      taken.insert(walk.begin(), walk.end());
      for (const std::size_t index : walk) cost += automaton.transitions[index].cost;
    }
    REQUIRE(tour.cost == cost);
    REQUIRE(tour.deadEnds == automaton.transitions.size() - taken.size());
    REQUIRE(tourByBruteForce(automaton) == std::pair{int(taken.size()), CostAndWalks{cost, tour.walks.size()}});
  }
}

TEST_CASE("a tour may be deep, but not endless") {
  const auto chainThenFan = [](std::size_t chain, std::size_t fan) {
    Automaton automaton = automatonOf(chain + 2, {});
    for (std::size_t state = 0; state < chain; ++state) automaton.transitions.push_back({state, state + 1, "on"});
    automaton.transitions.insert(automaton.transitions.end(), fan, {chain, chain + 1, "out"});
    return automaton;
  };
  CHECK(transitionTour(chainThenFan(50'000, 3)).cost == 3 * 50'001);
  CHECK_THROWS_WITH(transitionTour(chainThenFan(3'999, 4'000)), Catch::Contains("16000000 steps"));
}

TEST_CASE("checking suites fail just the mutants that differ, of complete and of partial machines") {
  Random random(2);
  const bool isPartial = GENERATE(false, true);
  int withSequence = 0, withStandIn = 0;
  for (int round = 0; round < 100; ++round) {
    const char inputs = random.oneIn(2) ? 2 : 3;
    const auto [model, table] = randomMinimalMachine(random, random.between(2, 6), inputs, isPartial);
    std::vector<CheckingSuite> suites{wMethod(model, 0), uioMethod(model), distinguishingSequenceMethod(model)};
    withStandIn += notesOf(suites[1]).find("stands in") != std::string::npos;
    if (suites[2].walks.empty()) suites.pop_back();
    withSequence += suites.size() == 3;
    for (const CheckingSuite& suite : suites) {
      REQUIRE(isWellFormedSuite(model, suite));
      REQUIRE(misjudgedMutants(table, model, suite) == 0);
      REQUIRE_THAT(notesOf(suite), !Catch::Contains("told apart"));
    }
  }
  CHECK(withSequence > 0);
  CHECK(withStandIn > 0);
}

TEST_CASE("checking suites judge every implementation with three states rightly") {
  Random random(3);
  for (int round = 0; round < 8; ++round) {
    auto [model, table] = randomMinimalMachine(random, 3, 2, round % 2 == 1);
    int wrong = 0;
    for (const CheckingSuite& suite : {wMethod(model, 0), uioMethod(model), distinguishingSequenceMethod(model)}) {
      for (std::size_t code = 0; code < 6 * 6 * 6 * 6 * 6 * 6 && !suite.walks.empty(); ++code) {
        for (std::size_t cell = 0, rest = code; cell < 6; ++cell, rest /= 6) {
          table.rows[cell / 2][cell % 2] = {rest % 3, rest % 6 / 3};
        }
        wrong += passesSuite(table, model, suite) && !conformsTo(table, 0, model, 0);
      }
    }
    REQUIRE(wrong == 0);
  }
}

TEST_CASE("the W method finds a fault in an added state only if it allows for one") {
  Random random(4);
  int missedWithout = 0;
  for (int round = 0; round < 60; ++round) {
    const auto [model, table] = randomMinimalMachine(random, 4, 2, round % 2 == 1);
    const CheckingSuite plain = wMethod(model, 0), wider = wMethod(model, 1);
    REQUIRE(isWellFormedSuite(model, wider));
    for (std::size_t cell = 0; cell < 8; ++cell) {
      MealyTable larger = table;
      larger.rows.push_back(table.rows[std::exchange(larger.rows[cell / 2][cell % 2].to, 4)]);
      REQUIRE(misjudgedMutants(larger, model, wider, 4) == 0);
      missedWithout += misjudgedMutants(larger, model, plain, 4);
    }
  }
  CHECK(missedWithout > 0);
}

TEST_CASE("UIO and distinguishing sequences are as short as any") {
  Random random(5);
  constexpr long kLongest = 8;
  const auto ifShort = [](long length) { return length > kLongest ? 0 : length; };
  for (int round = 0; round < 100; ++round) {
    const auto [model, table] = randomMinimalMachine(random, 5, 2, false);
    REQUIRE(ifShort(notedLength(distinguishingSequenceMethod(model), "distinguishing sequence:")) ==
            shortestIdentifyingLength(table, {0, 1, 2, 3, 4}, kLongest));
    const std::size_t state = random.below(5);
    REQUIRE(ifShort(notedLength(uioMethod(model), "UIO sequence of state s" + std::to_string(state))) ==
            shortestIdentifyingLength(table, {state}, kLongest));
  }
}

TEST_CASE("sequences that do not exist are reported") {
  // 'a' merges s0 with s1, and 'b' merges it with s2, both without a difference in output.
  const Automaton model = automatonOf(
      3, {{0, 1, "a", "0"}, {1, 1, "a", "0"}, {2, 0, "a", "1"}, {0, 2, "b", "0"}, {1, 0, "b", "1"}, {2, 2, "b", "0"}});
  const CheckingSuite suite = distinguishingSequenceMethod(model);
  CHECK(suite.walks.empty());
  CHECK(notesOf(suite) == "no distinguishing sequence exists\n");
  CHECK_THAT(notesOf(uioMethod(model)),
             Catch::Contains("state s0 has no UIO sequence; the characterising set stands in for it") &&
                 Catch::Contains("UIO sequence of state s1: b\n") && Catch::Contains("UIO sequence of state s2: a\n"));
}

TEST_CASE("a search that gives up does not claim that no sequence exists") {
  // Inputs only permute the states, so a sequence exists; but one state in 60 answers, so it has at least 59 steps.
  Automaton model = automatonOf(60, {});
  for (std::size_t state = 0; state < 60; ++state) {
    model.transitions.push_back({state, (state + 1) % 60, "turn", state == 0 ? "click" : ""});
    model.transitions.push_back({state, state * 7 % 60, "stir"});
  }
  CHECK(notesOf(distinguishingSequenceMethod(model)) ==
        "no distinguishing sequence was found within the search limit\n");
}

TEST_CASE("states that cannot be told apart are named, and the others are still checked") {
  const Automaton twins = automatonOf(3, {{0, 1, "a", "0"}, {1, 2, "a", "1"}, {2, 1, "a", "0"}});
  for (const CheckingSuite& suite : {wMethod(twins, 0), uioMethod(twins), distinguishingSequenceMethod(twins)}) {
    CHECK_THAT(notesOf(suite),
               Catch::Contains("states s0 and s2 cannot be told apart") && Catch::Contains("at most 2"));
    CHECK(misjudgedMutants({{{{1, 0}}, {{0, 1}}}}, twins, suite) == 0);
  }
  const Automaton guarded = automatonOf(2, {{0, 1, "open", "0"}, {1, 0, "close", "1"}});
  for (const CheckingSuite& suite : {wMethod(guarded, 0), uioMethod(guarded), distinguishingSequenceMethod(guarded)}) {
    CHECK_THAT(notesOf(suite), Catch::Contains("states s0 and s1 cannot be told apart") && Catch::Contains("may miss"));
    CHECK(suite.walks == std::vector<Walk>{{0, 1}});
  }
  CHECK(wMethod(automatonOf(1, {}), ~0U).walks.empty());
}

TEST_CASE("machines that the checking methods cannot take are refused") {
  CHECK_THROWS_WITH(uioMethod(automatonOf(1, {{0, 0, "beep", "", 1, true}})), Catch::Contains("'beep' in state 's0'"));
  CHECK_THROWS_WITH(wMethod(automatonOf(2, {{0, 0, "a"}, {0, 1, "a"}}), 0), Catch::Contains("two transitions for 'a'"));
  const Automaton loops = automatonOf(1, {{0, 0, "a"}, {0, 0, "b"}});
  CHECK(wMethod(loops, 14).walks.size() == 1 << 15);  // 15 * 2^15 steps, but 16 * 2^16 are too many
  CHECK_THROWS_AS(wMethod(loops, 15), InputError);
  CHECK_THROWS_AS(wMethod(loops, ~0U), InputError);
}

TEST_CASE("a drawing merges parallel transitions and keeps labels as text") {
  Automaton automaton = automatonOf(2, {{0, 1, "a", "x"}, {0, 1, "b"}, {0, 1, "c", "", 1, true}});
  CHECK_THAT(drawAutomaton(automaton), Catch::Contains("start -> s0;") && !Catch::Contains("peripheries") &&
                                           Catch::Contains(R"(s0 -> s1 [label="a / x\nb"];)") &&
                                           Catch::Contains(R"(s0 -> s1 [label="c", style=dashed];)"));
  automaton.states = {{"\"]; &lt; \\N\n", false}, {std::string(59, 'x') + "\xC3\xA9"}};
  CHECK_THAT(drawAutomaton(automaton), Catch::Contains(R"(s0 [label="\"]; &amp;lt; \\N\\x0a"];)") &&
                                           Catch::Contains(std::string(59, 'x') + R"(...", peripheries=2];)"));
}

TEST_CASE("the genetic search gets through guards that blind guesses do not") {
  const std::vector<i64> sizes(4, 1 << 16);
  u64 spent = 0;
  for (u64 seed = 0; seed < 20; ++seed) {
    const Evolved evolved = evolve(sizes, penaltyOfGuardedPath, seed, 200'000);
    REQUIRE(evolved.penalty == 0);
    REQUIRE(penaltyOfGuardedPath(evolved.genes) == 0);
    REQUIRE(evolve(sizes, penaltyOfGuardedPath, seed, 200'000).evaluations == evolved.evaluations);
    spent += evolved.evaluations;
  }
  Random random(6);
  double best = 4;
  for (std::vector<i64> genes(4); spent > 0; --spent) {
    for (i64& gene : genes) gene = low16(random.next());
    best = std::min(best, penaltyOfGuardedPath(genes));
  }
  CHECK(best > 0);
}

TEST_CASE("the genetic search keeps to its ranges and its budget") {
  const std::vector<i64> sizes{1, 2, i64{1} << 40};
  u64 inRange = 0;
  const auto hopeless = [&](const std::vector<i64>& genes) {
    inRange += std::ranges::equal(genes, sizes, [](i64 gene, i64 size) { return gene >= 0 && gene < size; });
    return 1.0;
  };
  CHECK(evolve(sizes, hopeless, 1, 10'001).evaluations == 10'001);
  CHECK(inRange == 10'001);
  const Evolved none = evolve({}, hopeless, 1, 100);
  CHECK((none.genes.empty() && none.penalty == 1 && none.evaluations == 1));
}

}  // namespace micafuzz::testing
