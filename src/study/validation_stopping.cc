// The checks of earlyStopping and studyStoppingConfig.

#include "base/numbers.h"
#include "study/validation_parts.h"

namespace kriger::validation {
namespace {

using Space = v1::HyperparameterSpec;
using Stopping = v1::EarlyStoppingSpec;

constexpr int kDefaultReductionFactor = 3;
constexpr int kDefaultPatience = 10;

void CheckReductionFactor(Stopping& spec, const Place& place) {
  if (spec.rule() == Stopping::ASHA) {
    if (!spec.has_reduction_factor()) {
      spec.set_reduction_factor(kDefaultReductionFactor);
    }
    CheckCount(spec.reduction_factor(), 2, place);
  } else if (spec.has_reduction_factor()) {
    place.Error("reductionFactor is for the rule ASHA, not ",
                Stopping::Rule_Name(spec.rule()),
                "; set rule: ASHA, or remove it");
  }
}

void CheckPatience(Stopping& spec, const Place& place) {
  if (spec.rule() == Stopping::PATIENCE && !spec.has_patience()) {
    spec.set_patience(kDefaultPatience);
  }
  if (spec.has_patience()) {
    CheckCount(spec.patience(), 1, place.Key("patience"));
  } else if (spec.has_min_delta()) {
    place.Key("minDelta")
        .Error("minDelta has no meaning without patience; set that too");
  }
  if (spec.min_delta() < 0) {
    place.Key("minDelta")
        .Error("minDelta cannot be ", FormatNumber(spec.min_delta()),
               "; it is the size of an improvement, so make it 0 or more");
  }
}

void CheckEarlyStopping(Space& space, const Place& block) {
  if (!space.enable_trial_early_stopping() && !space.has_early_stopping()) {
    return;
  }
  const Place place = block.Key("earlyStopping");
  if (!space.has_enable_trial_early_stopping()) {
    space.set_enable_trial_early_stopping(true);
  }
  if (!space.enable_trial_early_stopping()) {
    place.Warn(
        "earlyStopping has no effect while enableTrialEarlyStopping is false");
  } else if (space.hyperparameter_metric_tag().empty()) {
    (space.has_early_stopping() ? place : block.Key("enableTrialEarlyStopping"))
        .Warn(
            "early stopping has no effect without an objective; set "
            "hyperparameterMetricTag");
  }
  Stopping& spec = *space.mutable_early_stopping();
  if (spec.rule() == Stopping::RULE_UNSPECIFIED)
    spec.set_rule(Stopping::FORECAST);
  CheckCount(spec.min_steps(), 0, place.Key("minSteps"));
  CheckDuration(spec.min_duration(), place.Key("minDuration"));
  CheckReductionFactor(spec, place.Key("reductionFactor"));
  CheckPatience(spec, place);
}

void CheckStudyStopping(const Space& space, const Place& place) {
  const v1::StudyStoppingConfig& config = space.study_stopping_config();
  CheckDuration(config.max_duration(), place.Key("maxDuration"));
  if (config.has_max_duration() && config.max_duration().ByteSizeLong() == 0) {
    place.Key("maxDuration")
        .Error(
            "a maxDuration of 0 would end the study at once; leave it out for "
            "no limit");
  }
  if (config.has_max_num_trials_no_progress()) {
    CheckCount(config.max_num_trials_no_progress(), 1,
               place.Key("maxNumTrialsNoProgress"));
  }
  CheckCount(config.min_num_trials(), 0, place.Key("minNumTrials"));
  if (space.hyperparameter_metric_tag().empty() &&
      (config.has_target_value() || config.has_max_num_trials_no_progress())) {
    const Place key = place.Key(
        config.has_target_value() ? "targetValue" : "maxNumTrialsNoProgress");
    key.Error(key.key(), " needs an objective; set hyperparameterMetricTag");
  }
  if (config.has_target_value() && !space.metrics().empty()) {
    place.Key("targetValue")
        .Error(
            "targetValue needs a single objective; keep one in metrics, and "
            "put the others in metricConstraints");
  }
}

}  // namespace

void CheckStopping(Space& space, const Place& block) {
  CheckEarlyStopping(space, block);
  CheckStudyStopping(space, block.Key("studyStoppingConfig"));
}

}  // namespace kriger::validation
