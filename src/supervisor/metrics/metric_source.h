// The seam between the supervisor and the channels that metrics come through.

#ifndef KRIGER_SUPERVISOR_METRICS_METRIC_SOURCE_H_
#define KRIGER_SUPERVISOR_METRICS_METRIC_SOURCE_H_

#include <sys/types.h>

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "absl/time/time.h"
#include "kriger/internal/attempt.pb.h"
#include "os/environment.h"
#include "supervisor/terminal_lines.h"

namespace kriger::supervisor {

inline constexpr char kHypertuneFileVariable[] = "CLOUD_ML_HP_METRIC_FILE";

using ReportSink = std::function<void(internal::Report)>;

// Passes each report of the trial to the sink once, in order, with valid UTF-8
// names. What it cannot read it skips. No call waits for the trial.
class MetricSource {
 public:
  virtual ~MetricSource() = default;

  // Adds the variables that tell the trial where to report.
  virtual void Announce(os::Environment& /*environment*/) const {}

  // The trial has started as these children of this process, which lead their
  // process groups. The first is its chief.
  virtual void OnStart(const std::vector<pid_t>& /*leaders*/) {}

  // The trial's output, cut anywhere.
  virtual void OnOutput(Stream /*stream*/, absl::string_view /*bytes*/) {}

  // Passes on what is complete. It is called when the source's folder changes,
  // and at least every second. `now` never goes back.
  virtual void Collect(absl::Duration now) = 0;

  // Passes on all the rest, once the trial has ended. It may be repeated.
  virtual void Drain() = 0;
};

struct SourceOptions {
  const internal::Launch& launch;
  // An existing folder that is private to the attempt.
  std::string folder;
  ReportSink sink;
};

using MetricSourceOr = absl::StatusOr<std::unique_ptr<MetricSource>>;

// KRIGER_REPORT_FILE, where clients append the reports that cannot reach the
// server: {"requestId": "...", "step": 4, "metrics": {"loss": 0.3, "x": "nan"}}
MetricSourceOr MakeReportFile(const SourceOptions& options);

// CLOUD_ML_HP_METRIC_FILE, as the cloudml-hypertune package writes it.
MetricSourceOr MakeHypertuneFile(const SourceOptions& options);

// TensorBoard's event files. Those that are there already are an earlier run's.
MetricSourceOr MakeEventFiles(const SourceOptions& options);

// The lines of standard output and error.
MetricSourceOr MakeLogLines(const SourceOptions& options);

}  // namespace kriger::supervisor

#endif  // KRIGER_SUPERVISOR_METRICS_METRIC_SOURCE_H_
