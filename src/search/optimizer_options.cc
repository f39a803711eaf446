#include "search/optimizer_options.h"

#include <limits>
#include <variant>

#include "os/entropy.h"
#include "study/values.h"

namespace kriger::search {
namespace {

using Space = v1::HyperparameterSpec;
using Spec = v1::ParameterSpec;

void SetScale(Scale scale, Spec& spec) {
  spec.set_scale_type(scale == Scale::kLog ? Spec::UNIT_LOG_SCALE
                      : scale == Scale::kReverseLog
                          ? Spec::UNIT_REVERSE_LOG_SCALE
                          : Spec::UNIT_LINEAR_SCALE);
}

template <typename Range>
void SetRange(const Range& range, Spec& spec) {
  spec.set_min_value(static_cast<double>(range.min));
  spec.set_max_value(static_cast<double>(range.max));
  if (range.step) spec.set_step(static_cast<double>(*range.step));
  SetScale(range.scale, spec);
}

void SetType(const Double& type, Spec& spec) {
  spec.set_type(Spec::DOUBLE);
  SetRange(type, spec);
}

void SetType(const Integer& type, Spec& spec) {
  spec.set_type(Spec::INTEGER);
  SetRange(type, spec);
}

void SetType(const Discrete& type, Spec& spec) {
  spec.set_type(Spec::DISCRETE);
  spec.mutable_discrete_values()->Add(type.values.begin(), type.values.end());
  if (type.scale) SetScale(*type.scale, spec);
}

void SetType(const Categorical& type, Spec& spec) {
  spec.set_type(Spec::CATEGORICAL);
  spec.mutable_categorical_values()->Add(type.values.begin(),
                                         type.values.end());
}

void SetType(const Boolean& /*type*/, Spec& spec) {
  spec.set_type(Spec::BOOLEAN);
}

void SetParameter(const ParameterSpec& parameter, Spec& spec) {
  spec.set_parameter_name(parameter.name);
  std::visit([&](const auto& type) { SetType(type, spec); }, parameter.type);
  if (parameter.default_value) {
    *spec.mutable_default_value() = ToProto(*parameter.default_value);
  }
  if (parameter.when) {
    spec.mutable_when()->set_parent(parameter.when->parent);
    for (const Value& value : parameter.when->values) {
      *spec.mutable_when()->add_values() = ToProto(value);
    }
  }
}

Space::Goal GoalOf(Optimizer::Goal goal) {
  return goal == Optimizer::Goal::kMinimize ? Space::MINIMIZE : Space::MAXIMIZE;
}

void SetCriteria(const Optimizer::Options& options, Space& space) {
  if (options.objectives.empty()) {
    space.set_goal(GoalOf(options.goal));
    space.set_hyperparameter_metric_tag("objective");
  }
  for (const auto& [metric, goal] : options.objectives) {
    v1::MetricSpec& objective = *space.add_metrics();
    objective.set_metric_id(metric);
    objective.set_goal(GoalOf(goal));
  }
  for (const auto& [metric, min, max] : options.metric_constraints) {
    v1::MetricConstraint& limit = *space.add_metric_constraints();
    limit.set_metric_id(metric);
    if (min) limit.set_min_value(*min);
    if (max) limit.set_max_value(*max);
  }
}

}  // namespace

v1::StudyConfig ToConfig(const Optimizer::Options& options) {
  v1::StudyConfig config;
  Space& space = *config.mutable_hyperparameters();
  SetCriteria(options, space);
  if (options.time_aware) space.set_time_aware(true);
  space.set_max_trials(
      options.max_trials.value_or(std::numeric_limits<int32_t>::max()));
  space.set_seed(options.seed ? *options.seed
                              : static_cast<int64_t>(os::RandomBits() >> 33));
  if (options.algorithm == Optimizer::Algorithm::kRandom) {
    space.set_algorithm(Space::RANDOM_SEARCH);
  } else if (options.algorithm == Optimizer::Algorithm::kGrid) {
    space.set_algorithm(Space::GRID_SEARCH);
  }
  for (const ParameterSpec& parameter : options.parameters) {
    SetParameter(parameter, *space.add_params());
  }
  for (const std::string& constraint : options.parameter_constraints) {
    space.add_parameter_constraints(constraint);
  }
  return config;
}

}  // namespace kriger::search
