// The Tuner's call that adds a table of results from elsewhere.

#include <cmath>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "base/proto_time.h"
#include "base/status_macros.h"
#include "base/text.h"
#include "study/results/table.h"
#include "tuner/results.h"
#include "tuner/tuner.h"

namespace kriger::tuner {
namespace {

// Imported trials count, as all do; but whoever imports will want more. A job
// would spend a higher budget before the table could be sent again, so its
// budget grows here, by no more than the table takes.
absl::Status MakeRoom(int64_t count, Draft& draft,
                      v1::ImportTrialsResponse& response) {
  const LiveStudy& study = draft.study();
  if (count <= study.RemainingTrials()) return absl::OkStatus();
  const int64_t budget = study.spec().max_trials() + count;
  if (study.has_command() && std::in_range<int32_t>(budget)) {
    draft.EditConfig().mutable_hyperparameters()->set_max_trials(
        static_cast<int32_t>(budget));
    response.add_warnings(absl::StrCat(
        "maxTrials is now ", budget, " instead of ", study.spec().max_trials(),
        ", to make room for the table"));
    return absl::OkStatus();
  }
  return absl::FailedPreconditionError(absl::StrCat(
      "the table has ", CountOf(count, "result"),
      ", but maxTrials leaves room for ", study.RemainingTrials(),
      ": raise it first, with `kriger update ",
      ShellQuote(study.config().name()), " --set maxTrials=", budget, "`"));
}

absl::StatusOr<int64_t> AddRow(const results::Result& result,
                               const std::string& place, Draft& draft) {
  v1::Trial& trial =
      *draft.AddTrial(result.params, v1::Trial::ADDED).mutable_trial();
  const int64_t id = trial.id();
  trial.set_description("from " + place);
  RETURN_IF_ERROR(
      AddResult(id, result.measurement, /*needs_objective=*/false, draft));
  if (result.seconds && std::isfinite(*result.seconds)) {
    // A time of 0 only means that none was taken.
    google::protobuf::Duration duration;
    SetDuration(absl::Seconds(*result.seconds), &duration);
    SetDurationOf(id, duration, draft).IgnoreError();
  }
  if (result.state == v1::Trial::FAILED) {
    draft.EndTrial(id, {result.state, "it failed or diverged where it ran",
                        TrialRecord::PARAMETERS});
  } else {
    draft.EndTrial(id, {result.state, result.state == v1::Trial::STOPPED
                                          ? "it was stopped where it ran"
                                          : ""});
  }
  return id;
}

}  // namespace

absl::StatusOr<v1::ImportTrialsResponse> Tuner::ImportTrials(
    const v1::ImportTrialsRequest& request) {
  ASSIGN_OR_RETURN(const StudyPtr study, registry_->Find(request.parent()));
  // With the turn, the space stays as it is while the table is read.
  const std::lock_guard turn(study->search_turn().mutex);
  auto lock = study->Lock();
  ASSIGN_OR_RETURN(auto ids, FindEarlierCall(*study, request.request_id()));
  v1::ImportTrialsResponse response;
  if (!ids) {
    const v1::HyperparameterSpec spec = study->spec();
    if (spec.params().empty()) {
      return absl::FailedPreconditionError(
          "the study has no params, so a table has nothing to tell it");
    }
    const std::string name =
        request.path().empty() ? "table" : Abbreviate(request.path(), 300);
    lock.unlock();
    ASSIGN_OR_RETURN(const results::Table table,
                     results::ReadTable(
                         request.content(), name, spec, results::Fit::kExact,
                         {request.columns().begin(), request.columns().end()}));
    lock.lock();
    Draft draft(*study);
    RETURN_IF_ERROR(MakeRoom(std::ssize(table.results), draft, response));
    ids.emplace();
    for (const results::Result& result : table.results) {
      const std::string place = absl::StrCat(name, ":", result.line);
      const absl::StatusOr<int64_t> id = AddRow(result, place, draft);
      if (!id.ok()) return job::About(place, id.status());
      ids->push_back(*id);
    }
    draft.KeepReceipt(request.request_id(), *ids);
    RETURN_IF_ERROR(Commit(study, draft));
    response.mutable_warnings()->Add(table.warnings.begin(),
                                     table.warnings.end());
  }
  *response.mutable_study() = study->View();
  response.mutable_trial_ids()->Add(ids->begin(), ids->end());
  return response;
}

}  // namespace kriger::tuner
