#include "insight/statistics.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "absl/strings/str_format.h"
#include "base/numbers.h"

namespace kriger::insight {
namespace {

// Centred on 0.
std::vector<double> Ranks(std::span<const double> values) {
  std::vector<double> sorted(values.begin(), values.end());
  std::ranges::sort(sorted);
  std::vector<double> ranks;
  ranks.reserve(values.size());
  for (const double value : values) {
    const auto ties = std::ranges::equal_range(sorted, value);
    ranks.push_back(static_cast<double>((ties.begin() - sorted.begin()) -
                                        (sorted.end() - ties.end())));
  }
  return ranks;
}

double Dot(std::span<const double> one, std::span<const double> other) {
  return std::inner_product(one.begin(), one.end(), other.begin(), 0.0);
}

}  // namespace

double Mean(std::span<const double> values) {
  return std::accumulate(values.begin(), values.end(), 0.0) /
         static_cast<double>(values.size());
}

double Quantile(std::vector<double> values, double share) {
  const auto place =
      values.begin() +
      std::lround(share * static_cast<double>(values.size() - 1));
  std::ranges::nth_element(values, place);
  return *place;
}

double DeviationFrom(double centre, std::span<const double> values) {
  double squares = 0;
  for (const double value : values) {
    squares += (value - centre) * (value - centre);
  }
  return std::sqrt(squares / static_cast<double>(values.size()));
}

double RankCorrelation(std::span<const double> one,
                       std::span<const double> other) {
  const std::vector<double> a = Ranks(one);
  const std::vector<double> b = Ranks(other);
  const double squares = Dot(a, a) * Dot(b, b);
  return squares > 0 ? Dot(a, b) / std::sqrt(squares) : 0;
}

double RoundestBetween(double low, double high) {
  if (low <= 0 && 0 <= high) return 0;
  const double middle = std::midpoint(low, high);
  for (int decimals = 0; decimals < 16; ++decimals) {
    const double rounded =
        ParseNumber(absl::StrFormat("%.*e", decimals, middle)).value_or(middle);
    if (low <= rounded && rounded <= high) return rounded;
  }
  return middle;
}

}  // namespace kriger::insight
