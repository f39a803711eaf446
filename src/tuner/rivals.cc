#include "tuner/rivals.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "stopping/sketch.h"

namespace kriger::tuner {
namespace {

// How many of its forecast's deviations a trial may hope to gain.
constexpr double kHopeInDeviations = 2;
// Each of these rivals has its curves read from the database.
constexpr int kMaxRivalsLoaded = 3;
// With fewer results, the best seen of an objective says little of what is
// possible.
constexpr int kResultsThatShowTheRange = 5;

bool HasMoved(const Series& series) {
  const auto range = series.RangeOfFirst(series.samples().size());
  return !range || range->lowest != range->highest;
}

// Whether it breaks a limit, and has come no nearer to it since it began.
bool IsStuckInfeasible(const Criteria& criteria, const Measurements& own) {
  return std::ranges::any_of(criteria.limits(), [&](const auto& limit) {
    const Series* series = own.Find(limit.metric_id());
    if (series == nullptr) return false;
    const double first = series->samples().front().value;
    const double last = series->last().value;
    return (limit.has_max_value() && last > limit.max_value() &&
            last >= first) ||
           (limit.has_min_value() && last < limit.min_value() && last <= first);
  });
}

class Contest {
 public:
  Contest(const LiveStudy& study, int64_t id,
          const v1::StoppingDecision& hopeless)
      : study_(study),
        objectives_(study.criteria().objectives()),
        own_(study.trial(id).measurements),
        curve_(*own_.Find(study.objective().metric())),
        has_forecast_(hopeless.has_forecast()),
        rivals_(study.Leaders()) {
    std::erase_if(
        rivals_, [](const v1::Trial* rival) { return !HasFinalValue(*rival); });
    const Objective& first = objectives_.front();
    hopes_.push_back(first.Score(first.Select(own_)->value));
    if (has_forecast_) {
      const v1::Forecast& forecast = hopeless.forecast();
      hopes_[0] = std::lerp(
          first.Score(forecast.value()),
          std::max(first.Score(forecast.low()), first.Score(forecast.high())),
          kHopeInDeviations);
    }
    for (size_t k = 1; k < objectives_.size(); ++k) {
      hopes_.push_back(HopeIn(objectives_[k]));
    }
  }

  bool IsLost() {
    return std::ranges::any_of(rivals_, [this](const v1::Trial* rival) {
      return std::ranges::equal(study_.criteria().Scores(rival->metrics()),
                                hopes_, std::greater_equal()) &&
             WasAheadInFirst(*rival) && WasAheadInOthers(*rival);
    });
  }

 private:
  // One that is measured only at the end may equal the best so far.
  double HopeIn(const Objective& objective) const {
    if (const Series* series = own_.Find(objective.metric())) {
      return objective.Score(series->last().value);
    }
    if (study_.Count(v1::Trial::SUCCEEDED) < kResultsThatShowTheRange) {
      return INFINITY;
    }
    double best = -INFINITY;
    for (const v1::Trial* rival : rivals_) {
      best = std::max(best,
                      objective.Score(rival->metrics().at(objective.metric())));
    }
    return best;
  }

  // After equally many reports. Without its curve, the forecast must do.
  bool WasAheadInFirst(const v1::Trial& rival) const {
    const double reports = stopping::EndOf(curve_).reports;
    const auto own = stopping::PointAt(curve_, objectives_.front(),
                                       &stopping::Place::reports, reports);
    const auto theirs = stopping::PointAt(
        stopping::FromProto(study_.trial(rival.id()).record.sketch()),
        &stopping::Place::reports, reports);
    if (!own || !theirs || rival.origin() == v1::Trial::ADDED) {
      return has_forecast_;
    }
    return theirs->level >= own->level;
  }

  // An objective that still moves has no forecast, so its curves are compared.
  bool WasAheadInOthers(const v1::Trial& rival) {
    std::optional<Measurements> theirs;
    for (size_t k = 1; k < objectives_.size(); ++k) {
      const Objective& objective = objectives_[k];
      const Series* own = own_.Find(objective.metric());
      if (own == nullptr || (!HasMoved(*own) && curve_.samples().size() > 1)) {
        continue;
      }
      if (!theirs) {
        if (++loaded_ > kMaxRivalsLoaded) return false;
        theirs = study_.LoadMeasurements(rival.id()).value_or(Measurements());
      }
      const Series* series = theirs->Find(objective.metric());
      if (series == nullptr ||
          series->samples().size() < own->samples().size() ||
          objective.Score(series->samples()[own->samples().size() - 1].value) <
              hopes_[k]) {
        return false;
      }
    }
    return true;
  }

  const LiveStudy& study_;
  const std::vector<Objective>& objectives_;
  const Measurements& own_;
  const Series& curve_;
  const bool has_forecast_;
  std::vector<const v1::Trial*> rivals_;
  // For each objective: the score that the trial may yet reach.
  std::vector<double> hopes_;
  int loaded_ = 0;
};

}  // namespace

std::optional<std::string> ReasonToSpare(const LiveStudy& study, int64_t id,
                                         const v1::StoppingDecision& hopeless) {
  const LiveTrial& trial = study.trial(id);
  if (trial.record.trial().origin() == v1::Trial::CONFIRMATION) {
    return "a confirmation is not compared with other trials";
  }
  const Criteria& criteria = study.criteria();
  if (criteria.is_plain()) return std::nullopt;
  const Series& curve = *trial.measurements.Find(study.objective().metric());
  if ((curve.samples().size() > 1 &&
       IsStuckInfeasible(criteria, trial.measurements)) ||
      Contest(study, id, hopeless).IsLost()) {
    return std::nullopt;
  }
  return "it trails in " + study.objective().metric() +
         (criteria.has_trade_off()
              ? ", but may yet join the Pareto set"
              : ", but may yet be the best feasible trial");
}

}  // namespace kriger::tuner
