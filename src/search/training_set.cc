#include "search/training_set.h"

#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>

#include "gp/warp.h"

namespace kriger::search {
namespace {

using Outcome = Observation::Outcome;

// The doubt about where a stopped trial would have ended, as a share of the
// targets' variance: if it has no forecast, and at most if it has one.
constexpr double kStoppedNoise = 0.1;
constexpr double kLargestForecastNoise = 4;

// A bad score may be a fluke, such as a loss spike or a dead start, while a
// good one has to be earned. So the share of the outliers' noise rises with the
// shortfall u, as (u / (u + this))^2.
constexpr double kOutlierShortfall = 4.5;

// The doubt about a result whose place is unclear, in the same units.
constexpr double kUnclearNoise = 0.1;

// A typical output warp, for a forecast's spread to be measured in.
double RoughTarget(double shortfall) {
  return shortfall < 0 ? -shortfall : -std::log1p(shortfall);
}

// A smooth function cannot step from 1 to -1 without some error.
constexpr double kSurvivalNoise = 0.01;

// With fewer values than this, failures are most of what there is to go on.
constexpr int kLeastValues = 3;

// As many as the opening has.
constexpr size_t kFirstResults = 5;

double RoughVariance(const gp::ShortfallScale& scale,
                     std::span<const double> scores) {
  double sum = 0;
  double squares = 0;
  for (const double score : scores) {
    const double target = RoughTarget(scale.Of(score));
    sum += target;
    squares += target * target;
  }
  const auto count = static_cast<double>(std::max<size_t>(scores.size(), 1));
  return (squares - sum * sum / count) / count;
}

// A trial that was cut short shows only that it takes at least so long. That is
// news only if most whole trials are quicker.
void DropQuickPartialTrials(std::span<const Observation* const> trials,
                            std::span<double> speeds) {
  std::vector<double> whole;
  for (size_t row = 0; row < trials.size(); ++row) {
    if (trials[row]->outcome == Outcome::kScored && !std::isnan(speeds[row])) {
      whole.push_back(speeds[row]);
    }
  }
  if (whole.empty()) return;
  const auto median = whole.begin() + std::ssize(whole) / 2;
  std::ranges::nth_element(whole, median);
  for (size_t row = 0; row < trials.size(); ++row) {
    if (trials[row]->outcome != Outcome::kScored && speeds[row] > *median) {
      speeds[row] = NAN;
    }
  }
}

}  // namespace

bool TrainingSet::Assign(const History& history, std::span<const int> selection,
                         size_t settled) {
  EncodeInputs(history, selection);
  std::vector<const Observation*> trials;
  trials.reserve(selection.size());
  for (const int index : selection) {
    trials.push_back(history.results()[index].observation);
  }
  const std::vector<double> scores = ScoresOf(trials);
  const auto is_value = [](double score) { return !std::isnan(score); };
  const bool sets_failures_apart =
      !quantity_.is_first() ||
      std::ranges::count_if(scores, is_value) >= kLeastValues;

  survival_.values.clear();
  survival_.extra_noise.assign(scores.size(), kSurvivalNoise);
  objective_ = {.holds_shortfalls = true};
  objective_rows_.clear();
  failed_inputs_.clear();
  scored_.clear();
  trials_.clear();
  const size_t columns = encoding_.layout().columns();
  for (size_t row = 0; row < scores.size(); ++row) {
    const bool survived = is_value(scores[row]);
    const bool left_out = sets_failures_apart && !survived;
    const auto input =
        std::span(survival_.inputs).subspan(row * columns, columns);
    survival_.values.push_back(survived ? 1 : -1);
    const bool is_unmeasured = !survived && !quantity_.is_first() &&
                               trials[row]->outcome != Outcome::kFailed;
    if (is_unmeasured) continue;
    std::vector<double>& inputs = left_out ? failed_inputs_ : objective_.inputs;
    inputs.insert(inputs.end(), input.begin(), input.end());
    if (left_out) continue;
    objective_rows_.push_back(static_cast<int>(row));
    objective_.values.push_back(scores[row]);
    trials_.push_back(trials[row]);
    scored_.push_back(survived && trials[row]->outcome == Outcome::kScored);
  }
  AssignNoise(std::ranges::lower_bound(objective_rows_, settled) -
              objective_rows_.begin());
  if (quantity_.is_first()) CapStoppedTrials();
  return gp::ToShortfalls(objective_.values, scale_,
                          UsualScore(objective_.values));
}

// Trials may crowd at a best value that is no use by itself, such as a size of
// nearly 0, and by their measure the rest would be outliers. So the median of
// the first results, which are spread over the space, keeps the scale.
double TrainingSet::UsualScore(std::span<const double> scores) const {
  if (goals_ == nullptr || goals_->is_plain()) return NAN;
  std::vector<double> first;
  for (size_t i = 0; i < scores.size() && first.size() < kFirstResults; ++i) {
    if (!std::isnan(scores[i])) first.push_back(scores[i]);
  }
  std::ranges::sort(first);
  return first.empty() ? NAN : first[first.size() / 2];
}

std::vector<double> TrainingSet::ScoresOf(
    std::span<const Observation* const> trials) const {
  std::vector<double> scores;
  scores.reserve(trials.size());
  for (const Observation* trial : trials) {
    scores.push_back(sign_ * quantity_.Of(*trial));
  }
  if (quantity_.kind == Quantity::Kind::kSpeed) {
    DropQuickPartialTrials(trials, scores);
  }
  if (!quantity_.is_first()) return scores;
  if (goals_ != nullptr && !goals_->is_plain()) {
    bool is_expected = false;
    for (size_t row = 0; row < trials.size(); ++row) {
      if (trials[row]->outcome != Outcome::kScored) continue;
      if (goals_->IsComplete(*trials[row])) {
        is_expected = true;
      } else if (is_expected) {
        scores[row] = NAN;
      }
    }
  }
  gp::FailDiverged(scores, UsualScore(scores));
  return scores;
}

void TrainingSet::AssignNoise(size_t settled) {
  const std::vector<double>& scores = objective_.values;
  const std::span<const double> reference = std::span(scores).first(settled);
  const gp::ShortfallScale scale(reference, UsualScore(reference));
  std::optional<double> variance;
  const auto forecast_noise = [&](double score, double optimistic) {
    if (!variance) variance = RoughVariance(scale, reference);
    const double spread =
        RoughTarget(scale.Of(optimistic)) - RoughTarget(scale.Of(score));
    return *variance > 0
               ? std::min(spread * spread / *variance, kLargestForecastNoise)
               : kStoppedNoise;
  };
  for (size_t row = 0; row < scores.size(); ++row) {
    const Observation& trial = *trials_[row];
    double noise = 0;
    if (trial.outcome == Outcome::kStoppedEarly && quantity_.is_first()) {
      noise = trial.optimistic_score
                  ? forecast_noise(scores[row], *trial.optimistic_score)
                  : kStoppedNoise;
    }
    if (rows_[objective_rows_[row]].place == Encoding::Place::kUnclear) {
      noise += kUnclearNoise;
    }
    objective_.extra_noise.push_back(noise);
    const double shortfall = std::max(scale.Of(scores[row]), 0.0);
    // Other quantities have no forecast. A latency is the same at every step
    // and a loss is not, so the fit says how far an early value is to be
    // trusted.
    const bool is_early = !quantity_.is_first() && !scored_[row];
    const bool has_flukes = quantity_.is_first() ||
                            quantity_.kind == Quantity::Kind::kOtherObjective;
    objective_.outlier_shares.push_back(
        is_early     ? 1
        : has_flukes ? std::pow(shortfall / (shortfall + kOutlierShortfall), 2)
                     : 0);
  }
}

// No forecast passes the best final score. Without a forecast, a trial that was
// stopped as hopeless is among the worst quarter, whatever it showed last.
void TrainingSet::CapStoppedTrials() {
  std::vector<double>& scores = objective_.values;
  std::vector<double> finals;
  for (size_t row = 0; row < scores.size(); ++row) {
    if (scored_[row]) finals.push_back(scores[row]);
  }
  if (finals.empty() || finals.size() == scores.size()) return;
  const auto quartile = finals.begin() + (std::ssize(finals) - 1) / 4;
  std::ranges::nth_element(finals, quartile);
  const double best = std::ranges::max(finals);
  for (size_t row = 0; row < scores.size(); ++row) {
    const double cap = trials_[row]->optimistic_score ? best : *quartile;
    if (!scored_[row] && scores[row] > cap) scores[row] = cap;
  }
}

void TrainingSet::EncodeInputs(const History& history,
                               std::span<const int> selection) {
  size_t kept = 0;
  while (kept < std::min(selection.size(), rows_.size()) &&
         rows_[kept].fingerprint ==
             history.results()[selection[kept]].fingerprint) {
    ++kept;
  }
  rows_.resize(kept);
  units_.resize(kept);
  survival_.inputs.resize(kept * encoding_.layout().columns());
  for (const int index : selection.subspan(kept)) {
    const History::Result& result = history.results()[index];
    const Point& point = result.observation->point;
    const auto place = encoding_.AppendFeaturesOf(point, survival_.inputs);
    units_.push_back(encoding_.ToUnits(point));
    rows_.push_back(
        {result.fingerprint, place,
         place == Encoding::Place::kInside && encoding_.space().Allows(point)});
  }
  const auto is_inside = [](const Row& row) {
    return row.place == Encoding::Place::kInside;
  };
  is_all_inside_ = std::ranges::all_of(rows_, is_inside);
  inside_inputs_.clear();
  const size_t columns = encoding_.layout().columns();
  for (size_t row = 0; !is_all_inside_ && row < rows_.size(); ++row) {
    if (!is_inside(rows_[row])) continue;
    const auto input =
        std::span(survival_.inputs).subspan(row * columns, columns);
    inside_inputs_.insert(inside_inputs_.end(), input.begin(), input.end());
  }
}

}  // namespace kriger::search
