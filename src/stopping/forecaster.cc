#include "stopping/forecaster.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "absl/container/flat_hash_map.h"
#include "stopping/boldness.h"

namespace kriger::stopping {
namespace {

// These bound the time of a fit and of a forecast.
constexpr size_t kMaxField = 512;
constexpr size_t kMaxPrecedents = 128;
constexpr size_t kMaxCurvesSearched = 5000;

// A fit is due when the ended trials' reports have grown by this share, so its
// cost for each report falls as the study grows. A new best moves the scale.
constexpr double kGrowthBetweenFits = 0.05;
constexpr double kGrowthBeforeNewBest = 0.01;

// How the margin shrinks with the way left.
constexpr double kMarginDecay = 0.7;

// The variances that find the best result per step are too small for a study
// that cannot afford to lose its winner.
constexpr double kCautiousDoubt = 3;

}  // namespace

Forecaster::Forecaster(const History& history,
                       const v1::HyperparameterSpec& spec)
    : history_(history),
      min_step_(std::max<int64_t>(spec.early_stopping().min_steps(), 1)),
      doubt_(Boldness(spec).Between(kCautiousDoubt, 1)) {}

void Forecaster::NoteNewTrial() {
  if (history_.trials().size() == noted_trials_) return;
  noted_trials_ = history_.trials().size();
  noted_reports_ += history_.trials().back().end().reports;
  const double growth = history_.best() != basis_.best ? kGrowthBeforeNewBest
                                                       : kGrowthBetweenFits;
  if (history_.best() == nullptr ||
      noted_reports_ - basis_.reports < growth * noted_reports_) {
    return;
  }
  basis_ = {noted_trials_, noted_reports_, history_.best(), history_.usual(),
            history_.axis()};
  is_fitted_ = false;
}

void Forecaster::PlaceRungs() {
  rungs_.clear();
  const Sketch& usual = basis_.usual->sketch;
  for (size_t index = 0; index + 1 < usual.size(); ++index) {
    const Place& place = usual[index].place;
    if (place.step >= static_cast<double>(min_step_) &&
        place.reports >= kLeastComparedProgress * usual.back().place.reports) {
      rungs_.emplace_back(usual, index, basis_.axis, doubt_);
    }
  }
}

Forecaster::Field Forecaster::FieldAt(const Rung& rung) const {
  Field field;
  const size_t searched = std::min(basis_.trials, kMaxCurvesSearched);
  while (field.started < searched && field.trials.size() < kMaxField) {
    const size_t index = basis_.trials - ++field.started;
    if (const auto reading = rung.Read(history_.trials()[index].sketch)) {
      field.trials.push_back(index);
      field.readings.push_back(*reading);
    }
  }
  return field;
}

GapScale Forecaster::ScaleFor(const std::vector<Field>& fields) const {
  const double best = basis_.best->score;
  std::vector<double> gaps;
  for (const Field& field : fields) {
    for (const Reading& reading : field.readings) {
      if (reading.level != best) gaps.push_back(std::abs(best - reading.level));
    }
  }
  // With all values equal, any gap will count as a large one.
  double median_gap = 1e-6 * std::abs(best);
  if (!gaps.empty()) {
    const auto middle = gaps.begin() + std::ssize(gaps) / 2;
    std::ranges::nth_element(gaps, middle);
    median_gap = *middle;
  }
  return {best,
          std::max(UnitOfGaps(median_gap), std::numeric_limits<double>::min())};
}

void Forecaster::Fit() {
  is_fitted_ = true;
  PlaceRungs();
  std::vector<Field> fields;
  fields.reserve(rungs_.size());
  for (const Rung& rung : rungs_) fields.push_back(FieldAt(rung));
  scale_ = ScaleFor(fields);

  // By index in the history, for the trials that were cut short.
  absl::flat_hash_map<size_t, Destination> forecasts;
  const auto destination_of = [&](size_t index) -> std::optional<Destination> {
    const EndedTrial& trial = history_.trials()[index];
    if (trial.has_final_score()) {
      return Destination{std::max(scale_.Of(trial.score), FloorHeight())};
    }
    if (trial.fate == EndedTrial::Fate::kDiverged) {
      return Destination{FloorHeight()};
    }
    const auto found = forecasts.find(index);
    if (found == forecasts.end()) return std::nullopt;
    return found->second;
  };
  for (size_t number = rungs_.size(); number-- > 0;) {
    Rung& rung = rungs_[number];
    const Field& field = fields[number];
    rung.SetField(scale_, field.readings, field.started);
    std::vector<size_t> stopped_here;
    for (size_t i = 0; i < field.trials.size(); ++i) {
      const std::optional<Destination> known = destination_of(field.trials[i]);
      if (!known) {
        stopped_here.push_back(i);
      } else if (rung.precedents() < kMaxPrecedents) {
        rung.AddPrecedent(history_.trials()[field.trials[i]], field.readings[i],
                          *known);
      }
    }
    if (rung.precedents() == 0) continue;
    rung.Calibrate();
    if (number == 0) break;
    stopped_here.resize(std::min(stopped_here.size(), kMaxPrecedents));
    for (const size_t i : stopped_here) {
      Destination& forecast = forecasts[field.trials[i]];
      forecast = rung.Predict(field.readings[i], /*target=*/0).destination;
      forecast.height = std::max(forecast.height, FloorHeight());
    }
  }
}

std::optional<Prediction> Forecaster::Predict(const Sketch& sketch,
                                              double margin) {
  if (!is_fitted_) Fit();
  const auto next = std::ranges::upper_bound(
      rungs_, sketch.back().place.*basis_.axis, {}, &Rung::position);
  if (next == rungs_.begin()) return std::nullopt;
  const Rung& rung = next[-1];
  const std::optional<Reading> reading = rung.Read(sketch);
  if (!reading || rung.precedents() < kLeastPrecedents) return std::nullopt;

  const double best = scale_.Of(history_.best()->score);
  const double target = best + margin * std::pow(rung.way_left(), kMarginDecay);
  const Rung::Outlook outlook = rung.Predict(*reading, target);
  const double height = outlook.destination.height;
  const double deviation = std::sqrt(outlook.destination.variance);
  // Far behind the best, a small error on the gap scale is an absurd score.
  const auto score_at = [&](double end) {
    return std::max(scale_.ScoreOf(end), reading->level - rung.worst_fall());
  };
  return Prediction{.score = score_at(height),
                    .pessimistic = score_at(height - deviation),
                    .optimistic = score_at(height + deviation),
                    .chance = outlook.chance,
                    .margin = scale_.ScoreOf(target) - scale_.ScoreOf(best),
                    .cost = rung.reports() / rungs_.front().reports(),
                    .share_ahead = rung.ShareAhead(*reading),
                    .trust = rung.trust(),
                    .closest = outlook.closest,
                    .closest_level = outlook.closest_level,
                    .trials = basis_.trials};
}

}  // namespace kriger::stopping
