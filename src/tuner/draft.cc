#include "tuner/draft.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "base/status_macros.h"
#include "base/text.h"
#include "tuner/early_stopping.h"

namespace kriger::tuner {
namespace {

// For a trial that has succeeded in its first objective.
Ending RequireOtherMetrics(const Criteria& criteria, const v1::Trial& trial,
                           const Measurements& measurements, Ending intended) {
  for (const std::string& metric : criteria.metrics()) {
    // A result from elsewhere is then infeasible, and still teaches the model.
    if (trial.metrics().contains(metric) ||
        trial.origin() == v1::Trial::ADDED) {
      continue;
    }
    return {
        v1::Trial::FAILED,
        absl::StrCat(
            "ended without reporting the metric '", metric, "'; it reported ",
            Abbreviate(absl::StrJoin(measurements.Names(), ", "), 400)),
        TrialRecord::CRASH};
  }
  for (const Objective& objective : criteria.objectives()) {
    const auto value = trial.metrics().find(objective.metric());
    if (value == trial.metrics().end() || std::isfinite(value->second))
      continue;
    const int64_t step = measurements.Find(objective.metric())->last().step;
    return {v1::Trial::FAILED,
            DivergenceReason(objective, {step, value->second}),
            TrialRecord::PARAMETERS};
  }
  return intended;
}

}  // namespace

internal::StudyRecord& Draft::EditStudy() {
  if (!change_.study) change_.study = study_.record();
  return *change_.study;
}

v1::StudyConfig& Draft::EditConfig() {
  if (!change_.config) {
    change_.config = study_.config();
    v1::Study& study = *EditStudy().mutable_study();
    study.set_config_revision(study.config_revision() + 1);
  }
  return *change_.config;
}

TrialRecord& Draft::EditTrial(int64_t id) {
  const auto [entry, is_new] = change_.trials.try_emplace(id);
  if (is_new) entry->second = study_.trial(id).record;
  return entry->second;
}

TrialRecord& Draft::AddTrial(const ParamMap& params, v1::Trial::Origin origin) {
  const int64_t last_drafted =
      change_.trials.empty() ? 0 : change_.trials.rbegin()->first;
  const int64_t id =
      1 + std::max<int64_t>(last_drafted, std::ssize(study_.trials()));
  return change_.trials[id] =
             NewTrial(study_.record().study(), study_.spec().seed(), id, params,
                      origin, now_);
}

void Draft::AddReport(int64_t id, internal::Report report) {
  const auto edited = change_.trials.find(id);
  const TrialRecord& record =
      edited != change_.trials.end() ? edited->second : study_.trial(id).record;
  reports_by_trial_.emplace(id, change_.reports.size());
  change_.reports.push_back(
      {id, record.trial().attempts_size(), std::move(report)});
}

Measurements Draft::MeasurementsOf(int64_t id) const {
  Measurements measurements;
  if (id <= std::ssize(study_.trials())) {
    measurements = study_.trial(id).measurements;
  }
  const auto [first, last] = reports_by_trial_.equal_range(id);
  for (auto entry = first; entry != last; ++entry) {
    const store::StoredReport& stored = change_.reports[entry->second];
    measurements.Add(stored.report, stored.attempt);
  }
  return measurements;
}

void Draft::EndTrial(int64_t id, Ending ending) {
  const Measurements measurements = MeasurementsOf(id);
  RecordForStopping(study_, measurements, ending, EditTrial(id));
  if (ending.state == v1::Trial::SUCCEEDED ||
      ending.state == v1::Trial::STOPPED) {
    ending = RequireObjective(study_.objective(), measurements, ending);
  }
  TrialRecord& record = EditTrial(id);
  study_.objective().Fill(measurements, *record.mutable_trial());
  if (ending.state == v1::Trial::SUCCEEDED && !study_.criteria().is_plain()) {
    ending = RequireOtherMetrics(study_.criteria(), record.trial(),
                                 measurements, ending);
  }
  internal::StudyRecord& study = EditStudy();
  study.set_last_end_order(study.last_end_order() + 1);
  kriger::EndTrial(ending, study.last_end_order(), now_, record);
}

void Draft::SetSearcherState(std::string state) {
  if (state != study_.searcher_state())
    change_.searcher_state = std::move(state);
}

void Draft::KeepReceipt(const std::string& request_id,
                        const std::vector<int64_t>& trial_ids) {
  change_.request_id = request_id;
  change_.receipt.set_study_uid(study_.uid());
  change_.receipt.mutable_trial_ids()->Assign(trial_ids.begin(),
                                              trial_ids.end());
}

absl::Status ImportedWithoutCode() {
  return absl::FailedPreconditionError(
      "this study was imported without its code and environment: look at its "
      "job, then `kriger resume --refresh` runs it with yours");
}

absl::Status Draft::CheckCanRun() const {
  if (!change_.study || !study_.has_command()) return absl::OkStatus();
  const v1::Study& study = change_.study->study();
  return study.state() == v1::Study::ACTIVE && study.directory().empty()
             ? ImportedWithoutCode()
             : absl::OkStatus();
}

absl::Status Draft::Commit(Durability durability) {
  RETURN_IF_ERROR(study_.CheckExists());
  if (!change_.study && change_.trials.empty() && change_.reports.empty() &&
      !change_.searcher_state) {
    return absl::OkStatus();
  }
  RETURN_IF_ERROR(study_.store().Commit(change_, durability));
  study_.Apply(std::move(change_));
  return absl::OkStatus();
}

absl::StatusOr<std::optional<std::vector<int64_t>>> FindEarlierCall(
    const LiveStudy& study, const std::string& request_id) {
  ASSIGN_OR_RETURN(const auto receipt, study.store().FindReceipt(request_id));
  if (!receipt) return std::nullopt;
  if (receipt->study_uid() != study.uid()) {
    return absl::InvalidArgumentError(
        "this request_id has been used for another study");
  }
  return std::vector<int64_t>(receipt->trial_ids().begin(),
                              receipt->trial_ids().end());
}

}  // namespace kriger::tuner
