#include <fmt/format.h>

#include <algorithm>

#include "core-avr/input.h"
#include "sched/files/nearest_names.h"
#include "sched/files/units.h"
#include "spec/formula.h"

namespace micafuzz {
namespace {

class FormulaParser {
 public:
  FormulaParser(std::string_view text, const std::function<Formula(const std::string&)>& resolve)
      : rest_(text), resolve_(resolve) {}

  Formula parse() {
    if (rest_.size() > kLongest)
      throw InputError(fmt::format("a formula is longer than the limit of {} characters", kLongest));
    Formula formula = binary(0);
    if (!peek().empty()) unexpected();
    return formula;
  }

 private:
  using Op = Formula::Op;

  // This also bounds how deep it nests.
  static constexpr std::size_t kLongest = 2000;
  static constexpr int kUnaryLevel = 5;

  struct Infix {
    std::string_view token;
    int level;
    Op op;
    bool isSwapped = false;
    bool isNegated = false;
  };
  static constexpr std::array<Infix, 13> kInfixes{{{"or", 0, Op::Or, false, false},
                                                   {"and", 1, Op::And, false, false},
                                                   {"<", 2, Op::Less, false, false},
                                                   {"<=", 2, Op::AtMost, false, false},
                                                   {">", 2, Op::Less, true, false},
                                                   {">=", 2, Op::AtMost, true, false},
                                                   {"==", 2, Op::Equal, false, false},
                                                   {"~=", 2, Op::Equal, false, true},
                                                   {"+", 3, Op::Add, false, false},
                                                   {"-", 3, Op::Subtract, false, false},
                                                   {"*", 4, Op::Multiply, false, false},
                                                   {"//", 4, Op::Divide, false, false},
                                                   {"%", 4, Op::Modulo, false, false}}};

  static bool isWordLetter(char letter) { return std::isalnum(low(letter)) != 0 || letter == '_'; }
  static bool isQuoted(std::string_view word) {
    return word.size() > 1 && (word[0] == '"' || word[0] == '\'') && word.back() == word[0];
  }

  std::string_view peek() {
    rest_ = trimmed(rest_);
    if (rest_.empty()) return {};
    if (isWordLetter(rest_[0])) return {rest_.begin(), std::ranges::find_if_not(rest_, isWordLetter)};
    if (rest_[0] == '"' || rest_[0] == '\'')
      return rest_.substr(0, std::max<std::size_t>(rest_.find(rest_[0], 1) + 1, 1));
    const bool isPair = rest_.size() > 1 && std::ranges::count(kInfixes, rest_.substr(0, 2), &Infix::token) > 0;
    return rest_.substr(0, isPair ? 2 : 1);
  }

  bool takeIf(std::string_view token) {
    const bool isNext = peek() == token;
    if (isNext) rest_.remove_prefix(token.size());
    return isNext;
  }

  [[noreturn]] void unexpected() {
    if (peek().empty()) throw InputError("the formula ends too early");
    throw InputError(fmt::format("the formula cannot go on with {}; it has and, or, not, == ~= < <= > >=, + - * // %",
                                 quote(rest_)));
  }

  Formula binary(int level) {
    if (level == kUnaryLevel) return unary();
    Formula left = binary(level + 1);
    while (true) {
      const auto infix = std::ranges::find(kInfixes, peek(), &Infix::token);
      if (infix == kInfixes.end() || infix->level != level) return left;
      takeIf(infix->token);
      std::vector<Formula> operands{std::move(left), binary(level + 1)};
      if (infix->isSwapped) std::swap(operands[0], operands[1]);
      left = Formula::of(infix->op, std::move(operands));
      if (infix->isNegated) left = !std::move(left);
    }
  }

  Formula unary() {
    if (takeIf("not")) return !unary();
    if (takeIf("-")) return Formula::of(Op::Subtract, {Formula::number(0), unary()});
    if (takeIf("(")) {
      Formula inner = binary(0);
      if (!takeIf(")")) unexpected();
      return inner;
    }
    const std::string word(peek());
    const bool isText = isQuoted(word);
    if (!isText && (word.empty() || !isWordLetter(word[0]))) unexpected();
    takeIf(word);
    if (isText) return Formula::text(word.substr(1, word.size() - 2));
    if (word == "true" || word == "false") return Formula::truth(word == "true");
    if (std::isdigit(low(word[0])) != 0) return Formula::number(parseInteger(word, "a number", 0, i64{1} << 60));
    if (takeIf("(")) return function(word);
    return resolve_(word == "var" || word == "reg" || word == "led" ? path(word) : word);
  }

  // All ways to write it give one text.
  std::string path(std::string text) {
    while (peek() == "." || peek() == "[") {
      const bool isIndex = !takeIf(".") && takeIf("[");
      const std::string part(peek());
      const bool isNumber = !part.empty() && std::isdigit(low(part[0])) != 0;
      if (isIndex && isNumber) {
        text += fmt::format("[{}]", parseInteger(part, "an index", 0, 0xFFFF));
      } else if (isIndex && isQuoted(part)) {
        text += fmt::format("[\"{}\"]", part.substr(1, part.size() - 2));
      } else if (isIndex) {
        throw InputError("an index in a formula is a number, or a name in quotes; for any other, write a function");
      } else if (!part.empty() && !isNumber && isWordLetter(part[0])) {
        text += "." + part;
      } else {
        unexpected();
      }
      takeIf(part);
      if (isIndex && !takeIf("]")) unexpected();
    }
    return text;
  }

  Formula function(const std::string& name) {
    std::vector<Formula> arguments;
    do {
      arguments.push_back(binary(0));
    } while (takeIf(","));
    if (!takeIf(")")) unexpected();
    const auto is = [&](std::string_view known, std::size_t count) {
      if (name == known && arguments.size() != count)
        throw InputError(fmt::format("{} takes {} argument(s)", name, count));
      return name == known;
    };
    // `pre` and `when` are older spellings.
    if (is("previous", 1) || is("pre", 1)) return arguments[0].aged(1);
    if (is("implies", 2)) return (!arguments[0]) | arguments[1];
    if (is("abs", 1)) return Formula::of(Op::Abs, std::move(arguments));
    if (is("min", 2)) return Formula::of(Op::Min, std::move(arguments));
    if (is("max", 2)) return Formula::of(Op::Max, std::move(arguments));
    if (is("if_else", 3) || is("when", 3)) return Formula::of(Op::IfElse, std::move(arguments));
    throw InputError(
        unknownName(name, "a function of formulas", {"previous", "implies", "abs", "min", "max", "if_else"}));
  }

  std::string_view rest_;
  const std::function<Formula(const std::string&)>& resolve_;
};

}  // namespace

Formula parseFormula(std::string_view text, const std::function<Formula(const std::string& name)>& resolve) {
  return FormulaParser(text, resolve).parse();
}

}  // namespace micafuzz
