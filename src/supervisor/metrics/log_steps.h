// The steps of metrics in log lines.

#ifndef KRIGER_SUPERVISOR_METRICS_LOG_STEPS_H_
#define KRIGER_SUPERVISOR_METRICS_LOG_STEPS_H_

#include <cstdint>
#include <optional>
#include <set>

#include "absl/strings/string_view.h"

namespace kriger::supervisor {

struct LineStep {
  enum class Kind {
    // A field such as step=198, the line's only counter: it may come late.
    kField,
    // Keras prints an epoch's line twice when a callback interrupts it.
    kRepeatable,
    kOther,
  };

  int64_t step = 0;
  Kind kind = Kind::kOther;
};

// Whether a field of this name counts progress, and so is no metric.
bool IsCounter(absl::string_view name);

// From `step=4`, `"epoch": 2.5`, `Epoch 3/10`, `[12]` and the like. The finest
// counter is taken, and a part of an epoch counts as that epoch.
std::optional<LineStep> FindStep(absl::string_view line);

// Makes one metric's steps rise, although counters repeat within an epoch and
// start again with each fold, so that its last value has its highest step.
class RisingSteps {
 public:
  // The step to report. With none, the tuner takes the one after the highest.
  std::optional<int64_t> Next(std::optional<LineStep> printed);

 private:
  bool IsLate(const LineStep& printed) const;

  int64_t highest_ = 0;
  bool started_ = false;
  // While it holds all steps so far, as they were printed.
  bool remembers_all_ = true;
  std::set<int64_t> seen_;
};

}  // namespace kriger::supervisor

#endif  // KRIGER_SUPERVISOR_METRICS_LOG_STEPS_H_
