#include "tuner/early_stopping.h"

#include <algorithm>
#include <cstddef>
#include <optional>
#include <utility>
#include <vector>

#include "absl/time/clock.h"
#include "base/proto_time.h"
#include "base/status_macros.h"
#include "stopping/stopping_rule.h"
#include "tuner/draft.h"
#include "tuner/rivals.h"

namespace kriger::tuner {
namespace {

// The oldest are taken, since they have come furthest.
constexpr size_t kMaxRunningPeers = 64;

std::vector<const Series*> OtherCurves(const LiveStudy& study, int64_t id) {
  std::vector<const Series*> curves;
  size_t seen = 0;
  for (const int64_t other : study.ids(v1::Trial::RUNNING)) {
    if (other == id) continue;
    if (++seen > kMaxRunningPeers) break;
    if (const Series* curve =
            study.trial(other).measurements.Find(study.objective().metric())) {
      curves.push_back(curve);
    }
  }
  return curves;
}

}  // namespace

absl::Status JudgeTrial(LiveStudy& study, int64_t id, int64_t new_reports) {
  const LiveTrial& trial = study.trial(id);
  if (!study.referee().has_rule() || new_reports == 0 ||
      !trial.record.has_run() ||
      trial.record.run().intent() != TrialRecord::INTENT_UNSPECIFIED) {
    return absl::OkStatus();
  }
  const Series* curve = trial.measurements.Find(study.objective().metric());
  if (curve == nullptr) return absl::OkStatus();
  std::optional<v1::StoppingDecision> verdict = study.referee().Judge(
      trial.record.trial(),
      {.curve = *curve,
       .new_reports = new_reports,
       .running_time =
           std::max(absl::Now() - ToTime(trial.record.trial().start_time()),
                    absl::ZeroDuration()),
       .others = [&study, id] { return OtherCurves(study, id); }},
      [&study, id](v1::StoppingDecision& proposed) {
        ReviewVerdict(study, id, proposed);
      });
  if (!verdict) return absl::OkStatus();
  Draft draft(study);
  TrialRecord::Run& run = *draft.EditTrial(id).mutable_run();
  run.set_intent(TrialRecord::STOP_EARLY);
  run.set_intent_reason(verdict->reason());
  *run.mutable_verdict() = *std::move(verdict);
  return draft.Commit(Durability::kSurvivesKill);
}

absl::StatusOr<v1::ReportMetricResponse> AnswerReport(LiveStudy& study,
                                                      int64_t id) {
  const TrialRecord& record = study.trial(id).record;
  const TrialRecord::Intent intent = record.run().intent();
  v1::ReportMetricResponse response;
  if (HasEnded(record.trial())) {
    response.set_should_stop(true);
    response.set_reason(record.trial().reason());
  } else if (intent == TrialRecord::STOP_EARLY ||
             intent == TrialRecord::CANCEL) {
    response.set_should_stop(true);
    response.set_reason(record.run().intent_reason());
    if (!record.run().told_to_stop()) {
      Draft draft(study);
      draft.EditTrial(id).mutable_run()->set_told_to_stop(true);
      RETURN_IF_ERROR(draft.Commit(Durability::kSurvivesKill));
    }
  }
  return response;
}

void RecordForStopping(const LiveStudy& study, const Measurements& measurements,
                       Ending& ending, TrialRecord& record) {
  const Series* curve = measurements.Find(study.objective().metric());
  if (!study.referee().has_rule() || curve == nullptr) return;
  *record.mutable_sketch() =
      stopping::ToProto(stopping::SketchOf(*curve, study.objective()));
  record.mutable_sketch()->set_is_often_revised(curve->IsOftenRevised());
  for (auto& decision : study.referee().Decisions(record.trial().id())) {
    *record.add_decisions() = std::move(decision);
  }
  if (ending.state != v1::Trial::STOPPED || !record.run().has_verdict()) return;
  const v1::StoppingDecision& verdict = record.run().verdict();
  *record.mutable_trial()->mutable_early_stop() = verdict;
  if (verdict.outcome() == v1::StoppingDecision::DIVERGED &&
      !study.objective().best_counts()) {
    ending.state = v1::Trial::FAILED;
    ending.blame = TrialRecord::PARAMETERS;
  }
}

}  // namespace kriger::tuner
