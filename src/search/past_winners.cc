#include "search/past_winners.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <span>
#include <utility>

namespace kriger::search {
namespace {

constexpr size_t kLeadersPerStudy = 32;
// Of a Pareto front, the ends and the middle come first.
constexpr size_t kFirstOfFront = 3;
// Winners nearer than this would teach the same.
constexpr double kSpacing = 0.2;

// A parameter that the trial lacked goes to the middle of its range.
Units Settled(const Encoding& encoding, const Point& point) {
  Units units = encoding.ToUnits(point);
  std::ranges::replace_if(
      units, [](double u) { return std::isnan(u); }, 0.5);
  return units;
}

std::vector<Units> LeadersOf(const Encoding& encoding, const Goals& goals,
                             const History& history) {
  const Goals::Ranking ranking =
      goals.Rank(history.results(), kLeadersPerStudy,
                 [](const Observation&) { return true; });
  std::vector<int> order =
      Thinned(std::span(ranking.order).first(ranking.front), kFirstOfFront);
  for (const int index : Thinned(ranking.order, kLeadersPerStudy)) {
    order.push_back(index);
  }
  std::vector<Units> leaders;
  for (const int index : order) {
    const Observation& trial = *history.results()[index].observation;
    if (trial.outcome == Observation::Outcome::kFailed) continue;
    leaders.push_back(Settled(encoding, trial.point));
  }
  return leaders;
}

// What all the studies together make of a point.
double Consensus(const Encoding& encoding, const Units& units,
                 PastModels& past) {
  std::vector<double> features;
  encoding.AppendFeatures(units, features);
  double sum = 0;
  for (size_t study = 0; study < past.size(); ++study) {
    if (!past.model(study).has_model()) continue;
    double mean = 0;
    past.model(study).posterior().Predict(features, {&mean, 1}, {});
    sum += mean;
  }
  return sum;
}

}  // namespace

std::vector<Point> PastWinners(const Encoding& encoding, const Goals& goals,
                               PastModels& past) {
  std::vector<std::pair<double, std::vector<Units>>> studies;
  for (size_t study = 0; study < past.size(); ++study) {
    std::vector<Units> leaders =
        LeadersOf(encoding, goals, past.history(study));
    if (leaders.empty()) continue;
    studies.emplace_back(-Consensus(encoding, leaders.front(), past),
                         std::move(leaders));
  }
  std::ranges::stable_sort(studies, {},
                           [](const auto& study) { return study.first; });
  std::vector<Point> winners;
  std::vector<double> taken;
  std::vector<double> features;
  for (size_t rank = 0; rank < kFirstOfFront + kLeadersPerStudy; ++rank) {
    for (const auto& [consensus, leaders] : studies) {
      if (rank >= leaders.size()) continue;
      features.clear();
      encoding.AppendFeatures(leaders[rank], features);
      if (encoding.Clearance(features, taken, kSpacing) < kSpacing) continue;
      taken.insert(taken.end(), features.begin(), features.end());
      winners.push_back(encoding.ToPoint(leaders[rank]));
    }
  }
  return winners;
}

}  // namespace kriger::search
