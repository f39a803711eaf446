#ifndef KRIGER_TUNER_RESULTS_H_
#define KRIGER_TUNER_RESULTS_H_

#include <cstdint>
#include <string>

#include "absl/status/status.h"
#include "kriger/v1/study.pb.h"
#include "tuner/draft.h"

namespace kriger::tuner {

// Adds a client's last values to the trial, if it has sent any. When
// `needs_objective` and the trial would still lack a metric that the study asks
// for, they are refused: a mistyped name should cost a second try, not the
// trial.
absl::Status AddResult(int64_t id, const v1::Measurement& result,
                       bool needs_objective, Draft& draft);

// The reason of a trial whose client says that it has failed.
std::string ReasonOfFailure(const std::string& given);

// Records what a client says that the trial has cost.
absl::Status SetDurationOf(int64_t id,
                           const google::protobuf::Duration& duration,
                           Draft& draft);

}  // namespace kriger::tuner

#endif  // KRIGER_TUNER_RESULTS_H_
