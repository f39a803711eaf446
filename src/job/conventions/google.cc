// AI Platform and Vertex AI.

#include <algorithm>

#include "job/cluster.h"
#include "job/conventions/conventions.h"

namespace kriger::job {
namespace {

// Google's images had this package, so trainers rarely list it.
void OfferHypertune(LaunchDraft& draft) {
  const v1::JobSpec& job = draft.job();
  if (!draft.plan.has_snapshot() && !job.has_environment() &&
      job.image().empty() && std::ranges::count(job.command(), "-m") == 0) {
    return;
  }
  OfferStandIns(draft);
}

}  // namespace

void FollowAiPlatform(LaunchDraft& draft) {
  OfferHypertune(draft);
  draft.environment["TF_CONFIG"] = LoneTfConfig(draft);
}

void FollowVertex(LaunchDraft& draft) {
  OfferHypertune(draft);
  draft.environment["AIP_MODEL_DIR"] = draft.model_dir() + "/";
  draft.environment["AIP_CHECKPOINT_DIR"] = draft.checkpoint_dir() + "/";
  draft.environment["AIP_TENSORBOARD_LOG_DIR"] = draft.log_dir() + "/";
  draft.environment["CLUSTER_SPEC"] = LoneClusterSpec(draft);
}

}  // namespace kriger::job
