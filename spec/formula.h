// The expressions in quotes: Lua's operators on whole numbers and Booleans, in a form that can be solved and measured.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core-avr/types.h"

namespace micafuzz {

struct Formula {
  // clang-format off
  enum class Op : u8 {
    Constant, Name,
    Not, And, Or, Less, AtMost, Equal,
    Add, Subtract, Multiply, Divide, Modulo, Abs, Min, Max, IfElse
  };
  // clang-format on
  enum class Type : u8 { Unknown, Boolean, Number };

  Op op = Op::Constant;
  Type type = Type::Boolean;
  i64 value = 1;  // of a Constant, where true is 1; of a Name, its number
  int age = 0;    // of a Name: how many steps ago, or if negative, ahead
  std::vector<Formula> operands{};

  static Formula truth(bool value) { return {Op::Constant, Type::Boolean, value}; }
  static Formula number(i64 value) { return {Op::Constant, Type::Number, value}; }
  // A text is only ever compared, so a hash stands for it.
  static Formula text(std::string_view text);
  // Folds constants. Throws InputError if the types do not fit.
  static Formula of(Op op, std::vector<Formula> operands);

  bool isConstant() const { return op == Op::Constant; }

  // With each Name replaced.
  Formula with(const std::function<Formula(const Formula& name)>& replace) const;
  Formula aged(int steps) const;
  void forEachName(const std::function<void(const Formula& name)>& visit) const;
  std::size_t size() const;

  using Valuation = std::function<i64(const Formula& name)>;
  i64 evaluate(const Valuation& valueOf) const;
  // 0 if it has the wanted value, else how far the numbers are from giving it (Tracey's branch distance).
  double distance(bool wanted, const Valuation& valueOf) const;
};

inline Formula operator!(Formula one) { return Formula::of(Formula::Op::Not, {std::move(one)}); }
inline Formula operator&(Formula one, Formula other) {
  return Formula::of(Formula::Op::And, {std::move(one), std::move(other)});
}
inline Formula operator|(Formula one, Formula other) {
  return Formula::of(Formula::Op::Or, {std::move(one), std::move(other)});
}

// `resolve` gives what a name stands for, or a path into the firmware such as "var.slots[0].key". Both throw
// InputError.
Formula parseFormula(std::string_view text, const std::function<Formula(const std::string& name)>& resolve);

}  // namespace micafuzz
