#include "server/vizier/trials.h"

#include <map>
#include <utility>

#include "absl/strings/str_cat.h"
#include "base/text.h"
#include "study/search_space.h"

namespace kriger::server::vizier {
namespace {

// Vizier has only numbers and strings, so even an integer is a double.
void WriteValue(const v1::ParameterValue& from, google::protobuf::Value& to) {
  if (from.has_int_value()) {
    to.set_number_value(static_cast<double>(from.int_value()));
  } else if (from.has_double_value()) {
    to.set_number_value(from.double_value());
  } else if (from.has_bool_value()) {
    to.set_string_value(from.bool_value() ? "true" : "false");
  } else {
    to.set_string_value(from.string_value());
  }
}

wire::Trial::State TrialStateOf(const v1::Trial& trial, bool is_stopping) {
  switch (trial.state()) {
    case v1::Trial::QUEUED:
      return wire::Trial::REQUESTED;
    case v1::Trial::RUNNING:
      return is_stopping ? wire::Trial::STOPPING : wire::Trial::ACTIVE;
    case v1::Trial::SUCCEEDED:
    case v1::Trial::STOPPED:
      return wire::Trial::SUCCEEDED;
    default:
      return wire::Trial::INFEASIBLE;
  }
}

void AddMetric(const std::string& name, double value, wire::Measurement& to) {
  wire::Measurement::Metric& metric = *to.add_metrics();
  metric.set_metric_id(name);
  metric.set_value(value);
}

void WriteMeasurements(const v1::Trial& from, wire::Trial& to) {
  std::map<int64_t, wire::Measurement> by_step;
  for (const v1::Curve& curve : from.curves()) {
    for (int i = 0; i < curve.steps_size(); ++i) {
      AddMetric(curve.metric(), curve.values(i), by_step[curve.steps(i)]);
    }
  }
  for (auto& [step, measurement] : by_step) {
    measurement.set_step_count(step);
    *to.add_measurements() = std::move(measurement);
  }
  if (to.state() != wire::Trial::SUCCEEDED) return;
  wire::Measurement& last = *to.mutable_final_measurement();
  last.set_step_count(from.step());
  if (from.has_duration()) *last.mutable_elapsed_duration() = from.duration();
  std::map<std::string, double> values(from.metrics().begin(),
                                       from.metrics().end());
  for (const auto& [name, value] : from.outcomes()) values[name] = value;
  for (const auto& [name, value] : values) AddMetric(name, value, last);
}

}  // namespace

wire::Trial ToWire(const std::string& parent,
                   const v1::HyperparameterSpec& space, const v1::Trial& trial,
                   bool is_stopping) {
  wire::Trial result;
  result.set_name(absl::StrCat(parent, "/", trial.name()));
  result.set_id(absl::StrCat(trial.id()));
  result.set_state(TrialStateOf(trial, is_stopping));
  for (const v1::ParameterSpec& spec : space.params()) {
    const auto value = trial.params().find(spec.parameter_name());
    if (value == trial.params().end()) continue;
    wire::Trial::Parameter& parameter = *result.add_parameters();
    parameter.set_parameter_id(IdOf(spec));
    WriteValue(value->second, *parameter.mutable_value());
  }
  WriteMeasurements(trial, result);
  // With BEST_MEASUREMENT, the objective is not its metric's last value.
  if (result.has_final_measurement() && trial.has_objective()) {
    for (auto& metric :
         *result.mutable_final_measurement()->mutable_metrics()) {
      if (metric.metric_id() == space.hyperparameter_metric_tag()) {
        metric.set_value(trial.objective());
      }
    }
  }
  *result.mutable_start_time() =
      trial.has_start_time() ? trial.start_time() : trial.create_time();
  if (trial.has_end_time()) *result.mutable_end_time() = trial.end_time();
  if (!trial.attempts().empty() && trial.state() != v1::Trial::QUEUED) {
    result.set_client_id(trial.attempts().rbegin()->location());
  }
  if (result.state() == wire::Trial::INFEASIBLE)
    result.set_infeasible_reason(trial.reason());
  return result;
}

absl::StatusOr<ParamMap> ParamsOf(const v1::HyperparameterSpec& space,
                                  const wire::Trial& trial) {
  std::map<std::string, v1::ParameterValue> given;
  for (const wire::Trial::Parameter& parameter : trial.parameters()) {
    const google::protobuf::Value& from = parameter.value();
    v1::ParameterValue to;
    if (from.has_number_value()) to.set_double_value(from.number_value());
    if (from.has_string_value()) to.set_string_value(from.string_value());
    if (from.has_bool_value()) to.set_bool_value(from.bool_value());
    if (to.kind_case() == v1::ParameterValue::KIND_NOT_SET ||
        !given.emplace(parameter.parameter_id(), to).second) {
      return absl::InvalidArgumentError(absl::StrCat(
          "the parameter ", Abbreviate(parameter.parameter_id(), 200),
          " needs one value, a number or a string"));
    }
  }
  // Of children with one id, it is the one whose condition holds.
  const SearchSpace search(space);
  Point point(search.dimensions(), kInactive);
  ParamMap params;
  for (const int index : search.parents_first()) {
    const auto value = given.find(IdOf(space.params(index)));
    if (value == given.end() || !search.IsActive(index, point)) continue;
    point[index] =
        search.parameters()[index].Encode(value->second).value_or(kInactive);
    params[space.params(index).parameter_name()] = value->second;
    given.erase(value);
  }
  // The tuner says what is wrong with these.
  for (const auto& [name, value] : given) params[name] = value;
  return params;
}

absl::StatusOr<v1::Measurement> MeasurementOf(
    const wire::Measurement& measurement, bool is_first) {
  if (measurement.step_count() < 0) {
    return absl::InvalidArgumentError("step_count cannot be negative");
  }
  v1::Measurement result;
  if (measurement.step_count() > 0 || is_first)
    result.set_step(measurement.step_count());
  for (const wire::Measurement::Metric& metric : measurement.metrics()) {
    (*result.mutable_metrics())[metric.metric_id()] = metric.value();
  }
  return result;
}

}  // namespace kriger::server::vizier
