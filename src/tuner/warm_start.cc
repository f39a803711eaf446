#include "tuner/warm_start.h"

#include <sys/stat.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "base/status_macros.h"
#include "base/text.h"
#include "os/files.h"
#include "study/names.h"
#include "study/results/table.h"
#include "tuner/observations.h"

namespace kriger::tuner {
namespace {

using Outcome = search::Observation::Outcome;

template <typename... Parts>
absl::Status RefuseWarmStart(const Parts&... parts) {
  return absl::InvalidArgumentError(
      ToUtf8(absl::StrCat("warmStart: ", parts...)));
}

absl::Status ReadFile(const v1::HyperparameterSpec& spec,
                      internal::PastStudy& past,
                      std::vector<std::string>& warnings) {
  const std::string& path = past.source();
  // A pipe would never end, and would be the server's rather than the user's.
  if (struct stat info;
      stat(path.c_str(), &info) == 0 && !S_ISREG(info.st_mode)) {
    return RefuseWarmStart(path, " is not a file");
  }
  const absl::StatusOr<std::string> bytes =
      os::ReadFile(path, /*offset=*/0, results::kMaxTableBytes + 1);
  if (!bytes.ok()) return RefuseWarmStart(bytes.status().message());
  ASSIGN_OR_RETURN(
      results::Table table,
      results::ReadTable(*bytes, path, spec, results::Fit::kLoose));
  warnings.insert(warnings.end(), table.warnings.begin(), table.warnings.end());
  const Objective objective(spec);
  for (results::Result& result : table.results) {
    internal::PastTrial& trial = *past.add_trials();
    *trial.mutable_params() = std::move(result.params);
    *trial.mutable_metrics() = result.measurement.metrics();
    trial.set_failed(result.state == v1::Trial::FAILED);
    trial.set_stopped_early(result.state == v1::Trial::STOPPED);
    if (!trial.failed()) {
      trial.set_score(objective.Score(trial.metrics().at(objective.metric())));
    }
    if (result.seconds > 0) trial.set_seconds(*result.seconds);
  }
  return absl::OkStatus();
}

// Scores by `wanted`, or without it by the source's own objective.
void CopyTrials(const LiveStudy& source, const Objective* wanted,
                internal::PastStudy& past) {
  std::map<int64_t, const v1::Trial*> by_end_order;
  for (const LiveTrial& live : source.trials()) {
    const v1::Trial& trial = live.record.trial();
    if (HasEnded(trial) && !trial.discarded()) {
      by_end_order[live.record.end_order()] = &trial;
    }
  }
  for (const auto& [order, trial] : by_end_order) {
    search::Observation seen = ObservationOf(source, trial->id());
    const bool failed = seen.outcome == Outcome::kFailed;
    if (wanted != nullptr) {
      const auto value = trial->metrics().find(wanted->metric());
      seen.score =
          value == trial->metrics().end() ? NAN : wanted->Score(value->second);
      seen.optimistic_score.reset();
    }
    if (seen.outcome == Outcome::kUninformative ||
        (!failed && !std::isfinite(seen.score))) {
      continue;
    }
    internal::PastTrial& copy = *past.add_trials();
    *copy.mutable_params() = trial->params();
    // What was fixed there may be tuned here.
    const ParamMap& fixed = source.config().job().fixed_params();
    copy.mutable_params()->insert(fixed.begin(), fixed.end());
    *copy.mutable_metrics() = trial->metrics();
    copy.set_failed(failed);
    copy.set_stopped_early(seen.outcome == Outcome::kStoppedEarly);
    if (!failed) copy.set_score(seen.score);
    if (seen.optimistic_score)
      copy.set_optimistic_score(*seen.optimistic_score);
    if (seen.seconds) copy.set_seconds(*seen.seconds);
  }
}

absl::Status ReadStudy(const v1::HyperparameterSpec& spec, Registry& registry,
                       internal::PastStudy& past,
                       std::vector<std::string>& warnings) {
  const std::string& name = past.source();
  const absl::StatusOr<StudyPtr> found = registry.Find(StudyName(name));
  if (!found.ok()) return RefuseWarmStart(found.status().message());
  LiveStudy& source = **found;
  const auto lock = source.Lock();
  const Objective wanted(spec);
  const Objective& own = source.objective();
  const bool is_reported =
      std::ranges::any_of(source.trials(), [&](const LiveTrial& live) {
        return live.record.trial().metrics().contains(wanted.metric());
      });
  if (!is_reported && !own.exists()) {
    return RefuseWarmStart(
        name, " has no objective, and no trial there has reported ",
        wanted.metric());
  }
  // Its own objective brings the forecasts of the trials that were stopped.
  const bool is_same =
      own.metric() == wanted.metric() && own.Score(1) == wanted.Score(1);
  CopyTrials(source, is_reported && !is_same ? &wanted : nullptr, past);
  if (past.trials().empty()) {
    warnings.push_back(absl::StrCat(
        "warmStart: ", name, " has no results, and later ones are not taken"));
    return absl::OkStatus();
  }
  std::vector<std::string> unknown;
  for (const v1::ParameterSpec& parameter : spec.params()) {
    if (std::ranges::none_of(past.trials(), [&](const auto& trial) {
          return trial.params().contains(parameter.parameter_name());
        })) {
      unknown.push_back(parameter.parameter_name());
    }
  }
  const std::string listed = Abbreviate(absl::StrJoin(unknown, ", "), 300);
  if (std::ssize(unknown) == spec.params_size()) {
    return RefuseWarmStart(name,
                           " has none of this study's parameters: ", listed);
  }
  if (!unknown.empty()) {
    warnings.push_back(
        absl::StrCat("warmStart: no trial of ", name, " has ", listed));
  }
  if (!is_reported) {
    warnings.push_back(absl::StrCat("warmStart: no trial of ", name,
                                    " has reported ", wanted.metric(),
                                    ", so its ", own.metric(), " stands in"));
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<internal::WarmStart> GatherWarmStart(
    const v1::HyperparameterSpec& spec, const internal::WarmStart& kept,
    Registry& registry, std::vector<std::string>& warnings) {
  internal::WarmStart warm_start;
  if (spec.params().empty()) return warm_start;
  for (const std::string& source : spec.warm_start()) {
    internal::PastStudy& past = *warm_start.add_studies();
    past.set_source(source);
    const auto same =
        std::ranges::find(kept.studies(), source, &internal::PastStudy::source);
    if (same != kept.studies().end()) {
      past = *same;
    } else if (source.starts_with('/')) {
      RETURN_IF_ERROR(ReadFile(spec, past, warnings));
    } else {
      RETURN_IF_ERROR(ReadStudy(spec, registry, past, warnings));
    }
  }
  return warm_start;
}

std::vector<search::PastStudy> PlaceInSpace(
    const internal::WarmStart& warm_start, const v1::HyperparameterSpec& spec) {
  std::vector<search::PastStudy> studies;
  if (warm_start.studies().empty()) return studies;
  const SearchSpace space(spec);
  const Criteria criteria(spec);
  for (const internal::PastStudy& past : warm_start.studies()) {
    if (past.trials().empty()) continue;
    search::PastStudy& study = studies.emplace_back();
    for (const internal::PastTrial& trial : past.trials()) {
      const int64_t order = std::ssize(study) + 1;
      search::Observation seen{.trial_id = order,
                               .point = space.EncodeLoosely(trial.params()),
                               .outcome = trial.failed() ? Outcome::kFailed
                                          : trial.stopped_early()
                                              ? Outcome::kStoppedEarly
                                              : Outcome::kScored,
                               .score = trial.score(),
                               .end_order = order};
      if (trial.has_optimistic_score()) {
        seen.optimistic_score = trial.optimistic_score();
      }
      if (trial.has_seconds()) seen.seconds = trial.seconds();
      ObserveMetrics(criteria, trial.metrics(), seen);
      study.push_back(std::move(seen));
    }
  }
  return studies;
}

}  // namespace kriger::tuner
