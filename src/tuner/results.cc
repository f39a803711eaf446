#include "tuner/results.h"

#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "base/status_macros.h"
#include "base/text.h"

namespace kriger::tuner {

absl::Status AddResult(int64_t id, const v1::Measurement& result,
                       bool needs_objective, Draft& draft) {
  if (result.metrics().empty()) return absl::OkStatus();
  RETURN_IF_ERROR(draft.MeasurementsOf(id).Check(result));
  // A result that is told unasked is an attempt too, which a retry can forget.
  if (TrialRecord& record = draft.EditTrial(id); !HasCountedAttempt(record)) {
    StartAttempt(/*executor=*/"", draft.now(), record);
  }
  internal::Report report;
  report.set_channel(v1::RPC);
  *report.mutable_measurement() = result;
  draft.AddReport(id, std::move(report));

  const Objective& objective = draft.study().objective();
  if (!needs_objective || !objective.exists() ||
      result.metrics().contains(objective.metric())) {
    return absl::OkStatus();
  }
  const Measurements measurements = draft.MeasurementsOf(id);
  if (measurements.Find(objective.metric()) != nullptr) return absl::OkStatus();
  return absl::InvalidArgumentError(absl::StrCat(
      "the result lacks the objective '", objective.metric(), "'; it has ",
      Abbreviate(absl::StrJoin(measurements.Names(), ", "), 400)));
}

}  // namespace kriger::tuner
