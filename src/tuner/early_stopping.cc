#include "tuner/early_stopping.h"

#include <vector>

#include "base/status_macros.h"
#include "tuner/draft.h"

namespace kriger::tuner {

absl::Status JudgeTrial(LiveStudy& study, int64_t id) {
  const std::string& metric = study.objective().metric();
  const LiveTrial& trial = study.trial(id);
  const Series* curve = trial.measurements.Find(metric);
  if (study.stopping_rule() == nullptr || curve == nullptr ||
      !trial.record.has_run() ||
      trial.record.run().intent() != TrialRecord::INTENT_UNSPECIFIED) {
    return absl::OkStatus();
  }
  RETURN_IF_ERROR(study.LoadEndedCurves());
  std::vector<stopping::Peer> peers;
  for (const LiveTrial& other : study.trials()) {
    const v1::Trial& peer = other.record.trial();
    const Series* peer_curve = other.measurements.Find(metric);
    // A result from elsewhere is one value, which shows no trial's length.
    if (peer_curve != nullptr && peer.id() != id && !peer.discarded() &&
        peer.origin() != v1::Trial::ADDED &&
        peer.state() != v1::Trial::FAILED) {
      peers.push_back({peer_curve, peer.state() == v1::Trial::SUCCEEDED});
    }
  }
  const auto verdict = study.stopping_rule()->Judge(*curve, peers);
  if (!verdict) return absl::OkStatus();
  Draft draft(study);
  TrialRecord::Run& run = *draft.EditTrial(id).mutable_run();
  run.set_intent(TrialRecord::STOP_EARLY);
  run.set_intent_reason(*verdict);
  return draft.Commit(Durability::kSurvivesKill);
}

}  // namespace kriger::tuner
