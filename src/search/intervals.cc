#include "search/intervals.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <initializer_list>
#include <optional>

namespace kriger::search {
namespace {

using constraints::Term;
using TermKind = Term::Kind;

// Far more than the rounding error that an equality forgives.
constexpr double kSlack = 1e-10;

struct Interval {
  double low = 0;
  double high = 0;
  // The largest number on the way to it, which bounds its rounding error.
  double reach = 0;
};

// Nothing if the number may be anything, or absent, or undefined.
using Range = std::optional<Interval>;

Range Hull(std::initializer_list<double> values, double reach = 0) {
  for (const double value : values) {
    if (!std::isfinite(value)) return std::nullopt;
    reach = std::max(reach, std::abs(value));
  }
  return Interval{std::min(values), std::max(values), reach};
}

// For an operation that is monotonic in each operand.
template <typename Operation>
Range Corners(const Interval& a, const Interval& b, Operation operation) {
  return Hull({operation(a.low, b.low), operation(a.low, b.high),
               operation(a.high, b.low), operation(a.high, b.high)},
              std::max(a.reach, b.reach));
}

Range Combine(TermKind kind, const Interval& a, const Interval& b) {
  const bool can_divide = b.low > 0 || b.high < 0;
  switch (kind) {
    case TermKind::kAdd:
      return Corners(a, b, std::plus());
    case TermKind::kSubtract:
      return Corners(a, b, std::minus());
    case TermKind::kMultiply:
      return Corners(a, b, std::multiplies());
    case TermKind::kDivide:
      return can_divide ? Corners(a, b, std::divides()) : std::nullopt;
    case TermKind::kFloorDivide: {
      const Range ratio = Combine(TermKind::kDivide, a, b);
      return ratio ? Hull({ratio->low - 1, ratio->high + 1}) : std::nullopt;
    }
    case TermKind::kModulo:
      return can_divide ? Hull({0, b.low, b.high}) : std::nullopt;
    case TermKind::kPower: {
      if (a.low < 0 || (a.low == 0 && b.low <= 0)) return std::nullopt;
      return Corners(a, b, [](double x, double y) { return std::pow(x, y); });
    }
    case TermKind::kMinimum:
      return Corners(a, b, [](double x, double y) { return std::min(x, y); });
    case TermKind::kMaximum:
      return Corners(a, b, [](double x, double y) { return std::max(x, y); });
    default:
      return std::nullopt;
  }
}

class Box {
 public:
  Box(std::span<const double> low, std::span<const double> high)
      : low_(low), high_(high) {}

  bool MayBe(bool truth, const Term& term) const {
    const auto may_be = [&](const Term& part) { return MayBe(truth, part); };
    switch (term.kind) {
      case TermKind::kNot:
        return MayBe(!truth, term.operands[0]);
      case TermKind::kAnd:
      case TermKind::kOr:
        return (term.kind == TermKind::kAnd) == truth
                   ? std::ranges::all_of(term.operands, may_be)
                   : std::ranges::any_of(term.operands, may_be);
      case TermKind::kLess:
      case TermKind::kAtMost:
      case TermKind::kEqual:
      case TermKind::kSame:
        return MayCompare(truth, term);
      default:
        return true;
    }
  }

 private:
  bool MayCompare(bool truth, const Term& term) const {
    const Range a = RangeOf(term.operands[0]);
    const Range b = RangeOf(term.operands[1]);
    if (!a || !b) return true;
    const double slack = kSlack * std::max(a->reach, b->reach);
    const bool may_be_at_most = a->low <= b->high + slack;
    const bool may_be_at_least = a->high + slack >= b->low;
    if (term.kind == TermKind::kLess || term.kind == TermKind::kAtMost) {
      return truth ? may_be_at_most : may_be_at_least;
    }
    const bool is_one_number = a->low == b->high && a->high == b->low;
    return truth ? may_be_at_most && may_be_at_least : !is_one_number;
  }

  Range RangeOf(const Term& term) const {
    if (term.kind == TermKind::kNumber) return Hull({term.number});
    if (term.kind == TermKind::kParameter) {
      const Range range = Hull({low_[term.parameter], high_[term.parameter]});
      if (!range || term.table.empty()) return range;
      if (range->low != range->high) return std::nullopt;
      return Hull({term.table[std::min(static_cast<size_t>(range->low),
                                       term.table.size() - 1)]});
    }
    if (term.kind >= TermKind::kLess) return std::nullopt;
    const Range a = RangeOf(term.operands[0]);
    if (!a) return a;
    if (term.kind == TermKind::kFunction) {
      return a->low == a->high ? Hull({term.function(a->low)}) : std::nullopt;
    }
    const Range b = RangeOf(term.operands[1]);
    return b ? Combine(term.kind, *a, *b) : b;
  }

  std::span<const double> low_;
  std::span<const double> high_;
};

}  // namespace

bool MayHold(const Term& condition, std::span<const double> low,
             std::span<const double> high) {
  return Box(low, high).MayBe(true, condition);
}

}  // namespace kriger::search
