#include "spec/world.h"

#include <fmt/format.h>

#include <utility>

#include "core-avr/input.h"

namespace micafuzz {
namespace {

constexpr int kFarthestGoal = 64;

Formula throughout(int steps, const Formula& formula) {
  std::vector<Formula> all(static_cast<std::size_t>(steps));
  std::ranges::generate(all, [&, ahead = 0]() mutable { return formula.aged(-ahead++); });
  return Formula::of(Formula::Op::And, std::move(all));
}

Formula violationWithin(int steps, const Formula& property) { return !throughout(steps, property); }

KeyedFormula bothOf(const KeyedFormula& one, const KeyedFormula& other) {
  return {one.key + ", " + other.key, [one = one.build, other = other.build] { return one() & other(); }};
}

// What is possible within some steps must be so within more.
std::optional<int> fewestSteps(int most, const std::function<bool(int)>& isPossibleWithin) {
  int tooFew = 0;
  int enough = 1;
  for (; !isPossibleWithin(enough); enough = std::min(2 * enough, most)) {
    if ((tooFew = enough) == most) return std::nullopt;
  }
  while (enough - tooFew > 1) {
    const int middle = (tooFew + enough) / 2;
    (isPossibleWithin(middle) ? enough : tooFew) = middle;
  }
  return enough;
}

}  // namespace

bool World::hasProperties() const { return !std::ranges::all_of(properties_, &Statement::isAssumption); }

Formula World::nameOf(std::size_t signal, int age) const {
  return {Formula::Op::Name, signals_[signal].isBoolean ? Formula::Type::Boolean : Formula::Type::Number,
          static_cast<i64>(signal), age};
}

std::string World::shown(std::size_t signal, i64 value) const {
  return signals_[signal].isBoolean ? fmt::format(" {}={}", signals_[signal].name, value != 0)
                                    : fmt::format(" {}={}", signals_[signal].name, value);
}

std::string World::stepFor(const Values& inputs) const {
  std::string step = "inputs";
  for (std::size_t index = 0; index < inputs.size(); ++index) step += shown(inputs_[index], inputs[index]);
  return step;
}

World::State World::begin() const {
  Values start;
  for (const Signal& signal : signals_) start.push_back(signal.start);
  return {.past = std::deque(static_cast<std::size_t>(oldestAge_), start), .inputs = {}};
}

Formula World::knowing(const State& state, const Formula& formula) const {
  return formula.with([&](const Formula& name) {
    if (name.age <= 0) return name;
    return Formula{Formula::Op::Constant, name.type,
                   state.past[static_cast<std::size_t>(name.age - 1)][static_cast<std::size_t>(name.value)]};
  });
}

Formula World::constraints() const {
  std::vector<Formula> all;
  for (const Statement& each : constraints_) all.push_back(each.formula);
  return Formula::of(Formula::Op::And, std::move(all));
}

// What holds at this step and those that follow.
Formula World::future(int steps, bool assuming) const {
  std::vector<Formula> step{constraints()};
  for (std::size_t index = 0; index < signals_.size(); ++index) {
    if (signals_[index].kind == Signal::Kind::Defined)
      step.push_back(Formula::of(Formula::Op::Equal, {nameOf(index), signals_[index].definition}));
  }
  for (const Statement& each : properties_) {
    if (assuming && each.isAssumption) step.push_back(each.formula);
  }
  return throughout(steps, Formula::of(Formula::Op::And, step));
}

Solutions World::solve(const State& state, const Formula& formula, int steps) const {
  return solve(state, KeyedFormula{"", [&] { return formula; }}, steps);
}

// For the inputs of so many steps.
Solutions World::solve(const State& state, const KeyedFormula& formula, int steps) const {
  std::vector<Formula> chosen;
  for (int ahead = 0; ahead < steps; ++ahead) {
    for (const std::size_t input : inputs_) chosen.push_back(nameOf(input, -ahead));
  }
  KeyedFormula known{formula.key, [&] { return knowing(state, formula.build()); }};
  if (!known.key.empty()) {
    known.key += fmt::format(" for {} after", steps);
    for (std::size_t signal = 0; signal < signals_.size(); ++signal) {
      for (std::size_t age = 0; age < state.past.size() && std::cmp_less(age, signals_[signal].oldestAge); ++age)
        known.key += fmt::format(" {}", state.past[age][signal]);
    }
  }
  return {solver_, known, std::move(chosen),
          [&](const Formula& name) { return signals_[static_cast<std::size_t>(name.value)].bounds; }};
}

// It names constraints of which none can be spared.
void World::reportContradiction(const State& state) const {
  std::vector<bool> isNeeded(constraints_.size(), true);
  std::vector<int> lines;
  for (std::size_t tried = 0; tried < constraints_.size(); ++tried) {
    Formula others;
    for (std::size_t index = 0; index < constraints_.size(); ++index) {
      if (isNeeded[index] && index != tried) others = std::move(others) & constraints_[index].formula;
    }
    isNeeded[tried] = solve(state, others).exist();
    if (isNeeded[tried]) lines.push_back(constraints_[tried].line);
  }
  std::string before;
  for (std::size_t index = 0; index < signals_.size(); ++index) before += shown(index, state.past[0][index]);
  throw InputError(
      fmt::format("spec:{}: the environment is contradictory at step {}: no inputs satisfy line{} {} after{}",
                  lines.at(0), state.step + 1, lines.size() > 1 ? "s" : "", fmt::join(lines, " and "), before));
}

// Inputs from which a property could be broken soonest, if the firmware were so minded.
std::optional<KeyedFormula> World::guidance(State& state, const KeyedFormula& wish, Random& random) const {
  constexpr u64 kStepsPerDetour = 8;
  if (lookahead_ == 0 || !hasProperties() || random.oneIn(kStepsPerDetour)) return std::nullopt;
  const auto aimAnew = [&] {
    do {
      state.target = random.below(properties_.size());
    } while (properties_[state.target].isAssumption);
  };
  if (state.step == 0 || properties_[state.target].isAssumption) aimAnew();
  const auto reaching = [&wish, this, target = state.target](int steps) {
    const auto build = [this, target, steps] {
      return future(steps, true) & violationWithin(steps, properties_[target].formula);
    };
    return bothOf(wish, {fmt::format("breach {} within {}", target, steps), build});
  };
  const auto steps = fewestSteps(lookahead_, [&](int tried) { return solve(state, reaching(tried)).exist(); });
  if (steps.value_or(1) == 1) aimAnew();
  return steps ? std::optional(reaching(*steps)) : std::nullopt;
}

// Inputs from which the stage's goal can be met soonest. If it is too far, those that keep what is to be kept.
KeyedFormula World::approach(const State& state, std::size_t stage) const {
  const auto reaching = [&](int steps) {
    const auto build = [this, stage, steps] {
      const auto& [goal, keeping] = stages_[stage];
      Formula arrival = Formula::truth(false);
      for (int ahead = steps; ahead-- > 0;) arrival = goal.aged(-ahead) | (keeping.aged(-ahead) & std::move(arrival));
      return future(steps, true) & std::move(arrival);
    };
    return KeyedFormula{fmt::format("goal {} within {}", stage, steps), build};
  };
  const auto steps = fewestSteps(kFarthestGoal, [&](int tried) { return solve(state, reaching(tried)).exist(); });
  if (steps) return reaching(*steps);
  return {fmt::format("keeping {}", stage), [this, stage] { return stages_[stage].keeping; }};
}

void World::choose(State& state, Random& random, const std::optional<Values>& wanted) const {
  if (wanted && allows(state, *wanted)) {
    state.inputs = *wanted;
    return;
  }
  KeyedFormula wish{"constraints", [this] { return constraints(); }};
  if (!solve(state, wish).exist()) reportContradiction(state);
  const auto prefer = [&](const KeyedFormula& further) {
    KeyedFormula both = bothOf(wish, further);
    const bool isPossible = solve(state, both).exist();
    if (isPossible) wish = std::move(both);
    return isPossible;
  };
  if (!stages_.empty()) {
    const std::size_t stage = state.stage % stages_.size();
    if (prefer({fmt::format("goal {}", stage), [this, stage] { return stages_[stage].goal; }})) {
      ++state.stage;
    } else {
      prefer(approach(state, stage));
    }
  }
  if (std::optional<KeyedFormula> guided = guidance(state, wish, random)) wish = *std::move(guided);
  for (std::size_t index = 0; index < chances_.size(); ++index) {
    constexpr u64 kFine = u64{1} << 32;
    const Chance& chance = chances_[index];
    const bool comesTrue = static_cast<double>(random.below(kFine)) < chance.probability * kFine;
    prefer({fmt::format("chance {} {}", index, comesTrue),
            [&chance, comesTrue] { return (!chance.condition) | (comesTrue ? chance.wish : !chance.wish); }});
  }
  state.inputs = solve(state, wish).pick(random);
}

World::Verdict World::finish(State& state, const Values& outputs) const {
  Values present(signals_.size());
  const Formula::Valuation valueOf = [&](const Formula& name) {
    return (name.age == 0 ? present
                          : state.past[static_cast<std::size_t>(name.age - 1)])[static_cast<std::size_t>(name.value)];
  };
  for (std::size_t index = 0, input = 0, output = 0; index < signals_.size(); ++index) {
    if (signals_[index].kind == Signal::Kind::Input) present[index] = state.inputs.at(input++);
    if (signals_[index].kind == Signal::Kind::Output) present[index] = outputs.at(output++);
  }
  for (std::size_t index = 0; index < signals_.size(); ++index) {
    if (signals_[index].kind == Signal::Kind::Defined) present[index] = signals_[index].definition.evaluate(valueOf);
  }

  Verdict verdict;
  for (std::size_t index = 0; index < properties_.size() && !verdict.broken; ++index) {
    const Formula& formula = properties_[index].formula;
    // An implication whose premise is false has shown nothing.
    const bool isVacuous = formula.op == Formula::Op::Or && formula.operands[0].op == Formula::Op::Not &&
                           formula.operands[0].evaluate(valueOf) != 0;
    if (formula.evaluate(valueOf) == 0) {
      verdict.broken = index;
    } else if (!isVacuous) {
      verdict.exercised.push_back(index);
    }
  }
  ++state.step;
  if (verdict.broken) {
    verdict.values = fmt::format("at step {}:", state.step);
    for (std::size_t index = 0; index < signals_.size(); ++index) verdict.values += shown(index, present[index]);
  }
  state.past.push_front(std::move(present));
  state.past.pop_back();
  return verdict;
}

bool World::allows(const State& state, const Values& inputs) const {
  if (inputs.size() != inputs_.size()) return false;
  Values present(signals_.size());
  for (std::size_t index = 0; index < inputs.size(); ++index) {
    const Bounds bounds = *signals_[inputs_[index]].bounds;
    if (inputs[index] < bounds.least || inputs[index] > bounds.most) return false;
    present[inputs_[index]] = inputs[index];
  }
  return knowing(state, constraints()).evaluate([&](const Formula& name) {
    return present[static_cast<std::size_t>(name.value)];
  }) != 0;
}

std::vector<World::Values> World::allowed(const State& state, std::size_t most) const {
  std::vector<Values> all;
  const bool isComplete = solve(state, constraints()).forEach([&](const Values& inputs) {
    all.push_back(inputs);
    return all.size() <= most;
  });
  if (!isComplete)
    throw InputError(fmt::format("spec: step {} allows more than the limit of {} inputs; narrow their ranges",
                                 state.step + 1, most));
  if (all.empty()) reportContradiction(state);
  return all;
}

std::optional<std::vector<std::vector<World::Values>>> World::sequences(
    unsigned length, Knowledge knowledge, std::size_t most, const std::function<void(std::size_t)>& onFound) const {
  const int steps = static_cast<int>(length);
  Formula properties;
  for (const Statement& each : properties_) {
    if (!each.isAssumption) properties = std::move(properties) & each.formula;
  }
  Formula wanted = future(steps, knowledge == Knowledge::GreyBox);
  if (knowledge != Knowledge::Allowed) wanted = std::move(wanted) & violationWithin(steps, properties);

  std::vector<std::vector<Values>> all;
  const bool isComplete = solve(begin(), wanted, steps).forEach([&](const Values& point) {
    std::vector<Values>& sequence = all.emplace_back(length);
    for (std::size_t index = 0; index < point.size(); ++index) sequence[index / inputs_.size()].push_back(point[index]);
    if (onFound) onFound(all.size());
    return all.size() <= most;
  });
  return isComplete ? std::optional(std::move(all)) : std::nullopt;
}

}  // namespace micafuzz
