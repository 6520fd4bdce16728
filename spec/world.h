// A specification's environment, after Lutess: signals that take a value at each step, constraints on the inputs,
// and properties of the outputs. Throws InputError, with the line in front as "spec:12: ".
#pragma once

#include <deque>

#include "spec/sandbox.h"
#include "spec/solver.h"

namespace micafuzz {

class World {
 public:
  using Values = std::vector<i64>;  // of the inputs, or of all signals

  struct State {
    u64 step = 0;
    std::deque<Values> past;  // the latest first, as far back as any formula looks
    Values inputs;            // of the step that is under way
    std::size_t stage = 0;    // of `along`
    std::size_t target = 0;   // the property that `guide` aims at
  };
  struct Verdict {
    std::vector<std::size_t> exercised;  // properties and assumptions, in the order of their declaration
    std::optional<std::size_t> broken;
    std::string values;
  };

  // From runtime/environment.lua.
  explicit World(const Json& description);

  bool hasInputs() const { return !inputs_.empty(); }
  bool hasProperties() const;
  State begin() const;

  // Begins a step, with the `wanted` inputs if they are allowed.
  void choose(State& state, Random& random, const std::optional<Values>& wanted) const;
  Verdict finish(State& state, const Values& outputs) const;

  bool allows(const State& state, const Values& inputs) const;
  std::vector<Values> allowed(const State& state, std::size_t most) const;

  // Which sequences to give: all that some outputs allow, or those with which some outputs break a property, or
  // those with which outputs that keep the assumptions do.
  enum class Knowledge : u8 { Allowed, BlackBox, GreyBox };
  // Nothing if there are more than `most`. `onFound` gets their number so far.
  std::optional<std::vector<std::vector<Values>>> sequences(unsigned length, Knowledge knowledge, std::size_t most,
                                                            const std::function<void(std::size_t)>& onFound = {}) const;

  // As a case holds them: "inputs button=true temperature=21".
  std::string stepFor(const Values& inputs) const;

 private:
  struct Signal {
    enum class Kind : u8 { Input, Output, Defined };

    std::string name;
    Kind kind;
    bool isBoolean;
    std::optional<Bounds> bounds;
    i64 start;
    Formula definition{};
    int oldestAge = 0;  // at which any formula reads it
  };
  struct Statement {
    Formula formula;
    int line;
    std::string name{};
    bool isAssumption = false;
  };
  struct Chance {
    Formula wish, condition;
    double probability;
  };
  struct Stage {
    Formula goal, keeping;
  };

  // world_reader.cpp
  Formula read(const Json& source) const;
  Formula readCondition(const Json& source, bool maySeeOutputs);
  void noteAge(const Formula& name);
  Formula expanded(const Formula& formula, std::size_t depth) const;

  Formula nameOf(std::size_t signal, int age = 0) const;
  std::string shown(std::size_t signal, i64 value) const;
  Formula knowing(const State& state, const Formula& formula) const;
  Formula constraints() const;
  Formula future(int steps, bool assuming) const;
  Solutions solve(const State& state, const Formula& formula, int steps = 1) const;
  // The key need only tell it from the other formulas of this world; the state is added.
  Solutions solve(const State& state, const KeyedFormula& formula, int steps = 1) const;
  [[noreturn]] void reportContradiction(const State& state) const;
  std::optional<KeyedFormula> guidance(State& state, const KeyedFormula& wish, Random& random) const;
  KeyedFormula approach(const State& state, std::size_t stage) const;

  std::vector<Signal> signals_;
  std::vector<std::size_t> inputs_;
  std::vector<Statement> constraints_;
  std::vector<Statement> properties_;
  std::vector<Chance> chances_;
  std::vector<Stage> stages_;
  int lookahead_ = 0;
  int oldestAge_ = 1;
  mutable Solver solver_;
};

}  // namespace micafuzz
