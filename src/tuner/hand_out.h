#ifndef KRIGER_TUNER_HAND_OUT_H_
#define KRIGER_TUNER_HAND_OUT_H_

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "tuner/draft.h"
#include "tuner/live_study.h"

namespace kriger::tuner {

struct HandOutRequest {
  int count = 1;
  std::string request_id;
  Durability durability = Durability::kSurvivesKill;
  // Starts an attempt of each trial, in the transaction that hands it out.
  std::function<void(const Draft&, TrialRecord&)> start;
};

// Starts up to `count` trials of an ACTIVE study, queued ones before new ones,
// and gives their ids. The caller must not hold the study's lock: the model is
// fitted outside it, between a snapshot and a commit.
absl::StatusOr<std::vector<int64_t>> HandOut(LiveStudy& study,
                                             const HandOutRequest& request);

// The parameters of the first trial of a new study with this spec.
absl::StatusOr<ParamMap> FirstSuggestion(const v1::HyperparameterSpec& spec,
                                         const internal::WarmStart& warm_start);

}  // namespace kriger::tuner

#endif  // KRIGER_TUNER_HAND_OUT_H_
