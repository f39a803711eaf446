#include "kriger/optimizer.h"

#include <algorithm>
#include <cmath>
#include <mutex>
#include <utility>

#include "absl/strings/str_cat.h"
#include "base/status_macros.h"
#include "search/optimizer_options.h"
#include "search/searcher.h"
#include "study/objective.h"
#include "study/search_space.h"
#include "study/validation.h"
#include "study/values.h"

namespace kriger {

using search::Observation;
using Outcome = Observation::Outcome;

class Optimizer::Impl {
 public:
  Impl(const v1::HyperparameterSpec& spec, std::vector<std::string> warnings,
       std::unique_ptr<search::Searcher> searcher)
      : space_(spec),
        objective_(spec),
        max_trials_(spec.max_trials()),
        seed_(spec.seed()),
        warnings_(std::move(warnings)),
        searcher_(std::move(searcher)) {}

  std::vector<Trial> Ask(int count) {
    const std::scoped_lock lock(mutex_);
    const int64_t remaining = max_trials_ - std::ssize(records_);
    std::vector<Trial> trials;
    if (count <= 0 || remaining == 0) return trials;
    for (Point& point : searcher_->Suggest(
             {.count = static_cast<int>(std::min<int64_t>(count, remaining)),
   .next_trial_id = std::ssize(records_) + 1,
   .remaining_trials = remaining})) {
      trials.push_back(ToTrial(Start(std::move(point))));
    }
    return trials;
  }

  absl::Status End(int64_t id, Outcome outcome, double objective = 0) {
    const std::scoped_lock lock(mutex_);
    if (id < 1 || id > std::ssize(records_)) {
      return absl::NotFoundError(absl::StrCat("there is no trial ", id));
    }
    if (records_[id - 1].observation.outcome != Outcome::kPending) {
      return absl::FailedPreconditionError(
          absl::StrCat("trial ", id, " has already ended"));
    }
    Finish(outcome, objective, records_[id - 1]);
    return absl::OkStatus();
  }

  absl::StatusOr<int64_t> AddTrial(const Params& params, double objective) {
    ASSIGN_OR_RETURN(Point point, space_.Encode(ToProto(params)));
    const std::scoped_lock lock(mutex_);
    if (std::ssize(records_) == max_trials_) {
      return absl::FailedPreconditionError(absl::StrCat(
          "max_trials is ", max_trials_, ", and there are that many already"));
    }
    Record& record = Start(std::move(point));
    Finish(Outcome::kScored, objective, record);
    return record.observation.trial_id;
  }

  std::vector<Trial> Trials() const {
    const std::scoped_lock lock(mutex_);
    std::vector<Trial> trials;
    trials.reserve(records_.size());
    for (const Record& record : records_) trials.push_back(ToTrial(record));
    return trials;
  }

  std::optional<Trial> Best() const {
    const std::scoped_lock lock(mutex_);
    const auto best =
        std::ranges::max_element(records_, {}, [](const Record& record) {
          return std::pair(record.objective.has_value(),
                           record.observation.score);
        });
    if (best == records_.end() || !best->objective) return std::nullopt;
    return ToTrial(*best);
  }

  int64_t seed() const { return seed_; }
  const std::vector<std::string>& warnings() const { return warnings_; }

 private:
  struct Record {
    Observation observation;
    std::optional<double> objective;
  };

  Record& Start(Point point) {
    records_.push_back(
        {{.trial_id = std::ssize(records_) + 1, .point = std::move(point)}});
    searcher_->Observe(records_.back().observation);
    return records_.back();
  }

  void Finish(Outcome outcome, double objective, Record& record) {
    Observation& observation = record.observation;
    observation.outcome = std::isfinite(objective) ? outcome : Outcome::kFailed;
    observation.end_order = ++ended_;
    if (observation.outcome == Outcome::kScored) {
      record.objective = objective;
      observation.score = objective_.Score(objective);
    }
    searcher_->Observe(observation);
  }

  Trial ToTrial(const Record& record) const {
    const Outcome outcome = record.observation.outcome;
    return {.id = record.observation.trial_id,
            .state = outcome == Outcome::kPending  ? Trial::State::kRunning
                     : outcome == Outcome::kScored ? Trial::State::kSucceeded
                     : outcome == Outcome::kFailed ? Trial::State::kFailed
                                                   : Trial::State::kCancelled,
            .params = FromProto(space_.Decode(record.observation.point)),
            .objective = record.objective};
  }

  const SearchSpace space_;
  const Objective objective_;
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
  ASSIGN_OR_RETURN(std::unique_ptr<search::Searcher> searcher,
                   search::MakeSearcher(config.hyperparameters(), ""));
  return Optimizer(std::make_unique<Impl>(
      config.hyperparameters(), std::move(warnings), std::move(searcher)));
}

Optimizer::Optimizer(std::unique_ptr<Impl> impl) : impl_(std::move(impl)) {}
Optimizer::Optimizer(Optimizer&&) noexcept = default;
Optimizer& Optimizer::operator=(Optimizer&&) noexcept = default;
Optimizer::~Optimizer() = default;

std::optional<Optimizer::Trial> Optimizer::Ask() {
  std::vector<Trial> trials = impl_->Ask(1);
  if (trials.empty()) return std::nullopt;
  return std::move(trials.front());
}

std::vector<Optimizer::Trial> Optimizer::Ask(int count) {
  return impl_->Ask(count);
}

absl::Status Optimizer::Tell(int64_t id, double objective) {
  return impl_->End(id, Outcome::kScored, objective);
}

absl::Status Optimizer::Fail(int64_t id) {
  return impl_->End(id, Outcome::kFailed);
}

absl::Status Optimizer::Cancel(int64_t id) {
  return impl_->End(id, Outcome::kUninformative);
}

absl::StatusOr<int64_t> Optimizer::AddTrial(const Params& params,
                                            double objective) {
  return impl_->AddTrial(params, objective);
}

std::vector<Optimizer::Trial> Optimizer::Trials() const {
  return impl_->Trials();
}

std::optional<Optimizer::Trial> Optimizer::Best() const {
  return impl_->Best();
}

int64_t Optimizer::seed() const { return impl_->seed(); }

const std::vector<std::string>& Optimizer::warnings() const {
  return impl_->warnings();
}

}  // namespace kriger
