#include "insight/ranges.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

#include "insight/sections.h"
#include "insight/statistics.h"

namespace kriger::insight {
namespace {

using Bound = v1::ParameterFinding::Bound;

constexpr int kRandomPoints = 256;
constexpr double kGoodShare = 0.1;
constexpr double kGainShare = 0.01;

constexpr int kRangePoints = 201;

// In twentieths of the range from a bound: the best trial lies within the
// first, and the metric is compared at the other two.
constexpr int kBoundPoints = 21;
constexpr int kBeside = 3;
constexpr int kNear = 1;
constexpr int kFar = 5;
// How many of the jury's deviations the gain from each of those must exceed.
constexpr double kNearCertainty = 1.5;
constexpr double kFarCertainty = 2;

// The model's error at the best quarter of its rows, which includes the noise.
double ErrorNearBest(const MetricModel& model) {
  const double quartile = Quantile(model.fitted(), 0.25);
  std::vector<double> errors;
  for (size_t i = 0; i < model.rows().size(); ++i) {
    if (model.fitted()[i] > quartile) continue;
    errors.push_back(
        std::abs(model.held_out()[i] -
                 model.sample().rows()[model.rows()[i]].shortfall));
  }
  // Half of a normal error lies within two thirds of its deviation.
  return 1.5 * Quantile(errors, 0.5);
}

// The coordinates that `parameter` has in the model's rows that can win, and
// whose fitted shortfall is at most `limit`.
std::vector<double> TriedValues(const MetricModel& model, int parameter,
                                double limit) {
  std::vector<double> tried;
  for (size_t i = 0; i < model.rows().size(); ++i) {
    const Row& row = model.sample().rows()[model.rows()[i]];
    if (row.CanWin() && model.fitted()[i] <= limit &&
        !std::isnan(row.units[parameter])) {
      tried.push_back(row.result->point[parameter]);
    }
  }
  return tried;
}

// The model does not know where trials fail, are infeasible or are forbidden.
// So then only the values of trials that can win vouch for a range.
std::vector<double> VouchedValues(const MetricModel& model, int parameter,
                                  double limit) {
  const Sample& sample = model.sample();
  if (sample.has_infeasible()) return TriedValues(model, parameter, limit);
  if (sample.rows().size() == sample.evidence().results.size() &&
      !sample.space().is_constrained()) {
    return {};
  }
  return TriedValues(model, parameter, INFINITY);
}

// A round number for an end of a range, which lies between two grid points.
double EndOfRange(const Parameter& parameter, double inside, double outside) {
  if (parameter.kind() != Parameter::Kind::kContinuous) return inside;
  return RoundestBetween(std::min(inside, outside), std::max(inside, outside));
}

// Whether the model's gain from one point to another is above `least`, and
// above `certainty` times the jury's deviation from it.
bool Gains(MetricModel& model, Jury& jury, const std::vector<Units>& from_to,
           double least, double certainty) {
  const auto gain_by = [&](MetricModel& judge) {
    const std::vector<double> shortfalls = judge.Shortfalls(from_to);
    return shortfalls[0] - shortfalls[1];
  };
  const double gain = gain_by(model);
  std::vector<double> gains(jury.size());
  std::ranges::transform(jury, gains.begin(), gain_by);
  return gain > std::max(least, certainty * DeviationFrom(gain, gains));
}

// Whether the row may move to this coordinate, past no infeasible trial.
bool CanReach(const Domain& domain, const Sample& sample, const Row& row,
              int parameter, double coordinate) {
  const double own = row.result->point[parameter];
  const auto is_in_the_way = [&](const Row& other) {
    return !other.result->is_feasible &&
           (other.result->point[parameter] - own) * (coordinate - own) > 0;
  };
  return domain.Contains(Along(sample.space(), sample.Complete(row.units),
                               parameter, {&coordinate, 1})[0]) &&
         std::ranges::none_of(sample.rows(), is_in_the_way);
}

}  // namespace

Margins MarginsOf(const Domain& domain, MetricModel& model) {
  search::Random random(2);
  const std::vector<Units> points = domain.Draw(kRandomPoints, random);
  const double way = points.empty() ? 1
                                    : Quantile(model.Shortfalls(points), 0.25) -
                                          model.FittedAt(model.BestRow());
  const double error = ErrorNearBest(model);
  // Where a quarter of the space is as good as the best, the way is nothing.
  const double scale = std::max(way, 0.01);
  return {.good = std::max(kGoodShare * scale, error),
          .gain = std::max(kGainShare * scale, error / 2)};
}

std::optional<v1::ValueSet> GoodValues(MetricModel& model, int parameter,
                                       const Margins& margins) {
  const int best = model.BestRow(parameter);
  if (best < 0) return std::nullopt;
  const Sample& sample = model.sample();
  const Parameter& axis = sample.space().parameters()[parameter];
  const Row& row = sample.rows()[best];
  const double centre = row.result->point[parameter];
  std::vector<double> grid = GridOf(axis, kRangePoints);
  if (!std::ranges::binary_search(grid, centre)) {
    grid.insert(std::ranges::lower_bound(grid, centre), centre);
  }
  const std::vector<double> shortfalls = model.Shortfalls(
      Along(sample.space(), sample.Complete(row.units), parameter, grid));
  const double limit = model.FittedAt(best) + margins.good;
  const std::vector<double> vouched = VouchedValues(model, parameter, limit);

  v1::ValueSet good;
  good.set_parameter(axis.name());
  if (axis.kind() == Parameter::Kind::kCategorical) {
    // Another category may be as good only with other values of the rest.
    const std::vector<double> proven = TriedValues(model, parameter, limit);
    for (size_t i = 0; i < grid.size(); ++i) {
      if (std::ranges::count(proven, grid[i]) > 0 ||
          (shortfalls[i] <= limit &&
           (vouched.empty() || std::ranges::count(vouched, grid[i]) > 0))) {
        *good.add_values() = axis.Decode(grid[i]);
      }
    }
    return good;
  }
  const auto limits = std::ranges::minmax(vouched.empty() ? grid : vouched);
  const auto end_towards = [&](int step) {
    auto i = std::ranges::lower_bound(grid, centre) - grid.begin();
    for (; i + step >= 0 && i + step < std::ssize(grid); i += step) {
      const double next = grid[i + step];
      if (shortfalls[i + step] > limit || next < limits.min ||
          next > limits.max) {
        return EndOfRange(axis, grid[i], next);
      }
    }
    return grid[i];
  };
  good.set_min_value(end_towards(-1));
  good.set_max_value(end_towards(1));
  return good;
}

Bound PressedBound(const Domain& domain, MetricModel& model, Jury& jury,
                   int parameter, const Margins& margins) {
  const Sample& sample = model.sample();
  const Parameter& axis = sample.space().parameters()[parameter];
  const Row& best = sample.rows()[model.BestRow()];
  // One of two values is always at a bound.
  if (axis.kind() == Parameter::Kind::kCategorical || axis.size() == 2 ||
      std::isnan(best.units[parameter])) {
    return v1::ParameterFinding::BOUND_UNSPECIFIED;
  }
  const bool is_upper = best.units[parameter] > 0.5;
  std::vector<double> grid = GridOf(axis, kBoundPoints);
  if (is_upper) std::ranges::reverse(grid);
  const auto inward = [&](int twentieths, int64_t least_steps) {
    return grid[std::max(
        twentieths * (std::ssize(grid) - 1) / (kBoundPoints - 1), least_steps)];
  };
  const auto gains_from = [&](double start, double least, double certainty) {
    return Gains(model, jury,
                 Along(sample.space(), sample.Complete(best.units), parameter,
                       std::array{start, grid[0]}),
                 least, certainty);
  };
  if (!CanReach(domain, sample, best, parameter, grid[0])) {
    return v1::ParameterFinding::BOUND_UNSPECIFIED;
  }
  // Random trials are not drawn towards the bound, so the best may lie far off.
  const double own = best.result->point[parameter];
  const bool is_drawn =
      std::abs(own - grid[0]) <= std::abs(inward(kBeside, 0) - grid[0]) ||
      gains_from(own, margins.good, kFarCertainty);
  const bool is_pressed =
      is_drawn && gains_from(inward(kFar, 1), margins.gain, kFarCertainty) &&
      gains_from(inward(kNear, 1), margins.gain / 10, kNearCertainty);
  if (!is_pressed) return v1::ParameterFinding::BOUND_UNSPECIFIED;
  return is_upper ? v1::ParameterFinding::UPPER : v1::ParameterFinding::LOWER;
}

}  // namespace kriger::insight
