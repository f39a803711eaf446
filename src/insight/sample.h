// The evidence as a model needs it.

#ifndef KRIGER_INSIGHT_SAMPLE_H_
#define KRIGER_INSIGHT_SAMPLE_H_

#include <span>
#include <vector>

#include "insight/evidence.h"
#include "insight/metric_scale.h"
#include "search/encoding.h"
#include "study/search_space.h"

namespace kriger::insight {

using search::Units;

// Whether a point from SearchSpace::EncodeLoosely is whole and within bounds.
bool IsInside(const SearchSpace& space, const Point& point);

// A result that lies in the space and has a value.
struct Row {
  const Result* result = nullptr;
  // NaN where a parameter is inactive.
  Units units;
  double shortfall = 0;

  bool is_final() const { return result->kind == Result::Kind::kFinal; }
  bool CanWin() const {
    return is_final() && result->is_feasible && !result->is_rerun;
  }
};

// Not thread-safe. Rows are named by their indices.
class Sample {
 public:
  explicit Sample(Evidence evidence);
  Sample(const Sample&) = delete;
  Sample& operator=(const Sample&) = delete;

  // Without the results outside the space, and with diverged ones as failures.
  const Evidence& evidence() const { return evidence_; }
  int results_outside() const { return results_outside_; }

  const SearchSpace& space() const { return space_; }
  const search::Encoding& encoding() const { return encoding_; }
  const MetricScale& scale() const { return scale_; }

  // Whether the metric is an objective. Any other has no better end, and its
  // shortfalls rise towards its longer tail.
  bool has_goal() const { return has_goal_; }

  const std::vector<Row>& rows() const { return rows_; }
  std::vector<int> AllRows() const;
  std::span<const double> Features(int row) const;
  double SquaredDistance(int row, int other) const;

  // Whether the values of these rows differ.
  bool Varies(std::span<const int> rows) const;

  // The rows that can win, best first.
  const std::vector<int>& ranking() const { return ranking_; }
  // Whether any row breaks a metric constraint.
  bool has_infeasible() const;

  // Each of these adds rows to `chosen` until it has `count`, or none are left:
  // the nearest to `centre`, or each time the farthest from all that it has.
  // `candidates` are the rows to choose from.
  void AddNearest(int centre, std::span<const int> candidates, size_t count,
                  std::vector<int>& chosen) const;
  void AddFarthest(std::span<const int> candidates, size_t count,
                   std::vector<int>& chosen) const;

  // The row's units, in which each inactive parameter has the value that did
  // best, or else the middle of its range.
  Units Complete(Units units) const;

 private:
  void KeepResultsInside();
  // 1 if higher values are better, and -1 if lower ones are.
  double ChooseDirection();
  void FailDiverged(double direction);
  void SetShortfalls(double direction);

  Evidence evidence_;
  const SearchSpace space_;
  const search::Encoding encoding_;
  int results_outside_ = 0;
  bool has_goal_ = false;
  MetricScale scale_;
  std::vector<Row> rows_;
  std::vector<double> features_;
  std::vector<int> ranking_;
};

}  // namespace kriger::insight

#endif  // KRIGER_INSIGHT_SAMPLE_H_
