#include "tuner/results.h"

#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "base/proto_time.h"
#include "base/status_macros.h"
#include "base/text.h"

namespace kriger::tuner {
namespace {

constexpr absl::Duration kMaxDuration = absl::Hours(24 * 36525);
constexpr size_t kMaxReasonBytes = 2000;

}  // namespace

std::string ReasonOfFailure(const std::string& given) {
  return given.empty() ? "its client reported a failure"
                       : Abbreviate(given, kMaxReasonBytes);
}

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

  if (!needs_objective) return absl::OkStatus();
  const LiveStudy& study = draft.study();
  // One that was told to stop may not have come to measure the others.
  const bool is_cut_short =
      draft.EditTrial(id).run().intent() == TrialRecord::STOP_EARLY;
  for (const std::string& metric : study.criteria().metrics()) {
    const bool is_first = metric == study.objective().metric();
    if (result.metrics().contains(metric) || (is_cut_short && !is_first)) {
      continue;
    }
    const Measurements measurements = draft.MeasurementsOf(id);
    if (measurements.Find(metric) != nullptr) continue;
    return absl::InvalidArgumentError(absl::StrCat(
        "the result lacks the ", is_first ? "objective '" : "metric '", metric,
        "'; it has ",
        Abbreviate(absl::StrJoin(measurements.Names(), ", "), 400)));
  }
  return absl::OkStatus();
}

absl::Status SetDurationOf(int64_t id,
                           const google::protobuf::Duration& duration,
                           Draft& draft) {
  const absl::Duration time = ToDuration(duration);
  if (time <= absl::ZeroDuration() || time > kMaxDuration) {
    return absl::InvalidArgumentError(
        "a trial's duration must be above 0 and at most 100 years");
  }
  SetDuration(time, draft.EditTrial(id).mutable_trial()->mutable_duration());
  return absl::OkStatus();
}

}  // namespace kriger::tuner
