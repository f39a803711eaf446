#ifndef KRIGER_SUPERVISOR_METRICS_EVENTS_EVENT_CURVES_H_
#define KRIGER_SUPERVISOR_METRICS_EVENTS_EVENT_CURVES_H_

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "absl/time/time.h"
#include "supervisor/metrics/events/event_scalars.h"
#include "supervisor/metrics/metric_names.h"
#include "supervisor/metrics/metric_source.h"
#include "supervisor/metrics/tag_steps.h"
#include "supervisor/metrics/thinner.h"

namespace kriger::supervisor {

// Names the scalars of a trial's runs, which are the folders of its event
// files, and reports them. docs/metrics.md has the rules.
class EventCurves {
 public:
  struct Run {
    std::string folder;
    // Its path within the trial's folders, and otherwise its whole path.
    std::string name;
  };

  explicit EventCurves(const SourceOptions& options)
      : sink_(options.sink), tags_(options.launch), names_(options.launch) {}

  void Add(const Run& run, const Scalar& scalar);

  // Reports what has been added, as far as its names are settled.
  void Publish(absl::Duration now);

  // No further run will come, which settles them all.
  void Finish();

 private:
  struct Curve {
    Thinner thinner;
    // The names in the study that mean this run's tag and no other's.
    std::vector<std::string> wanted_names;
    // Its folder is named like train/ or validation/.
    bool has_role = false;
    bool is_training = false;
    TagSteps steps;
    // Kept, since a later run may give the curve another name.
    std::vector<Sample> samples;
    // How many of them have been reported under each name.
    std::map<std::string, size_t> sent;
  };
  struct Tag {
    std::map<std::string, Curve> curves;
    // The run with the best claim to the bare tag, and the curve that has been
    // reported under it.
    std::string best_run;
    Curve* meant = nullptr;
    // The highest step that the bare tag got from runs that it no longer means.
    std::optional<int64_t> stale_step;
  };

  // False if there are too many.
  bool AddCurve(const Run& run, const std::string& tag_name);
  void PublishBare(const std::string& name, Tag& tag);
  void Supersede(const std::string& name, Tag& tag, double value);
  // Whether there was anything to send.
  bool SendNew(const std::string& name, Curve& curve);
  void Send(const std::string& name, const Sample& sample) const;

  const ReportSink sink_;
  MetricNames tags_;
  MetricNames names_;
  std::map<std::string, Tag> by_tag_;
  bool finished_ = false;
};

}  // namespace kriger::supervisor

#endif  // KRIGER_SUPERVISOR_METRICS_EVENTS_EVENT_CURVES_H_
