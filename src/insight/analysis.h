// All that can be learnt about one metric of a study. docs/explain.md describes
// the methods.

#ifndef KRIGER_INSIGHT_ANALYSIS_H_
#define KRIGER_INSIGHT_ANALYSIS_H_

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "gp/backend.h"
#include "insight/evidence.h"
#include "insight/failures.h"
#include "insight/metric_model.h"
#include "insight/noise.h"
#include "insight/sample.h"
#include "kriger/v1/insight.pb.h"

namespace kriger::insight {

// Each part is computed when it is first asked for, at a bounded cost, and
// depends on the evidence alone. Not thread-safe, and does no I/O.
class Analysis {
 public:
  Analysis(Evidence evidence, gp::Backend backend);

  const Sample& sample() const { return sample_; }

  const v1::Explanation& Explain();

  // Null unless noise is evident.
  Noise* noise();

  // Why nothing can be predicted, or "".
  std::string Obstacle() const;
  // The rest need there to be none.

  // The trial with the best value, whether or not any can win.
  const Result& Leader() const;

  // `through` is a valid point, and `x` and `y` are two parameters that vary.
  std::vector<v1::Slice> Slices(const Point& through);
  v1::Contour Contour(const Point& through, int x, int y);

 private:
  MetricModel& model();
  int LeadingRow() const;
  // Adds all that rests on the model, or says why it cannot.
  std::string AddModelFindings(const std::vector<FailureRegion>& failures,
                               v1::Explanation& explanation);

  const Sample sample_;
  const gp::Backend backend_;
  std::optional<MetricModel> model_;
  std::optional<v1::Explanation> explanation_;
  bool has_sought_noise_ = false;
  std::optional<Noise> noise_;
};

}  // namespace kriger::insight

#endif  // KRIGER_INSIGHT_ANALYSIS_H_
