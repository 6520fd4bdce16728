#include "spec/formula.h"

#include <algorithm>
#include <boost/crc.hpp>
#include <cmath>

#include "core-avr/input.h"

namespace micafuzz {
namespace {

using Operator = Formula::Op;

i64 inRange(__int128_t value) {
  if (value != static_cast<i64>(value)) throw InputError("a number in a formula does not fit into 64 bits");
  return static_cast<i64>(value);
}

// Division rounds down, as in Lua. With a positive divisor Z3 does the same.
i64 applyOperator(Operator op, __int128_t one, __int128_t other) {
  if ((op == Operator::Divide || op == Operator::Modulo) && other <= 0)
    throw InputError("a formula may divide only by a positive number");
  switch (op) {
    case Operator::Not: return one == 0;
    case Operator::Less: return one < other;
    case Operator::AtMost: return one <= other;
    case Operator::Equal: return one == other;
    case Operator::Add: return inRange(one + other);
    case Operator::Subtract: return inRange(one - other);
    case Operator::Multiply: return inRange(one * other);
    case Operator::Divide: return inRange(one / other - (one % other < 0));
    case Operator::Modulo: return inRange((one % other + other) % other);
    case Operator::Abs: return inRange(one < 0 ? -one : one);
    case Operator::Min: return inRange(std::min(one, other));
    default: return inRange(std::max(one, other));
  }
}

Formula::Type typeOfResult(Operator op, const std::vector<Formula>& operands) {
  using Type = Formula::Type;
  const auto demand = [&](std::size_t index, Type type) {
    if (type == Type::Unknown || operands[index].type == Type::Unknown || operands[index].type == type) return;
    throw InputError(type == Type::Boolean
                         ? "a number stands where a condition must; compare it, or use if_else(condition, a, b)"
                         : "a condition stands where a number must; an input or output needs `with` to be "
                           "one, and a `define` a start");
  };
  if (op == Operator::IfElse) demand(0, Type::Boolean);
  if (op == Operator::IfElse || op == Operator::Equal) {
    demand(operands.size() - 1, operands[operands.size() - 2].type);
    return op == Operator::IfElse ? operands[1].type : Type::Boolean;
  }
  for (std::size_t index = 0; index < operands.size(); ++index)
    demand(index, op <= Operator::Or ? Type::Boolean : Type::Number);
  return op <= Operator::Equal ? Type::Boolean : Type::Number;
}

}  // namespace

Formula Formula::text(std::string_view text) {
  boost::crc_32_type crc;
  crc.process_bytes(text.data(), text.size());
  return number(i64{1} << 62 | static_cast<i64>(text.size()) << 32 | crc.checksum());
}

Formula Formula::of(Op op, std::vector<Formula> operands) {
  const Type type = typeOfResult(op, operands);
  if (op == Op::And || op == Op::Or) {
    const bool decisive = op == Op::Or;
    std::vector<Formula> open;
    for (Formula& each : operands) {
      if (each.isConstant() && (each.value != 0) == decisive) return truth(decisive);
      if (each.op == op) {
        std::ranges::move(each.operands, std::back_inserter(open));
      } else if (!each.isConstant()) {
        open.push_back(std::move(each));
      }
    }
    if (open.size() <= 1) return open.empty() ? truth(!decisive) : std::move(open.front());
    return {op, type, 0, 0, std::move(open)};
  }
  if (op == Op::IfElse && operands[0].isConstant()) return std::move(operands[operands[0].value != 0 ? 1 : 2]);
  if (!std::ranges::all_of(operands, &Formula::isConstant)) return {op, type, 0, 0, std::move(operands)};
  return {Op::Constant, type, applyOperator(op, operands.front().value, operands.back().value)};
}

// What a decided condition guards is left alone, as it may divide by zero.
Formula Formula::with(const std::function<Formula(const Formula& name)>& replace) const {
  if (op <= Op::Name) return op == Op::Name ? replace(*this) : *this;
  std::vector<Formula> replaced;
  for (const Formula& each : operands) {
    const Formula& last = replaced.emplace_back(each.with(replace));
    if (!last.isConstant()) continue;
    if (op == Op::IfElse && replaced.size() == 1) return operands[last.value != 0 ? 1 : 2].with(replace);
    if (op == (last.value != 0 ? Op::Or : Op::And)) break;
  }
  return of(op, std::move(replaced));
}

Formula Formula::aged(int steps) const {
  return with([&](Formula name) {
    name.age += steps;
    return name;
  });
}

void Formula::forEachName(const std::function<void(const Formula& name)>& visit) const {
  if (op == Op::Name) visit(*this);
  for (const Formula& each : operands) each.forEachName(visit);
}

std::size_t Formula::size() const {
  std::size_t sum = 1;
  for (const Formula& each : operands) sum += each.size();
  return sum;
}

i64 Formula::evaluate(const Valuation& valueOf) const {
  const auto holds = [&](const Formula& each) { return each.evaluate(valueOf) != 0; };
  switch (op) {
    case Op::Constant: return value;
    case Op::Name: return valueOf(*this);
    case Op::And: return std::ranges::all_of(operands, holds);
    case Op::Or: return std::ranges::any_of(operands, holds);
    case Op::IfElse: return operands[holds(operands[0]) ? 1 : 2].evaluate(valueOf);
    default:
      return applyOperator(op, operands[0].evaluate(valueOf), operands.size() > 1 ? operands[1].evaluate(valueOf) : 0);
  }
}

double Formula::distance(bool wanted, const Valuation& valueOf) const {
  if ((evaluate(valueOf) != 0) == wanted) return 0;
  if (op == Op::Not) return operands[0].distance(!wanted, valueOf);
  if (op == Op::Less || op == Op::AtMost || op == Op::Equal) {
    return 1 + std::abs(static_cast<double>(operands[0].evaluate(valueOf)) -
                        static_cast<double>(operands[1].evaluate(valueOf)));
  }
  if (op != Op::And && op != Op::Or) return 1;
  const bool needsAll = wanted == (op == Op::And);
  double result = needsAll ? 0 : HUGE_VAL;
  for (const Formula& each : operands) {
    double part = 1;
    try {
      part = each.distance(wanted, valueOf);
    } catch (const InputError&) {  // an earlier operand guards this one
    }
    result = needsAll ? result + part : std::min(result, part);
  }
  return result;
}

}  // namespace micafuzz
