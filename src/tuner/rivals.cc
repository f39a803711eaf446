#include "tuner/rivals.h"

#include <algorithm>
#include <cmath>
#include <optional>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "stopping/patience.h"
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

// Whether `value` breaks `limit` and is no nearer to it than `earlier` was.
bool IsNoNearer(const v1::MetricConstraint& limit, double value,
                double earlier) {
  return (limit.has_max_value() && value > limit.max_value() &&
          value >= earlier) ||
         (limit.has_min_value() && value < limit.min_value() &&
          value <= earlier);
}

// A limit that it breaks, and has come no nearer to since it began, in words.
std::optional<std::string> StuckViolation(const Criteria& criteria,
                                          const Measurements& own) {
  for (const v1::MetricConstraint& limit : criteria.limits()) {
    const Series* series = own.Find(limit.metric_id());
    if (series == nullptr || !IsNoNearer(limit, series->last().value,
                                         series->samples().front().value)) {
      continue;
    }
    MetricMap latest;
    latest[limit.metric_id()] = series->last().value;
    return criteria.Violations(latest, /*final=*/false).front();
  }
  return std::nullopt;
}

// The later objectives, and for each limit that is broken the way towards it.
std::vector<Objective> OtherAims(const Criteria& criteria,
                                 const Measurements& own) {
  std::vector<Objective> aims(criteria.objectives().begin() + 1,
                              criteria.objectives().end());
  for (const v1::MetricConstraint& limit : criteria.limits()) {
    const Series* series = own.Find(limit.metric_id());
    if (series == nullptr) continue;
    const double value = series->last().value;
    if (!IsNoNearer(limit, value, value)) continue;
    v1::HyperparameterSpec aim;
    aim.set_hyperparameter_metric_tag(limit.metric_id());
    aim.set_goal(limit.has_max_value() && value > limit.max_value()
                     ? v1::HyperparameterSpec::MINIMIZE
                     : v1::HyperparameterSpec::MAXIMIZE);
    aims.emplace_back(aim);
  }
  return aims;
}

// Another metric that has had a new best within `patience` reports, or "".
std::string MetricStillImproving(const LiveStudy& study,
                                 const Measurements& own) {
  v1::EarlyStoppingSpec settings = study.spec().early_stopping();
  // That is in the first objective's units.
  settings.clear_min_delta();
  for (const Objective& aim : OtherAims(study.criteria(), own)) {
    const Series* series = own.Find(aim.metric());
    if (series != nullptr && aim.metric() != study.objective().metric() &&
        std::ssize(series->samples()) > settings.patience() &&
        std::isfinite(series->last().value) &&
        !stopping::FindPlateau(settings, aim, *series)) {
      return aim.metric();
    }
  }
  return "";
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

  // Names a rival that is better than the trial can hope to be, if any is.
  std::optional<std::string> Defeat() {
    for (const v1::Trial* rival : rivals_) {
      const std::vector<double> scores =
          study_.criteria().Scores(rival->metrics());
      if (std::ranges::equal(scores, hopes_, std::greater_equal()) &&
          WasAheadInFirst(*rival) && WasAheadInOthers(*rival)) {
        return absl::StrCat(
            "trial ", rival->id(),
            objectives_.size() > 1 ? " dominates it" : " is feasible and ahead",
            ", with ", ValuesText(scores), " against ", ValuesText(hopes_),
            has_forecast_ ? " at best" : " so far");
      }
    }
    return std::nullopt;
  }

 private:
  std::string ValuesText(const std::vector<double>& scores) const {
    std::vector<std::string> values;
    values.reserve(scores.size());
    for (size_t k = 0; k < scores.size(); ++k) {
      values.push_back(absl::StrCat(objectives_[k].metric(), "=",
                                    objectives_[k].Value(scores[k]) + 0.0));
    }
    return absl::StrJoin(values, " ");
  }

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

void ReviewHopeless(const LiveStudy& study, int64_t id,
                    v1::StoppingDecision& verdict) {
  const LiveTrial& trial = study.trial(id);
  if (trial.record.trial().origin() == v1::Trial::CONFIRMATION) {
    Spare("a confirmation is not compared with other trials", verdict);
    return;
  }
  const Criteria& criteria = study.criteria();
  if (criteria.is_plain()) return;
  // The rule's own reason speaks of a leader that may be infeasible, or no
  // rival in the other objectives.
  const std::string& first = study.objective().metric();
  const auto violation = StuckViolation(criteria, trial.measurements);
  if (violation && trial.measurements.Find(first)->samples().size() > 1) {
    verdict.set_reason(absl::StrCat(
        "infeasible at step ", verdict.step(), ": ", *violation,
        " and has come no nearer, and the trial trails in ", first));
  } else if (const auto defeat = Contest(study, id, verdict).Defeat()) {
    verdict.set_reason(
        absl::StrCat("hopeless at step ", verdict.step(), ": ", *defeat));
  } else {
    Spare(absl::StrCat("it trails in ", first,
                       criteria.has_trade_off()
                           ? ", but may yet join the Pareto set"
                           : ", but may yet be the best feasible trial"),
          verdict);
  }
}

}  // namespace

void ReviewVerdict(const LiveStudy& study, int64_t id,
                   v1::StoppingDecision& verdict) {
  if (verdict.outcome() == v1::StoppingDecision::HOPELESS) {
    ReviewHopeless(study, id, verdict);
  } else if (verdict.outcome() == v1::StoppingDecision::PLATEAU) {
    const std::string metric =
        MetricStillImproving(study, study.trial(id).measurements);
    if (metric.empty()) return;
    Spare(absl::StrCat(study.objective().metric(), " is on a plateau, but ",
                       metric, " still improves"),
          verdict);
  }
}

}  // namespace kriger::tuner
