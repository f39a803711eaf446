#include "search/moves.h"

#include <algorithm>
#include <cmath>

namespace kriger::search {
namespace {

using Kind = Parameter::Kind;

constexpr int64_t kMaxAlternatives = 16;

}  // namespace

std::pair<double, double> Moves::Range(int index, const Units& anchor) const {
  const Parameter& parameter = encoding_.space().parameters()[index];
  if (parameter.kind() == Kind::kCategorical || std::isnan(anchor[index])) {
    return {0, 1};
  }
  // However coarse the values are, the next one is within reach.
  const double radius =
      trust_radius_ +
      (parameter.size() > 0 ? 0.5 / static_cast<double>(parameter.size()) : 0);
  return {std::max(anchor[index] - radius, 0.0),
          std::min(anchor[index] + radius, 1.0)};
}

void Moves::StartAt(const Units& anchor, Candidate& candidate) {
  candidate.anchor = &anchor;
  candidate.units = anchor;
  for (double& unit : candidate.units) {
    if (std::isnan(unit)) unit = random_.Uniform();
  }
}

void Moves::StartNear(const Units& anchor, Candidate& candidate) {
  StartAt(anchor, candidate);
  for (const int index : encoding_.varying()) {
    const auto [low, high] = Range(index, anchor);
    candidate.units[index] = random_.Between(low, high);
  }
}

void Moves::Perturb(double scale, size_t most, Candidate& candidate) {
  const std::vector<int>& varying = encoding_.varying();
  const size_t count = 1 + random_.Below(std::min(varying.size(), most));
  for (size_t move = 0; move < count; ++move) {
    const int index = varying[random_.Below(varying.size())];
    const auto [low, high] = Range(index, *candidate.anchor);
    double& unit = candidate.units[index];
    unit = std::clamp(Moved(index, unit, scale), low, high);
  }
}

double Moves::Moved(int index, double unit, double scale) {
  const Parameter& parameter = encoding_.space().parameters()[index];
  const Levels& levels = encoding_.levels(index);
  if (parameter.kind() == Kind::kCategorical) {
    const auto others =
        static_cast<int64_t>(random_.Below(parameter.size() - 1));
    return levels.UnitOf((levels.NearestTo(unit) + 1 + others) %
                         parameter.size());
  }
  // A triangular distribution whose deviation is `scale`.
  const double step =
      scale * std::sqrt(6.0) * (random_.Uniform() + random_.Uniform() - 1);
  if (parameter.kind() == Kind::kContinuous) return unit + step;
  const int64_t value = levels.NearestTo(unit);
  if (levels.NearestTo(unit + step) != value) return unit + step;
  return levels.UnitOf(value + (step < 0 ? -1 : 1));
}

std::vector<double> Moves::Alternatives(int index, const Candidate& candidate) {
  const Parameter& parameter = encoding_.space().parameters()[index];
  const Levels& levels = encoding_.levels(index);
  const int64_t size = parameter.size();
  const int64_t present = levels.NearestTo(candidate.units[index]);
  const std::pair<double, double> range = Range(index, *candidate.anchor);
  std::vector<double> units;
  const auto add = [&](int64_t value) {
    if (value == present || value < 0 || value >= size) return;
    const double unit = levels.UnitOf(value);
    if (range.first <= unit && unit <= range.second) units.push_back(unit);
  };
  if (size <= kMaxAlternatives) {
    for (int64_t value = 0; value < size; ++value) add(value);
  } else if (parameter.kind() == Kind::kCategorical) {
    for (int64_t i = 0; i < kMaxAlternatives; ++i) {
      add(static_cast<int64_t>(random_.Below(size)));
    }
  } else {
    for (int64_t step = 1; step < size;
         step = std::max(2 * step, size >> kMaxAlternatives)) {
      add(present - step);
      add(present + step);
    }
  }
  return units;
}

}  // namespace kriger::search
