// The Tuner's calls with which a user adds trials.

#include <map>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "base/status_macros.h"
#include "base/text.h"
#include "os/files.h"
#include "study/free_params.h"
#include "study/parameter_constraints.h"
#include "tuner/plans.h"
#include "tuner/results.h"
#include "tuner/study_ending.h"
#include "tuner/study_files.h"
#include "tuner/tuner.h"

namespace kriger::tuner {
namespace {

constexpr int kMaxRuns = 1000;

absl::StatusOr<ParamMap> CheckParams(const LiveStudy& study,
                                     const ParamMap& params,
                                     SearchSpace::Missing missing) {
  const SearchSpace& space = study.space();
  if (space.dimensions() == 0) {
    RETURN_IF_ERROR(CheckFreeParams(params));
    return params;
  }
  ASSIGN_OR_RETURN(const Point point, space.Encode(params, missing));
  // A result from elsewhere is history, whatever may be launched here.
  if (missing == SearchSpace::Missing::kFill) {
    RETURN_IF_ERROR(CheckAllowed(space, point));
  }
  return space.Decode(point);
}

// Names the run that an error is about, if there are several.
absl::Status AboutRun(const v1::EnqueueTrialsRequest& request, int index,
                      const absl::Status& status) {
  if (request.runs_size() == 1) return status;
  const std::string& name = request.runs(index).name();
  return job::About(
      absl::StrCat("run ", index + 1,
                   name.empty() ? "" : " (" + Abbreviate(name, 80) + ")"),
      status);
}

// Only the run's code and data, which is all that its plan depends on.
v1::RunSpec FilesOf(v1::RunSpec run) {
  run.clear_name();
  run.clear_description();
  run.clear_params();
  return run;
}

// The plans of the runs that have their own code or data. Equal runs share one.
class RunPlans {
 public:
  absl::Status Stage(const Planner& planner, const StudyFiles& files,
                     const v1::StudyConfig& config, const v1::RunSpec& run) {
    v1::RunSpec own = FilesOf(run);
    const std::string key = own.DebugString();
    for (const auto& [name, location] : config.job().inputs()) {
      // A function gets a zip of a folder, which must be of the folder as it
      // is.
      if (!config.job().function().empty() && os::IsDirectory(location)) {
        own.mutable_inputs()->insert({name, location});
      }
    }
    if (own.ByteSizeLong() == 0 || staged_.contains(key))
      return absl::OkStatus();
    if (!HasCommand(config)) {
      return absl::InvalidArgumentError(
          "a run of an ask/tell study has no source or inputs");
    }
    ASSIGN_OR_RETURN(os::Environment environment, files.LoadEnvironment());
    std::string folder = environment.contains("PWD") ? environment["PWD"] : "/";
    ASSIGN_OR_RETURN(job::Submitter submitter,
                     planner.SubmitterOf(config.job(), std::move(environment),
                                         std::move(folder)));
    ASSIGN_OR_RETURN(staged_[key],
                     planner.Stage(submitter, config.job(), &own));
    warnings_.insert(submitter.warnings.begin(), submitter.warnings.end());
    return absl::OkStatus();
  }

  std::string IdOf(const v1::RunSpec& run) const {
    const auto found = staged_.find(FilesOf(run).DebugString());
    return found == staged_.end() ? "" : found->second->id();
  }

  absl::Status Keep(const StudyFiles& files) {
    for (const auto& [key, plan] : staged_) RETURN_IF_ERROR(plan->Keep(files));
    return absl::OkStatus();
  }

  const std::set<std::string>& warnings() const { return warnings_; }

 private:
  // By the runs' text, in which maps are sorted.
  std::map<std::string, std::unique_ptr<StagedPlan>> staged_;
  std::set<std::string> warnings_;
};

absl::Status AddRun(const v1::RunSpec& run, const RunPlans& plans, Draft& draft,
                    std::vector<int64_t>& ids) {
  ASSIGN_OR_RETURN(
      const ParamMap params,
      CheckParams(draft.study(), run.params(), SearchSpace::Missing::kFill));
  TrialRecord& record = draft.AddTrial(params, v1::Trial::ENQUEUED);
  record.set_plan_id(plans.IdOf(run));
  v1::Trial& trial = *record.mutable_trial();
  trial.set_display_name(run.name());
  trial.set_description(run.description());
  if (run.has_source()) *trial.mutable_source() = run.source();
  *trial.mutable_inputs() = run.inputs();
  ids.push_back(trial.id());
  return absl::OkStatus();
}

v1::EnqueueTrialsResponse DescribeQueued(const LiveStudy& study,
                                         const std::vector<int64_t>& ids) {
  v1::EnqueueTrialsResponse response;
  for (const int64_t id : ids) *response.add_trials() = study.View(id);
  return response;
}

}  // namespace

absl::StatusOr<v1::Trial> Tuner::AddTrial(const v1::AddTrialRequest& request) {
  ASSIGN_OR_RETURN(const StudyPtr study, registry_->Find(request.parent()));
  // A suggestion under way could otherwise take this trial's id or point.
  const std::lock_guard turn(study->search_turn().mutex);
  const auto lock = study->Lock();
  ASSIGN_OR_RETURN(const auto earlier,
                   FindEarlierCall(*study, request.request_id()));
  if (earlier && !earlier->empty()) return study->View(earlier->front());
  const bool has_ended = request.has_result() || request.has_failure();
  ASSIGN_OR_RETURN(const ParamMap params,
                   CheckParams(*study, request.params(),
                               has_ended ? SearchSpace::Missing::kRefuse
                                         : SearchSpace::Missing::kFill));
  RETURN_IF_ERROR(CheckBudget(*study, 1));

  Draft draft(*study);
  const auto origin = has_ended ? v1::Trial::ADDED : v1::Trial::ENQUEUED;
  const int64_t id = draft.AddTrial(params, origin).trial().id();
  if (has_ended) {
    if (request.result().metrics().empty() && !request.has_failure()) {
      return absl::InvalidArgumentError("the result has no metrics");
    }
    RETURN_IF_ERROR(AddResult(id, request.result(),
                              /*needs_objective=*/!request.has_failure(),
                              draft));
    if (request.has_duration()) {
      RETURN_IF_ERROR(SetDurationOf(id, request.duration(), draft));
    }
    if (request.has_failure()) {
      draft.EndTrial(id, {v1::Trial::FAILED, ReasonOfFailure(request.failure()),
                          TrialRecord::PARAMETERS});
    } else {
      draft.EndTrial(id, {v1::Trial::SUCCEEDED});
    }
  } else {
    ReactivateIfEndedByItself(draft);
  }
  draft.KeepReceipt(request.request_id(), {id});
  RETURN_IF_ERROR(Commit(study, draft));
  return study->View(id);
}

absl::StatusOr<v1::EnqueueTrialsResponse> Tuner::EnqueueTrials(
    const v1::EnqueueTrialsRequest& request) {
  if (request.runs().empty() || request.runs_size() > kMaxRuns) {
    return absl::InvalidArgumentError(absl::StrCat(
        "give from 1 to ", kMaxRuns, " runs, not ", request.runs_size()));
  }
  ASSIGN_OR_RETURN(Locked locked, LockStudy(request.parent()));
  LiveStudy& study = *locked.study;
  ASSIGN_OR_RETURN(auto earlier, FindEarlierCall(study, request.request_id()));
  if (earlier) return DescribeQueued(study, *earlier);
  RETURN_IF_ERROR(CheckBudget(study, request.runs_size()));
  const v1::StudyConfig config = study.config();
  locked.lock.unlock();

  const StudyFiles files(home_, study.uid());
  std::vector<v1::RunSpec> runs(request.runs().begin(), request.runs().end());
  RunPlans plans;
  for (int i = 0; i < request.runs_size(); ++i) {
    RETURN_IF_ERROR(AboutRun(request, i, Normalize(runs[i]).status()));
    RETURN_IF_ERROR(
        AboutRun(request, i, plans.Stage(*planner_, files, config, runs[i])));
  }

  const std::lock_guard turn(study.search_turn().mutex);
  const auto lock = study.Lock();
  RETURN_IF_ERROR(study.CheckExists());
  ASSIGN_OR_RETURN(earlier, FindEarlierCall(study, request.request_id()));
  if (earlier) return DescribeQueued(study, *earlier);
  RETURN_IF_ERROR(CheckBudget(study, request.runs_size()));
  Draft draft(study);
  std::vector<int64_t> ids;
  for (int i = 0; i < request.runs_size(); ++i) {
    RETURN_IF_ERROR(AboutRun(request, i, AddRun(runs[i], plans, draft, ids)));
  }
  ReactivateIfEndedByItself(draft);
  draft.KeepReceipt(request.request_id(), ids);
  RETURN_IF_ERROR(plans.Keep(files));
  RETURN_IF_ERROR(Commit(locked.study, draft));
  v1::EnqueueTrialsResponse response = DescribeQueued(study, ids);
  response.mutable_warnings()->Assign(plans.warnings().begin(),
                                      plans.warnings().end());
  return response;
}

}  // namespace kriger::tuner
