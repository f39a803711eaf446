// Whether an objective is noisy, and what it is worth without the noise.

#ifndef KRIGER_INSIGHT_NOISE_H_
#define KRIGER_INSIGHT_NOISE_H_

#include <cstdint>
#include <optional>

#include "gp/backend.h"
#include "insight/metric_model.h"
#include "insight/sample.h"
#include "kriger/v1/study.pb.h"

namespace kriger::insight {

// A small model of the results around the best trial. They are chosen by their
// places, since choosing by value would hide the noise and keep the luck.
//
// Not thread-safe. The sample must outlive it.
class Noise {
 public:
  // None unless noise is evident.
  static std::optional<Noise> Find(const Sample& sample,
                                   const gp::Backend& backend);

  // Of repeated results near the best, on the metric's scale.
  double deviation() const { return deviation_; }

  // What reruns at a valid point would give, as their median.
  v1::Estimate EstimateAt(const Point& point);

  // Whether the model has seen this trial's result.
  bool Knows(int64_t trial_id) const { return RowOf(trial_id) >= 0; }

  // A trial that the model thinks clearly better than this one, or 0.
  int64_t RivalOf(int64_t trial_id) const;

 private:
  explicit Noise(MetricModel model);

  // -1 if the model has not seen it.
  int RowOf(int64_t trial_id) const;

  MetricModel model_;
  double deviation_ = 0;
};

}  // namespace kriger::insight

#endif  // KRIGER_INSIGHT_NOISE_H_
