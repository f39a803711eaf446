#include "search/default_prior.h"

#include <algorithm>
#include <cmath>
#include <optional>

namespace kriger::search {
namespace {

// A number's belief is a Cauchy density of this half-width, in its range.
constexpr double kWidth = 0.2;
// Another category is as unlikely as a number 0.37 away.
constexpr double kOtherCategory = -1.5;

}  // namespace

DefaultPrior::DefaultPrior(const Encoding& encoding)
    : layout_(encoding.layout()), unused_gradient_(layout_.columns()) {
  for (const int index : encoding.varying()) {
    const Parameter& parameter = encoding.space().parameters()[index];
    const std::optional<double> coordinate = parameter.DefaultCoordinate();
    // A belief about a conditional parameter would also judge its branch.
    if (!coordinate || encoding.space().ParentOf(index) >= 0) continue;
    const bool is_category = parameter.kind() == Parameter::Kind::kCategorical;
    beliefs_.push_back(
        {encoding.ColumnOf(index),
         is_category ? *coordinate : parameter.ToUnit(*coordinate)});
  }
}

void DefaultPrior::Score(std::span<const double> points,
                         std::span<double> scores) {
  for (size_t i = 0; i < scores.size(); ++i) {
    scores[i] = ScoreWithGradient(points.subspan(i * layout_.columns()),
                                  unused_gradient_);
  }
}

double DefaultPrior::ScoreWithGradient(std::span<const double> point,
                                       std::span<double> gradient) {
  std::ranges::fill(gradient, 0.0);
  double score = 0;
  for (const auto& [column, feature] : beliefs_) {
    if (column >= layout_.numeric_columns) {
      if (point[column] != feature) score += kOtherCategory;
      continue;
    }
    const double z = (point[column] - feature) / kWidth;
    score -= std::log1p(z * z);
    gradient[column] = -2 * z / (kWidth * (1 + z * z));
  }
  return score;
}

}  // namespace kriger::search
