#include "server/vizier/studies.h"

#include "absl/strings/str_cat.h"
#include "base/status_macros.h"
#include "google/protobuf/util/json_util.h"
#include "re2/re2.h"

namespace kriger::server::vizier {
namespace {

using Space = v1::HyperparameterSpec;
using Spec = wire::StudySpec;

// Vizier's studies have no budget of their own.
constexpr int kUnlimitedTrials = 1'000'000;

std::string NameFrom(std::string display_name) {
  static constexpr LazyRE2 kUnwanted = {R"([^\w.-]+)"};
  static constexpr LazyRE2 kBadStart = {R"(^[.-]+)"};
  RE2::GlobalReplace(&display_name, *kUnwanted, "-");
  RE2::Replace(&display_name, *kBadStart, "");
  return display_name.empty() ? "study" : display_name.substr(0, 128);
}

double NumberOf(const v1::ParameterValue& value) {
  return value.has_int_value() ? static_cast<double>(value.int_value())
                               : value.double_value();
}

std::string CategoryOf(const v1::ParameterValue& value) {
  if (!value.has_bool_value()) return value.string_value();
  return value.bool_value() ? "true" : "false";
}

void WriteDomain(const v1::ParameterSpec& from, Spec::ParameterSpec& to) {
  const v1::ParameterValue& usual = from.default_value();
  const bool has_default = from.has_default_value();
  if (from.type() == v1::ParameterSpec::DOUBLE) {
    auto& range = *to.mutable_double_value_spec();
    range.set_min_value(from.min_value());
    range.set_max_value(from.max_value());
    if (has_default) range.set_default_value(NumberOf(usual));
  } else if (from.type() == v1::ParameterSpec::INTEGER) {
    auto& range = *to.mutable_integer_value_spec();
    range.set_min_value(static_cast<int64_t>(from.min_value()));
    range.set_max_value(static_cast<int64_t>(from.max_value()));
    if (has_default) range.set_default_value(usual.int_value());
  } else if (from.type() == v1::ParameterSpec::DISCRETE) {
    auto& list = *to.mutable_discrete_value_spec();
    *list.mutable_values() = from.discrete_values();
    if (has_default) list.set_default_value(NumberOf(usual));
  } else {
    auto& list = *to.mutable_categorical_value_spec();
    *list.mutable_values() = from.categorical_values();
    if (from.type() == v1::ParameterSpec::BOOLEAN) {
      list.add_values("false");
      list.add_values("true");
    }
    if (has_default) list.set_default_value(CategoryOf(usual));
  }
}

void WriteParameter(const Space& space, const v1::ParameterSpec& from,
                    Spec::ParameterSpec& to) {
  to.set_parameter_id(IdOf(from));
  // The two enums are numbered alike.
  to.set_scale_type(
      static_cast<Spec::ParameterSpec::ScaleType>(from.scale_type()));
  WriteDomain(from, to);
  for (const v1::ParameterSpec& other : space.params()) {
    if (other.when().parent() != from.parameter_name()) continue;
    auto& child = *to.add_conditional_parameter_specs();
    for (const v1::ParameterValue& value : other.when().values()) {
      if (to.has_categorical_value_spec()) {
        child.mutable_parent_categorical_values()->add_values(
            CategoryOf(value));
      } else if (to.has_integer_value_spec()) {
        child.mutable_parent_int_values()->add_values(value.int_value());
      } else {
        child.mutable_parent_discrete_values()->add_values(NumberOf(value));
      }
    }
    WriteParameter(space, other, *child.mutable_parameter_spec());
  }
}

void WriteMetrics(const Space& space, Spec& spec) {
  const auto add = [&spec](const std::string& name, bool minimizes) {
    Spec::MetricSpec* metric = spec.add_metrics();
    metric->set_metric_id(name);
    metric->set_goal(minimizes ? Spec::MetricSpec::MINIMIZE
                               : Spec::MetricSpec::MAXIMIZE);
    return metric;
  };
  for (const v1::MetricSpec& metric : space.metrics()) {
    add(metric.metric_id(), metric.goal() == Space::MINIMIZE);
  }
  if (space.metrics().empty()) {
    add(space.hyperparameter_metric_tag(), space.goal() == Space::MINIMIZE);
  }
  for (const v1::MetricConstraint& limit : space.metric_constraints()) {
    add(limit.metric_id(), limit.has_max_value())
        ->mutable_safety_config()
        ->set_safety_threshold(limit.has_max_value() ? limit.max_value()
                                                     : limit.min_value());
  }
}

void WriteStopping(const Space& space, Spec& spec) {
  if (space.enable_trial_early_stopping()) {
    const v1::EarlyStoppingSpec& stopping = space.early_stopping();
    if (stopping.rule() == v1::EarlyStoppingSpec::MEDIAN) {
      spec.mutable_median_automated_stopping_spec();
    } else if (stopping.min_steps() > 0) {
      spec.mutable_convex_automated_stopping_spec()->set_min_step_count(
          stopping.min_steps());
    } else {
      spec.mutable_decay_curve_stopping_spec();
    }
  }
  const v1::StudyStoppingConfig& from = space.study_stopping_config();
  Spec::Ending to;
  if (space.max_trials() != kUnlimitedTrials) {
    to.mutable_max_num_trials()->set_value(space.max_trials());
  }
  if (from.min_num_trials() > 0)
    to.mutable_min_num_trials()->set_value(from.min_num_trials());
  if (from.has_max_num_trials_no_progress()) {
    to.mutable_max_num_trials_no_progress()->set_value(
        from.max_num_trials_no_progress());
  }
  if (from.has_max_duration()) {
    *to.mutable_maximum_runtime_constraint()->mutable_max_duration() =
        from.max_duration();
  }
  if (from.should_stop_asap()) to.mutable_should_stop_asap()->set_value(true);
  if (to.ByteSizeLong() > 0) *spec.mutable_study_stopping_config() = to;
}

}  // namespace

// The reader of Vertex AI's job files does the work.
absl::StatusOr<config::Loaded> ConfigOf(
    const wire::CreateStudyRequest& request) {
  const wire::Study& study = request.study();
  if (study.display_name().empty() || study.study_spec().metrics().empty() ||
      study.study_spec().parameters().empty()) {
    return absl::InvalidArgumentError(
        "a study needs a display_name, and a study_spec with metrics and "
        "parameters");
  }
  std::string json;
  const auto printed =
      google::protobuf::util::MessageToJsonString(study.study_spec(), &json);
  if (!printed.ok())
    return absl::InvalidArgumentError(std::string(printed.message()));
  ASSIGN_OR_RETURN(config::Loaded loaded,
                   config::Load({.content = absl::StrCat(
                                     R"({"maxTrialCount": )", kUnlimitedTrials,
                                     R"(, "studySpec": )", json, "}"),
                                 .name = "study_spec",
                                 .folder = "/",
                                 .has_lines = false}));
  // The reader gives it the defaults of a job.
  loaded.config.clear_job();
  loaded.config.set_name(NameFrom(study.display_name()));
  loaded.config.set_description(study.display_name());
  (*loaded.config.mutable_labels())[kParentLabel] = request.parent();
  return loaded;
}

wire::Study::State StateOf(const v1::Study& study) {
  if (study.state() == v1::Study::ACTIVE) return wire::Study::ACTIVE;
  return study.state() == v1::Study::COMPLETED ? wire::Study::COMPLETED
                                               : wire::Study::INACTIVE;
}

wire::Study ToWire(const std::string& parent, const v1::Study& study) {
  const v1::StudyConfig& config = study.config();
  wire::Study result;
  result.set_name(absl::StrCat(parent, "/", study.name()));
  result.set_display_name(config.labels().contains(kParentLabel)
                              ? config.description()
                              : config.name());
  result.set_state(StateOf(study));
  *result.mutable_create_time() = study.create_time();
  if (result.state() != wire::Study::ACTIVE)
    result.set_inactive_reason(study.reason());

  const Space& space = config.hyperparameters();
  Spec& spec = *result.mutable_study_spec();
  WriteMetrics(space, spec);
  for (const v1::ParameterSpec& parameter : space.params()) {
    if (!parameter.has_when())
      WriteParameter(space, parameter, *spec.add_parameters());
  }
  if (space.algorithm() == Space::GRID_SEARCH)
    spec.set_algorithm(Spec::GRID_SEARCH);
  if (space.algorithm() == Space::RANDOM_SEARCH)
    spec.set_algorithm(Spec::RANDOM_SEARCH);
  if (space.measurement_selection_type() == Space::BEST_MEASUREMENT) {
    spec.set_measurement_selection_type(Spec::BEST_MEASUREMENT);
  }
  WriteStopping(space, spec);
  return result;
}

const std::string& IdOf(const v1::ParameterSpec& parameter) {
  return parameter.passed_as().empty() ? parameter.parameter_name()
                                       : parameter.passed_as();
}

}  // namespace kriger::server::vizier
