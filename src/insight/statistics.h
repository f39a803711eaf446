// Small sums over lists of numbers.

#ifndef KRIGER_INSIGHT_STATISTICS_H_
#define KRIGER_INSIGHT_STATISTICS_H_

#include <span>
#include <vector>

namespace kriger::insight {

// These need at least one value.
double Mean(std::span<const double> values);
double Quantile(std::vector<double> values, double share);
// The root of their mean squared distance from `centre`.
double DeviationFrom(double centre, std::span<const double> values);

// Spearman's, in which ties share a rank; 0 if either list is constant.
double RankCorrelation(std::span<const double> one,
                       std::span<const double> other);

// The number with the fewest significant digits from `low` to `high`, and among
// those the nearest to the middle.
double RoundestBetween(double low, double high);

}  // namespace kriger::insight

#endif  // KRIGER_INSIGHT_STATISTICS_H_
