#ifndef KRIGER_TUNER_DRAFT_H_
#define KRIGER_TUNER_DRAFT_H_

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/time/clock.h"
#include "absl/time/time.h"
#include "store/store.h"
#include "study/life_cycle.h"
#include "tuner/live_study.h"

namespace kriger::tuner {

using store::Durability;

// One transaction on a study, whose lock is held throughout. It edits copies,
// so a draft that is dropped, or whose commit fails, has changed nothing.
class Draft {
 public:
  explicit Draft(LiveStudy& study) : study_(study) {
    change_.study_key = study.key();
  }

  // The study as it was before this draft.
  const LiveStudy& study() const { return study_; }
  // With this draft's edits.
  const v1::StudyConfig& config() const {
    return change_.config ? *change_.config : study_.config();
  }
  absl::Time now() const { return now_; }

  internal::StudyRecord& EditStudy();
  // Makes a new revision.
  v1::StudyConfig& EditConfig();
  TrialRecord& EditTrial(int64_t id);
  TrialRecord& AddTrial(const ParamMap& params, v1::Trial::Origin origin);

  // For the trial's latest attempt.
  void AddReport(int64_t id, internal::Report report);
  // With the reports of this draft.
  Measurements MeasurementsOf(int64_t id) const;

  // Fixes the trial's metrics and ends it. A success or an early stop without a
  // finite objective becomes a failure, and so does a success that lacks any
  // other metric that the study asks for.
  void EndTrial(int64_t id, Ending ending);

  void SetSearcherState(std::string state);
  void SetWarmStart(internal::WarmStart warm_start) {
    change_.warm_start = std::move(warm_start);
  }
  // Lets a repeat of the request find what this draft did.
  void KeepReceipt(const std::string& request_id,
                   const std::vector<int64_t>& trial_ids = {});

  // Refuses to start a job that was imported, and has not been given code yet.
  absl::Status CheckCanRun() const;

  absl::Status Commit(Durability durability);

 private:
  LiveStudy& study_;
  const absl::Time now_ = absl::Now();
  store::Change change_;
  // Indices into its reports, in order.
  std::multimap<int64_t, size_t> reports_by_trial_;
};

absl::Status ImportedWithoutCode();

// The trials that an earlier call with this request id has acted on, if there
// was one.
absl::StatusOr<std::optional<std::vector<int64_t>>> FindEarlierCall(
    const LiveStudy& study, const std::string& request_id);

}  // namespace kriger::tuner

#endif  // KRIGER_TUNER_DRAFT_H_
