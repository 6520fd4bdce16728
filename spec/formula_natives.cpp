#include "spec/formula_natives.h"

#include "core-avr/input.h"

namespace micafuzz {
namespace {

class ModelFormulas {
 public:
  struct Parsed {
    Formula formula;
    std::vector<std::string> names;
    bool looksBack;
  };

  const Parsed& parsed(const std::string& text) {
    if (const auto known = parsed_.find(text); known != parsed_.end()) return known->second;
    std::vector<std::string> names;
    Formula formula = parseFormula(text, [&](const std::string& name) {
      if (std::ranges::count(names, name) == 0) names.push_back(name);
      return Formula{Formula::Op::Name, Formula::Type::Unknown, std::ranges::find(names, name) - names.begin()};
    });
    bool looksBack = false;
    formula.forEachName([&](const Formula& name) { looksBack |= name.age != 0; });
    return parsed_[text] = {std::move(formula), std::move(names), looksBack};
  }

  // Null if it depends on a name that has no value, as in a slice.
  Json evaluate(const std::string& text, const Json& values) {
    const Parsed& known = parsed(text);
    const Formula result = known.formula.with([&](const Formula& name) {
      const std::string& key = known.names[static_cast<std::size_t>(name.value)];
      return values.contains(key) ? constantOf(values[key]) : name;
    });
    if (!result.isConstant()) return nullptr;
    for (const Json& each : values) {
      if (each.is_string() && constantOf(each).value == result.value) return each;
    }
    if (result.value >> 62 == 1) return textIn(text, result.value);
    return result.type == Formula::Type::Boolean ? Json(result.value != 0) : Json(result.value);
  }

  double distance(const std::string& text, const Json& values) {
    const Parsed& known = parsed(text);
    return known.formula.distance(true, [&](const Formula& name) {
      return constantOf(values.at(known.names[static_cast<std::size_t>(name.value)])).value;
    });
  }

 private:
  // The text in quotes that a hash stands for.
  static Json textIn(std::string_view formula, i64 hash) {
    const auto length = static_cast<std::size_t>(hash >> 32 & 0xFFFF);
    for (std::size_t start = 0; start < formula.size(); ++start) {
      if (Formula::text(formula.substr(start, length)).value == hash) return formula.substr(start, length);
    }
    return hash;
  }

  std::map<std::string, Parsed> parsed_;
};

}  // namespace

Formula constantOf(const Json& value) {
  if (value.is_boolean()) return Formula::truth(value);
  if (value.is_string()) return Formula::text(value.get<std::string>());
  if (!value.is_number_integer())
    throw InputError("a formula can use only whole numbers, Booleans and texts; write a function");
  return Formula::number(value);
}

void addFormulaNatives(Natives& natives) {
  const auto formulas = std::make_shared<ModelFormulas>();
  natives["formula_names"] = [=](const Json& in) -> Json { return formulas->parsed(in.at(0)).names; };
  natives["formula_looks_back"] = [=](const Json& in) -> Json { return formulas->parsed(in.at(0)).looksBack; };
  natives["formula_value"] = [=](const Json& in) { return formulas->evaluate(in.at(0), in.at(1)); };
  natives["formula_distance"] = [=](const Json& in) -> Json { return formulas->distance(in.at(0), in.at(1)); };
}

}  // namespace micafuzz
