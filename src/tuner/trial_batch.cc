// The Tuner's call that gives several trials with thinned curves.

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "base/status_macros.h"
#include "kriger/v1/dashboard.pb.h"
#include "study/names.h"
#include "tuner/tuner.h"

namespace kriger::tuner {
namespace {

constexpr int kMaxTrials = 1000;
constexpr int kLeastPoints = 4;
constexpr int kDefaultPoints = 200;
constexpr size_t kMaxBatchBytes = size_t{2} << 20;

// Taking every nth point would lose the spikes, which are what people look for.
void Thin(v1::Curve& curve, int max_points) {
  const int64_t size = curve.values_size();
  if (size <= max_points) return;
  const auto& values = curve.values();
  // NaN counts as the highest, so that it is kept.
  const auto is_lower = [](double a, double b) {
    return !std::isnan(a) && (std::isnan(b) || a < b);
  };
  std::vector<int64_t> kept = {0};
  const int64_t stretches = (max_points - 2) / 2;
  for (int64_t i = 0; i < stretches; ++i) {
    const auto [lowest, highest] = std::minmax_element(
        values.begin() + 1 + i * (size - 2) / stretches,
        values.begin() + 1 + (i + 1) * (size - 2) / stretches, is_lower);
    kept.push_back(std::min(lowest, highest) - values.begin());
    if (lowest != highest)
      kept.push_back(std::max(lowest, highest) - values.begin());
  }
  kept.push_back(size - 1);
  int count = 0;
  for (const int64_t index : kept) {
    curve.set_steps(count, curve.steps(static_cast<int>(index)));
    curve.set_values(count++, curve.values(static_cast<int>(index)));
  }
  curve.mutable_steps()->Truncate(count);
  curve.mutable_values()->Truncate(count);
}

v1::Trial OnlyCurve(v1::Trial trial, const std::string& metric) {
  v1::Trial lean;
  lean.set_id(trial.id());
  lean.set_state(trial.state());
  for (v1::Curve& curve : *trial.mutable_curves()) {
    if (curve.metric() == metric) *lean.add_curves() = std::move(curve);
  }
  return lean;
}

}  // namespace

absl::StatusOr<v1::BatchGetTrialsResponse> Tuner::BatchGetTrials(
    const v1::BatchGetTrialsRequest& request) {
  RETURN_IF_ERROR(ParseStudyName(request.parent()).status());
  const int max_points =
      request.max_points() == 0 ? kDefaultPoints : request.max_points();
  if (request.trial_ids_size() > kMaxTrials || max_points < kLeastPoints) {
    return absl::InvalidArgumentError(
        "give at most 1,000 trial_ids, and a max_points of at least 4");
  }
  v1::BatchGetTrialsResponse response;
  size_t bytes = 0;
  // The study's lock is released between trials, so reports get their turn.
  for (const int64_t id : request.trial_ids()) {
    if (bytes > kMaxBatchBytes) break;
    v1::GetTrialRequest one;
    one.set_name(TrialName(request.parent(), id));
    ASSIGN_OR_RETURN(v1::Trial trial, GetTrial(one));
    if (!request.curve_only().empty())
      trial = OnlyCurve(std::move(trial), request.curve_only());
    for (v1::Curve& curve : *trial.mutable_curves()) Thin(curve, max_points);
    bytes += trial.ByteSizeLong();
    *response.add_trials() = std::move(trial);
  }
  return response;
}

}  // namespace kriger::tuner
