#ifndef KRIGER_SUPERVISOR_METRICS_THINNER_H_
#define KRIGER_SUPERVISOR_METRICS_THINNER_H_

#include <cstdint>
#include <optional>
#include <vector>

#include "absl/time/time.h"

namespace kriger::supervisor {

struct Sample {
  std::optional<int64_t> step;
  double value = 0;
};

// Keeps a metric that is printed without end from filling the disk. Past its
// allowance, each interval gives only its lowest, highest and last sample, so
// the best and the last value are still exact.
class Thinner {
 public:
  Thinner(int64_t allowance, absl::Duration interval)
      : allowance_(allowance), interval_(interval) {}

  // Whether to pass the sample on now. If not, Release may give it later.
  bool Offer(const Sample& sample);

  // The samples held, in order, if an interval has passed.
  std::vector<Sample> Release(absl::Duration now);

 private:
  int64_t allowance_;
  absl::Duration interval_;
  absl::Duration next_release_;
  std::vector<Sample> held_;
};

// `wanted` is whether the study names the metric.
Thinner ThinnerFor(bool wanted);

}  // namespace kriger::supervisor

#endif  // KRIGER_SUPERVISOR_METRICS_THINNER_H_
