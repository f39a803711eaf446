#include "kriger/optimizer.h"

#include <algorithm>
#include <cmath>
#include <mutex>
#include <span>
#include <utility>

#include "absl/strings/str_cat.h"
#include "base/status_macros.h"
#include "search/goals.h"
#include "search/optimizer_options.h"
#include "search/searcher.h"
#include "study/criteria.h"
#include "study/search_space.h"
#include "study/validation.h"
#include "study/values.h"

namespace kriger {

using search::Observation;
using Outcome = Observation::Outcome;

namespace {

using Trial = Optimizer::Trial;

// What a searcher is to know of a trial, but for its point and its order.
Observation Observe(const Criteria& criteria, const Trial& trial) {
  Observation seen = {.trial_id = trial.id};
  if (trial.duration) seen.seconds = trial.duration->count();
  if (trial.state != Trial::State::kSucceeded) {
    seen.outcome = trial.state == Trial::State::kRunning ? Outcome::kPending
                   : trial.state == Trial::State::kFailed
                       ? Outcome::kFailed
                       : Outcome::kUninformative;
    return seen;
  }
  MetricMap metrics(trial.metrics.begin(), trial.metrics.end());
  // An earlier optimizer may have had another name for it.
  metrics.insert(
      {criteria.objectives().front().metric(), trial.objective.value_or(NAN)});
  const std::vector<double> scores = criteria.Scores(metrics);
  seen.outcome = Outcome::kScored;
  seen.score = scores.front();
  seen.other_scores.assign(scores.begin() + 1, scores.end());
  seen.limited_values = criteria.LimitedValues(metrics);
  return seen;
}

std::vector<search::PastStudy> PastOf(const Optimizer::Options& options,
                                      const v1::HyperparameterSpec& spec) {
  const SearchSpace space(spec);
  const Criteria criteria(spec);
  std::vector<search::PastStudy> past;
  for (const std::vector<Trial>& trials : options.warm_start) {
    search::PastStudy& study = past.emplace_back();
    for (const Trial& trial : trials) {
      if (trial.state == Trial::State::kRunning) continue;
      study.push_back(Observe(criteria, trial));
      study.back().point = space.EncodeLoosely(ToProto(trial.params));
    }
  }
  return past;
}

absl::Status CheckDuration(std::optional<Optimizer::Seconds> duration) {
  if (!duration ||
      (std::isfinite(duration->count()) && duration->count() >= 0)) {
    return absl::OkStatus();
  }
  return absl::InvalidArgumentError(
      absl::StrCat("a trial cannot take ", duration->count(), " seconds"));
}

}  // namespace

class Optimizer::Impl {
 public:
  // How a trial ended.
  struct Ending {
    Trial::State state = Trial::State::kSucceeded;
    Metrics metrics = {};
    std::optional<Seconds> duration = std::nullopt;
  };

  Impl(const v1::HyperparameterSpec& spec, std::vector<std::string> warnings,
       std::unique_ptr<search::Searcher> searcher)
      : space_(spec),
        criteria_(spec),
        goals_(spec),
        max_trials_(spec.max_trials()),
        seed_(spec.seed()),
        warnings_(std::move(warnings)),
        searcher_(std::move(searcher)) {}

  std::vector<Trial> Ask(int count, std::optional<Seconds> time) {
    const std::scoped_lock lock(mutex_);
    const int64_t remaining = max_trials_ - std::ssize(records_);
    std::vector<Trial> trials;
    if (count <= 0 || remaining == 0) return trials;
    search::SuggestRequest request = {
        .count = static_cast<int>(std::min<int64_t>(count, remaining)),
        .next_trial_id = std::ssize(records_) + 1,
        .remaining_trials = remaining};
    if (time && std::isfinite(time->count())) {
      request.remaining_seconds = time->count();
    }
    for (Point& point : searcher_->Suggest(request)) {
      trials.push_back(Start(std::move(point)).trial);
    }
    return trials;
  }

  absl::Status End(int64_t id, Ending ending) {
    const std::scoped_lock lock(mutex_);
    if (id < 1 || id > std::ssize(records_)) {
      return absl::NotFoundError(absl::StrCat("there is no trial ", id));
    }
    if (records_[id - 1].trial.state != Trial::State::kRunning) {
      return absl::FailedPreconditionError(
          absl::StrCat("trial ", id, " has already ended"));
    }
    RETURN_IF_ERROR(Check(ending));
    Finish(std::move(ending), records_[id - 1]);
    return absl::OkStatus();
  }

  absl::StatusOr<int64_t> AddTrial(const Params& params, Ending ending) {
    ASSIGN_OR_RETURN(Point point, space_.Encode(ToProto(params)));
    RETURN_IF_ERROR(Check(ending));
    const std::scoped_lock lock(mutex_);
    if (std::ssize(records_) == max_trials_) {
      return absl::FailedPreconditionError(absl::StrCat(
          "max_trials is ", max_trials_, ", and there are that many already"));
    }
    Record& record = Start(std::move(point));
    Finish(std::move(ending), record);
    return record.trial.id;
  }

  std::vector<Trial> Trials() const {
    const std::scoped_lock lock(mutex_);
    std::vector<Trial> trials;
    trials.reserve(records_.size());
    for (const Record& record : records_) trials.push_back(record.trial);
    return trials;
  }

  std::vector<Trial> ParetoSet() const {
    const std::scoped_lock lock(mutex_);
    std::vector<search::History::Result> results;
    results.reserve(records_.size());
    for (const Record& record : records_) {
      results.push_back({.observation = &record.observation});
    }
    const search::Goals::Ranking ranking =
        goals_.Rank(results, 1, [](const Observation&) { return true; });
    std::vector<Trial> trials;
    trials.reserve(ranking.front);
    for (const int index : std::span(ranking.order).first(ranking.front)) {
      trials.push_back(records_[index].trial);
    }
    return trials;
  }

  const std::string& first_metric() const {
    return criteria_.objectives().front().metric();
  }
  int64_t seed() const { return seed_; }
  const std::vector<std::string>& warnings() const { return warnings_; }

 private:
  struct Record {
    Trial trial;
    Observation observation;
  };

  absl::Status Check(const Ending& ending) const {
    if (ending.state != Trial::State::kSucceeded) return absl::OkStatus();
    for (const std::string& metric : criteria_.metrics()) {
      if (!ending.metrics.contains(metric)) {
        return absl::InvalidArgumentError(
            absl::StrCat("the result has no value for the metric ", metric));
      }
    }
    return CheckDuration(ending.duration);
  }

  Record& Start(Point point) {
    const int64_t id = std::ssize(records_) + 1;
    Record& record = records_.emplace_back();
    record.trial = {.id = id, .params = FromProto(space_.Decode(point))};
    record.observation = {.trial_id = id, .point = std::move(point)};
    searcher_->Observe(record.observation);
    return record;
  }

  void Finish(Ending ending, Record& record) {
    auto& [trial, observation] = record;
    trial.state = ending.state;
    trial.metrics = std::move(ending.metrics);
    trial.duration = ending.duration;
    for (const kriger::Objective& objective : criteria_.objectives()) {
      if (trial.state == Trial::State::kSucceeded &&
          !std::isfinite(trial.metrics.at(objective.metric()))) {
        trial.state = Trial::State::kFailed;
      }
    }
    if (trial.state == Trial::State::kSucceeded) {
      trial.objective = trial.metrics.at(first_metric());
    }
    Point point = std::move(observation.point);
    observation = Observe(criteria_, trial);
    observation.point = std::move(point);
    observation.end_order = ++ended_;
    trial.feasible = goals_.IsFeasible(observation);
    searcher_->Observe(observation);
  }

  const SearchSpace space_;
  const Criteria criteria_;
  const search::Goals goals_;
  const int64_t max_trials_;
  const int64_t seed_;
  const std::vector<std::string> warnings_;

  // Guards the members below.
  mutable std::mutex mutex_;
  std::unique_ptr<search::Searcher> searcher_;
  // By id, from 1.
  std::vector<Record> records_;
  int64_t ended_ = 0;
};

absl::StatusOr<Optimizer> Optimizer::Create(const Options& options) {
  v1::StudyConfig config = search::ToConfig(options);
  ASSIGN_OR_RETURN(std::vector<std::string> warnings, Normalize(config));
  const v1::HyperparameterSpec& spec = config.hyperparameters();
  ASSIGN_OR_RETURN(std::unique_ptr<search::Searcher> searcher,
                   search::MakeSearcher(spec, "", PastOf(options, spec)));
  return Optimizer(
      std::make_unique<Impl>(spec, std::move(warnings), std::move(searcher)));
}

Optimizer::Optimizer(std::unique_ptr<Impl> impl) : impl_(std::move(impl)) {}
Optimizer::Optimizer(Optimizer&&) noexcept = default;
Optimizer& Optimizer::operator=(Optimizer&&) noexcept = default;
Optimizer::~Optimizer() = default;

std::optional<Optimizer::Trial> Optimizer::Ask() {
  std::vector<Trial> trials = Ask(1);
  if (trials.empty()) return std::nullopt;
  return std::move(trials.front());
}

std::vector<Optimizer::Trial> Optimizer::Ask(int count,
                                             std::optional<Seconds> remaining) {
  return impl_->Ask(count, remaining);
}

absl::Status Optimizer::Tell(int64_t id, double objective,
                             std::optional<Seconds> duration) {
  return Tell(id, Metrics{{impl_->first_metric(), objective}}, duration);
}

absl::Status Optimizer::Tell(int64_t id, const Metrics& metrics,
                             std::optional<Seconds> duration) {
  return impl_->End(id, {.metrics = metrics, .duration = duration});
}

absl::Status Optimizer::Fail(int64_t id) {
  return impl_->End(id, {Trial::State::kFailed});
}

absl::Status Optimizer::Cancel(int64_t id) {
  return impl_->End(id, {Trial::State::kCancelled});
}

absl::StatusOr<int64_t> Optimizer::AddTrial(const Params& params,
                                            double objective) {
  return AddTrial(params, Metrics{{impl_->first_metric(), objective}});
}

absl::StatusOr<int64_t> Optimizer::AddTrial(const Params& params,
                                            const Metrics& metrics,
                                            std::optional<Seconds> duration) {
  return impl_->AddTrial(params, {.metrics = metrics, .duration = duration});
}

std::vector<Optimizer::Trial> Optimizer::Trials() const {
  return impl_->Trials();
}

std::optional<Optimizer::Trial> Optimizer::Best() const {
  std::vector<Trial> trials = ParetoSet();
  if (trials.empty()) return std::nullopt;
  return std::move(trials.front());
}

std::vector<Optimizer::Trial> Optimizer::ParetoSet() const {
  return impl_->ParetoSet();
}

int64_t Optimizer::seed() const { return impl_->seed(); }

const std::vector<std::string>& Optimizer::warnings() const {
  return impl_->warnings();
}

}  // namespace kriger
