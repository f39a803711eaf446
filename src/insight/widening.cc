#include "insight/widening.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "base/numbers.h"
#include "insight/statistics.h"

namespace kriger::insight {
namespace {

using Spec = v1::ParameterSpec;

// One end of a range, and the way out from it.
struct End {
  double bound;
  double other_bound;
  bool is_logarithmic;

  double outward() const { return bound > other_bound ? 1 : -1; }

  // A learning rate on a log scale may well pass 1; a probability may not.
  bool IsFraction() const {
    return other_bound >= 0 && other_bound < bound && bound <= 1 &&
           !(is_logarithmic && bound == 1 && other_bound <= 0.01);
  }

  // The natural limit that lies ahead, or infinity.
  double Limit() const {
    if (bound * outward() <= 0) return 0;
    return IsFraction() ? 1 : outward() * INFINITY;
  }

  bool Permits(double value) const {
    const double beyond = (value - Limit()) * outward();
    // A rate of 1 on a log scale is a common bound, and no probability's.
    const bool may_touch = is_logarithmic && Limit() == 1;
    return std::isfinite(value) && (value - bound) * outward() > 0 &&
           (beyond < 0 || (beyond == 0 && may_touch));
  }
};

// Without the last bits of a sum, such as those of 0.1 + 0.2.
double Tidy(double value) {
  const double slack = 1e-12 * std::abs(value);
  return IsWhole(value) ? value : RoundestBetween(value - slack, value + slack);
}

double Target(const End& end) {
  double target = end.bound + (end.bound - end.other_bound) / 2;
  if (end.is_logarithmic) {
    const double ratio = std::pow(end.bound / end.other_bound, end.outward());
    target = end.bound * std::pow(ratio >= 100 ? 10 : 2, end.outward());
    if (end.IsFraction()) target = std::min(target, 1.0);
  }
  if (!end.Permits(target)) {
    return Tidy(end.Limit() + (end.bound - end.Limit()) / 10);
  }
  // Rounding must not take it to the limit either.
  const double slack =
      std::min(std::abs(target - end.bound), std::abs(target - end.Limit())) /
      4;
  return RoundestBetween(target - slack, target + slack);
}

// As many whole steps towards the target as are permitted.
double StepOut(const End& end, double step) {
  const double steps =
      std::max(std::round(std::abs(Target(end) - end.bound) / step), 1.0);
  const auto after = [&](double count) {
    const double value = end.bound + end.outward() * count * step;
    return std::abs(value) < 1e-9 * step ? 0 : Tidy(value);
  };
  return after(end.Permits(after(steps)) ? steps : steps - 1);
}

// Continues the list by one value: by the last ratio, unless its last
// differences are equal.
double NextListed(const End& end, const std::vector<double>& inward) {
  const double gap = inward[0] - inward[1];
  const bool is_even =
      inward.size() > 2 &&
      std::abs(gap - (inward[1] - inward[2])) < 1e-9 * std::abs(gap);
  double next = !is_even && inward[0] * inward[1] > 0
                    ? inward[0] * (inward[0] / inward[1])
                    : inward[0] + gap;
  if (std::abs(next) < 1e-9 * std::abs(gap) || !end.Permits(next)) {
    next = std::midpoint(end.bound, end.Limit());
  }
  if (std::ranges::all_of(inward, IsWhole)) return std::round(next);
  const double slack =
      std::min(std::abs(next - end.bound), std::abs(next - end.Limit())) / 20;
  return RoundestBetween(next - slack, next + slack);
}

}  // namespace

std::optional<Widening> Widen(const Parameter& parameter,
                              v1::ParameterFinding::Bound bound) {
  const Spec& spec = parameter.spec();
  const bool is_upper = bound == v1::ParameterFinding::UPPER;
  const End end{.bound = parameter.FromUnit(is_upper ? 1 : 0),
                .other_bound = parameter.FromUnit(is_upper ? 0 : 1),
                .is_logarithmic = spec.scale_type() == Spec::UNIT_LOG_SCALE};
  if (end.bound == end.Limit()) return std::nullopt;
  const std::string key = absl::StrCat("params.", parameter.name(), ".");

  if (spec.type() == Spec::DISCRETE) {
    std::vector<double> values(spec.discrete_values().begin(),
                               spec.discrete_values().end());
    if (is_upper) std::ranges::reverse(values);
    const double next = NextListed(end, values);
    if (!end.Permits(next)) return std::nullopt;
    values.push_back(next);
    std::ranges::sort(values);
    const auto append = [](std::string* out, double value) {
      *out += FormatNumber(value);
    };
    return Widening{next,
                    absl::StrCat(key, "discreteValues=[",
                                 absl::StrJoin(values, ", ", append), "]")};
  }
  const double wider = parameter.kind() == Parameter::Kind::kContinuous
                           ? Target(end)
                           : StepOut(end, spec.has_step() ? spec.step() : 1);
  if (!end.Permits(wider) ||
      (spec.type() == Spec::INTEGER && !IsWhole(wider))) {
    return std::nullopt;
  }
  return Widening{wider, absl::StrCat(key, is_upper ? "maxValue=" : "minValue=",
                                      FormatNumber(wider))};
}

}  // namespace kriger::insight
