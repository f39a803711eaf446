// Computes an expression, and how far a condition is from holding.

#include <algorithm>
#include <cmath>
#include <limits>

#include "base/numbers.h"
#include "study/constraints/expression.h"

namespace kriger::constraints {
namespace {

using Kind = Term::Kind;

constexpr double kNaN = std::numeric_limits<double>::quiet_NaN();
// Lets 0.1 + 0.2 equal 0.3.
constexpr double kRounding = 1e-12;
// Further than any comparison of finite numbers.
constexpr double kFar = 1000;

struct Number {
  double value = 0;
  // The largest term of the sum that it is, which sets its rounding error.
  double reach = 0;
  // It depends on an inactive parameter.
  bool is_absent = false;
};

// How far a condition is from being true, and from being false. With an absent
// operand it is both, and with an undefined one neither.
struct Truth {
  double to_true = 0;
  double to_false = 0;
};

Number Plain(double value) { return {value, std::abs(value)}; }

Truth Answer(bool holds, double distance) {
  distance = std::clamp(std::log1p(distance), 1e-300, kFar);
  return holds ? Truth{0, distance} : Truth{distance, 0};
}

// As in Python, it has the divisor's sign.
double Remainder(double a, double b) {
  double rest = std::fmod(a, b);
  if (rest != 0 && (rest < 0) != (b < 0)) rest += b;
  if (IsWhole(a) && IsWhole(b)) return rest;
  const double off = std::min(std::abs(rest), std::abs(b - rest));
  return off <= kRounding * std::abs(a) ? 0 : rest;
}

double Combine(Kind kind, double a, double b) {
  if (std::isnan(a) || std::isnan(b)) return kNaN;
  switch (kind) {
    case Kind::kAdd:
      return a + b;
    case Kind::kSubtract:
      return a - b;
    case Kind::kMultiply:
      return a * b;
    case Kind::kDivide:
      return b == 0 ? kNaN : a / b;
    case Kind::kFloorDivide:
      return std::round((a - Remainder(a, b)) / b);
    case Kind::kModulo:
      return Remainder(a, b);
    case Kind::kPower:
      return a == 0 && b < 0 ? kNaN : std::pow(a, b);
    case Kind::kMinimum:
      return std::min(a, b);
    default:
      return std::max(a, b);
  }
}

class Evaluation {
 public:
  explicit Evaluation(std::span<const double> point) : point_(point) {}

  Truth Judge(const Term& term) const {
    switch (term.kind) {
      case Kind::kLess:
      case Kind::kAtMost:
      case Kind::kEqual:
      case Kind::kSame:
        return Compare(term);
      case Kind::kActive:
        return Answer(!std::isnan(point_[term.parameter]), 1);
      case Kind::kNot: {
        const Truth inner = Judge(term.operands[0]);
        return {inner.to_false, inner.to_true};
      }
      case Kind::kAnd:
      case Kind::kOr:
        return Join(term);
      case Kind::kChoose: {
        const Truth test = Judge(term.operands[0]);
        const Truth yes = Judge(term.operands[1]);
        const Truth no = Judge(term.operands[2]);
        return {
            std::min(test.to_true + yes.to_true, test.to_false + no.to_true),
            std::min(test.to_true + yes.to_false, test.to_false + no.to_false)};
      }
      default:
        const Number number = Compute(term);
        return number.is_absent ? Truth() : Answer(number.value != 0, 1);
    }
  }

 private:
  Number Compute(const Term& term) const {
    if (term.kind == Kind::kNumber) return Plain(term.number);
    if (term.kind == Kind::kParameter) return Look(term);
    if (term.kind >= Kind::kLess) return Decide(term);
    const Number a = Compute(term.operands[0]);
    if (a.is_absent) return a;
    if (term.kind == Kind::kFunction) return Plain(term.function(a.value));
    const Number b = Compute(term.operands[1]);
    if (b.is_absent) return b;
    Number result = Plain(Combine(term.kind, a.value, b.value));
    if (term.kind == Kind::kAdd || term.kind == Kind::kSubtract) {
      result.reach = std::max(a.reach, b.reach);
    }
    return result;
  }

  Number Look(const Term& term) const {
    const double coordinate = point_[term.parameter];
    if (std::isnan(coordinate)) return {.is_absent = true};
    if (term.table.empty()) return Plain(coordinate);
    // The last item stands for every category that is no longer listed.
    return Plain(term.table[std::min(static_cast<size_t>(coordinate),
                                     term.table.size() - 1)]);
  }

  // The number that a condition stands for, or chooses.
  Number Decide(const Term& term) const {
    const bool chooses = term.kind == Kind::kChoose;
    const Truth truth = Judge(chooses ? term.operands[0] : term);
    if (truth.to_true == 0 && truth.to_false == 0) return {.is_absent = true};
    if (truth.to_true > 0 && truth.to_false > 0) return Plain(kNaN);
    const bool holds = truth.to_true == 0;
    return chooses ? Compute(term.operands[holds ? 1 : 2])
                   : Plain(holds ? 1 : 0);
  }

  Truth Compare(const Term& term) const {
    const Number a = Compute(term.operands[0]);
    const Number b = Compute(term.operands[1]);
    if (a.is_absent || b.is_absent) return {};
    if (!std::isfinite(a.value) || !std::isfinite(b.value)) return {kFar, kFar};
    const double gap = std::abs(a.value - b.value);
    if (term.kind == Kind::kLess) return Answer(a.value < b.value, gap);
    if (term.kind == Kind::kAtMost) return Answer(a.value <= b.value, gap);
    const double slack = IsWhole(a.value) && IsWhole(b.value)
                             ? 0
                             : kRounding * std::max(a.reach, b.reach);
    const bool is_equal = gap <= slack;
    return Answer(is_equal, is_equal || term.kind == Kind::kSame ? 1 : gap);
  }

  // All of an `and` must become true, but any one may become false.
  Truth Join(const Term& term) const {
    const bool is_and = term.kind == Kind::kAnd;
    double all = 0;
    double any = std::numeric_limits<double>::infinity();
    for (const Term& operand : term.operands) {
      const Truth truth = Judge(operand);
      all += is_and ? truth.to_true : truth.to_false;
      any = std::min(any, is_and ? truth.to_false : truth.to_true);
    }
    return is_and ? Truth{all, any} : Truth{any, all};
  }

  const std::span<const double> point_;
};

}  // namespace

double Violation(const Term& condition, std::span<const double> point) {
  return Evaluation(point).Judge(condition).to_true;
}

}  // namespace kriger::constraints
