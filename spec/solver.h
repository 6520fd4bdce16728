// The solutions of a formula. Z3 is only ever asked whether there is one in a box, never for one of its own choice,
// so a seed gives the same inputs with every version of it.
#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <unordered_map>

#include "core-avr/random.h"
#include "spec/formula.h"

namespace micafuzz {

struct Bounds {
  i64 least, most;

  auto operator<=>(const Bounds&) const = default;
};

// A formula that is costly to build, and is built only if the solver has not met its key. No key, no shortcut.
struct KeyedFormula {
  std::string key;
  std::function<Formula()> build;
};

// Keeps its answers, for all threads.
class Solver {
 public:
  Solver();
  ~Solver();

 private:
  friend class Solutions;
  class Z3;

  struct Problem {
    std::string_view text;
    std::optional<Formula> formula;  // if it has no names but the chosen, and so needs no solver to test a point
    std::map<std::vector<Bounds>, bool> answers;
  };

  std::mutex mutex_;
  std::unique_ptr<Z3> z3_;
  std::unordered_map<std::string, Problem> byText_;
  std::unordered_map<std::string, Problem*> byKey_;
  std::size_t rememberedBytes_ = 0;
};

// Holds the solver for as long as it lives. Throws InputError if Z3 gives up.
class Solutions {
 public:
  using Point = std::vector<i64>;
  using BoundsOf = std::function<std::optional<Bounds>(const Formula& name)>;

  // A solution gives values to `chosen`, which must have bounds. The formula's other names may be anything in theirs.
  Solutions(Solver& solver, const KeyedFormula& formula, std::vector<Formula> chosen, const BoundsOf& boundsOf);

  bool exist() { return allows(whole_); }
  // Uniformly, unless solutions are many, yet very thin within their bounding box. There must be one.
  Point pick(Random& random);
  // In lexicographic order, until `visit` returns false. Says whether it got through.
  bool forEach(const std::function<bool(const Point&)>& visit);

 private:
  using Box = std::vector<Bounds>;

  Solver::Problem& pose(Formula formula, const BoundsOf& boundsOf);
  bool hasOthers() const { return !problem_->formula; }
  bool allows(const Box& box);
  bool contains(const Point& point);
  void tighten(Box& box);
  bool visitBox(Box& box, const std::function<bool(const Point&)>& visit);

  Solver& solver_;
  std::scoped_lock<std::mutex> lock_;
  std::vector<Formula> chosen_;
  Box whole_;
  Solver::Problem* problem_ = nullptr;
};

}  // namespace micafuzz
