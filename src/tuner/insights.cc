// The Tuner's calls that say what a study's trials show.

#include <algorithm>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "base/status_macros.h"
#include "base/text.h"
#include "insight/wording.h"
#include "tuner/analysis_cache.h"
#include "tuner/tuner.h"

namespace kriger::tuner {
namespace {

using Freshness = AnalysisCache::Freshness;

absl::Status NoSuch(absl::string_view what, const std::string& name,
                    const std::vector<std::string>& known) {
  const auto match = ClosestMatch(name, known);
  return absl::InvalidArgumentError(absl::StrCat(
      "the study has no ", what, " '", Abbreviate(name, 80), "'; ",
      match ? absl::StrCat("did you mean ", *match, "?")
      : known.empty()
          ? "it has none"
          : "it has " + Abbreviate(absl::StrJoin(known, ", "), 300)));
}

// The metric that a request names, or else the first objective.
absl::StatusOr<std::string> ChooseMetric(const LiveStudy& study,
                                         const std::string& metric) {
  if (metric.empty()) return study.objective().metric();
  const std::vector<std::string>& judged = study.criteria().metrics();
  std::set<std::string> known(judged.begin(), judged.end());
  known.erase("");
  for (const LiveTrial& live : study.trials()) {
    if (known.contains(metric)) break;
    for (const auto& [name, value] : live.record.trial().metrics()) {
      known.insert(name);
    }
    for (const std::string& name : live.measurements.Names())
      known.insert(name);
  }
  if (known.contains(metric)) return metric;
  return NoSuch("metric", metric, {known.begin(), known.end()});
}

// Where slices or a contour pass, and the analysis that gives them.
struct Section {
  AnalysisCache::Lease lease;
  int64_t trial_id = 0;
  Point point;
  // Why there can be none.
  std::string obstacle;
};

// Takes over the study's lock, and releases it.
template <typename Request>
absl::StatusOr<Section> OpenSection(AnalysisCache& cache, LiveStudy& study,
                                    std::unique_lock<std::mutex> lock,
                                    const Request& request) {
  ASSIGN_OR_RETURN(const std::string metric,
                   ChooseMetric(study, request.metric()));
  const bool is_chosen = request.trial_id() != 0;
  if (is_chosen) RETURN_IF_ERROR(study.CheckTrialExists(request.trial_id()));
  const bool is_later_objective =
      metric != study.objective().metric() &&
      std::ranges::count(study.spec().metrics(), metric,
                         &v1::MetricSpec::metric_id) > 0;
  std::optional<v1::Trial> trial;
  if (is_chosen) {
    trial = study.trial(request.trial_id()).record.trial();
  } else if (study.best() != nullptr && !is_later_objective) {
    trial = *study.best();
  }
  lock.unlock();

  Section section;
  ASSIGN_OR_RETURN(section.lease, cache.Get(study, metric, Freshness::kExact));
  const insight::Analysis& analysis = *section.lease.analysis;
  section.obstacle = analysis.Obstacle();
  if (!section.obstacle.empty()) return section;
  section.trial_id = analysis.Leader().trial_id;
  section.point = analysis.Leader().point;
  if (!trial) return section;
  const SearchSpace& space = analysis.sample().space();
  if (Point point = space.EncodeLoosely(trial->params());
      insight::IsInside(space, point)) {
    section.trial_id = trial->id();
    section.point = std::move(point);
  } else if (is_chosen) {
    section.obstacle = absl::StrCat("trial ", trial->id(),
                                    " lies outside the present search space");
  }
  return section;
}

absl::StatusOr<int> IndexOf(const SearchSpace& space, const std::string& name) {
  std::vector<std::string> names;
  for (const Parameter& parameter : space.parameters()) {
    if (parameter.name() == name) return static_cast<int>(names.size());
    names.push_back(parameter.name());
  }
  return NoSuch("parameter", name, names);
}

}  // namespace

absl::StatusOr<v1::Explanation> Tuner::ExplainStudy(
    const v1::ExplainStudyRequest& request) {
  ASSIGN_OR_RETURN(Locked locked, LockStudy(request.name()));
  ASSIGN_OR_RETURN(const std::string metric,
                   ChooseMetric(*locked.study, request.metric()));
  locked.lock.unlock();
  ASSIGN_OR_RETURN(const auto lease,
                   analyses_->Get(*locked.study, metric, Freshness::kExact));
  return lease.analysis->Explain();
}

absl::StatusOr<v1::PredictSlicesResponse> Tuner::PredictSlices(
    const v1::PredictSlicesRequest& request) {
  ASSIGN_OR_RETURN(Locked locked, LockStudy(request.name()));
  ASSIGN_OR_RETURN(
      const Section section,
      OpenSection(*analyses_, *locked.study, std::move(locked.lock), request));
  v1::PredictSlicesResponse response;
  response.set_reason(section.obstacle);
  if (!section.obstacle.empty()) return response;
  response.set_trial_id(section.trial_id);
  for (v1::Slice& slice : section.lease.analysis->Slices(section.point)) {
    *response.add_slices() = std::move(slice);
  }
  return response;
}

absl::StatusOr<v1::PredictContourResponse> Tuner::PredictContour(
    const v1::PredictContourRequest& request) {
  ASSIGN_OR_RETURN(Locked locked, LockStudy(request.name()));
  ASSIGN_OR_RETURN(
      const Section section,
      OpenSection(*analyses_, *locked.study, std::move(locked.lock), request));
  insight::Analysis& analysis = *section.lease.analysis;
  const SearchSpace& space = analysis.sample().space();
  ASSIGN_OR_RETURN(const int x, IndexOf(space, request.x_parameter()));
  ASSIGN_OR_RETURN(const int y, IndexOf(space, request.y_parameter()));
  if (x == y) {
    return absl::InvalidArgumentError(
        "a contour takes two different parameters");
  }
  v1::PredictContourResponse response;
  response.set_reason(section.obstacle);
  if (!section.obstacle.empty()) return response;
  response.set_trial_id(section.trial_id);
  *response.mutable_contour() = analysis.Contour(section.point, x, y);
  return response;
}

void Tuner::AddEstimates(LiveStudy& study,
                         v1::ListBestTrialsResponse& response) {
  if (response.trials().empty()) return;
  const int64_t best_id = response.trials(0).id();
  auto lock = study.Lock();
  const std::string metric = study.objective().metric();
  lock.unlock();
  // Without the model's library there is no estimate, but still a best trial.
  const auto lease = analyses_->Get(study, metric, Freshness::kRough, best_id);
  insight::Noise* noise = lease.ok() ? lease->analysis->noise() : nullptr;
  if (noise == nullptr) return;
  const insight::Sample& sample = lease->analysis->sample();
  for (v1::Trial& trial : *response.mutable_trials()) {
    const Point point = sample.space().EncodeLoosely(trial.params());
    if (!insight::IsInside(sample.space(), point)) continue;
    *trial.mutable_estimate() = noise->EstimateAt(point);
  }
  // With a trade-off, no trial is the one to beat.
  const bool has_one_best = sample.evidence().spec.metrics().empty();
  response.add_notes(insight::NoiseText(
      sample, noise->deviation(), has_one_best ? noise->RivalOf(best_id) : 0));
}

}  // namespace kriger::tuner
