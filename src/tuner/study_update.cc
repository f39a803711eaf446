// The Tuner's call that edits a study's config.

#include <algorithm>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "base/status_macros.h"
#include "base/text.h"
#include "study/revision.h"
#include "tuner/study_ending.h"
#include "tuner/tuner.h"
#include "tuner/warm_start.h"

namespace kriger::tuner {
namespace {

// What a request leaves out stays as it is.
absl::StatusOr<v1::StudyConfig> CompleteEdit(v1::StudyConfig next,
                                             const v1::StudyConfig& present) {
  if (next.name().empty()) next.set_name(present.name());
  if (!next.has_job() && present.has_job()) *next.mutable_job() = present.job();
  v1::HyperparameterSpec& spec = *next.mutable_hyperparameters();
  if (!spec.has_seed()) spec.set_seed(present.hyperparameters().seed());
  RETURN_IF_ERROR(Normalize(next).status());
  RETURN_IF_ERROR(CheckRevision(present, next));
  if (std::ranges::count(next.hyperparameters().warm_start(), next.name()) >
      std::ranges::count(present.hyperparameters().warm_start(), next.name())) {
    return absl::InvalidArgumentError(
        "warmStart: a study cannot start from itself");
  }
  return next;
}

// Brings a study's trials into its next space.
class Migration {
 public:
  Migration(const v1::HyperparameterSpec& spec, Draft& draft)
      : space_(spec), draft_(draft), study_(draft.study()) {}

  absl::Status Run() {
    for (const LiveTrial& live : study_.trials()) {
      const v1::Trial& trial = live.record.trial();
      ParamMap params = trial.params();
      RETURN_IF_ERROR(AddNewParameters(trial, params));
      if (trial.state() == v1::Trial::QUEUED) DropOldParameters(params);
      if (ParamsJson(params) != ParamsJson(trial.params())) {
        *draft_.EditTrial(trial.id()).mutable_trial()->mutable_params() =
            params;
      }
      Review(live.record, params);
    }
    return absl::OkStatus();
  }

  // Those that counted against maxTrials.
  int64_t freed() const { return freed_; }

  void Describe(v1::UpdateStudyResponse& response) const {
    for (const auto& [assignment, count] : assumed_) {
      response.add_changes(absl::StrCat("history: ", assignment, " in ",
                                        CountOf(count, "earlier trial")));
    }
    const auto warn = [&response](const std::vector<int64_t>& ids,
                                  absl::string_view text) {
      if (ids.empty()) return;
      response.add_warnings(
          absl::StrCat(text, ": ", Abbreviate(absl::StrJoin(ids, ", "), 200)));
    };
    warn(dropped_, "queued trials that the new space rules out are discarded");
    warn(running_outside_,
         "running trials that the new space rules out go on unless stopped");
  }

 private:
  // A trial ran with the job's fixed value, or else with the script's own,
  // which the default stands for.
  absl::Status AddNewParameters(const v1::Trial& trial, ParamMap& params) {
    Point point = space_.EncodeLoosely(params);
    for (const int index : space_.parents_first()) {
      const v1::ParameterSpec& spec = space_.parameters()[index].spec();
      const std::string& name = spec.parameter_name();
      if (params.contains(name) || !space_.IsActive(index, point)) continue;
      const ParamMap& fixed = study_.config().job().fixed_params();
      if (!fixed.contains(name) && !spec.has_default_value()) {
        return absl::InvalidArgumentError(absl::StrCat(
            "the parameter ", name, " needs a defaultValue: the value that ",
            "trial ", trial.id(), " and the others so far have run with"));
      }
      params[name] =
          fixed.contains(name) ? fixed.at(name) : spec.default_value();
      ++assumed_[absl::StrCat(name, "=", ValueText(params[name]))];
      point = space_.EncodeLoosely(params);
    }
    return absl::OkStatus();
  }

  // The script may no longer take them.
  void DropOldParameters(ParamMap& params) const {
    const Point point = space_.EncodeLoosely(params);
    ParamMap kept;
    for (int index = 0; index < space_.dimensions(); ++index) {
      const std::string& name = space_.parameters()[index].name();
      if (space_.IsActive(index, point)) kept[name] = params.at(name);
    }
    params = std::move(kept);
  }

  // Work that has begun is kept, unless a constraint forbids its launch.
  void Review(const TrialRecord& record, const ParamMap& params) {
    const v1::Trial& trial = record.trial();
    if (HasEnded(trial)) return;
    const bool is_allowed = space_.Allows(space_.EncodeLoosely(params));
    const bool is_rerun = trial.origin() == v1::Trial::CONFIRMATION;
    ParamMap own = params;
    DropOldParameters(own);
    if (is_allowed && (is_rerun || space_.Encode(own).ok())) return;
    if (trial.state() == v1::Trial::RUNNING) {
      running_outside_.push_back(trial.id());
    } else if (!is_allowed || !HasCountedAttempt(record)) {
      draft_.EndTrial(trial.id(), {v1::Trial::CANCELLED,
                                   "an edit of the space ruled it out"});
      draft_.EditTrial(trial.id()).mutable_trial()->set_discarded(true);
      dropped_.push_back(trial.id());
      if (!is_rerun) ++freed_;
    }
  }

  const SearchSpace space_;
  Draft& draft_;
  const LiveStudy& study_;
  // By NAME=VALUE: how many trials have been given it.
  std::map<std::string, int64_t> assumed_;
  std::vector<int64_t> dropped_;
  std::vector<int64_t> running_outside_;
  int64_t freed_ = 0;
};

// Once a trial has succeeded, nothing else would stop a misspelt name from
// failing all the rest.
void WarnOfUnknownLimits(const LiveStudy& study,
                         const v1::HyperparameterSpec& spec,
                         v1::UpdateStudyResponse& response) {
  std::set<std::string> reported;
  for (const int64_t id : study.ids(v1::Trial::SUCCEEDED)) {
    for (const auto& [name, value] : study.trial(id).record.trial().metrics()) {
      reported.insert(name);
    }
  }
  for (const v1::MetricConstraint& limit : spec.metric_constraints()) {
    const std::string& metric = limit.metric_id();
    if (reported.empty() || reported.contains(metric)) continue;
    response.add_warnings(absl::StrCat(
        "no trial has reported the limited metric '", metric,
        "', so none is feasible, and new ones fail without it; they have "
        "reported ",
        Abbreviate(absl::StrJoin(reported, ", "), 300)));
  }
}

absl::Status Revise(const v1::StudyConfig& next, Draft& draft,
                    v1::UpdateStudyResponse& response) {
  const LiveStudy& study = draft.study();
  const v1::HyperparameterSpec& spec = next.hyperparameters();
  int64_t counted = study.CountedTrials();
  if (!HaveSameSpace(study.spec(), spec)) {
    Migration migration(spec, draft);
    RETURN_IF_ERROR(migration.Run());
    migration.Describe(response);
    counted -= migration.freed();
    draft.SetSearcherState("");
  }
  if (spec.has_max_trials()) {
    RETURN_IF_ERROR(CheckNewBudget(study, spec.max_trials(), counted));
  }
  WarnOfUnknownLimits(study, spec, response);
  const bool may_have_work =
      (!spec.has_max_trials() || spec.max_trials() > counted) &&
      spec.SerializeAsString() != study.spec().SerializeAsString();
  draft.EditConfig() = next;
  if (study.own_state() == v1::Study::COMPLETED && may_have_work) {
    Reactivate(draft);
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<v1::UpdateStudyResponse> Tuner::UpdateStudy(
    const v1::UpdateStudyRequest& request) {
  ASSIGN_OR_RETURN(Locked locked, LockStudy(request.name()));
  LiveStudy& study = *locked.study;
  v1::UpdateStudyResponse response;
  const auto respond = [&] {
    *response.mutable_study() = study.View();
    return response;
  };
  ASSIGN_OR_RETURN(auto earlier, FindEarlierCall(study, request.request_id()));
  if (earlier) return respond();
  const v1::StudyConfig present = study.config();
  const int revision = request.config_revision() != 0
                           ? request.config_revision()
                           : study.record().study().config_revision();
  locked.lock.unlock();

  ASSIGN_OR_RETURN(const v1::StudyConfig next,
                   CompleteEdit(request.config(), present));
  const v1::HyperparameterSpec& spec = next.hyperparameters();
  std::optional<internal::WarmStart> warm_start;
  if (!std::ranges::equal(spec.warm_start(),
                          present.hyperparameters().warm_start())) {
    std::vector<std::string> warnings;
    ASSIGN_OR_RETURN(const auto kept, store_->LoadWarmStart(study.key()));
    ASSIGN_OR_RETURN(warm_start,
                     GatherWarmStart(spec, kept, *registry_, warnings));
    response.mutable_warnings()->Add(warnings.begin(), warnings.end());
  }

  // A suggestion under way would be one of the old space.
  const std::lock_guard turn(study.search_turn().mutex);
  locked.lock.lock();
  ASSIGN_OR_RETURN(earlier, FindEarlierCall(study, request.request_id()));
  if (earlier) return respond();
  if (revision != study.record().study().config_revision()) {
    return absl::AbortedError(
        "the study's config has been changed meanwhile: look at it, and try "
        "again");
  }
  const std::vector<std::string> changes = DescribeChanges(present, next);
  response.mutable_changes()->Add(changes.begin(), changes.end());
  if (changes.empty()) return respond();
  Draft draft(study);
  RETURN_IF_ERROR(Revise(next, draft, response));
  if (request.validate_only()) return respond();
  if (warm_start) {
    draft.SetWarmStart(*std::move(warm_start));
    draft.SetSearcherState("");
  }
  draft.KeepReceipt(request.request_id());
  RETURN_IF_ERROR(Commit(locked.study, draft));
  study.search_turn().searcher.reset();
  return respond();
}

}  // namespace kriger::tuner
