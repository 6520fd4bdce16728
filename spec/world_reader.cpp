// From the declarations to formulas over numbered signals.
#include <fmt/format.h>

#include "core-avr/input.h"
#include "sched/files/nearest_names.h"
#include "spec/formula_natives.h"
#include "spec/world.h"

namespace micafuzz {
namespace {

constexpr std::size_t kLargestFormula = 5000;
constexpr std::size_t kMostSignals = 256;

template <class Work>
auto atLineOf(const Json& source, Work work) try {
  return work();
} catch (const InputError& error) {
  throw InputError(fmt::format("spec:{}: {}", source.at("line").get<int>(), error.what()));
}

void refuseUnknownDivisors(const Formula& formula) {
  if ((formula.op == Formula::Op::Divide || formula.op == Formula::Op::Modulo) &&
      (!formula.operands[1].isConstant() || formula.operands[1].value <= 0)) {
    throw InputError("an environment's formula may divide only by a positive constant");
  }
  std::ranges::for_each(formula.operands, refuseUnknownDivisors);
}

}  // namespace

World::World(const Json& description) : lookahead_(description.at("lookahead")) {
  const Json& signals = description.at("signals");
  if (signals.size() > kMostSignals)
    throw InputError(fmt::format("spec: more than the limit of {} signals", kMostSignals));
  for (const Json& each : signals) {
    const Signal::Kind kind = each.contains("formula") ? Signal::Kind::Defined
                              : each.at("is_input")    ? Signal::Kind::Input
                                                       : Signal::Kind::Output;
    const bool isBoolean = each.at("start").is_boolean();
    std::optional<Bounds> bounds;
    if (isBoolean || each.contains("from")) bounds = {each.value("from", i64{0}), each.value("to", i64{1})};
    if (kind == Signal::Kind::Input) inputs_.push_back(signals_.size());
    signals_.push_back({each.at("name"), kind, isBoolean, bounds, constantOf(each.at("start")).value});
  }
  const auto forEachDefinition = [&](auto work) {
    for (std::size_t index = 0; index < signals_.size(); ++index) {
      if (!signals[index].contains("formula")) continue;
      const Json& source = signals[index]["formula"];
      signals_[index].definition = atLineOf(source, [&] { return work(signals_[index], source); });
    }
  };
  forEachDefinition([&](const Signal& signal, const Json& source) {
    Formula formula = read(source);
    if (signal.isBoolean && formula.type == Formula::Type::Number)
      throw InputError("a definition of a number needs a start value");
    if (!signal.isBoolean && formula.type == Formula::Type::Boolean)
      throw InputError("a condition must start as true or false");
    return formula;
  });
  forEachDefinition([&](const Signal& signal, const Json&) {
    Formula formula = expanded(signal.definition, 0);
    formula.forEachName([&](const Formula& name) { noteAge(name); });
    return formula;
  });

  for (const Json& each : description.at("constraints"))
    constraints_.push_back({readCondition(each, false), each.at("line")});
  for (const Json& each : description.at("properties")) {
    const Json& source = each.at("formula");
    properties_.push_back({readCondition(source, true), source.at("line"), each.at("name"), each.at("is_assumption")});
  }
  for (const Json& each : description.at("chances")) {
    chances_.push_back(
        {readCondition(each.at("wish"), false), readCondition(each.at("condition"), false), each.at("probability")});
  }
  for (const Json& each : description.at("stages")) {
    stages_.push_back({readCondition(each.at("goal"), false), readCondition(each.at("keeping"), false)});
  }
}

Formula World::read(const Json& source) const {
  Formula formula = parseFormula(source.at("text").get<std::string>(), [&](const std::string& name) {
    const auto signal = std::ranges::find(signals_, name, &Signal::name);
    if (signal != signals_.end()) return nameOf(static_cast<std::size_t>(signal - signals_.begin()));
    if (source.at("constants").contains(name)) return constantOf(source["constants"][name]);
    std::vector<std::string> known;
    for (const Signal& each : signals_) known.push_back(each.name);
    throw InputError(unknownName(name, "an input, an output, a definition or a constant", known));
  });
  refuseUnknownDivisors(formula);
  return formula;
}

void World::noteAge(const Formula& name) {
  int& oldest = signals_[static_cast<std::size_t>(name.value)].oldestAge;
  oldest = std::max(oldest, name.age);
  oldestAge_ = std::max(oldestAge_, oldest);
}

// Of the present step, only inputs and outputs are left.
Formula World::expanded(const Formula& formula, std::size_t depth) const {
  std::size_t size = 0;
  return formula.with([&](const Formula& name) {
    const Signal& signal = signals_[static_cast<std::size_t>(name.value)];
    if (name.age != 0 || signal.kind != Signal::Kind::Defined) return name;
    if (depth > signals_.size()) throw InputError(quote(signal.name) + " is defined by itself; use previous");
    Formula definition = expanded(signal.definition, depth + 1);
    if ((size += definition.size()) > kLargestFormula)
      throw InputError("with its definitions, the formula is too large");
    return definition;
  });
}

Formula World::readCondition(const Json& source, bool maySeeOutputs) {
  return atLineOf(source, [&] {
    Formula formula = expanded(read(source), 0);
    if (formula.type != Formula::Type::Boolean) throw InputError("the formula gives a number, not a condition");
    formula.forEachName([&](const Formula& name) {
      noteAge(name);
      const Signal& signal = signals_[static_cast<std::size_t>(name.value)];
      if (!maySeeOutputs && name.age == 0 && signal.kind == Signal::Kind::Output) {
        throw InputError(
            fmt::format("inputs are chosen before the output {0} is known; use previous({0})", signal.name));
      }
    });
    return formula;
  });
}

}  // namespace micafuzz
