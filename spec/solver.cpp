#include "spec/solver.h"

#include <dlfcn.h>
#include <fmt/format.h>
#include <z3.h>

#include <numeric>
#include <set>

#include "core-avr/input.h"
#include "sched/cancellation.h"

namespace micafuzz {
namespace {

constexpr std::size_t kMostRememberedBytes = 64 << 20;
constexpr std::size_t kBytesPerEntry = 96;
constexpr std::size_t kMostListed = 32;

std::string smtNumber(i64 value) {
  return value < 0 ? fmt::format("(- {})", 0 - static_cast<u64>(value)) : std::to_string(value);
}
std::string smtName(const Formula& name) { return fmt::format("v{}_{}", name.value, -name.age); }

std::string smtWithin(const Formula& name, Bounds bounds) {
  return fmt::format("(assert (<= {} {} {}))", smtNumber(bounds.least), smtName(name), smtNumber(bounds.most));
}

// Every name is an Int there. No text of the user's gets into it.
std::string smt(const Formula& formula) {
  constexpr std::array<std::string_view, 17> kWords{"",  "",  "not", "and", "or",  "<",      "<=",      "=",  "+",
                                                    "-", "*", "div", "mod", "abs", "lesser", "greater", "ite"};
  const bool isBoolean = formula.type == Formula::Type::Boolean;
  if (formula.isConstant()) return isBoolean ? fmt::format("{}", formula.value != 0) : smtNumber(formula.value);
  if (formula.op == Formula::Op::Name) return isBoolean ? fmt::format("(> {} 0)", smtName(formula)) : smtName(formula);
  // As two inequalities it spares Z3 a choice of sign in each step that it looks ahead, and those multiply.
  if ((formula.op == Formula::Op::Less || formula.op == Formula::Op::AtMost) &&
      formula.operands[0].op == Formula::Op::Abs) {
    return fmt::format("(near {} (- {} {}))", smt(formula.operands[0].operands[0]), smt(formula.operands[1]),
                       formula.op == Formula::Op::Less ? 1 : 0);
  }
  std::string text = fmt::format("({}", kWords[static_cast<std::size_t>(formula.op)]);
  for (const Formula& operand : formula.operands) text += fmt::format(" {}", smt(operand));
  return text + ")";
}

}  // namespace

// It is loaded when first needed: linking it would slow the start of every command.
class Solver::Z3 {
 public:
  Z3() : library_(dlopen(MICAFUZZ_Z3_LIBRARY, RTLD_LAZY)) {
    if (library_ == nullptr) throw InputError(fmt::format("environments need Z3: {}", dlerror()));
    find<decltype(Z3_global_param_set)>("Z3_global_param_set")("memory_max_size", "1024");
    context_ = find<decltype(Z3_mk_context)>("Z3_mk_context")(nullptr);
    find<decltype(Z3_set_error_handler)>("Z3_set_error_handler")(context_, nullptr);
    evaluate_ = find<decltype(Z3_eval_smtlib2_string)>("Z3_eval_smtlib2_string");
    evaluate_(context_,
              "(define-fun lesser ((a Int) (b Int)) Int (ite (< a b) a b))"
              "(define-fun near ((a Int) (b Int)) Bool (and (<= a b) (<= (- a) b)))"
              "(define-fun greater ((a Int) (b Int)) Int (ite (< a b) b a)) (push)");
  }
  Z3(const Z3&) = delete;
  Z3& operator=(const Z3&) = delete;
  ~Z3() { find<decltype(Z3_del_context)>("Z3_del_context")(context_); }

  bool isSatisfiable(std::string_view problem, const std::string& further) {
    // The limit counts work, not time, so it is reached on every machine alike. All checks within a push share the
    // limit that held at that push.
    const std::string first =
        posed_ == problem
            ? ""
            : fmt::format("(pop)(set-option :rlimit 0)(push){}(set-option :rlimit 5000000)", posed_ = problem);
    const std::string_view answer =
        evaluate_(context_, fmt::format("{}(push){}(check-sat)(pop)", first, further).c_str());
    if (answer == "sat\n" || answer == "unsat\n") return answer == "sat\n";
    throw InputError(
        "Z3 cannot decide the environment's formulas within its limit; products of inputs are the usual cause");
  }

 private:
  template <class Function>
  Function* find(const char* name) const {
    return reinterpret_cast<Function*>(dlsym(library_, name));
  }

  void* library_;
  Z3_context context_;
  decltype(&Z3_eval_smtlib2_string) evaluate_;
  std::string posed_;
};

Solver::Solver() = default;
Solver::~Solver() = default;

Solutions::Solutions(Solver& solver, const KeyedFormula& formula, std::vector<Formula> chosen, const BoundsOf& boundsOf)
    : solver_(solver), lock_(solver.mutex_), chosen_(std::move(chosen)) {
  for (const Formula& name : chosen_) whole_.push_back(boundsOf(name).value());
  if (solver_.rememberedBytes_ > kMostRememberedBytes) {
    solver_.byKey_.clear();
    solver_.byText_.clear();
    solver_.rememberedBytes_ = 0;
  }
  const auto known = solver_.byKey_.find(formula.key);
  problem_ = known != solver_.byKey_.end() ? known->second : &pose(formula.build(), boundsOf);
  if (!formula.key.empty() && solver_.byKey_.try_emplace(formula.key, problem_).second)
    solver_.rememberedBytes_ += formula.key.size() + kBytesPerEntry;
}

Solver::Problem& Solutions::pose(Formula formula, const BoundsOf& boundsOf) {
  std::string text;
  std::set<std::pair<i64, int>> declared;
  const auto declare = [&](const Formula& name) {
    if (!declared.emplace(name.value, name.age).second) return;
    text += fmt::format("(declare-const {} Int)", smtName(name));
    if (const std::optional<Bounds> bounds = boundsOf(name)) text += smtWithin(name, *bounds);
  };
  std::ranges::for_each(chosen_, declare);
  formula.forEachName(declare);
  text += fmt::format("(assert {})", smt(formula));

  const auto [entry, isNew] = solver_.byText_.try_emplace(std::move(text));
  Solver::Problem& problem = entry->second;
  if (!isNew) return problem;
  problem.text = entry->first;
  solver_.rememberedBytes_ += problem.text.size() + kBytesPerEntry;
  if (declared.size() == chosen_.size()) {
    solver_.rememberedBytes_ += formula.size() * sizeof(Formula);
    problem.formula = std::move(formula);
  }
  return problem;
}

bool Solutions::allows(const Box& box) {
  if (problem_->formula && problem_->formula->isConstant()) return problem_->formula->value != 0;
  if (const auto known = problem_->answers.find(box); known != problem_->answers.end()) return known->second;
  std::string within;
  for (std::size_t index = 0; index < box.size(); ++index) {
    if (box[index] != whole_[index]) within += smtWithin(chosen_[index], box[index]);
  }
  throwIfCancelled();
  if (!solver_.z3_) solver_.z3_ = std::make_unique<Solver::Z3>();
  const bool answer = solver_.z3_->isSatisfiable(problem_->text, within);
  solver_.rememberedBytes_ += sizeof(Bounds) * box.size() + kBytesPerEntry;
  if (solver_.rememberedBytes_ <= kMostRememberedBytes) problem_->answers.emplace(box, answer);
  return answer;
}

bool Solutions::contains(const Point& point) {
  if (hasOthers()) {
    Box box;
    for (const i64 value : point) box.push_back({value, value});
    return allows(box);
  }
  return problem_->formula->evaluate([&](const Formula& name) {
    std::size_t index = 0;
    while (chosen_[index].value != name.value || chosen_[index].age != name.age) ++index;
    return point[index];
  }) != 0;
}

void Solutions::tighten(Box& box) {
  for (Bounds& bounds : box) {
    // Finds the first solution from one end, by halving.
    const auto nearest = [&](i64 from, i64 to) {
      const Bounds all = bounds;
      while (from != to) {
        const i64 middle = std::midpoint(from, to);
        bounds = {std::min(from, middle), std::max(from, middle)};
        allows(box) ? to = middle : from = middle + (from < to ? 1 : -1);
      }
      bounds = all;
      return from;
    };
    bounds.least = nearest(bounds.least, bounds.most);
    bounds.most = nearest(bounds.most, bounds.least);
  }
}

Solutions::Point Solutions::pick(Random& random) {
  Box box = whole_;
  Point point(box.size());
  // Each round that finds nothing fixes one more input. The last has a single point left.
  for (std::size_t fixed = 0;; ++fixed) {
    tighten(box);
    for (int triesLeft = hasOthers() ? 16 : 4096; triesLeft > 0; --triesLeft) {
      for (std::size_t index = 0; index < box.size(); ++index) {
        point[index] = box[index].least +
                       static_cast<i64>(random.between(0, static_cast<u64>(box[index].most - box[index].least)));
      }
      if (contains(point)) return point;
    }
    std::vector<Point> few;
    const auto keep = [&](const Point& each) {
      few.push_back(each);
      return few.size() <= kMostListed;
    };
    if (Box searched = box; !hasOthers() && visitBox(searched, keep)) return few[random.below(few.size())];
    for (Bounds& bounds = box.at(fixed); bounds.least != bounds.most;) {
      const i64 middle = std::midpoint(bounds.least, bounds.most);
      std::array<Bounds, 2> halves{{{bounds.least, middle}, {middle + 1, bounds.most}}};
      if (random.oneIn(2)) std::swap(halves[0], halves[1]);
      bounds = halves[0];
      if (!allows(box)) bounds = halves[1];
    }
  }
}

// The box has a solution.
bool Solutions::visitBox(Box& box, const std::function<bool(const Point&)>& visit) {
  const auto open = std::ranges::find_if(box, [](Bounds each) { return each.least != each.most; });
  if (open == box.end()) {
    Point point;
    for (const Bounds each : box) point.push_back(each.least);
    return visit(point);
  }
  const Bounds all = *open;
  const i64 middle = std::midpoint(all.least, all.most);
  *open = {all.least, middle};
  const bool hasLower = allows(box);
  if (hasLower && !visitBox(box, visit)) return false;
  *open = {middle + 1, all.most};
  const bool goesOn = (hasLower && !allows(box)) || visitBox(box, visit);
  *open = all;
  return goesOn;
}

bool Solutions::forEach(const std::function<bool(const Point&)>& visit) {
  Box box = whole_;
  return !exist() || visitBox(box, visit);
}

}  // namespace micafuzz
