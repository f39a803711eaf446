// The checks of the objectives and of metricConstraints.

#include <set>
#include <string>

#include "base/numbers.h"
#include "study/validation_parts.h"

namespace kriger::validation {
namespace {

using Space = v1::HyperparameterSpec;

constexpr char kDefaultMetricTag[] = "training/hptuning/metric";
constexpr int kMaxObjectives = 8;
constexpr int kMaxLimits = 16;

void CheckSpelling(const std::string& metric, const Place& place) {
  if (HasControlCharacter(metric) || metric.starts_with(' ') ||
      metric.ends_with(' ')) {
    place.Error(place.key(), " ", Quoted(metric),
                " has a control character or a space at one end; write the "
                "metric's name as the script reports it");
  }
}

// For `metrics` and `metricConstraints` alike.
template <typename List>
void CheckMetricIds(const List& list, int most, const Place& place) {
  if (list.size() > most) {
    place.Error(place.key(), " has ", list.size(), " items; give at most ",
                most);
    return;
  }
  std::set<std::string> seen;
  for (int index = 0; index < list.size(); ++index) {
    const std::string& metric = list[index].metric_id();
    const Place id = place.Item(index).Key("metricId");
    CheckSpelling(metric, id);
    if (metric.empty()) {
      id.Error("an item of ", place.key(), " names no metric; add metricId");
    } else if (!seen.insert(metric).second) {
      id.Error(place.key(), " has ", Quoted(metric),
               " twice; keep one item for it");
    }
  }
}

// Leaves the first objective in `goal` and the tag too, and a lone one there
// alone, so that what knows of one objective need not know of `metrics`.
void CheckMetrics(Space& space, const Place& block) {
  if (space.metrics().empty()) return;
  CheckMetricIds(space.metrics(), kMaxObjectives, block.Key("metrics"));
  for (v1::MetricSpec& metric : *space.mutable_metrics()) {
    if (metric.goal() == Space::GOAL_TYPE_UNSPECIFIED) {
      metric.set_goal(Space::MAXIMIZE);
    }
  }
  const v1::MetricSpec first = space.metrics(0);
  const std::string& tag = space.hyperparameter_metric_tag();
  if (!tag.empty() && tag != first.metric_id()) {
    block.Key("hyperparameterMetricTag")
        .Error("metrics names the objectives, so hyperparameterMetricTag ",
               Quoted(tag), " cannot; make it an item of metrics");
  } else if (space.goal() != Space::GOAL_TYPE_UNSPECIFIED &&
             space.goal() != first.goal()) {
    block.Key("goal").Error(
        "each item of metrics has its own goal; move this one there");
  }
  space.set_hyperparameter_metric_tag(first.metric_id());
  space.set_goal(first.goal());
  if (space.metrics_size() == 1) space.clear_metrics();
}

void CheckLimits(const Space& space, const Place& place) {
  CheckMetricIds(space.metric_constraints(), kMaxLimits, place);
  for (int index = 0; index < space.metric_constraints_size(); ++index) {
    const v1::MetricConstraint& limit = space.metric_constraints(index);
    if (!limit.has_min_value() && !limit.has_max_value()) {
      place.Item(index).Error("the constraint on ", Quoted(limit.metric_id()),
                              " sets no limit; add minValue or maxValue");
    } else if (limit.has_min_value() && limit.has_max_value() &&
               limit.min_value() > limit.max_value()) {
      place.Item(index)
          .Key("minValue")
          .Error("minValue ", FormatNumber(limit.min_value()),
                 " is above maxValue ", FormatNumber(limit.max_value()),
                 "; swap them");
    }
  }
}

}  // namespace

void CheckObjectives(Space& space, const Place& block) {
  CheckSpelling(space.hyperparameter_metric_tag(),
                block.Key("hyperparameterMetricTag"));
  CheckMetrics(space, block);
  CheckLimits(space, block.Key("metricConstraints"));
  if (space.goal() == Space::GOAL_TYPE_UNSPECIFIED) {
    space.set_goal(Space::MAXIMIZE);
  }
  if (space.measurement_selection_type() ==
      Space::MEASUREMENT_SELECTION_TYPE_UNSPECIFIED) {
    space.set_measurement_selection_type(Space::LAST_MEASUREMENT);
  }
  if (space.hyperparameter_metric_tag().empty() && !space.params().empty()) {
    space.set_hyperparameter_metric_tag(kDefaultMetricTag);
  }
}

}  // namespace kriger::validation
